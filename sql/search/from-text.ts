// Makes vectors and queries of ordinary text.
import { compareText } from "../types/text.js";
import { analyze, type AnalyzedToken, type Dictionary } from "./configurations.js";
import {
  checkQuerySize,
  join,
  parseQuery,
  type Junction,
  type QueryNode,
  type Term,
  type TextQuery,
} from "./query.js";
import { makeVector, occurrenceAt, type TextVector } from "./vector.js";

type Word = Pick<AnalyzedToken, "lexeme" | "position">;

/** Up to this many words, putting each in its place costs less than a table and a sort. */
const FEW_WORDS = 24;

/** The words' positions must ascend. */
export function vectorOfTokens(tokens: readonly Word[]): TextVector {
  if (tokens.length > FEW_WORDS) {
    const words = tokens.filter(({ lexeme }) => lexeme !== "");
    return makeVector(
      words.map(({ lexeme, position }) => ({ lexeme, occurrences: [occurrenceAt(position)] })),
    );
  }
  const entries: { lexeme: string; occurrences: number[] }[] = [];
  for (const { lexeme, position } of tokens) {
    if (lexeme === "") continue;
    let place = entries.length;
    while (place > 0 && compareText(entries[place - 1].lexeme, lexeme) > 0) place--;
    if (place > 0 && entries[place - 1].lexeme === lexeme) {
      entries[place - 1].occurrences.push(occurrenceAt(position));
      continue;
    }
    for (let moved = entries.length; moved > place; moved--) entries[moved] = entries[moved - 1];
    entries[place] = { lexeme, occurrences: [occurrenceAt(position)] };
  }
  return entries;
}

/** `gap` positions are left out after each text that has a lexeme, so that no phrase matches across two. */
export function vectorOfTexts(texts: readonly string[], dictionary: Dictionary, gap = 1): TextVector {
  if (texts.length === 1) return vectorOfTokens(analyze(texts[0], dictionary));
  let offset = 0;
  const tokens = texts.flatMap((text) => {
    const words = analyze(text, dictionary).filter(({ position }) => position > 0);
    const moved = words.map(({ lexeme, position }) => ({ lexeme, position: position + offset }));
    offset += words.length + (words.some(({ lexeme }) => lexeme !== "") ? gap : 0);
    return moved;
  });
  return vectorOfTokens(tokens);
}

const PLAIN_TERM: Term = { kind: "term", lexeme: "", isPrefix: false, weights: 0 };

/** A term for each word, with the marks of `model`. Without any, a term with no lexeme, which stands for a stop word. */
function joinWords(
  text: string,
  dictionary: Dictionary,
  kind: Junction["kind"],
  model = PLAIN_TERM,
): QueryNode {
  const words = analyze(text, dictionary).filter(({ lexeme }) => lexeme !== "");
  checkQuerySize(words.length);
  let node: QueryNode = { ...model, lexeme: words[0]?.lexeme ?? "" };
  for (let index = 1; index < words.length; index++) {
    const { lexeme, position } = words[index];
    node = join(kind, node, { ...model, lexeme }, position - words[index - 1].position);
  }
  return node;
}

/** What is left of a part of a query, and how many positions its stop words took up on each side. */
interface Pruned {
  readonly node: QueryNode | null;
  readonly before: number;
  readonly after: number;
}

function withoutStopWords(node: QueryNode | null): Pruned {
  if (!node || node.kind === "term") return { node: node?.lexeme ? node : null, before: 0, after: 0 };
  if (node.kind === "not") {
    const operand = withoutStopWords(node.operand);
    return { ...operand, node: operand.node && { kind: "not", operand: operand.node } };
  }
  const [left, right] = [withoutStopWords(node.left), withoutStopWords(node.right)];
  if (node.kind !== "phrase") {
    if (left.node && right.node) return { node: join(node.kind, left.node, right.node), before: 0, after: 0 };
    if (left.node ?? right.node) return left.node ? left : right;
    return left.before === right.before ? left : { node: null, before: 0, after: 0 };
  }
  const gap = left.after + node.distance + right.before;
  if (left.node && right.node)
    return { node: join("phrase", left.node, right.node, gap), before: left.before, after: right.after };
  return {
    node: left.node ?? right.node,
    before: left.node ? left.before : gap,
    after: right.node ? right.after : gap,
  };
}

const queryOf = (node: QueryNode | null): TextQuery => ({ root: withoutStopWords(node).node });

export type QueryMaker = (text: string, dictionary: Dictionary) => TextQuery;

export const queryOfSyntax: QueryMaker = (text, dictionary) =>
  queryOf(parseQuery(text, (term) => joinWords(term.lexeme, dictionary, "phrase", term)));
export const queryOfWords: QueryMaker = (text, dictionary) => queryOf(joinWords(text, dictionary, "and"));
export const queryOfPhrase: QueryMaker = (text, dictionary) => queryOf(joinWords(text, dictionary, "phrase"));

const SEARCH_ITEM = /[\s!&|()<]*((?:-[\s!&|()<]*)*)("[^"]*"?|[^\s!&|()<"-][^\s!&|()<":]*)/gy;

/** What people type into a search box: words, "phrases", `or` and `-`. No text is an error. */
export const queryOfSearch: QueryMaker = (text, dictionary) => {
  const alternatives: QueryNode[][] = [[]];
  const items = [...text.matchAll(SEARCH_ITEM)];
  checkQuerySize(items.length);
  for (const [index, [, minuses, item]] of items.entries()) {
    const required = alternatives.at(-1)!;
    if (minuses === "" && item.toLowerCase() === "or" && required.length > 0 && index + 1 < items.length) {
      alternatives.push([]);
      continue;
    }
    const negations = minuses.match(/-/g) ?? [];
    checkQuerySize(negations.length);
    required.push(
      negations.reduce(
        (operand): QueryNode => ({ kind: "not", operand }),
        joinWords(item, dictionary, "phrase"),
      ),
    );
  }
  if (items.length === 0) return { root: null };
  const joinAll = (kind: Junction["kind"], nodes: QueryNode[]): QueryNode =>
    nodes.reduce((left, right) => join(kind, left, right));
  return queryOf(
    joinAll(
      "or",
      alternatives.map((required) => joinAll("and", required)),
    ),
  );
};
