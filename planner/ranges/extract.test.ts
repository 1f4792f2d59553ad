import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { makeArray } from "../../sql/arrays/value.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { COMPARISONS } from "../../sql/core/comparison.js";
import type { Comparison } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { afterPrefix, encodeKeyPrefix, NOT_NULL, prefixRange } from "../../sql/data/key.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import type { KeyFilterNode } from "../plan/plan.js";
import { extractRanges, rangeExtractor } from "./extract.js";

function indexOf(
  types: SqlType[],
  directions = types.map(() => ({ descending: false, nullsFirst: false })),
): IndexLayout {
  return {
    id: 1,
    keyspace: 1,
    name: "t",
    columns: types.map((type, id) => ({ id, type, missing: null })),
    key: directions.map((direction, position) => ({ ...direction, position })),
    shardingKeyLength: 1,
  };
}

const is = (part: number, comparison: Comparison, operand: number): KeyFilterNode => ({
  kind: "compare",
  part,
  comparison,
  operand,
});
const and = (...children: KeyFilterNode[]): KeyFilterNode => ({ kind: "and", children });
const or = (...children: KeyFilterNode[]): KeyFilterNode => ({ kind: "or", children });

const pair = indexOf([int4, text]);
const key = (...values: Value[]) => encodeKeyPrefix(pair, values);

test("the paper's filter tree gives a seek and a range", () => {
  const tree = or(and(is(0, "=", 0), is(1, "=", 1)), and(is(0, "=", 2), is(1, "<", 3)));
  expect(extractRanges(pair, tree, [1, "a", 2, "b"])).toEqual([
    prefixRange(key(1, "a")),
    { start: key(2) + NOT_NULL, end: key(2, "b") },
  ]);
});

test("a leaf that a pinned column makes true frees the later columns", () => {
  const within = rangeExtractor(pair, or(is(0, "=", 0), is(1, "=", 1)), [1, "a"]);
  expect(within([1])).toEqual([prefixRange(key(1))]);
  expect(within([2])).toEqual([prefixRange(key(2, "a"))]);
});

test("a later column's range depends on the value found for an earlier one", () => {
  const triple = indexOf([int4, text, int4]);
  const tree = and(is(0, "=", 0), or(and(is(1, "=", 1), is(2, "=", 0)), and(is(1, ">", 1), is(2, "=", 2))));
  const within = rangeExtractor(triple, tree, [1, "a", 2]);
  expect(within([1, "a"])).toEqual([prefixRange(encodeKeyPrefix(triple, [1, "a", 1]))]);
  expect(within([1, "ab"])).toEqual([prefixRange(encodeKeyPrefix(triple, [1, "ab", 2]))]);
  expect(within([1, "9"])).toEqual([]);
});

test("a small integer range is enumerated, and a large one is not", () => {
  const tree = and(is(0, ">=", 0), is(0, "<=", 1), is(1, "=", 2));
  expect(extractRanges(pair, tree, [5, 7, "x"])).toEqual(
    [5, 6, 7].map((first) => prefixRange(key(first, "x"))),
  );
  expect(extractRanges(pair, tree, [5, 7000, "x"])).toHaveLength(3);
});

test("an array is sorted and loses its repeats and NULLs", () => {
  const ranges = extractRanges(pair, { kind: "inArray", part: 0, operand: 0 }, [
    makeArray([950, 7, null, 412, 7]),
  ]);
  expect(ranges).toEqual([7, 412, 950].map((first) => prefixRange(key(first))));
});

test("a row comparison starts right after the row", () => {
  const tree = or(is(0, ">", 0), and(is(0, "=", 0), is(1, ">", 1)));
  expect(extractRanges(pair, tree, [3, "m"])[0].start).toBe(afterPrefix(key(3, "m")));
});

const TYPES = [int4, text, int4] as SqlType[];
const INTEGERS = [null, -300, -1, 0, 1, 2, 3, 255, 256, 2 ** 40];
const TEXTS = [null, "", "a", "ab", "aÿ", "b", "\uffff", "😀"];
const valuesOf = (part: number): Value[] => (TYPES[part] === text ? TEXTS : INTEGERS);
const ROWS = INTEGERS.flatMap((a) => TEXTS.flatMap((b) => INTEGERS.map((c) => [a, b, c])));

