// CREATE, ALTER and DROP DATABASE. All databases share one catalog, so these are ordinary changes to it.
import { setTimeout } from "node:timers/promises";
import type {
  AlterDatabaseSetStmt,
  AlterDatabaseStmt,
  CreatedbStmt,
  DefElem,
  DropdbStmt,
  VariableSetStmt,
} from "@pgsql/types";
import { denied } from "../../sql/access/authority.js";
import type { DatabaseDefinition, NamedValues } from "../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../sql/catalog/dependencies.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { PeerSession } from "../session.js";
import type { Ddl } from "./context.js";
import { lockDependents } from "./drop/cascade.js";
import { ifExists, requireDatabase, requireRole } from "./lookup.js";
import { checkStorage, optionBoolean, optionsByName, optionText } from "./options.js";
import { copyDatabase } from "./template.js";

export function refuseInTransactionBlock(ddl: Ddl, command: string): void {
  if (ddl.session.inTransactionBlock)
    throw new SqlError(SqlState.activeSqlTransaction, `${command} cannot run inside a transaction block`);
}

const CODE_POINT_LOCALE = /^(c|posix|c\.utf-?8)$/i;

/** Every database is UTF-8 and sorts by code point. These options are accepted where they ask for just that. */
const FIXED_OPTIONS = new Map([
  ["encoding", /^(utf-?8|unicode|6)$/i],
  ["locale", CODE_POINT_LOCALE],
  ["lc_collate", CODE_POINT_LOCALE],
  ["lc_ctype", CODE_POINT_LOCALE],
  ["builtin_locale", CODE_POINT_LOCALE],
  ["locale_provider", /^(libc|builtin)$/i],
  ["strategy", /^(wal_log|file_copy)$/i],
]);

function checkOption(option: DefElem): void {
  const name = option.defname!;
  if (!option.arg || /^(owner|template|is_template|connection_limit|allow_connections)$/.test(name)) return;
  const value = optionText(option);
  if (name === "tablespace") return checkStorage(value);
  if (!FIXED_OPTIONS.get(name)?.test(value))
    throw unsupported(`a database with ${name.toUpperCase()} ${value}`, { location: option.location });
}

type Admission = Pick<DatabaseDefinition, "connectionLimit" | "refusesConnections">;

/** Only what the options name. */
function admissionFrom(options: ReadonlyMap<string, DefElem>): Admission {
  const [limited, allowed] = [options.get("connection_limit"), options.get("allow_connections")];
  const limit = limited?.arg ? Number(optionText(limited)) : -1;
  if (!Number.isInteger(limit) || limit < -1)
    throw invalidParameter(`invalid connection limit: ${optionText(limited!)}`);
  return {
    ...(limited && { connectionLimit: limit < 0 ? undefined : limit }),
    ...(allowed && { refusesConnections: !optionBoolean(allowed) }),
  };
}

export function claimDatabaseName(ddl: Ddl, name: string): void {
  if (ddl.catalog.find("database", 0, name))
    throw new SqlError(SqlState.duplicateDatabase, `database "${name}" already exists`);
}

function templateOf(ddl: Ddl, option: DefElem | undefined): DatabaseDefinition {
  const template = requireDatabase(ddl, option?.arg ? optionText(option) : "template1");
  if (!template.isTemplate && !ddl.session.authority.owns(template))
    throw denied(`permission denied to copy database "${template.name}"`);
  return template;
}

export function* createDatabase(ddl: Ddl, statement: CreatedbStmt): Task<string> {
  refuseInTransactionBlock(ddl, "CREATE DATABASE");
  const options = optionsByName(statement.options);
  for (const option of options.values()) checkOption(option);
  const ownerOption = options.get("owner");
  const owner = ownerOption?.arg
    ? requireRole(ddl, { roletype: "ROLESPEC_CSTRING", rolename: optionText(ownerOption) })
    : ddl.userOid;
  const name = statement.dbname!;
  claimDatabaseName(ddl, name);
  const template = templateOf(ddl, options.get("template"));
  const isTemplate = options.has("is_template") && optionBoolean(options.get("is_template")!);
  const { oid } = ddl.put({
    kind: "database",
    oid: yield* ddl.newId(),
    name,
    parent: 0,
    owner,
    settings: [],
    isTemplate,
    ...admissionFrom(options),
    builtInAcls: template.builtInAcls,
  });
  yield* awaitDisconnection(ddl, template);
  yield* copyDatabase(ddl, template, oid);
  return "CREATE DATABASE";
}

