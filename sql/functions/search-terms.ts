// What a GIN index holds for an array, a jsonb or a tsvector, and what a search must find there.
//
// A term is a 32-bit hash, so the index only finds candidates, and the predicate is always tested on the row.
// Invariant: terms are stored, so the way in which they are hashed is part of the format.
import { crc32 } from "node:zlib";
import { makeArray, type SqlArray } from "../arrays/value.js";
import { orderingOf } from "../core/comparison.js";
import { scalar, type CallSite } from "../core/function.js";
import { baseType, type SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { elementsOf, kindOf, partsOf } from "../json/navigate.js";
import { encodeString } from "../json/parse.js";
import { withShortestNumbers } from "../json/types.js";
import type { QueryNode, TextQuery } from "../search/query.js";
import type { TextVector } from "../search/vector.js";
import { arrayOf } from "../types/array.js";
import { int4, int8 } from "../types/integer.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";

/** The terms of one key of an index. Each key hashes differently. */
class Terms {
  /** Every value that is not NULL has this one, for searches that name nothing else. */
  readonly present: number;
  readonly emptyArray: number;

  constructor(keyNumber: number) {
    this.present = crc32(`key ${keyNumber}`);
    this.emptyArray = crc32("empty", this.present);
  }

  ofElements({ elements }: SqlArray, type: SqlType): number[] {
    const ordering = orderingOf(type.element!, "=");
    return elements
      .filter((element) => element !== null)
      .map((element) => this.ofWord(ordering.encodeKey(element)));
  }

  ofWord(word: string): number {
    return crc32(`:${word}`, this.present);
  }

  ofKeys({ elements }: SqlArray): number[] {
    return elements.flatMap((key) => (key === null ? [] : this.ofWord(encodeString(key as string))));
  }

  /** One for each scalar, under the keys that lead to it. Arrays are not part of the path. */
  ofScalars(json: string, path = this.present): number[] {
    const kind = kindOf(json);
    if (kind === "array") return elementsOf(json).flatMap((element) => this.ofScalars(element, path));
    if (kind !== "object") return [crc32(`=${kind === "number" ? withShortestNumbers(json) : json}`, path)];
    const { keys, values } = partsOf(json);
    return values.flatMap((value, position) => this.ofScalars(value, crc32(keys[position], path)));
  }

  ofValue(value: NonNullable<Value>, type: SqlType): number[] {
    if (type.element) {
      const array = value as SqlArray;
      return array.elements.length === 0 ? [this.emptyArray] : this.ofElements(array, type);
    }
    if (type.name === "tsvector") return (value as TextVector).map(({ lexeme }) => this.ofWord(lexeme));
    const json = value as string;
    const kind = kindOf(json);
    const top = kind === "object" ? partsOf(json).keys : kind === "array" ? elementsOf(json) : [json];
    const names = top.filter((part) => kindOf(part) === "string").map((name) => this.ofWord(name));
    return [...names, ...this.ofScalars(json)];
  }
}

export function hasSearchTerms(declared: SqlType): boolean {
  const type = baseType(declared);
  return type.element !== undefined || type.name === "jsonb" || type.name === "tsvector";
}

const distinctSigned = (terms: readonly number[]): number[] => [...new Set(terms.map((term) => term | 0))];

/** The terms of a row, from the keys of its index. */
export const searchTerms = scalar({
  schema: "spandrel",
  name: "search_terms",
  args: [any],
  variadic: true,
  strict: false,
  returns: arrayOf(int4),
  bind({ argTypes }) {
    const keys = argTypes.map((type, keyNumber) => ({ type: baseType(type), terms: new Terms(keyNumber) }));
    function run(...values: Value[]): SqlArray<number> {
      const all: number[] = [];
      keys.forEach(({ type, terms }, keyNumber) => {
        const value = values[keyNumber];
        if (value === null || !hasSearchTerms(type)) return;
        all.push(terms.present);
        for (const term of terms.ofValue(value, type)) all.push(term);
      });
      return makeArray(distinctSigned(all));
    }
    return { run };
  },
});

/** A matching row has all of the terms, or else at least one. All of none says nothing. */
interface Demand {
  readonly terms: readonly number[];
  readonly needsAll: boolean;
}

const allOf = (terms: readonly number[]): Demand => ({ terms, needsAll: true });
const oneOf = (terms: readonly number[]): Demand => ({ terms, needsAll: false });
const saysNothing = ({ terms, needsAll }: Demand): boolean => needsAll && terms.length === 0;

function demandOfWords(node: QueryNode, terms: Terms): Demand {
  if (node.kind === "not") return allOf([]);
  if (node.kind === "term") return allOf(node.isPrefix ? [] : [terms.ofWord(node.lexeme)]);
  const sides = [demandOfWords(node.left, terms), demandOfWords(node.right, terms)];
  const both = sides.flatMap((side) => side.terms);
  if (node.kind === "or") return sides.some(saysNothing) ? allOf([]) : oneOf(both);
  return sides.every((side) => side.needsAll) ? allOf(both) : sides.find((side) => !saysNothing(side))!;
}

const DEMANDS = {
  hasElements: (sought, terms, type) => allOf(terms.ofElements(sought as SqlArray, type)),
  hasAnElement: (sought, terms, type) => oneOf(terms.ofElements(sought as SqlArray, type)),
  isWithin: (sought, terms, type) => oneOf([terms.emptyArray, ...terms.ofElements(sought as SqlArray, type)]),
  contains: (sought, terms) => allOf(terms.ofScalars(sought as string)),
  hasKey: (sought, terms) => allOf(terms.ofKeys(makeArray([sought]))),
  hasKeys: (sought, terms) => allOf(terms.ofKeys(sought as SqlArray)),
  hasAKey: (sought, terms) => oneOf(terms.ofKeys(sought as SqlArray)),
  matches(sought, terms) {
    const { root } = sought as TextQuery;
    return root ? demandOfWords(root, terms) : oneOf([]);
  },
} satisfies Record<string, (sought: Value, terms: Terms, type: SqlType) => Demand>;

export type Search = keyof typeof DEMANDS;

/** For the functions behind the operators: the search if the indexed value is on the left, and if it is on the right. */
export const SEARCHES: ReadonlyMap<string, readonly [Search | undefined, Search | undefined]> = new Map([
  ["arraycontains", ["hasElements", "isWithin"]],
  ["arraycontained", ["isWithin", "hasElements"]],
  ["arrayoverlap", ["hasAnElement", "hasAnElement"]],
  ["jsonb_contains", ["contains", undefined]],
  ["jsonb_contained", [undefined, "contains"]],
  ["jsonb_exists", ["hasKey", undefined]],
  ["jsonb_exists_all", ["hasKeys", undefined]],
  ["jsonb_exists_any", ["hasAKey", undefined]],
  ["ts_match_vq", ["matches", undefined]],
  ["ts_match_qv", [undefined, "matches"]],
]);

function demandOf({ argTypes }: CallSite, search: string, keyNumber: number, sought: Value): Demand {
  const terms = new Terms(keyNumber);
  const demand = DEMANDS[search as Search](sought, terms, baseType(argTypes[2]));
  return { ...demand, terms: distinctSigned(saysNothing(demand) ? [terms.present] : demand.terms) };
}

const OF_A_SEARCH = { schema: "internal", args: [text, int4, any] } as const;

/** The terms to look up. */
export const soughtTerms = scalar({
  ...OF_A_SEARCH,
  name: "sought_terms",
  returns: arrayOf(int4),
  bind: (site) => ({
    run: (search, keyNumber, sought) => makeArray(demandOf(site, search, keyNumber, sought).terms),
  }),
});

/** How many of them a matching row has at least. */
export const neededTerms = scalar({
  ...OF_A_SEARCH,
  name: "needed_terms",
  returns: int8,
  bind: (site) => ({
    run(search, keyNumber, sought) {
      const { terms, needsAll } = demandOf(site, search, keyNumber, sought);
      return needsAll ? terms.length : 1;
    },
  }),
});
