// CREATE, ALTER and DROP CHANGE STREAM. They change no table, and so neither wait for writers nor hold them up.
import type {
  ChangeStreamStmt,
  StreamOptionSyntax,
  WatchedTableSyntax,
} from "../../planner/parser/change-streams.js";
import { denied } from "../../sql/access/authority.js";
import { canBeWatched, CHANGE_OPERATIONS, type WatchedTable } from "../../sql/catalog/change-streams.js";
import type { ChangeStreamDefinition } from "../../sql/catalog/definitions.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { MICROS_PER_DAY } from "../../sql/datetime/instant.js";
import { spanOf } from "../../sql/datetime/interval.js";
import { interval } from "../../sql/datetime/types.js";
import type { Task } from "../../sql/tasks/task.js";
import { bool } from "../../sql/types/boolean.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Ddl } from "./context.js";
import { requireColumn, requireTable } from "./lookup.js";

const DEFAULT_RETENTION_MICROS = 7 * MICROS_PER_DAY;
const MIN_RETENTION_MICROS = 1e6;
const MAX_RETENTION_MICROS = 30 * MICROS_PER_DAY;

export const noSuchStream = (name: string): SqlError =>
  new SqlError(SqlState.undefinedObject, `change stream "${name}" does not exist`);

function retentionOf({ value, location }: StreamOptionSyntax): number {
  if (value === undefined) return DEFAULT_RETENTION_MICROS;
  const micros = Number(spanOf(interval.parse(value, DEFAULT_ENVIRONMENT)));
  if (micros >= MIN_RETENTION_MICROS && micros <= MAX_RETENTION_MICROS) return micros;
  throw invalidParameter(`retention_period "${value}" is not between 1 second and 30 days`, { location });
}

function withOption(stream: ChangeStreamDefinition, option: StreamOptionSyntax): ChangeStreamDefinition {
  const { name, value, location } = option;
  if (name === "retention_period") return { ...stream, retentionMicros: retentionOf(option) };
  const operation = CHANGE_OPERATIONS.find((each) => name === `exclude_${each.toLowerCase()}`);
  if (!operation) throw unsupported(`the change stream option ${name}`, { location });
  const others = stream.excluded.filter((each) => each !== operation);
  const isExcluded = value !== undefined && bool.parse(value, DEFAULT_ENVIRONMENT);
  return { ...stream, excluded: isExcluded ? [...others, operation] : others };
}

function watchedTable(ddl: Ddl, { relation, columns }: WatchedTableSyntax): WatchedTable {
  const table = requireTable(ddl, relation);
  ddl.authority.requireSchema(table.parent);
  ddl.authority.requireOwnership(table);
  if (!canBeWatched(table))
    throw new SqlError(
      SqlState.wrongObjectType,
      `a change stream cannot watch temporary table "${table.name}"`,
    );
  return { table: table.oid, columnIds: columns?.map((name) => requireColumn(table, name).id) };
}

function watchedTables(
  ddl: Ddl,
  named: NonNullable<ChangeStreamStmt["tables"]>,
): ChangeStreamDefinition["tables"] {
  if (named === "all") {
    if (ddl.authority.owns(ddl.catalog.expect("database", ddl.databaseOid))) return "all";
    throw denied("must be owner of the database to watch all its tables");
  }
  const tables = new Map<number, WatchedTable>();
  for (const syntax of named) {
    const watched = watchedTable(ddl, syntax);
    const { relname, location } = syntax.relation;
    if (tables.has(watched.table))
      throw new SqlError(SqlState.duplicateObject, `table "${relname}" is named more than once`, {
        location,
      });
    tables.set(watched.table, watched);
  }
  return [...tables.values()];
}

function putAltered(
  ddl: Ddl,
  stream: ChangeStreamDefinition,
  { tables, options = [] }: ChangeStreamStmt,
): void {
  const altered = options.reduce(withOption, stream);
  ddl.put(tables ? { ...altered, tables: watchedTables(ddl, tables) } : altered);
}

export function* runChangeStreamStatement(ddl: Ddl, statement: ChangeStreamStmt): Task<string> {
  const { verb, name, isConditional } = statement;
  const existing = ddl.catalog.find("change stream", ddl.databaseOid, name);
  if (verb === "create" && existing) {
    const error = new SqlError(SqlState.duplicateObject, `change stream "${name}" already exists`);
    ddl.skipOrThrow(error, isConditional);
  } else if (verb === "create") {
    const stream: ChangeStreamDefinition = {
      kind: "change stream",
      oid: yield* ddl.newId(),
      name,
      parent: ddl.databaseOid,
      owner: ddl.userOid,
      tables: [],
      retentionMicros: DEFAULT_RETENTION_MICROS,
      excluded: [],
    };
    putAltered(ddl, stream, statement);
  } else if (!existing) ddl.skipOrThrow(noSuchStream(name), isConditional);
  else {
    ddl.authority.requireOwnership(existing);
    yield* ddl.lock(existing.oid);
    if (verb === "drop") ddl.remove(existing.oid);
    else putAltered(ddl, existing, statement);
  }
  return `${verb.toUpperCase()} CHANGE STREAM`;
}
