// A database of a few tables of a few rows, which the reference engine can join by nested loops.
import type { Random } from "../../simulation/random.js";
import { list, optional, sql, type Sql } from "../fragment.js";
import { COLUMN_TYPES, type ColumnType } from "./column-types.js";
import { keyOf, quoted, type Database, type Table, type TableColumn } from "./model.js";
import { assemble, type Writes } from "./statements.js";

const TABLE_SIZES = [4, 6, 8, 8, 10, 12, 12, 16, 20, 30];
const KEY_TYPES = COLUMN_TYPES.filter(({ kind }) => kind !== "bool");
const INTEGER_TYPES = COLUMN_TYPES.filter(({ kind }) => kind === "int");

export function smallDatabase(random: Random): Database {
  const hasExtremes = random.chance(0.35);
  const tables: Table[] = [];
  for (let count = random.int(3, 5); tables.length < count;)
    tables.push(smallTable(random, tables, hasExtremes));
  return {
    tables,
    hasExtremes,
    isLarge: false,
    setup: assemble(random, tables, 3, (table) => writesTo(random, table)),
  };
}

function smallColumn(
  name: string,
  type: ColumnType,
  role: { isKey: boolean; notNull: boolean; hasExtremes: boolean },
): TableColumn {
  const { kind, values, extremes, twins = [] } = type;
  const pool = [
    ...values,
    ...values,
    ...values,
    ...(role.hasExtremes ? extremes : []),
    ...(role.isKey ? [] : twins),
  ];
  return {
    name,
    kind,
    type: type.type,
    collation: type.collation,
    notNull: role.notNull,
    distinct: values.length,
    sample: (random) => random.pick(pool),
  };
}

function smallTable(random: Random, earlier: readonly Table[], hasExtremes: boolean): Table {
  const name = `t${earlier.length}`;
  const parents = earlier.filter(
    (table) => table.keyLength > 0 && table.keyLength < 4 && !table.isPartitioned,
  );
  const parent = parents.length > 0 && random.chance(0.5) ? random.pick(parents) : undefined;
  const columns = parent ? [...keyOf(parent)] : [];
  const descending = [...(parent?.descending ?? [])];
  for (let added = random.pick(parent ? [0, 1, 1, 1, 2] : [0, 1, 1, 1, 2, 2]); added > 0; added--) {
    const type = random.pick(random.chance(0.6) ? INTEGER_TYPES : KEY_TYPES);
    columns.push({
      ...smallColumn(`k${columns.length}`, type, { isKey: true, notNull: true, hasExtremes }),
      family: `${name}.${columns.length}`,
    });
    descending.push(random.chance(0.25));
  }
  const keyLength = columns.length;
  const others = random.times(2, 5, (at) => {
    const type = random.pick(at === 0 ? INTEGER_TYPES : COLUMN_TYPES);
    return smallColumn("abcde"[at], type, { isKey: false, notNull: random.chance(0.2), hasExtremes });
  });
  // The server refuses a partition key that has a language's collation.
  const isPartitioned = !parent && random.chance(0.12) && columns.at(0)?.collation === undefined;
  if (isPartitioned) descending.fill(false);
  const keyCount =
    keyLength > 0 ? columns.reduce((product, { distinct }) => product * distinct, 1) : Infinity;
  const rows = Math.min(random.chance(0.05) ? random.int(0, 1) : random.pick(TABLE_SIZES), keyCount);
  return {
    name,
    columns: [...columns, ...others],
    keyLength,
    descending,
    parent,
    isPartitioned,
    gainsColumn: random.chance(0.15),
    rows,
    indexes: [],
  };
}

function writesTo(random: Random, table: Table): Writes {
  const { name, columns, keyLength } = table;
  const nullRate = random.pick([0.1, 0.1, 0.2, 0.3]);
  const value = (column: TableColumn): string =>
    !column.notNull && random.chance(nullRate) ? "NULL" : quoted(column.sample(random));
  const rows = new Map<string | number, Sql>();
  for (let attempt = 0; attempt < 3 * table.rows && rows.size < table.rows; attempt++) {
    const values = columns.map(value);
    rows.set(keyLength > 0 ? values.slice(0, keyLength).join() : attempt, optional(`(${values.join(", ")})`));
  }
  const insert = (some: readonly Sql[]): Sql[] =>
    some.length > 0 ? [optional(sql`INSERT INTO ${name} VALUES ${list(some)}`)] : [];
  const all = [...rows.values()];
  const loaded = all.length - random.int(0, Math.min(all.length, 3));
  const patches = random.times(0, 3, () => {
    const [tested, changed] = [random.pick(columns), random.pick(columns.slice(keyLength))];
    const where = `WHERE ${tested.name} = ${quoted(tested.sample(random))}`;
    return optional(
      random.chance(0.7)
        ? `UPDATE ${name} SET ${changed.name} = ${value(changed)} ${where}`
        : `DELETE FROM ${name} ${where}`,
    );
  });
  return { load: insert(all.slice(0, loaded)), patches: [...patches, ...insert(all.slice(loaded))] };
}
