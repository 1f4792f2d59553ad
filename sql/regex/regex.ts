// Regular expressions with PostgreSQL's rules: a match starts as early as it can, and is then the longest or
// the shortest, as the expression as a whole prefers. JavaScript's own take the first alternative that works.
//
// Without back-references, whether there is a match is decided in one pass over the text. Everything that
// can take long is a Task, so that it shares the thread and obeys a timeout.
import { LRUCache } from "lru-cache";
import { FINISHED, type Task } from "../tasks/task.js";
import { Scan, type Automaton, type Subject } from "./automaton.js";
import { Dissection } from "./dissect.js";
import { NativeMatcher } from "./native.js";
import type { RegexOptions } from "./options.js";
import { parseRegex } from "./parse.js";
import {
  finish,
  floatingBackward,
  floatingForward,
  forward,
  FULL_FUEL,
  needsContexts,
  subjectWithContexts,
} from "./search.js";
import { Anchor, type RegexNode, type RegexTree } from "./tree.js";

/** UTF-16 offsets: the start and end of the match and then of each group, with -1 for one that took no part. */
export type Match = readonly number[];

export function groupText(text: string, match: Match, group: number): string | null {
  return match[group * 2] >= 0 ? text.slice(match[group * 2], match[group * 2 + 1]) : null;
}

function isAnchored(node: RegexNode): boolean {
  if (node.kind === "Sequence") return node.items.length > 0 && isAnchored(node.items[0]);
  if (node.kind === "Group") return isAnchored(node.body);
  return node.kind === "Assertion" && node.bits === Anchor.textStart;
}

/** The longest run of plain characters that every match holds, and whether a match begins with it. */
function requiredText(root: RegexNode): { text: string; isPrefix: boolean } {
  const items = root.kind === "Sequence" ? root.items : [root];
  let longest = { text: "", isPrefix: false };
  let text = "";
  for (const [position, item] of items.entries()) {
    text = item.kind === "Character" && item.literal !== undefined ? text + item.literal : "";
    if (text.length > longest.text.length) longest = { text, isPrefix: text.length === position + 1 };
  }
  return longest;
}

export interface Search {
  /** Where the first match may start. What comes before still counts for anchors and lookbehind. */
  readonly from?: number;
  readonly withGroups?: boolean;
}

/** Translating an expression for JavaScript's matcher pays only if it is used often. */
export const SEARCHES_BEFORE_TRANSLATION = 100;

type Visitor = (match: Match) => boolean;

export class Regex {
  readonly groupCount: number;
  readonly #tree: RegexTree;
  readonly #anchored: boolean;
  readonly #detector: Automaton;
  readonly #required: ReturnType<typeof requiredText>;
  #searches = 0;
  #native: NativeMatcher | undefined;

  constructor(tree: RegexTree) {
    this.#tree = tree;
    this.groupCount = tree.groupCount;
    this.#anchored = isAnchored(tree.root);
    this.#required = requiredText(tree.root);
    this.#detector = (this.#anchored ? forward : floatingForward)(tree.root);
  }

  /** Gives `wanted` if there is a match, and its opposite if not. */
  *test(text: string, wanted = true): Task<boolean> {
    const tree = this.#tree;
    const found = text.indexOf(this.#required.text);
    if (found < 0) return !wanted;
    if (tree.hasBackReferences) return ((yield* this.first(text)) !== undefined) === wanted;
    const subject = needsContexts(tree) ? yield* subjectWithContexts(tree, text) : plainSubject(text);
    const scan = new Scan(this.#detector, subject, this.#required.isPrefix ? found : 0, text.length, "first");
    if (!scan.advance()) yield* finish(scan);
    return scan.accepted.length > 0 === wanted;
  }

  /** Skips `skipped` matches first. */
  *first(text: string, search: Search = {}, skipped = 0): Task<Match | undefined> {
    let found: Match | undefined;
    let count = 0;
    yield* this.each(text, search, (match) => {
      if (count++ === skipped) found = match;
      return !found;
    });
    return found;
  }

  /** Visits the matches that do not overlap, from the left, until `visit` returns false. */
  each(text: string, { from = 0, withGroups = false }: Search, visit: Visitor): Task {
    if (this.#searches++ === SEARCHES_BEFORE_TRANSLATION) this.#native = NativeMatcher.of(this.#tree);
    if (from > text.length || !text.includes(this.#required.text, from)) return FINISHED;
    const native = this.#native;
    if (!native?.takes(text)) return this.#eachByAutomata(text, from, withGroups, visit);
    for (let start = from; start <= text.length;) {
      const match = native.find(text, start, withGroups && this.groupCount > 0);
      if (!match || !visit(match)) break;
      start = Math.max(match[1], match[0] + 1);
    }
    return FINISHED;
  }

  *#eachByAutomata(text: string, from: number, withGroups: boolean, visit: Visitor): Task {
    const tree = this.#tree;
    const subject = needsContexts(tree) ? yield* subjectWithContexts(tree, text) : plainSubject(text);
    const starts = this.#anchored
      ? [0]
      : yield* finish(new Scan(floatingBackward(tree.root), subject, text.length, from, "all"));
    const dissects = tree.hasBackReferences || (withGroups && tree.groupCount > 0);
    for (let earliest = from, start; (start = starts.pop()) !== undefined;) {
      if (start < earliest) continue;
      const scan = this.#scanForEnds(subject, start);
      if (!scan.advance()) yield* finish(scan);
      if (scan.accepted.length === 0) continue;
      const match = dissects
        ? yield* this.#dissect(subject, start, scan.accepted)
        : [start, scan.accepted[0]];
      if (!match) continue;
      if (!visit(match)) return;
      earliest = match[1];
    }
  }

  #scanForEnds(subject: Subject, start: number): Scan {
    const { root, hasBackReferences } = this.#tree;
    const wanted = hasBackReferences ? "all" : root.preference === "shortest" ? "first" : "last";
    return new Scan(forward(root), subject, start, subject.text.length, wanted);
  }

  *#dissect(subject: Subject, start: number, ends: number[]): Task<Match | undefined> {
    const { root } = this.#tree;
    for (const end of root.preference === "shortest" ? ends : ends.reverse()) {
      const dissection = new Dissection(this.#tree, subject, start, end);
      if (yield* dissection.dissect(root, start, end)) return dissection.offsets;
    }
    return undefined;
  }
}

const plainSubject = (text: string): Subject => ({ text, contexts: undefined, fuel: FULL_FUEL });

const compiled = new LRUCache<string, Regex>({ max: 64 });

export function compileRegex(pattern: string, options: RegexOptions): Regex {
  const key = `${Object.values(options).join()} ${pattern}`;
  let regex = compiled.get(key);
  if (!regex) compiled.set(key, (regex = new Regex(parseRegex(pattern, options))));
  return regex;
}
