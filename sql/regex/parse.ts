// Parses PostgreSQL's regular expressions: the advanced syntax, and POSIX's extended and basic ones.
import { pushPiece } from "../core/heap.js";
import { withLetters, type RegexOptions } from "./options.js";
import { PatternReader } from "./pattern-reader.js";
import {
  Anchor,
  FIRST_LOOKAROUND_BIT,
  invalidRegex,
  MAX_LOOKAROUNDS,
  sequence,
  tooComplex,
  type Bounds,
  type Group,
  type Lookaround,
  type Preference,
  type RegexNode,
  type RegexTree,
} from "./tree.js";

const MAX_REPEAT = 255;
const MAX_DEPTH = 500;
const MAX_GROUPS = 1000;
const MAX_PATTERN_LENGTH = 200_000;

const WORD_EDGE = Anchor.wordStart | Anchor.wordEnd;
const ESCAPED_ANCHORS = new Map([
  ["A", Anchor.textStart],
  ["Z", Anchor.textEnd],
  ["m", Anchor.wordStart],
  ["M", Anchor.wordEnd],
  ["y", WORD_EDGE],
  ["Y", WORD_EDGE],
]);

const unbalancedParentheses = (): Error => invalidRegex("parentheses () not balanced");
const nothingToRepeat = (): Error => invalidRegex("quantifier operand invalid");

function repeat(body: RegexNode, { min, max }: Bounds, chosen: Preference): RegexNode {
  const preference = chosen ?? body.preference;
  if (max === 0) return sequence([]);
  if (body.kind === "BackReference") return { ...body, min, max, preference };
  return { kind: "Repeat", body, min, max, preference, captures: body.captures };
}

class Parser {
  readonly #reader: PatternReader;
  readonly #advanced: boolean;
  readonly #basic: boolean;
  /** What comes before a parenthesis or a brace that has a meaning. */
  readonly #prefix: string;
  /** By number; a group is here once it is closed. */
  readonly #groups: Group[] = [];
  readonly #lookarounds: Lookaround[] = [];
  #groupCount = 0;
  #assertedBits = 0;
  #hasBackReferences = false;
  #depth = 0;
  #inLookaround = false;

  constructor(pattern: string, options: RegexOptions) {
    this.#reader = new PatternReader(pattern, options);
    this.#advanced = options.syntax === "advanced";
    this.#basic = options.syntax === "basic";
    this.#prefix = this.#basic ? "\\" : "";
  }

