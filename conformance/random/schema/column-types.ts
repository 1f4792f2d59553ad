// The types of small tables' columns. Each has only a few values, so that joins match and groups have members.
import type { Kind } from "./model.js";

export interface ColumnType {
  readonly kind: Kind;
  readonly type: string;
  readonly collation?: string;
  /** No two of these and `extremes` are equal, so they can be keys. */
  readonly values: readonly string[];
  readonly extremes: readonly string[];
  /** Other spellings of some of `values`. */
  readonly twins?: readonly string[];
}

const INTEGERS = ["0", "1", "2", "3", "4", "5", "-1", "10"];
const DECIMALS = ["0", "1", "2", "1.5", "2.25", "-3.1", "4"];
const FLOATS = ["0", "1", "2", "1.5", "2.25", "-0.5", "3"];
/** U+FFFD sorts before U+1F600 by code point, and after it in UTF-16. */
const TEXTS = ["", "a", "ab", "abc", "b", "B", "é", "\ufffd", "😀"];
const STRANGE_TEXTS = ["a😀b", "a%", "it's", "a\\", "ÿ", "\u{10ffff}"];
const TIMES = [
  "2020-01-01 00:00:00",
  "2020-01-01 12:30:00",
  "2020-01-02 00:00:00",
  "2020-02-29 23:59:59.5",
  "1999-12-31 23:00:00",
];
const FAR_TIMES = ["infinity", "-infinity", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"];

const int4: ColumnType = {
  kind: "int",
  type: "int4",
  values: INTEGERS,
  extremes: ["2147483647", "-2147483648"],
};
const int8: ColumnType = {
  kind: "int",
  type: "int8",
  values: INTEGERS,
  extremes: [
    "9007199254740991",
    "9007199254740993",
    "9223372036854775807",
    "-9223372036854775808",
    "4294967296",
  ],
};
const text: ColumnType = {
  kind: "text",
  type: "text",
  values: TEXTS,
  extremes: [...STRANGE_TEXTS, "a ", "ab".repeat(40)],
};

/** The common ones are listed more than once. */
export const COLUMN_TYPES: readonly ColumnType[] = [
  int4,
  int4,
  int4,
  int8,
  int8,
  text,
  text,
  { kind: "int", type: "int2", values: INTEGERS, extremes: ["32767", "-32768"] },
  { kind: "numeric", type: "numeric(6,2)", values: DECIMALS, extremes: ["9999.99", "-9999.99", "NaN"] },
  {
    kind: "numeric",
    type: "numeric(24,3)",
    values: DECIMALS,
    extremes: ["9007199254740.993", "-123456789012345678901.001"],
  },
  {
    kind: "numeric",
    type: "numeric",
    values: DECIMALS,
    extremes: ["NaN", "Infinity", "-Infinity", "100000000000000000000", "0.0000000001"],
    twins: ["1.0", "1.50"],
  },
  {
    kind: "float",
    type: "float8",
    values: FLOATS,
    extremes: ["NaN", "Infinity", "-Infinity", "1e300", "0.1"],
    twins: ["-0"],
  },
  { kind: "float", type: "float4", values: FLOATS, extremes: ["NaN", "Infinity", "16777216", "0.1"] },
  { kind: "text", type: "varchar(5)", values: TEXTS, extremes: STRANGE_TEXTS },
  { kind: "text", type: "char(4)", values: TEXTS, extremes: STRANGE_TEXTS },
  { kind: "bool", type: "bool", values: ["true", "false"], extremes: [] },
  {
    kind: "date",
    type: "date",
    values: ["2020-01-01", "2020-01-02", "2020-01-04", "2020-02-29", "1999-12-31"],
    extremes: ["infinity", "-infinity", "0001-01-01", "9999-12-31"],
  },
  { kind: "timestamp", type: "timestamp", values: TIMES, extremes: FAR_TIMES },
  { kind: "timestamp", type: "timestamptz", values: TIMES, extremes: FAR_TIMES },
  {
    kind: "array",
    type: "int8[]",
    values: ["{}", "{1}", "{1,2}", "{2,1,2}", "{3,NULL}", "{0,4,5}"],
    extremes: ["{NULL}"],
  },
  {
    kind: "interval",
    type: "interval",
    values: ["1 day", "00:00:00", "2 days", "01:30:00", "-1 days"],
    extremes: ["100000 days"],
    twins: ["24:00:00"],
  },
  {
    kind: "json",
    type: "jsonb",
    values: ["{}", '{"a": 1}', '{"a": 1, "b": "ab"}', '{"a": [1, 2], "b": null}', '["a", 2]', "1"],
    extremes: ["null", '{"b": {"a": 1}}'],
  },
  {
    kind: "text",
    type: "text",
    collation: "en-x-icu",
    values: ["", "a", "A", "ab", "b", "B", "é"],
    extremes: ["f"],
  },
];

/** Literals that fall between the stored values, or that some of a kind's types cannot hold. */
export const NEAR_MISSES: Readonly<Record<Kind, readonly string[]>> = {
  int: ["-2", "6", "100"],
  numeric: ["1.505", "2.2500", "-3.1001", "0.5", "1000000000000"],
  float: ["0.75", "-2"],
  text: ["aa", "z", "A", "abcdef"],
  bool: ["true"],
  date: ["2020-01-03", "2021-01-01"],
  timestamp: ["2020-01-01 00:00:00.000001", "2020-01-04 00:00:00"],
  array: ["{2}", "{1,2,3}"],
  interval: ["48:00:00", "00:00:01"],
  json: ['{"a": 2}', '"a"'],
};

export const ordinaryValues = (kind: Kind): readonly string[] =>
  COLUMN_TYPES.find((each) => each.kind === kind)!.values;
