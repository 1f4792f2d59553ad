// The statements that give tables their shape: definitions, indexes, and splits over the groups.
import type { Random } from "../../simulation/random.js";
import { list, optional, physical, sql, type Sql } from "../fragment.js";
import { keyOf, quoted, type Table, type TableColumn } from "./model.js";

const PARTITIONS = 3;

function definitionOf({ name, type, collation, notNull }: TableColumn): string {
  return `${name} ${type}${collation ? ` COLLATE "${collation}"` : ""}${notNull ? " NOT NULL" : ""}`;
}

/** The rows that are there keep the default without being rewritten, and a few then get another value. */
function addLastColumn(random: Random, { name, columns }: Table): Sql[] {
  const [tested, added] = [columns[0], columns.at(-1)!];
  const [before, after, chosen] = [added, added, tested].map((column) => quoted(column.sample(random)));
  return [
    optional(`ALTER TABLE ${name} ADD COLUMN ${definitionOf(added)} DEFAULT ${before}`),
    optional(`UPDATE ${name} SET ${added.name} = ${after} WHERE ${tested.name} >= ${chosen}`),
  ];
}

function createTable(random: Random, table: Table): Sql[] {
  const { name, columns, parent } = table;
  const definitions = columns.map((column) => optional(definitionOf(column)));
  const key = keyOf(table).map(
    (column, at) => sql`${column.name}${table.descending[at] ? physical(" DESC") : ""}`,
  );
  const elements = list([...definitions, key.length > 0 ? optional(sql`PRIMARY KEY (${list(key)})`) : ""]);
  if (!table.isPartitioned)
    return [
      sql`CREATE TABLE ${name} (${elements})${parent ? physical(` INTERLEAVE IN ${parent.name}`) : ""}`,
    ];
  const [first] = columns;
  const isHashed = random.chance(0.4);
  const cut = quoted(first.sample(random));
  const bounds = isHashed
    ? Array.from(
        { length: PARTITIONS },
        (_, at) => `FOR VALUES WITH (MODULUS ${PARTITIONS}, REMAINDER ${at})`,
      )
    : [`FOR VALUES FROM (MINVALUE) TO (${cut})`, "DEFAULT"];
  return [
    sql`CREATE TABLE ${name} (${elements})${physical(` PARTITION BY ${isHashed ? "HASH" : "RANGE"} (${first.name})`)}`,
    ...bounds.map((bound, at) => physical(`CREATE TABLE ${name}_part${at} PARTITION OF ${name} ${bound}`)),
  ];
}

const INDEXED_EXPRESSIONS: Partial<Record<TableColumn["kind"], (name: string) => string>> = {
  int: (name) => `(${name} % 3)`,
  text: (name) => `(lower(${name}))`,
};

/** Adds it to `table.indexes` if it holds every row. */
function createIndex(random: Random, table: Table, name: string): Sql {
  const isInterleaved = table.parent !== undefined && random.chance(0.3);
  const prefix = isInterleaved ? keyOf(table.parent!) : [];
  const others = table.columns.slice(prefix.length);
  const chosen = random.some(others, random.int(1, 3));
  if (["array", "json"].includes(chosen[0].kind) && !isInterleaved && random.chance(0.7))
    return optional(`CREATE INDEX ${name} ON ${table.name} USING gin (${chosen[0].name})`);

  // Whatever has the whole primary key is unique, and stays so under any write.
  const isUnique = table.keyLength > 0 && !table.isPartitioned && random.chance(0.2);
  const indexed = new Set([...chosen, ...(isUnique ? keyOf(table).slice(prefix.length) : [])]);
  const keys = [...indexed].map((column) => {
    const expression =
      !isUnique && random.chance(0.15) ? INDEXED_EXPRESSIONS[column.kind]?.(column.name) : undefined;
    return optional(
      (expression ?? column.name) + random.pick(["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]),
    );
  });
  const leading = prefix.map((column, at) => column.name + (table.descending[at] ? " DESC" : ""));
  const included = random.some(
    others.filter((column) => !indexed.has(column)),
    random.pick([0, 0, 1, 9]),
  );
  const filtered = random.chance(0.2) ? random.pick(table.columns) : undefined;
  if (!filtered && !table.isPartitioned) table.indexes.push(name);
  const clauses = [
    sql`CREATE ${isUnique ? optional("UNIQUE ") : ""}INDEX ${name} ON ${table.name} (${list([...leading, ...keys])})`,
    included.length > 0 ? optional(`INCLUDE (${included.map((column) => column.name).join(", ")})`) : "",
    isInterleaved ? physical(`INTERLEAVE IN ${table.parent!.name}`) : "",
    filtered
      ? optional(
          `WHERE ${filtered.name} ${random.pick(["IS NOT NULL", `> ${quoted(filtered.sample(random))}`])}`,
        )
      : "",
  ];
  return optional(list(clauses, " "));
}

function splitTable(random: Random, table: Table): Sql[] {
  if (table.keyLength === 0 || table.parent || table.isPartitioned) return [];
  return random.times(0, 3, () => {
    const values = keyOf(table)
      .slice(0, random.int(1, table.keyLength))
      .map((column) => `${quoted(column.sample(random))}::${column.type}`);
    return physical(`SELECT spandrel.split('${table.name}', ${values.join(", ")})`);
  });
}

function scatterShards(random: Random): Sql {
  const group = `1 + (shard_id * ${random.int(1, 5)} + ${random.int(0, 5)}) % (SELECT count(*) FROM spandrel.groups WHERE group_id > 0)`;
  return physical(`SELECT spandrel.move(shard_id, (${group})::int) FROM spandrel.shards`);
}

/** Each table is indexed before or after it is filled, and split before or after it is patched. */
export function assemble(
  random: Random,
  tables: readonly Table[],
  maxIndexes: number,
  writes: (table: Table) => Writes,
): Sql[] {
  const statements = tables.flatMap((whole) => {
    const table = whole.gainsColumn ? { ...whole, columns: whole.columns.slice(0, -1) } : whole;
    const { load, patches } = writes(table);
    const indexes = random.times(0, maxIndexes, (at) =>
      createIndex(random, table, `${table.name}_index${at}`),
    );
    const steps = [...load, ...patches];
    for (const step of [...indexes, ...splitTable(random, table)])
      steps.splice(random.int(0, steps.length), 0, step);
    return [
      ...createTable(random, table).map(optional),
      ...steps,
      ...(whole.gainsColumn ? addLastColumn(random, whole) : []),
    ];
  });
  return [...statements, scatterShards(random)];
}

export interface Writes {
  readonly load: readonly Sql[];
  readonly patches: readonly Sql[];
}