  parse(): RegexTree {
    const { syntax, ignoreCase } = this.#reader.options;
    const root = syntax === "literal" ? this.#literal() : this.#alternatives();
    if (!this.#reader.atEnd) throw unbalancedParentheses();
    return {
      root,
      ignoreCase,
      groupCount: this.#groupCount,
      lookarounds: this.#lookarounds,
      assertedBits: this.#assertedBits,
      hasBackReferences: this.#hasBackReferences,
    };
  }

  #literal(): RegexNode {
    const items: RegexNode[] = [];
    while (!this.#reader.atEnd) pushPiece(items, this.#reader.character());
    return sequence(items);
  }

  #alternatives(): RegexNode {
    const branches = [this.#branch()];
    while (!this.#basic && this.#reader.take("|")) pushPiece(branches, this.#branch());
    if (branches.length === 1) return branches[0];
    const captures = branches.some((branch) => branch.captures);
    return { kind: "Alternatives", branches, preference: "longest", captures };
  }

  #skipIgnored(): void {
    const reader = this.#reader;
    while (
      (reader.options.expanded && reader.match(/\s+|#[^\n]*/y)) ||
      (this.#advanced && reader.match(/\(\?#[^)]*\)?/y))
    );
  }

  #atBranchEnd(): boolean {
    this.#skipIgnored();
    const reader = this.#reader;
    // The extended syntax takes an unmatched parenthesis literally.
    const closes = reader.sees(`${this.#prefix})`) && (this.#depth > 0 || this.#advanced || this.#basic);
    return reader.atEnd || closes || (!this.#basic && reader.sees("|"));
  }

  #branch(): RegexNode {
    const items: RegexNode[] = [];
    while (!this.#atBranchEnd()) {
      const first = items.length === 0 || (items.length === 1 && items[0].kind === "Assertion");
      pushPiece(items, this.#assertion(items.length === 0) ?? this.#quantified(this.#atom(first)));
    }
    return sequence(items);
  }

  #asserting(bits: number, negated = false): RegexNode {
    this.#assertedBits |= bits;
    return { kind: "Assertion", bits, negated };
  }

  #assertion(first: boolean): RegexNode | undefined {
    const reader = this.#reader;
    const byLine = reader.options.anchorAtNewline;
    if ((first || !this.#basic) && reader.take("^"))
      return this.#asserting(byLine ? Anchor.lineStart : Anchor.textStart);
    if (reader.match(this.#basic ? /\$(?=$|\\\))/y : /\$/y))
      return this.#asserting(byLine ? Anchor.lineEnd : Anchor.textEnd);
    const edge = reader.match(/\[\[:([<>]):\]\]/y) ?? (this.#basic ? reader.match(/\\([<>])/y) : null);
    if (edge) return this.#asserting(edge[1] === "<" ? Anchor.wordStart : Anchor.wordEnd);
    if (!this.#advanced) return undefined;
    const letter = reader.match(/\\([AZmMyY])/y)?.[1];
    if (letter) return this.#asserting(ESCAPED_ANCHORS.get(letter)!, letter === "Y");
    const lookaround = reader.match(/\(\?(<?)([=!])/y);
    return lookaround ? this.#lookaround(lookaround[1] === "<", lookaround[2] === "!") : undefined;
  }

  #lookaround(behind: boolean, negated: boolean): RegexNode {
    const outer = this.#inLookaround;
    this.#inLookaround = true;
    const index = this.#lookarounds.push({ behind, body: this.#parenthesized() }) - 1;
    this.#inLookaround = outer;
    if (index >= MAX_LOOKAROUNDS) throw tooComplex();
    return this.#asserting(1 << (FIRST_LOOKAROUND_BIT + index), negated);
  }

  #parenthesized(): RegexNode {
    if (++this.#depth > MAX_DEPTH) throw tooComplex();
    const body = this.#alternatives();
    if (!this.#reader.take(`${this.#prefix})`)) throw unbalancedParentheses();
    this.#depth--;
    return body;
  }

  #atom(first: boolean): RegexNode {
    const reader = this.#reader;
    if (this.#advanced && reader.take("(?:")) return this.#uncaptured();
    if (reader.take(`${this.#prefix}(`)) return this.#inLookaround ? this.#uncaptured() : this.#group();
    if (!(this.#basic && first && reader.sees("*")) && this.#bounds()) throw nothingToRepeat();
    return this.#backReference() ?? reader.character();
  }

  #uncaptured(): RegexNode {
    const body = this.#parenthesized();
    // A quantifier after the parenthesis must not become the back-reference's own.
    return body.kind === "BackReference" ? sequence([body, sequence([])]) : body;
  }

  #group(): Group {
    const number = ++this.#groupCount;
    if (number > MAX_GROUPS) throw tooComplex();
    const body = this.#parenthesized();
    return (this.#groups[number] = {
      kind: "Group",
      number,
      body,
      preference: body.preference,
      captures: true,
    });
  }

  #backReference(): RegexNode | undefined {
    if (!this.#advanced && !this.#basic) return undefined;
    const start = this.#reader.offset;
    const number = Number(this.#reader.match(this.#basic ? /\\([1-9])/y : /\\([1-9]\d*)/y)?.[1]);
    if (Number.isNaN(number) || (number > 9 && number > this.#groupCount)) {
      this.#reader.offset = start; // Several digits that name no group are an octal escape.
      return undefined;
    }
    const group = this.#groups[number];
    if (!group || this.#inLookaround) throw invalidRegex("invalid backreference number");
    this.#hasBackReferences = true;
    return { kind: "BackReference", group, min: 1, max: 1, captures: true };
  }

  /** `exact` is for `{n}`, which leaves the preference to what it repeats. */
  #bounds(): (Bounds & { exact?: boolean }) | undefined {
    const reader = this.#reader;
    if (reader.take("*")) return { min: 0, max: Infinity };
    if (!this.#basic && reader.take("+")) return { min: 1, max: Infinity };
    if (!this.#basic && reader.take("?")) return { min: 0, max: 1 };
    if (!reader.match(this.#basic ? /\\\{/y : /\{(?=\d)/y)) return undefined;
    const [, low, comma, high] = reader.match(/(\d*)(,?)(\d*)/y)!;
    if (reader.atEnd) throw invalidRegex("braces {} not balanced");
    const min = Number(low);
    const max = !comma ? min : high ? Number(high) : Infinity;
    if (!reader.take(`${this.#prefix}}`) || min > max || Math.max(min, Number(high)) > MAX_REPEAT)
      throw invalidRegex("invalid repetition count(s)");
    return { min, max, exact: !comma };
  }

  #quantified(atom: RegexNode): RegexNode {
    this.#skipIgnored();
    const bounds = this.#bounds();
    if (!bounds) return atom;
    const preference = this.#advanced && this.#reader.take("?") ? "shortest" : "longest";
    return repeat(atom, bounds, bounds.exact ? undefined : preference);
  }
}

export function parseRegex(pattern: string, options: RegexOptions): RegexTree {
  if (pattern.length > MAX_PATTERN_LENGTH) throw tooComplex();
  if (options.syntax === "literal") return new Parser(pattern, options).parse();
  if (pattern.startsWith("***=")) return parseRegex(pattern.slice(4), { ...options, syntax: "literal" });
  const directed = pattern.startsWith("***:");
  const body = directed ? pattern.slice(4) : pattern;
  const base: RegexOptions = directed ? { ...options, syntax: "advanced" } : options;
  const embedded = base.syntax === "advanced" ? /^\(\?([a-z]+)(\)?)/i.exec(body) : null;
  if (!embedded) return new Parser(body, base).parse();
  const refuse = (): Error => invalidRegex("invalid embedded option");
  if (!embedded[2]) throw refuse();
  return new Parser(body.slice(embedded[0].length), withLetters(base, embedded[1], refuse)).parse();
}
