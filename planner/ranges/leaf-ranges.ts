// The interval that one leaf of a filter tree allows, as ranges over its own key column's bytes.
// Working on bytes settles direction and NULL order here, once, for everything above.
import type { IndexLayout, KeyColumn } from "../../sql/catalog/layout.js";
import { unreachable } from "../../sql/core/errors.js";
import type { Comparison } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import {
  afterPrefix,
  encodeKeyColumn,
  NOT_NULL,
  prefixRange,
  unionRanges,
  type Key,
  type KeyRange,
} from "../../sql/data/key.js";
import type { SqlArray } from "../../sql/types/array.js";
import type { KeyFilterNode } from "../plan/plan.js";

export type Leaf = Extract<KeyFilterNode, { part: number }>;

/** The length of what `encodeBytesKey` puts after a text. */
const TERMINATOR_BYTES = 2;

/** The keys that begin with `bytes`, which may stop in the middle of a column. */
function bytePrefixRange(bytes: Key): KeyRange {
  let last = bytes.length - 1;
  while (bytes[last] === "\xff") last--;
  return { start: bytes, end: bytes.slice(0, last) + String.fromCharCode(bytes.charCodeAt(last) + 1) };
}

const NOT_NULL_KEYS = bytePrefixRange(NOT_NULL);

function comparisonRanges(column: KeyColumn, comparison: Comparison, key: Key): KeyRange[] {
  if (comparison === "=") return [prefixRange(key)];
  const inclusive = comparison === "<=" || comparison === ">=";
  const before = { start: NOT_NULL_KEYS.start, end: inclusive ? afterPrefix(key) : key };
  const after = { start: inclusive ? key : afterPrefix(key), end: NOT_NULL_KEYS.end };
  if (comparison === "<>") return [before, after];
  return comparison.startsWith("<") === column.descending ? [after] : [before];
}

/** Numbers sort several times faster than their keys. */
function distinctAscending(numbers: number[]): number[] {
  if (numbers.every((number, position) => position === 0 || numbers[position - 1] < number)) return numbers;
  const distinct: number[] = [];
  for (const number of new Float64Array(numbers).sort())
    if (number !== distinct.at(-1)) distinct.push(number);
  return distinct;
}

/** Adds each value that it encodes to `values`, under its bytes. */
export function leafRanges(
  index: IndexLayout,
  leaf: Leaf,
  operands: readonly Value[],
  values?: Map<Key, Value>,
): KeyRange[] {
  const column = index.key[leaf.part];
  const { type } = index.columns[column.position];
  function encode(value: Value): Key {
    const key = encodeKeyColumn(column, type, value);
    values?.set(key, value);
    return key;
  }
  if (!("operand" in leaf)) return [leaf.kind === "isNull" ? prefixRange(encode(null)) : NOT_NULL_KEYS];
  const operand = operands[leaf.operand];
  if (operand === null) return [];
  switch (leaf.kind) {
    case "compare":
      return comparisonRanges(column, leaf.comparison, encode(operand));
    case "inArray": {
      const elements = (operand as SqlArray).elements.filter((element) => element !== null);
      if (
        column.descending ||
        type.representation !== "integer" ||
        elements.some((element) => typeof element !== "number")
      )
        return unionRanges(elements.map((element) => prefixRange(encode(element))));
      return distinctAscending(elements as number[]).map((element) => prefixRange(encode(element)));
    }
    case "startsWith":
      return [bytePrefixRange(encodeKeyColumn(column, type, operand).slice(0, -TERMINATOR_BYTES))];
    default:
      return unreachable(leaf);
  }
}
