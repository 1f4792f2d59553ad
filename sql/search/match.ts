// Whether a document satisfies a query, and which stretches of it do.
import { termsOf, type Junction, type QueryNode, type Term, type TextQuery } from "./query.js";
import {
  findEntries,
  firstEntryFrom,
  positionOf,
  weightOf,
  type Occurrence,
  type TextVector,
} from "./vector.js";

/** Where a term occurs: undefined if nowhere, and empty if the document has it without positions. */
type Lookup = (term: Term) => readonly number[] | undefined;

/** The positions at which a part of a phrase ends, or with `isNegated` those at which it does not. */
interface Matches {
  readonly ends: ReadonlySet<number>;
  readonly isNegated: boolean;
  /** From its first position to its last. */
  readonly width: number;
}

function combineMatches(node: Junction, left: Matches, right: Matches): Matches {
  const isPhrase = node.kind === "phrase";
  const width = isPhrase ? left.width + node.distance + right.width : Math.max(left.width, right.width);
  const leftShift = width - left.width;
  const rightShift = isPhrase ? 0 : width - right.width;
  const holds = (a: boolean, b: boolean): boolean => (node.kind === "or" ? a || b : a && b);
  const isNegated = holds(left.isNegated, right.isNegated);
  const candidates = [...left.ends]
    .map((end) => end + leftShift)
    .concat([...right.ends].map((end) => end + rightShift));
  const isListed = (end: number): boolean =>
    holds(
      left.ends.has(end - leftShift) !== left.isNegated,
      right.ends.has(end - rightShift) !== right.isNegated,
    ) !== isNegated;
  const ends = new Set(candidates.filter(isListed));
  return { ends, isNegated, width: ends.size > 0 || isNegated ? width : 0 };
}

/** Undefined when it depends on positions that the document lacks. */
function matchesOf(node: QueryNode, lookup: Lookup): Matches | undefined {
  if (node.kind === "term") {
    const positions = lookup(node);
    return positions?.length === 0 ? undefined : { ends: new Set(positions), isNegated: false, width: 0 };
  }
  if (node.kind === "not") {
    const matches = matchesOf(node.operand, lookup);
    return matches && { ...matches, isNegated: !matches.isNegated };
  }
  const [left, right] = [matchesOf(node.left, lookup), matchesOf(node.right, lookup)];
  return left && right && combineMatches(node, left, right);
}

/** `occurs` tells whether `lookup` would find a term, perhaps at less cost. */
function satisfies(
  node: QueryNode,
  lookup: Lookup,
  occurs = (term: Term): boolean => lookup(term) !== undefined,
): boolean {
  switch (node.kind) {
    case "term":
      return occurs(node);
    case "not":
      return !satisfies(node.operand, lookup, occurs);
    case "and":
      return satisfies(node.left, lookup, occurs) && satisfies(node.right, lookup, occurs);
    case "or":
      return satisfies(node.left, lookup, occurs) || satisfies(node.right, lookup, occurs);
    case "phrase": {
      const matches = matchesOf(node, lookup);
      return matches !== undefined && (matches.isNegated || matches.ends.size > 0);
    }
  }
}

function occurrencesOf(entries: TextVector, { weights }: Term): readonly Occurrence[] {
  const all =
    entries.length === 1 ? entries[0].occurrences : entries.flatMap(({ occurrences }) => occurrences);
  return weights === 0 ? all : all.filter((occurrence) => weights & (1 << weightOf(occurrence)));
}

export function matches(vector: TextVector, { root }: TextQuery): boolean {
  function lookup(term: Term): number[] | undefined {
    const entries = findEntries(vector, term.lexeme, term.isPrefix);
    if (entries.length === 0) return undefined;
    if (entries.some(({ occurrences }) => occurrences.length === 0)) return [];
    const positions = occurrencesOf(entries, term).map(positionOf);
    return positions.length > 0 ? positions : undefined;
  }
  const occurs = (term: Term): boolean =>
    term.weights === 0 && !term.isPrefix
      ? vector[firstEntryFrom(vector, term.lexeme)]?.lexeme === term.lexeme
      : lookup(term) !== undefined;
  return root !== null && satisfies(root, lookup, occurs);
}

/** A place in a document that matches some of a query's terms. */
export interface Hit {
  readonly position: number;
  readonly weight: number;
  readonly terms: Term[];
}

export function hitsOf(vector: TextVector, query: TextQuery): Hit[] {
  const hits = new Map<Occurrence, Hit>();
  for (const term of termsOf(query)) {
    for (const occurrence of occurrencesOf(findEntries(vector, term.lexeme, term.isPrefix), term)) {
      if (!hits.has(occurrence))
        hits.set(occurrence, { position: positionOf(occurrence), weight: weightOf(occurrence), terms: [] });
      hits.get(occurrence)!.terms.push(term);
    }
  }
  return [...hits.values()].sort((left, right) => left.position - right.position);
}

/** Takes hits from `start`, in one direction, until they satisfy the query. Gives the index of the last. */
function extend(
  root: QueryNode,
  hits: readonly Hit[],
  start: number,
  step: number,
  limit: number,
): number | undefined {
  const seen = new Map<Term, number[]>();
  for (let index = start; index !== limit; index += step) {
    for (const term of hits[index].terms) {
      if (!seen.has(term)) seen.set(term, []);
      seen.get(term)!.push(hits[index].position);
    }
    if (satisfies(root, (term) => seen.get(term))) return index;
  }
  return undefined;
}

/** The shortest runs of hits that satisfy the query. They may overlap. */
export function* coversOf(hits: readonly Hit[], { root }: TextQuery): Iterable<readonly Hit[]> {
  for (let start = 0; root && start < hits.length; start++) {
    const last = extend(root, hits, start, 1, hits.length);
    if (last === undefined) return;
    start = extend(root, hits, last, -1, start - 1) ?? start;
    yield hits.slice(start, last + 1);
  }
}
