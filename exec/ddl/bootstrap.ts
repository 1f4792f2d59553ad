// What the catalog must hold when the server starts to serve.
import { defaultAcl, grantsOf } from "../../sql/access/acl.js";
import {
  FIRST_SUPERUSER,
  PREDEFINED_ROLES,
  PRIVILEGES_OF,
  PUBLIC,
  type Membership,
} from "../../sql/access/definitions.js";
import type { CatalogObject, SchemaDefinition } from "../../sql/catalog/definitions.js";
import { isTemporarySchemaName, processIdOfTemporarySchema } from "../../sql/catalog/schemas.js";
import type { Task } from "../../sql/tasks/task.js";
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import type { Engine } from "../engine.js";

/** These are the OIDs that PostgreSQL gives them, and its tools know the first superuser by its OID. */
export const SUPERUSER_OID = FIRST_SUPERUSER;
const FIRST_DATABASE_OID = 5;
const TEMPLATES = [
  { oid: 1, name: "template1", comment: "default template for new databases" },
  { oid: 4, name: "template0", comment: "unmodifiable empty database", refusesConnections: true },
];

function publicSchema(oid: number, databaseOid: number): SchemaDefinition {
  const owner = PREDEFINED_ROLES.pg_database_owner;
  return {
    kind: "schema",
    oid,
    name: "public",
    parent: databaseOid,
    owner,
    acl: [...defaultAcl("schema", owner), ...grantsOf(["usage"], PUBLIC, owner)],
    comment: "standard public schema",
  };
}

const EVERY_ATTRIBUTE = {
  superuser: true,
  login: true,
  inherit: true,
  createRole: true,
  createDatabase: true,
  replication: true,
  bypassRowSecurity: true,
};

function* predefinedRoles(engine: Engine): Task<CatalogObject[]> {
  const memberships: Membership[] = [];
  for (const role of [PREDEFINED_ROLES.pg_read_all_settings, PREDEFINED_ROLES.pg_read_all_stats])
    memberships.push({
      oid: yield* engine.allocateId(),
      role,
      grantor: SUPERUSER_OID,
      admin: false,
      inherit: true,
      set: true,
    });
  return Object.entries(PREDEFINED_ROLES).map(([name, oid]) => ({
    kind: "role",
    oid,
    name,
    parent: 0,
    superuser: false,
    inherit: true,
    memberships: oid === PREDEFINED_ROLES.pg_monitor ? memberships : [],
  }));
}

function* firstObjects(engine: Engine, passwordVerifier: string | undefined): Task<CatalogChange[]> {
  const named = { name: "postgres", parent: 0 };
  const objects: CatalogObject[] = [
    { kind: "role", oid: SUPERUSER_OID, ...named, ...EVERY_ATTRIBUTE, passwordVerifier },
    ...(yield* predefinedRoles(engine)),
    { kind: "database", oid: FIRST_DATABASE_OID, ...named, owner: SUPERUSER_OID, settings: [] },
    publicSchema(yield* engine.allocateId(), FIRST_DATABASE_OID),
  ];
  return objects.map((object) => ({ oid: object.oid, object }));
}

/** Makes the role and database `postgres` in a new catalog. */
export function* bootstrapCatalog(engine: Engine, passwordVerifier: string | undefined): Task {
  yield* commitChanges(engine, yield* firstObjects(engine, passwordVerifier));
}

/** Makes whichever of the two template databases the catalog lacks. */
export function* supplyTemplates(engine: Engine): Task {
  const owner = SUPERUSER_OID;
  const acl = [...grantsOf(["connect"], PUBLIC, owner), ...grantsOf(PRIVILEGES_OF.database, owner, owner)];
  const objects: CatalogObject[] = [];
  for (const template of TEMPLATES) {
    if (engine.catalog.get(template.oid) ?? engine.catalog.find("database", 0, template.name)) continue;
    objects.push(
      { kind: "database", ...template, parent: 0, owner, acl, settings: [], isTemplate: true },
      publicSchema(yield* engine.allocateId(), template.oid),
    );
  }
  if (objects.length > 0)
    yield* commitChanges(
      engine,
      objects.map((object) => ({ oid: object.oid, object })),
    );
}

/** Drops the temporary objects of sessions that ended without doing so. Nothing permanent can refer to them. */
export function* dropAbandonedObjects(engine: Engine, hasEnded: (processId: number) => boolean): Task {
  const { catalog } = engine;
  const isAbandoned = (object: CatalogObject | undefined): boolean =>
    object?.kind === "schema" &&
    isTemporarySchemaName(object.name) &&
    hasEnded(processIdOfTemporarySchema(object.name));
  const abandoned = [...catalog.objects()].filter(
    (object) => isAbandoned(object) || isAbandoned(catalog.get(object.parent)),
  );
  if (abandoned.length > 0)
    yield* commitChanges(
      engine,
      abandoned.map(({ oid }) => ({ oid })),
    );
}

function* commitChanges(engine: Engine, changes: readonly CatalogChange[]): Task {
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