const DISCONNECT_PATIENCE_MS = 5000;
const DISCONNECT_POLL_MS = 10;

/** A client that has just said goodbye may not be gone yet, so others get a while to leave. */
export function* awaitDisconnection(ddl: Ddl, database: DatabaseDefinition, force = false): Task {
  const users = (): PeerSession[] =>
    [...ddl.session.peers()].filter(
      ({ databaseOid, processId }) => databaseOid === database.oid && processId !== ddl.session.processId,
    );
  for (let waitedMs = 0; users().length > 0; waitedMs += DISCONNECT_POLL_MS) {
    if (waitedMs >= DISCONNECT_PATIENCE_MS) {
      const count = users().length;
      throw new SqlError(
        SqlState.objectInUse,
        `database "${database.name}" is being accessed by other users`,
        {
          detail: `There ${count === 1 ? "is 1 other session" : `are ${count} other sessions`} using the database.`,
        },
      );
    }
    if (force) for (const user of users()) user.terminate();
    yield* wait(setTimeout(DISCONNECT_POLL_MS));
  }
}

export function* dropDatabase(ddl: Ddl, statement: DropdbStmt): Task<string> {
  refuseInTransactionBlock(ddl, "DROP DATABASE");
  const database = ifExists(ddl, statement.missing_ok, () => requireDatabase(ddl, statement.dbname!));
  if (!database) return "DROP DATABASE";
  if (database.isTemplate) throw new SqlError(SqlState.wrongObjectType, "cannot drop a template database");
  if (database.oid === ddl.session.databaseOid)
    throw new SqlError(SqlState.objectInUse, "cannot drop the currently open database");
  yield* awaitDisconnection(ddl, database, optionsByName(statement.options).has("force"));
  const oids = [database, ...objectsInDatabase(ddl.catalog, database.oid)].map(({ oid }) => oid);
  for (const oid of oids) yield* ddl.lock(oid);
  yield* lockDependents(ddl, new Set(oids));
  for (const oid of oids) ddl.remove(oid);
  return "DROP DATABASE";
}

export function* alterDatabase(ddl: Ddl, { dbname, options: nodes }: AlterDatabaseStmt): Task<string> {
  const database = requireDatabase(ddl, dbname!);
  const options = optionsByName(nodes);
  for (const option of options.values()) checkOption(option);
  const admission = admissionFrom(options);
  if (admission.refusesConnections && database.oid === ddl.session.databaseOid)
    throw invalidParameter("cannot disallow connections for current database");
  const isTemplate = options.has("is_template")
    ? optionBoolean(options.get("is_template")!)
    : database.isTemplate;
  ddl.put({ ...database, ...admission, isTemplate });
  return "ALTER DATABASE";
}

/** For a database or a role. */
export function changedSettings({ session }: Ddl, old: NamedValues, change: VariableSetStmt): NamedValues {
  const { kind, name: spelling = "", args = [] } = change;
  if (kind === "VAR_SET_MULTI") throw unsupported(`storing SET ${spelling}`);
  const name = spelling.toLowerCase();
  const settings = old.filter(([other]) => kind !== "VAR_RESET_ALL" && other !== name);
  if (kind !== "VAR_SET_VALUE" && kind !== "VAR_SET_CURRENT") return settings;
  const value = kind === "VAR_SET_VALUE" ? session.settingText(name, args) : (session.getSetting(name) ?? "");
  return [...settings, [name, session.checkSetting(name, value)]];
}

export function* alterDatabaseSet(ddl: Ddl, { dbname, setstmt }: AlterDatabaseSetStmt): Task<string> {
  const database = requireDatabase(ddl, dbname!);
  ddl.put({ ...database, settings: changedSettings(ddl, database.settings, setstmt!) });
  return "ALTER DATABASE";
}