/** A tree that holds its operands, and can say whether a row satisfies it. */
interface Predicate {
  holds(row: Value[]): boolean;
  tree(operands: Value[]): KeyFilterNode;
}

function leaf(
  node: object & { part: number },
  operand: Value | undefined,
  holds: (value: Value) => boolean,
): Predicate {
  return {
    holds: (row) => holds(row[node.part]),
    tree: (operands) =>
      (operand === undefined ? node : { ...node, operand: operands.push(operand) - 1 }) as KeyFilterNode,
  };
}

function leavesOn(part: number): fc.Arbitrary<Predicate> {
  const value = fc.constantFrom(...valuesOf(part));
  const { compare } = TYPES[part].ordering!;
  const compared = fc
    .tuple(fc.constantFrom(...(Object.keys(COMPARISONS) as Comparison[])), value)
    .map(([comparison, operand]) =>
      leaf(
        { kind: "compare", part, comparison } as KeyFilterNode & { part: number },
        operand,
        (own) => own !== null && operand !== null && COMPARISONS[comparison].holds(compare(own, operand)),
      ),
    );
  const on = (kind: string) => ({ kind, part });
  const listed = fc
    .array(value, { maxLength: 4 })
    .map((list) => leaf(on("inArray"), makeArray(list), (own) => own !== null && list.includes(own)));
  const nulls = fc
    .boolean()
    .map((isNull) =>
      leaf(on(isNull ? "isNull" : "isNotNull"), undefined, (own) => (own === null) === isNull),
    );
  const prefixed = value.map((prefix) =>
    leaf(
      on("startsWith"),
      prefix,
      (own) => own !== null && prefix !== null && (own as string).startsWith(prefix as string),
    ),
  );
  return fc.oneof(compared, compared, listed, nulls, ...(TYPES[part] === text ? [prefixed] : []));
}

const leaves = fc.oneof(leavesOn(0), leavesOn(0), leavesOn(1), leavesOn(2));
const { predicate: predicates } = fc.letrec<{ predicate: Predicate }>((tie) => ({
  predicate: fc.oneof(
    { maxDepth: 3 },
    leaves,
    fc
      .tuple(fc.constantFrom("and", "or"), fc.array(tie("predicate"), { minLength: 2, maxLength: 3 }))
      .map(([kind, children]): Predicate => ({
        holds: (row) => children[kind === "and" ? "every" : "some"]((child) => child.holds(row)),
        tree: (operands) => ({ kind, children: children.map((child) => child.tree(operands)) }),
      })),
  ),
}));
const indexes = fc
  .array(fc.record({ descending: fc.boolean(), nullsFirst: fc.boolean() }), { minLength: 3, maxLength: 3 })
  .map((directions) => indexOf(TYPES, directions));

function rowsInRanges(index: IndexLayout, predicate: Predicate): Set<Value[]> {
  const operands: Value[] = [];
  const ranges = extractRanges(index, predicate.tree(operands), operands);
  return new Set(
    ROWS.filter((row) => {
      const rowKey = encodeKeyPrefix(index, row);
      return ranges.some(({ start, end }) => start <= rowKey && rowKey < end);
    }),
  );
}

test("the ranges hold every row that satisfies the tree", () => {
  const property = fc.property(indexes, predicates, (index, predicate) => {
    const found = rowsInRanges(index, predicate);
    return ROWS.every((row) => found.has(row) || !predicate.holds(row));
  });
  fc.assert(property, { seed: 1, numRuns: 250 });
});

test("a leaf on the first key column gives exactly its rows", () => {
  const property = fc.property(indexes, leavesOn(0), (index, predicate) => {
    const found = rowsInRanges(index, predicate);
    return ROWS.every((row) => found.has(row) === predicate.holds(row));
  });
  fc.assert(property, { seed: 2, numRuns: 100 });
});
