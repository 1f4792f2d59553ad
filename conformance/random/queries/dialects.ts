// How each dialect spells literals, and the forms of expression that it has.
//
// In a form, `{int}` stands for any expression of that kind, `{T}` for one of the form's own kind, `{U}` for one of
// a kind that all its `{U}`s share, `{V}` for one and the same expression, and `{a|b}` for one of those words.
// A trailing `!22012` says that it may fail so.
import { quoted, type Kind } from "../schema/model.js";

export type Forms = Readonly<Record<Kind | "any", readonly string[]>>;

export interface Dialect {
  readonly name: "postgresql" | "googlesql";
  /** Columns of the kinds that it lacks are left alone. */
  readonly types: Readonly<Partial<Record<Kind, string>>>;
  literal(kind: Kind, text: string): string;
  readonly forms: Forms;
  /** Aggregates with one answer whatever the order of their rows. */
  readonly aggregates: Forms;
  /** Aggregates whose last digits depend on that order. */
  readonly impreciseAggregates: readonly string[];
  /** What arithmetic on extreme values may raise. */
  readonly overflowErrors: readonly string[];
}

const COMPARED = "{=|=|<>|<|<=|>|>=}";
const PATTERN = "{'a%'|'ab%'|'a_'|'%b'|'%'|'_'|'%1%'|'%1%2%'|'a'|'é%'|'key1%'|'%😀'}";

const SHARED_FORMS: Forms = {
  any: [
    "coalesce({T}, {T})",
    "CASE WHEN {bool} THEN {T} ELSE {T} END",
    "CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END",
    "CASE {U} WHEN {U} THEN {T} ELSE {T} END",
  ],
  int: [
    "({int} {+|-} {int})",
    "({int} {+|-} {1|2})",
    "({int} * {int}) !22003",
    "(- {int})",
    "abs({int})",
    "CASE WHEN {V} <> 0 THEN mod({int}, {V}) END",
    "length({text})",
    "nullif({int}, {int})",
    "{greatest|least}({int}, {int})",
  ],
  numeric: [
    "({numeric} {+|-|*} {numeric})",
    "({numeric} {+|-|*} {int})",
    "(1 - {numeric})",
    "(- {numeric})",
    "{abs|floor|ceil|sign}({numeric})",
    "{round|trunc}({numeric}, {0|1|3})",
    "({numeric} / {numeric}) !22012",
    "({numeric} / {2|3|100})",
    "nullif({numeric}, {numeric})",
    "{greatest|least}({numeric}, {numeric})",
  ],
  float: [
    "({float} {+|-|*} {float})",
    "({float} {+|*} {int})",
    "({float} / {2|4})",
    "(- {float})",
    "{abs|floor}({float})",
    "{greatest|least}({float}, {float})",
  ],
  text: [
    "({text} || {text})",
    "{lower|upper|trim|reverse}({text})",
    "substr({text}, {1|2}, {0|1|2|4})",
    "replace({text}, {'a'|'1'}, {text})",
    "nullif({text}, {text})",
    "{greatest|least}({text}, {text})",
  ],
  bool: [
    `({U} ${COMPARED} {U})`,
    `({int} ${COMPARED} {numeric})`,
    `({int} ${COMPARED} {float})`,
    "({U} IS {|NOT }NULL)",
    "({U} IS {|NOT }DISTINCT FROM {U})",
    "({U} {|NOT }BETWEEN {U} AND {U})",
    "({U} {|NOT }IN ({U}, {U}))",
    "({bool} IS {|NOT }{TRUE|FALSE})",
    `({text} {|NOT }LIKE ${PATTERN})`,
    "starts_with({text}, {text})",
  ],
  date: ["{greatest|least}({date}, {date})"],
  timestamp: ["{greatest|least}({timestamp}, {timestamp})"],
  interval: [],
  json: [],
  array: [],
};

const SHARED_AGGREGATES: Forms = {
  any: [],
  int: ["count(*)", "count(*)", "count({|DISTINCT }{U})", "{min|max}({int})"],
  numeric: ["sum({||DISTINCT }{numeric})", "avg({numeric})", "{min|max}({numeric})"],
  float: ["{min|max}({float})"],
  text: ["{min|max}({text})"],
  bool: [],
  date: ["{min|max}({date})"],
  timestamp: ["{min|max}({timestamp})"],
  interval: [],
  json: [],
  array: [],
};

function extended(shared: Forms, own: Partial<Forms>): Forms {
  const entries = Object.entries(shared).map(([kind, forms]) => [
    kind,
    [...forms, ...(own[kind as Kind] ?? [])],
  ]);
  return Object.fromEntries(entries) as Forms;
}

