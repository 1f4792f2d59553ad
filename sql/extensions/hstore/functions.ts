// The operators and functions of hstore.

import { EMPTY_ARRAY, makeArray, shapedArray, type SqlArray } from "../../arrays/value.js";
import { defineCast } from "../../core/cast.js";
import { defineComparisons } from "../../core/comparison.js";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar, tableFunction } from "../../core/function.js";
import { baseType, type SqlType } from "../../core/type.js";
import type { Row } from "../../core/value.js";
import { declarationsIn, rememberLast } from "../../functions/declare.js";
import { encodeString } from "../../json/parse.js";
import { json, jsonb } from "../../json/types.js";
import { arrayOf } from "../../types/array.js";
import { bool } from "../../types/boolean.js";
import { anyelement } from "../../types/pseudo.js";
import { record } from "../../types/record.js";
import { text } from "../../types/text.js";
import { checkedKey, hstore, hstoreOf, type Pair, pairsOf, valueAtKey } from "./type.js";

const schema = "hstore";
const { pure, operator } = declarationsIn(schema);
const texts = arrayOf(text);

const mapOf = (value: string): Map<string, string | null> => new Map(pairsOf(value));
const textsIn = ({ elements }: SqlArray): readonly (string | null)[] => elements as (string | null)[];
const keysIn = (array: SqlArray): string[] => textsIn(array).filter((key) => key !== null);
const keeping = (value: string, keeps: (pair: Pair) => boolean): string =>
  hstoreOf(pairsOf(value).filter(keeps));

function hasPairs(value: string): (pair: Pair) => boolean {
  const map = mapOf(value);
  return ([key, wanted]) => map.get(key) === wanted;
}

function hasKeys(value: string): (key: string) => boolean {
  const map = mapOf(value);
  return (key) => map.has(key);
}

const wantedPairs = rememberLast(pairsOf);

function contains(whole: string, part: string): boolean {
  const wanted = wantedPairs(part);
  return wanted.length === 1
    ? valueAtKey(whole, wanted[0][0]) === wanted[0][1]
    : wanted.every(hasPairs(whole));
}

defineComparisons("hstore_", bool, hstore);
export const hstoreValue = operator(
  "->",
  "fetchval",
  [hstore, text],
  text,
  (value, key) => valueAtKey(value, key) ?? null,
);
operator("->", "slice_array", [hstore, texts], texts, (value, keys) => {
  const map = mapOf(value);
  return { ...keys, elements: textsIn(keys).map((key) => (key === null ? null : (map.get(key) ?? null))) };
});
operator("||", "hs_concat", [hstore, hstore], hstore, (left, right) =>
  hstoreOf([...pairsOf(right), ...pairsOf(left)]),
);
operator("?", "exist", [hstore, text], bool, (value, key) => valueAtKey(value, key) !== undefined);
operator("?|", "exists_any", [hstore, texts], bool, (value, keys) => keysIn(keys).some(hasKeys(value)));
operator("?&", "exists_all", [hstore, texts], bool, (value, keys) => keysIn(keys).every(hasKeys(value)));
operator("@>", "hs_contains", [hstore, hstore], bool, contains);
operator("<@", "hs_contained", [hstore, hstore], bool, (part, whole) => contains(whole, part));
operator("-", "delete", [hstore, text], hstore, (value, removed) =>
  keeping(value, ([key]) => key !== removed),
);
operator("-", "delete", [hstore, texts], hstore, (value, keys) =>
  keeping(value, ([key]) => !keys.elements.includes(key)),
);
operator("-", "delete", [hstore, hstore], hstore, (value, removed) => {
  const isRemoved = hasPairs(removed);
  return keeping(value, (pair) => !isRemoved(pair));
});
operator("%%", "hstore_to_array", [hstore], texts, (value) => makeArray(pairsOf(value).flat()));
operator("%#", "hstore_to_matrix", [hstore], texts, (value) => {
  const pairs = pairsOf(value);
  return pairs.length === 0 ? EMPTY_ARRAY : shapedArray([pairs.length, 2], [1, 1], pairs.flat());
});
pure("slice", [hstore, texts], hstore, (value, keys) =>
  keeping(value, ([key]) => keys.elements.includes(key)),
);
pure("defined", [hstore, text], bool, (value, key) => typeof valueAtKey(value, key) === "string");

