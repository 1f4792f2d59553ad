// A database whose tables span many blocks, for the paths that only size reaches: encodings, worker threads, spilling.
// Rows are computed from a series by SQL that every engine evaluates alike.
import type { Random } from "../../simulation/random.js";
import { optional } from "../fragment.js";
import type { Database, Kind, Table, TableColumn } from "./model.js";
import { assemble, type Writes } from "./statements.js";

/** Maps the numbers from 0 to different values: `sql` in SQL, and `text` here. */
interface Domain {
  readonly kind: Kind;
  readonly type: string;
  readonly sql: (number: string) => string;
  readonly text: (number: number) => string;
  readonly size?: number;
}

function integers(type: string, step: bigint, first: bigint): Domain {
  return {
    kind: "int",
    type,
    sql: (number) => `${number} * ${step} + ${first}`,
    text: (number) => String(BigInt(number) * step + first),
  };
}

function texts(type: string, before: string, after = ""): Domain {
  return {
    kind: "text",
    type,
    sql: (number) => `'${before}' || ${number} || '${after}'`,
    text: (number) => before + number + after,
  };
}

function decimals(kind: Kind, type: string, hundredths: number): Domain {
  return {
    kind,
    type,
    sql: (number) => `(${number} - 20) * ${hundredths / 100}`,
    text: (number) => (((number - 20) * hundredths) / 100).toFixed(2),
  };
}

const instant = (seconds: number): string => new Date(Date.UTC(1995, 0, 1, 0, 0, seconds)).toISOString();

const DENSE = integers("int4", 1n, 0n);
const KEY_DOMAINS = [
  DENSE,
  DENSE,
  DENSE,
  integers("int8", 1n, 1n),
  integers("int8", 1n, -500n),
  integers("int4", 4n, 1n),
  integers("int4", 1009n, -70_000n),
  integers("int8", 40_000_003n, 0n),
  integers("int8", 1n, 9_007_199_254_740_000n),
  texts("text", "key"),
];
const DOMAINS: readonly Domain[] = [
  ...KEY_DOMAINS,
  { ...integers("int2", 1n, -3n), size: 30_000 },
  decimals("numeric", "numeric(12,2)", 37),
  decimals("numeric", "numeric(15,2)", 100_001),
  decimals("numeric", "numeric(30,8)", 99_999),
  decimals("numeric", "numeric", 25),
  decimals("float", "float8", 25),
  texts("text", ""),
  texts("text", "a", " and a tail that all of them share"),
  texts("varchar(20)", "é", "😀"),
  texts("char(10)", "b"),
  {
    kind: "bool",
    type: "bool",
    size: 2,
    sql: (number) => `${number} = 1`,
    text: (number) => String(number === 1),
  },
  {
    kind: "date",
    type: "date",
    size: 3000,
    sql: (number) => `date '1995-01-01' + (${number})::int`,
    text: (number) => instant(number * 86_400).slice(0, 10),
  },
  {
    kind: "timestamp",
    type: "timestamp",
    sql: (number) => `timestamp '1995-01-01' + ${number} * interval '977 seconds'`,
    text: (number) => instant(number * 977).slice(0, 19),
  },
];

/** By the start of a type's name. One of these changes the encoding of its block, and the range of its keys. */
const OUTLIERS: readonly (readonly [type: string, values: readonly string[]])[] = [
  ["int4", ["2147483647", "-2147483647"]],
  ["int8", ["9007199254740993", "-9223372036854775807"]],
  ["numeric", ["'NaN'", "-9999999999.99"]],
  ["float8", ["'NaN'::float8", "'-Infinity'::float8", "'-0'::float8"]],
  ["text", ["''", "'\u{10ffff}'", "repeat('long ', 1000)"]],
  ["date", ["'infinity'", "'-infinity'"]],
  ["timestamp", ["'infinity'", "'0001-01-01'"]],
];

function withOutliers(random: Random, column: FilledColumn): FilledColumn {
  const values = OUTLIERS.find(([type]) => column.type.startsWith(type))?.[1];
  if (!values || random.chance(0.8)) return column;
  return {
    ...column,
    sql: `CASE WHEN g % 20011 = ${random.int(0, 3000)} THEN ${random.pick(values)} ELSE ${column.sql} END`,
  };
}

interface FilledColumn extends TableColumn {
  readonly domain: Domain;
  /** How many of the domain's first values it is drawn from. */
  readonly span: number;
  /** Of the row's number, `g`. */
  readonly sql: string;
}

type FilledTable = Table & { readonly columns: readonly FilledColumn[] };

function filled(name: string, domain: Domain, span: number, number: string): FilledColumn {
  const sample = (random: Random): string =>
    domain.text(random.int(0, random.chance(0.3) ? Math.min(span - 1, 9) : span - 1));
  const family = `${domain.kind} ${domain.text(1)}`;
  return {
    name,
    domain,
    span,
    kind: domain.kind,
    type: domain.type,
    notNull: true,
    distinct: span,
    family,
    sample,
    sql: domain.sql(`(${number})`),
  };
}