const isPlainNumber = (text: string): boolean => /^-?\d+(\.\d+)?$/.test(text);
const signed = (text: string): string => (text.startsWith("-") ? `(${text})` : text);

const POSTGRES_TYPES = {
  int: "int8",
  numeric: "numeric",
  float: "float8",
  text: "text",
  bool: "bool",
  date: "date",
  timestamp: "timestamp",
  array: "int8[]",
  interval: "interval",
  json: "jsonb",
};

export const POSTGRES: Dialect = {
  name: "postgresql",
  types: POSTGRES_TYPES,
  literal(kind, text) {
    if (kind === "bool") return text;
    if (kind === "int" || (kind === "numeric" && isPlainNumber(text) && text.includes(".")))
      return signed(text);
    return `${quoted(text)}::${POSTGRES_TYPES[kind]}`;
  },
  forms: extended(SHARED_FORMS, {
    int: [
      "({int} % 3)",
      "({int} {/|%} {2|7|1000})",
      "({int} {/|%} {int}) !22012",
      "({int} / nullif({int}, 0))",
      "({int} & {int})",
      "({int})::{int2|int4|int8} !22003",
      "({numeric})::int8 !22003 !0A000",
      "({bool})::int",
      "({date} - {date})",
      "strpos({text}, {text})",
      "cardinality({array})",
      "{octet_length|ascii}({text})",
      "array_position({array}, ({int})::int8)",
      "({float})::int8 !22003",
      "({array})[{1|2}]",
    ],
    numeric: [
      "({int})::numeric",
      "({numeric})::numeric({8,1|20,4}) !22003",
      "({numeric} % {2|0.7})",
      "({int} * {0.5|1.25})",
      "extract({year|month|day|quarter|dow|week} FROM {date})",
      "extract({year|hour|epoch} FROM {timestamp})",
    ],
    float: [
      "({int})::float8",
      "({numeric})::{float8|float4}",
      "sqrt(abs({float}))",
      "date_part({'year'|'doy'|'second'}, {timestamp})",
    ],
    text: [
      "({int})::text",
      "({text})::varchar(2)",
      "{left|right}({text}, {1|2|-1})",
      "concat({text}, {int})",
      "({date})::text",
      "({timestamp})::text",
      "to_char({timestamp}, {'YYYY-MM'|'Dy DD HH24:MI'})",
      "to_char(({int})::int8, {'FM990'|'9,999'})",
      "split_part({text}, {'b'|'1'}, {1|2|-1})",
      "{lpad|rpad}({text}, {2|5}, 'é')",
      "substr({text}, {-1|2|3})",
      "{ltrim|rtrim}({text}, 'a1')",
      "translate({text}, 'a😀', 'x')",
      "regexp_replace({text}, {'[ab]'|'.$'}, '-'{|, 'g'})",
      "array_to_string({array}, ',')",
      "({json} ->> {'a'|'b'})",
    ],
    bool: [
      `({date} ${COMPARED} {timestamp})`,
      `({numeric} ${COMPARED} {float})`,
      `({int} ${COMPARED} {ANY|ALL} (({array})::int8[]))`,
      "({array} {@>|<@|&&} {array})",
      "({json} {@>|<@} {json})",
      "({json} ? {'a'|'b'})",
      "(ROW({U}, {int}) IS {|NOT }NULL)",
      `(({U}, {int}) ${COMPARED} ({U}, {int}))`,
      `({text} ILIKE ${PATTERN})`,
      "({text} ~ {'^a'|'b$'|'[0-4]5'})",
    ],
    date: ["({date} {+|-} {1|2|30})", "({timestamp})::date"],
    timestamp: [
      "({date})::timestamp",
      "({timestamp} + {interval})",
      "({timestamp} {+|-} interval {'1 day'|'1 month'|'90 minutes'})",
      "({date} + interval {'1 day'|'1 year'})",
      "date_trunc({'hour'|'day'|'week'|'month'|'year'}, {timestamp})",
    ],
    array: ["ARRAY[{int}, {int}]::int8[]", "({array} || {array})", "({array})[1:2]"],
    interval: [
      "({interval} {+|-} {interval})",
      "({interval} * {2|0})",
      "(- {interval})",
      "nullif({interval}, {interval})",
    ],
    json: [
      "({json} -> {'a'|'b'|0})",
      "({json} || {json})",
      "to_jsonb({int})",
      "jsonb_build_object('a', {int})",
    ],
  }),
  aggregates: extended(SHARED_AGGREGATES, {
    int: [
      "sum({||DISTINCT }{int})::int8",
      "sum({int})::int8",
      "bit_{and|or|xor}({int})",
      "percentile_disc(0.5) WITHIN GROUP (ORDER BY {int})",
      "mode() WITHIN GROUP (ORDER BY {int})",
    ],
    numeric: [
      "avg({||DISTINCT }{int})",
      "sum({int})::numeric",
      "var_pop({int})",
      "mode() WITHIN GROUP (ORDER BY {numeric})",
    ],
    text: [
      "percentile_disc({0.3|0.9}) WITHIN GROUP (ORDER BY {text}{| DESC})",
      "string_agg({|DISTINCT }{V}, ',' ORDER BY {V}{| DESC})",
    ],
    bool: ["bool_{and|or}({bool})"],
    interval: ["{min|max|sum}({interval})"],
    json: ["jsonb_agg({V} ORDER BY {V})"],
    array: ["array_agg({|DISTINCT }{V} ORDER BY {V}{| DESC})::int8[]"],
  }),
  impreciseAggregates: ["sum(({float})::float8)", "avg({float})", "var_samp({float})"],
  overflowErrors: ["22003", "22008"],
};

