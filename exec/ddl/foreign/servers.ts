// Foreign servers. The one wrapper is file_fdw, whose servers have no options: one only says who may make foreign tables.
import type { CreateForeignServerStmt } from "@pgsql/types";
import { listOf } from "../../../planner/parser/nodes.js";
import { FILE_WRAPPER, type ServerDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { checkOptionNames } from "../../external/options.js";
import type { Ddl } from "../context.js";

export function requireServer(
  { catalog, databaseOid }: Pick<Ddl, "catalog" | "databaseOid">,
  name: string,
): ServerDefinition {
  const server = catalog.find("server", databaseOid, name);
  if (!server) throw new SqlError(SqlState.undefinedObject, `server "${name}" does not exist`);
  return server;
}

export function* createServer(ddl: Ddl, statement: CreateForeignServerStmt): Task<string> {
  const { servername: name = "", fdwname, servertype: type, version, options } = statement;
  if (ddl.catalog.find("server", ddl.databaseOid, name)) {
    const error = new SqlError(SqlState.duplicateObject, `server "${name}" already exists`);
    ddl.skipOrThrow(error, statement.if_not_exists);
    return "CREATE SERVER";
  }
  const extension = fdwname === FILE_WRAPPER && ddl.catalog.find("extension", ddl.databaseOid, FILE_WRAPPER);
  if (!extension) {
    throw new SqlError(SqlState.undefinedObject, `foreign-data wrapper "${fdwname}" does not exist`, {
      hint: `There is only ${FILE_WRAPPER}, which CREATE EXTENSION ${FILE_WRAPPER} brings.`,
    });
  }
  checkOptionNames(
    listOf(options, "DefElem").map(({ defname }) => [defname!, ""]),
    [],
  );
  const place = { oid: yield* ddl.newId(), name, parent: ddl.databaseOid, owner: ddl.userOid };
  ddl.put({ kind: "server", ...place, wrapper: extension.oid, type, version });
  return "CREATE SERVER";
}
