import { splitIdentifiers } from "../../sql/catalog/identifiers.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import type { ExecutionSession } from "../session.js";

/**
 * The names of the schemas that `search_path` lists and that exist, without the implicit ones.
 * `forCreation` keeps `pg_temp` although the session has no temporary schema yet.
 */
export function declaredSearchPath(session: ExecutionSession, forCreation = false): string[] {
  const { catalog, databaseOid, processId, userName } = session;
  const listed = splitIdentifiers(session.getSetting("search_path") ?? "", ",") ?? [];
  const names = new Set(listed.map((name) => (name === "$user" ? userName : name)));
  return [...names].filter((name) => {
    const schema = schemaNamed(catalog, databaseOid, name, processId);
    return schema === undefined ? forCreation && name === "pg_temp" : session.authority.mayUseSchema(schema);
  });
}