const GOOGLESQL_TYPES = {
  int: "INT64",
  numeric: "NUMERIC",
  float: "FLOAT64",
  text: "STRING",
  bool: "BOOL",
  date: "DATE",
  timestamp: "TIMESTAMP",
  array: "ARRAY<INT64>",
};

export const GOOGLESQL: Dialect = {
  name: "googlesql",
  types: GOOGLESQL_TYPES,
  literal(kind, text) {
    switch (kind) {
      case "bool":
      case "int":
        return signed(text);
      case "text":
        return JSON.stringify(text);
      case "float":
        return `CAST("${text}" AS FLOAT64)`;
      case "array":
        return `ARRAY<INT64>[${text.slice(1, -1)}]`;
      case "numeric":
        return `NUMERIC "${isPlainNumber(text) ? text : "7"}"`;
      case "interval":
      case "json":
        throw new Error(`GoogleSQL's queries use no ${kind}`);
      case "date":
        return `DATE "${text.endsWith("infinity") ? "9999-12-31" : text}"`;
      case "timestamp":
        return `TIMESTAMP "${text.endsWith("infinity") ? "9999-12-31 00:00:00" : text}+00"`;
    }
  },
  forms: extended(SHARED_FORMS, {
    any: ["IF({bool}, {T}, {T})", "IFNULL({T}, {T})"],
    int: [
      "{DIV|MOD}({int}, {2|3|7})",
      "{DIV|MOD}({int}, {int}) !22012",
      "SAFE_{ADD|MULTIPLY}({int}, {int})",
      "SAFE_CAST({text} AS INT64)",
      "SAFE_CAST({float} AS INT64)",
      "ARRAY_LENGTH({array})",
      "({array})[SAFE_{OFFSET|ORDINAL}({int})]",
      "STRPOS({text}, {text})",
      "DATE_DIFF({date}, {date}, DAY)",
      "EXTRACT({YEAR|DAY} FROM {date})",
      "STRUCT({int} AS x, {text} AS y).x",
    ],
    numeric: ["CAST({int} AS NUMERIC)", "SAFE_DIVIDE({numeric}, {numeric})"],
    float: [
      "({int} / {int}) !22012",
      "{SAFE|IEEE}_DIVIDE({float}, {float})",
      "CAST({int} AS FLOAT64)",
      "SAFE.SQRT({float})",
    ],
    text: ["CONCAT({text}, {text})", "CAST({int} AS STRING)", "SAFE.SUBSTR({text}, {int}, {int})"],
    bool: [
      "({int} {|NOT }IN UNNEST({array}))",
      "ENDS_WITH({text}, {text})",
      'REGEXP_CONTAINS({text}, {r"^a"|r"b$"})',
      "(({int}, {text}) = ({int}, {text}))",
    ],
    date: ["DATE_{ADD|SUB}({date}, INTERVAL {1|30} {DAY|MONTH})", 'DATE({timestamp}, "UTC")'],
    timestamp: ["TIMESTAMP_{ADD|SUB}({timestamp}, INTERVAL {1|90} MINUTE)"],
    array: ["[{int}, {int}]", "ARRAY_CONCAT({array}, {array})", "ARRAY_REVERSE({array})"],
  }),
  aggregates: extended(SHARED_AGGREGATES, {
    int: ["SUM({||DISTINCT }{int})", "SUM({int})", "COUNTIF({bool})", "BIT_{AND|OR|XOR}({int})"],
    text: ['STRING_AGG({|DISTINCT }{V}, "," ORDER BY {V}{| DESC})'],
    bool: ["LOGICAL_{AND|OR}({bool})"],
    array: ["ARRAY_AGG({|DISTINCT }{V} ORDER BY {V}{| DESC})"],
  }),
  impreciseAggregates: ["SUM({float})", "AVG({float})", "AVG({int})"],
  overflowErrors: ["22003", "22008"],
};
