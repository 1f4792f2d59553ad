// What the catalog must hold when the server starts to serve.
import type { CatalogObject, SchemaDefinition } from "../../sql/catalog/definitions.js";
import { isTemporarySchemaName } from "../../sql/catalog/schemas.js";
import type { Task } from "../../sql/tasks/task.js";
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import type { Engine } from "../engine.js";

/** These are the OIDs that PostgreSQL gives them, and its tools know the first superuser by its OID. */
export const SUPERUSER_OID = 10;
const FIRST_DATABASE_OID = 5;

export function publicSchema(oid: number, databaseOid: number, owner: number): SchemaDefinition {
  return {
    kind: "schema",
    oid,
    name: "public",
    parent: databaseOid,
    owner,
    comment: "standard public schema",
  };
}

function* firstObjects(engine: Engine, passwordVerifier: string | undefined): Task<CatalogChange[]> {
  const named = { name: "postgres", parent: 0 };
  const objects: CatalogObject[] = [
    { kind: "role", oid: SUPERUSER_OID, ...named, superuser: true, passwordVerifier },
    { kind: "database", oid: FIRST_DATABASE_OID, ...named, owner: SUPERUSER_OID, settings: [] },
    publicSchema(yield* engine.allocateId(), FIRST_DATABASE_OID, SUPERUSER_OID),
  ];
  return objects.map((object) => ({ oid: object.oid, object }));
}

/** What sessions left behind when the server last stopped. Nothing permanent can refer to a temporary table. */
function abandonedTemporaryObjects({ catalog }: Engine): CatalogChange[] {
  const isTemporary = (object: CatalogObject | undefined): boolean =>
    object?.kind === "schema" && isTemporarySchemaName(object.name);
  return [...catalog.objects()]
    .filter((object) => isTemporary(object) || isTemporary(catalog.get(object.parent)))
    .map(({ oid }) => ({ oid }));
}

/** Makes the role and database `postgres` in a new catalog, and clears an old one of temporary objects. */
export function* bootstrapCatalog(engine: Engine, passwordVerifier: string | undefined): Task {
  const isNew = !engine.catalog.get(SUPERUSER_OID);
  const changes = isNew ? yield* firstObjects(engine, passwordVerifier) : abandonedTemporaryObjects(engine);
  if (changes.length === 0) return;
  const transaction = engine.begin({
    processId: 0,
    isolation: "serializable",
    readLockMode: "optimistic",
    staleness: { kind: "strong" },
    lockTimeoutMs: 0,
  });
  const access = yield* transaction.startStatement();
  try {
    yield* transaction.changeCatalog(changes);
  } finally {
    access.close();
  }
  yield* transaction.commit();
}