/** `scale` shrinks the larger tables. */
export function largeDatabase(random: Random, scale = 1): Database {
  const larger = [random.int(1000, 2500), random.int(9000, 40_000), random.int(70_000, 150_000)];
  const sizes = [random.int(3, 40), ...larger.map((rows) => Math.ceil(rows * scale))];
  const tables: FilledTable[] = [];
  for (const rows of sizes) tables.push(largeTable(random, rows, tables));
  return {
    tables,
    hasExtremes: true,
    isLarge: true,
    setup: assemble(random, tables, 1, (table) => writesTo(random, table as FilledTable)),
  };
}

function largeTable(random: Random, rows: number, earlier: readonly FilledTable[]): FilledTable {
  const name = `t${earlier.length}`;
  const previous = earlier.at(-1);
  const owner = previous?.keyLength === 1 && random.chance(0.6) ? previous : undefined;
  const parent = owner && !owner.isPartitioned && random.chance(0.5) ? owner : undefined;
  const key = keyColumns(random, rows, owner);
  const isPartitioned = !parent && key.length > 0 && random.chance(0.08);
  const descending = key.map((_, at) =>
    parent && at === 0 ? parent.descending[0] : !isPartitioned && random.chance(0.12),
  );
  const others = random.times(4, 7, (at) => {
    const referenced =
      at < 2 && earlier.length > 0 ? (random.pick(earlier).columns[0] as FilledColumn) : undefined;
    const domain = referenced?.domain ?? random.pick(DOMAINS);
    const span = referenced
      ? Math.ceil(referenced.span * random.pick([0.5, 1, 1, 1.3]))
      : random.pick([1, 3, 7, 50, 250, 300, 5000, rows]);
    return valueColumn(random, "abcdefg"[at], domain, Math.min(span, domain.size ?? Infinity), rows);
  });
  return {
    name,
    columns: [...key, ...others],
    keyLength: key.length,
    descending,
    parent,
    isPartitioned,
    rows,
    indexes: [],
  };
}

/** With an owner, each of its keys has a run of rows, as an order has its lines. */
function keyColumns(random: Random, rows: number, owner: FilledTable | undefined): FilledColumn[] {
  if (!owner) return random.chance(0.15) ? [] : [filled("k0", random.pick(KEY_DOMAINS), rows, "g")];
  const run = Math.ceil(rows / owner.rows) + random.int(0, 2);
  const { domain } = owner.columns[0] as FilledColumn;
  return [filled("k0", domain, Math.ceil(rows / run), `g / ${run}`), filled("k1", DENSE, run, `g % ${run}`)];
}

function valueColumn(random: Random, name: string, domain: Domain, span: number, rows: number): FilledColumn {
  const scattered = `(g * ${random.pick([7919, 104_729, 15_485_863])} + ${random.int(0, 999)}) % 1000003`;
  const skewed = `CASE WHEN g % 3 = 0 THEN ${scattered} % ${span} ELSE 0 END`;
  const number = random.pick([
    `${scattered} % ${span}`,
    `${scattered} % ${span}`,
    `g % ${span}`,
    `g * ${span} / ${rows}`,
    `g / ${random.int(2, 500)} % ${span}`,
    // Early blocks have few values and later ones many, so that their encodings differ.
    `${scattered} % (1 + g * g / ${rows} * ${span} / ${rows})`,
    skewed,
  ]);
  const column = withOutliers(random, filled(name, domain, span, number));
  const distinct =
    number === skewed
      ? Math.min(span, 2)
      : Math.min(span, number.startsWith("g /") ? Math.ceil(rows / 500) : rows);
  if (random.chance(0.45)) return { ...column, distinct, notNull: random.chance(0.5) };
  const isNull = random.pick([
    `g % ${random.int(2, 11)} = 1`,
    "g % 5003 = 2",
    `g * 5 / ${rows} = ${random.int(0, 4)}`,
  ]);
  return { ...column, distinct, notNull: false, sql: `CASE WHEN ${isNull} THEN NULL ELSE ${column.sql} END` };
}

function writesTo(random: Random, table: FilledTable): Writes {
  const { name, rows, keyLength } = table;
  const columns = table.columns as readonly FilledColumn[];
  const insert = (condition: string): string =>
    `INSERT INTO ${name} SELECT ${columns.map((column) => column.sql).join(", ")} FROM generate_series(0::int8, ${rows - 1}) g WHERE ${condition}`;
  const late = `g % ${random.pick([7, 211, 4001])} = 3`;
  const selective = columns.filter(({ distinct }) => distinct >= Math.min(rows, 40));
  const patches = random.times(0, selective.length > 0 ? 3 : 0, () => {
    const [tested, changed] = [random.pick(selective), random.pick(columns.slice(keyLength))];
    const where = `WHERE ${tested.name} IN (${random.times(1, 4, () => `'${tested.sample(random)}'`).join(", ")})`;
    const value = changed.notNull || random.chance(0.7) ? `'${changed.sample(random)}'` : "NULL";
    return optional(
      random.chance(0.6)
        ? `UPDATE ${name} SET ${changed.name} = ${value} ${where}`
        : `DELETE FROM ${name} ${where}`,
    );
  });
  if (random.chance(0.4)) return { load: [optional(insert("true"))], patches };
  return { load: [optional(insert(`NOT (${late})`))], patches: [optional(insert(late)), ...patches] };
}
