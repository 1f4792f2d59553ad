// How much room tables, indexes and databases take, as storage reports it. Committed rows only.
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { indexesOf, layoutOf } from "../../../sql/catalog/tables.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../../sql/core/environment.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { scalar, waitingScalar } from "../../../sql/core/function.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { canonicalInteger, type Value } from "../../../sql/core/value.js";
import { pure } from "../../../sql/functions/declare.js";
import { storedJsonbBytes } from "../../../sql/json/path/object-ids.js";
import { jsonb } from "../../../sql/json/types.js";
import { decimal, type Decimal, unscaledAt } from "../../../sql/numeric/decimal.js";
import { parseDecimal } from "../../../sql/numeric/formats.js";
import { storedNumericBytes } from "../../../sql/numeric/stored-size.js";
import type { Task } from "../../../sql/tasks/task.js";
import { checkInt8, int4, int8, oid } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { any, unknown } from "../../../sql/types/pseudo.js";
import { name, text } from "../../../sql/types/text.js";
import { invalidParameter } from "../../../sql/types/value-errors.js";
import { sessionOf } from "../../session.js";
import { relationWithOid } from "../relations.js";
import { regclass } from "../types/object-identifiers.js";

/** Undefined if there is no such object, as for a table that was dropped after a query listed it. */
type Parts = readonly (CatalogObject | undefined)[] | undefined;

function* bytesOf(environment: Environment, partsIn: (catalog: Catalog) => Parts): Task<number | null> {
  const { catalog, engine } = sessionOf(environment);
  const parts = partsIn(catalog);
  if (!parts) return null;
  yield* engine.refreshStatistics();
  const layouts = parts.flatMap((part) => layoutOf(part) ?? []);
  return Math.round(
    layouts.reduce((bytes, { id }) => bytes + (engine.statistics.ofIndex(id)?.bytes ?? 0), 0),
  );
}

function sizeFunction<Key>(
  functionName: string,
  keyType: SqlType<Key>,
  parts: (catalog: Catalog, key: Key) => Parts,
): void {
  waitingScalar({
    name: functionName,
    args: [keyType as SqlType],
    returns: int8,
    volatility: "volatile",
    needsSession: true,
    run(key) {
      return bytesOf(this, (catalog) => parts(catalog, key as Key));
    },
  });
}

function relationItself(catalog: Catalog, relationOid: number): Parts {
  return relationWithOid(catalog, relationOid) && [catalog.get(relationOid)];
}

function indexesOn(catalog: Catalog, tableOid: number): Parts {
  const table = catalog.get(tableOid);
  return relationWithOid(catalog, tableOid) && (table?.kind === "table" ? indexesOf(catalog, table) : []);
}

for (const functionName of ["pg_relation_size", "pg_table_size"])
  sizeFunction(functionName, regclass, relationItself);
sizeFunction("pg_indexes_size", regclass, indexesOn);
sizeFunction("pg_total_relation_size", regclass, (catalog, key) =>
  indexesOn(catalog, key)?.concat(catalog.get(key)),
);
sizeFunction("pg_database_size", oid, (catalog, databaseOid) => {
  if (catalog.get(databaseOid)?.kind !== "database")
    throw new SqlError(SqlState.undefinedObject, `database with OID ${databaseOid} does not exist`);
  return objectsInDatabase(catalog, databaseOid);
});
sizeFunction("pg_database_size", name, (catalog, databaseName) => {
  const database = catalog.find("database", 0, databaseName);
  if (!database) throw new SqlError(SqlState.invalidCatalogName, `database "${databaseName}" does not exist`);
  return objectsInDatabase(catalog, database.oid);
});

// A relation has only what PostgreSQL calls its main fork.
waitingScalar({
  name: "pg_relation_size",
  args: [regclass, text],
  returns: int8,
  volatility: "volatile",
  needsSession: true,
  *run(relation, fork) {
    if (!["main", "fsm", "vm", "init"].includes(fork)) throw invalidParameter("invalid fork name");
    const bytes = yield* bytesOf(this, (catalog) => relationItself(catalog, relation));
    return fork === "main" || bytes === null ? bytes : 0;
  },
});

const UNITS = ["bytes", "kB", "MB", "GB", "TB", "PB"];

/** A unit is used until the number would reach ten of the next. */
function prettySize(digits: string): string {
  const bytes = Number(digits);
  const inUnit = (power: number): number => Math.round(Math.abs(bytes) / 1024 ** power);
  const power = UNITS.findIndex(
    (_, candidate) => candidate === UNITS.length - 1 || inUnit(candidate) < 10240,
  );
  return power === 0 ? `${digits} bytes` : `${Math.sign(bytes) * inUnit(power)} ${UNITS[power]}`;
}

pure("pg_size_pretty", [int8], text, (bytes) => prettySize(String(bytes)));
pure("pg_size_pretty", [numeric], text, (bytes) => prettySize(numeric.format(bytes, DEFAULT_ENVIRONMENT)));

pure("pg_size_bytes", [text], int8, (size) => {
  const [, number, unit] = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/is.exec(size.trim()) ?? [];
  const power = /^b?$/i.test(unit)
    ? 0
    : UNITS.findIndex((known) => known.toLowerCase() === unit?.toLowerCase());
  if (power < 0) {
    const hint = 'Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".';
    throw invalidParameter(`invalid size: "${size}"`, { hint });
  }
  const { unscaled, scale } = parseDecimal(number);
  return checkInt8(
    unscaledAt(decimal(canonicalInteger(BigInt(unscaled) * 1024n ** BigInt(power)), scale), 0),
  );
});

const LENGTH_WORD_BYTES = 4;

/** As PostgreSQL would hold it uncompressed. Columns are encoded together here, so a value has no stored size of its own. */
function valueBytes(type: SqlType, value: NonNullable<Value>): number {
  if (type.length > 0) return type.length;
  if (type === unknown) return Buffer.byteLength(value as string) + 1;
  if (type === numeric) return LENGTH_WORD_BYTES + storedNumericBytes(value as Decimal);
  return LENGTH_WORD_BYTES + (type === jsonb ? storedJsonbBytes(value as string) : type.send(value).length);
}

scalar({
  name: "pg_column_size",
  args: [any],
  returns: int4,
  volatility: "stable",
  bind: ({ argTypes: [type] }) => ({ run: (value) => valueBytes(baseType(type), value) }),
});
