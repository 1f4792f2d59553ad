// How much room tables, indexes and databases take, as storage reports it. Committed rows only.
import type { CatalogObject } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { indexesOf, layoutOf } from "../../../sql/catalog/tables.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { DEFAULT_ENVIRONMENT } from "../../../sql/core/environment.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { waitingScalar } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import { pure } from "../../../sql/functions/declare.js";
import { int8, oid } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { name, text } from "../../../sql/types/text.js";
import { sessionOf } from "../../session.js";
import { regclass } from "../types/object-identifiers.js";

function sizeFunction<Key>(
  functionName: string,
  keyType: SqlType<Key>,
  parts: (catalog: Catalog, key: Key) => readonly (CatalogObject | undefined)[],
): void {
  waitingScalar({
    name: functionName,
    args: [keyType as SqlType],
    returns: int8,
    volatility: "volatile",
    needsSession: true,
    *run(key) {
      const { catalog, engine } = sessionOf(this);
      yield* engine.refreshStatistics();
      const layouts = parts(catalog, key as Key).flatMap((part) => layoutOf(part) ?? []);
      return Math.round(
        layouts.reduce((bytes, { id }) => bytes + (engine.statistics.ofIndex(id)?.bytes ?? 0), 0),
      );
    },
  });
}

function indexesOn(catalog: Catalog, tableOid: number): CatalogObject[] {
  const table = catalog.get(tableOid);
  return table?.kind === "table" ? indexesOf(catalog, table) : [];
}

for (const functionName of ["pg_relation_size", "pg_table_size"])
  sizeFunction(functionName, regclass, (catalog, key) => [catalog.get(key)]);
sizeFunction("pg_indexes_size", regclass, indexesOn);
sizeFunction("pg_total_relation_size", regclass, (catalog, key) => [
  catalog.get(key),
  ...indexesOn(catalog, key),
]);
sizeFunction("pg_database_size", oid, objectsInDatabase);
sizeFunction("pg_database_size", name, (catalog, databaseName) => {
  const database = catalog.find("database", 0, databaseName);
  if (!database) throw new SqlError(SqlState.invalidCatalogName, `database "${databaseName}" does not exist`);
  return objectsInDatabase(catalog, database.oid);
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
