// ts_rank, by how often and how close together terms occur, and ts_rank_cd, by the density of covers.
import { compareText } from "../types/text.js";
import { coversOf, hitsOf } from "./match.js";
import { termsOf, type TextQuery } from "./query.js";
import { findEntries, MAX_POSITION, positionOf, weightOf, type Entry, type TextVector } from "./vector.js";

/** For D, C, B and A. */
export const DEFAULT_WEIGHTS: readonly number[] = [0.1, 0.2, 0.4, 1].map(Math.fround);

/** The bits of the last argument: what to divide the rank by. */
const Divisor = {
  logLength: 1,
  length: 2,
  coverSpacing: 4,
  words: 8,
  logWords: 16,
  itselfPlusOne: 32,
} as const;

export type Ranking = (
  weights: readonly number[],
  vector: TextVector,
  query: TextQuery,
  divisors: number,
) => number;

function normalize(
  rank: number,
  vector: TextVector,
  divisors: number,
  logOfLength: (length: number) => number,
): number {
  const length = vector.reduce((sum, { occurrences }) => sum + (occurrences.length || 1), 0);
  let result = rank;
  if (divisors & Divisor.logLength) result /= logOfLength(length + 1);
  if (divisors & Divisor.length) result /= length;
  if (divisors & Divisor.words) result /= vector.length;
  if (divisors & Divisor.logWords) result /= Math.log2(vector.length + 1);
  if (divisors & Divisor.itselfPlusOne) result /= result + 1;
  return Math.fround(result);
}

/** The sum of 1/n², which a term's rank would approach if it occurred for ever. */
const FREQUENCY_LIMIT = Math.PI ** 2 / 6;

/** Each further occurrence counts for less, except that the weightiest counts in full. */
function frequencyRank(weights: readonly number[], { occurrences }: Entry): number {
  const values = occurrences.length > 0 ? occurrences.map((item) => weights[weightOf(item)]) : [weights[0]];
  const best = values.indexOf(Math.max(...values));
  const shares = values.map((value, index) => (index === best ? value : value / (index + 1) ** 2));
  return Math.fround(shares.reduce((sum, share) => sum + share)) / FREQUENCY_LIMIT;
}

const closeness = (distance: number): number =>
  distance > 100 ? 1e-30 : 1 / (1.005 + 0.05 * Math.exp(distance / 1.5 - 2));
const RANK_WITHOUT_PAIRS = 1e-20;

/** Combines, like independent chances, the closeness of each pair of occurrences of different terms. */
function proximityRank(weights: readonly number[], entriesByTerm: readonly TextVector[]): number {
  const placesOf = ({ occurrences }: Entry): readonly number[] =>
    occurrences.length > 0 ? occurrences : [MAX_POSITION];
  const earlier: Entry[] = [];
  let rank: number | undefined;
  function addPairs(entry: Entry, other: Entry): void {
    const isStripped = entry.occurrences.length === 0 || other.occurrences.length === 0;
    for (const one of placesOf(entry)) {
      for (const another of placesOf(other)) {
        const distance = Math.abs(positionOf(one) - positionOf(another));
        if (distance === 0 && !isStripped) continue;
        const share = Math.fround(
          Math.sqrt(weights[weightOf(one)] * weights[weightOf(another)] * closeness(distance || Infinity)),
        );
        rank = rank === undefined ? share : Math.fround(1 - (1 - rank) * (1 - share));
      }
    }
  }
  for (const entries of entriesByTerm) {
    for (const entry of entries) for (const other of earlier) addPairs(entry, other);
    earlier.push(...entries.slice(-1));
  }
  return rank ?? RANK_WITHOUT_PAIRS;
}

export const rankByFrequency: Ranking = (weights, vector, query, divisors) => {
  if (vector.length === 0 || !query.root) return 0;
  const terms = [...new Map(termsOf(query).map((term) => [term.lexeme, term])).values()];
  const entries = terms
    .sort((left, right) => compareText(left.lexeme, right.lexeme))
    .map(({ lexeme, isPrefix }) => findEntries(vector, lexeme, isPrefix));
  const needsAll = (query.root.kind === "and" || query.root.kind === "phrase") && terms.length > 1;
  const rank = needsAll
    ? proximityRank(weights, entries)
    : entries.flat().reduce((sum, entry) => Math.fround(sum + frequencyRank(weights, entry)), 0) /
      terms.length;
  return normalize(rank, vector, divisors, Math.log2);
};

export const rankByCoverDensity: Ranking = (weights, vector, query, divisors) => {
  let rank = 0;
  const middles: number[] = [];
  for (const cover of coversOf(hitsOf(vector, query), query)) {
    const [first, last] = [cover[0].position, cover.at(-1)!.position];
    const harmonicMean = cover.length / cover.reduce((sum, { weight }) => sum + 1 / weights[weight], 0);
    const otherWords = last - first + 1 - cover.length;
    rank += harmonicMean / (1 + (otherWords < 0 ? (cover.length - 1) >> 1 : otherWords));
    middles.push((first + last) / 2);
  }
  if (middles.length === 0) return 0;
  const crowding = middles.reduce(
    (sum, middle, index) => (middle > middles[index - 1] ? sum + 1 / (middle - middles[index - 1]) : sum),
    0,
  );
  if (divisors & Divisor.coverSpacing && crowding > 0) rank /= middles.length / crowding;
  return normalize(rank, vector, divisors, Math.log);
};