for (const [part, noun] of ["keys", "vals"].entries()) {
  const listed = (value: string): (string | null)[] => pairsOf(value).map((pair) => pair[part]);
  pure(`a${noun}`, [hstore], texts, (value) => makeArray(listed(value)));
  tableFunction({ schema, name: `s${noun}`, args: [hstore], returns: text, run: listed });
}

const columns = ["key", "value"].map((name) => ({ name, type: text, typmod: -1 }));
tableFunction({ schema, name: "each", args: [hstore], returns: record, columns, run: pairsOf });

const wrongShape = (message: string): SqlError => new SqlError(SqlState.arraySubscriptError, message);

function ofAlternating(array: SqlArray): string {
  const { dimensions } = array;
  const parts = textsIn(array);
  if (dimensions.length > 2 || (dimensions[1] ?? 2) !== 2) throw wrongShape("array must have two columns");
  if (parts.length % 2 === 1) throw wrongShape("array must have even number of elements");
  return hstoreOf(
    Array.from({ length: parts.length / 2 }, (_, pair) => [checkedKey(parts[2 * pair]), parts[2 * pair + 1]]),
  );
}

const constructing = { schema, name: "hstore", returns: hstore, strict: false } as const;

pure("hstore", [texts], hstore, ofAlternating);
defineCast({ from: texts, to: hstore, context: "explicit", run: ofAlternating });
scalar({
  ...constructing,
  args: [text, text],
  run: (key, value) => (key === null ? null : hstoreOf([[key, value]])),
});
scalar({
  ...constructing,
  args: [texts, texts],
  run(keys, values) {
    if (values?.elements.length && keys && values.elements.length !== keys.elements.length)
      throw wrongShape("arrays must have same bounds");
    return (
      keys &&
      hstoreOf(
        textsIn(keys).map((key, position) => [
          checkedKey(key),
          (values && textsIn(values)[position]) ?? null,
        ]),
      )
    );
  },
});
scalar({
  ...constructing,
  args: [record],
  volatility: "stable",
  bind: ({ argTypes: [rowType] }) => ({
    run(row) {
      const pairs = (baseType(rowType).fields ?? []).map(({ name, type }, position): Pair => {
        const value = row?.[position] ?? null;
        return [name, value === null ? null : type.format(value, this)];
      });
      return hstoreOf(pairs);
    },
  }),
});

function populated(
  rowType: SqlType,
  row: Row | null,
  value: string | null,
  environment: Environment,
): Row | null {
  const { fields } = baseType(rowType);
  if (!fields) throw new SqlError(SqlState.datatypeMismatch, "first argument must be a rowtype");
  if (value === null) return row;
  const map = mapOf(value);
  return fields.map(({ name, type, typmod }, position) => {
    const given = map.get(name);
    if (given === undefined) return row?.[position] ?? null;
    if (given === null) return null;
    const parsed = type.parse(given, environment);
    return typmod >= 0 && type.modifier ? type.modifier.apply(parsed, typmod, false) : parsed;
  });
}

scalar({
  schema,
  name: "populate_record",
  operator: "#=",
  args: [anyelement, hstore],
  returns: anyelement,
  strict: false,
  volatility: "stable",
  bind: ({ argTypes: [rowType] }) => ({
    run(row, value) {
      return populated(rowType, row as Row | null, value, this);
    },
  }),
});

function looseJson(value: string): string {
  if (value === "t" || value === "f") return String(value === "t");
  return /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(value) ? value : encodeString(value);
}

for (const type of [json, jsonb]) {
  for (const [suffix, write] of [
    ["", encodeString],
    ["_loose", looseJson],
  ] as const) {
    function run(value: string): string {
      const members = pairsOf(value).map(
        ([key, member]) => `${encodeString(key)}: ${member === null ? "null" : write(member)}`,
      );
      return type.parse(`{${members.join(", ")}}`, DEFAULT_ENVIRONMENT);
    }
    pure(`hstore_to_${type.name}${suffix}`, [hstore], type, run);
    if (write === encodeString) defineCast({ from: hstore, to: type, context: "explicit", run });
  }
}

export const assignHstoreValue = scalar({
  schema: "internal",
  name: "hstore_assign",
  args: [hstore, text, text],
  returns: hstore,
  strict: false,
  run: (whole, key, value) => hstoreOf([[checkedKey(key), value], ...pairsOf(whole ?? "")]),
});
