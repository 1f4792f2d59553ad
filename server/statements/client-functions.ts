// What `spandrel/client` asks the server: where a statement's key lies, and which tables are interleaved in a table.
//
// Invariant: a role learns no more here than EXPLAIN, `spandrel.shards` and the catalogs tell it.
import { returning } from "../../cluster/admin/declarations.js";
import { maySeeKeys } from "../../cluster/admin/views.js";
import type { Router } from "../../cluster/calls/router.js";
import { keyspacesOf } from "../../cluster/shards/keyspaces.js";
import { checkRequirements } from "../../exec/access/statements.js";
import type { Engine } from "../../exec/engine.js";
import { operatorsIn } from "../../exec/profile.js";
import { planQuery } from "../../exec/program.js";
import { statementOf } from "../../exec/session.js";
import { locationOf, type Location } from "../../planner/ranges/location.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Hierarchy, KeyPart, LocationHint } from "../../sql/catalog/client-answers.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { hasHiddenKey, interleavedChildrenOf, layoutOf } from "../../sql/catalog/tables.js";
import { qualifiedName } from "../../sql/catalog/visibility.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { scalar, tableFunction, waitingScalar } from "../../sql/core/function.js";
import { baseType, definedTypeNamed } from "../../sql/core/type.js";
import { jsonb } from "../../sql/json/types.js";
import type { Task } from "../../sql/tasks/task.js";
import { bytea } from "../../sql/types/bytea.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { onlyReads, resolveCached } from "../session/plan-cache.js";
import { sessionIn } from "../session/session-in.js";
import { query } from "./query.js";

const regclass = definedTypeNamed("regclass")!;
const answering = { schema: "spandrel", returns: jsonb, volatility: "volatile", needsSession: true } as const;

function describeKey({ index, key }: Location, environment: Environment): KeyPart[] {
  return key.map((source, part) => {
    const { position, descending, nullsFirst } = index.key[part];
    const column = { type: baseType(index.columns[position].type).recipe, descending, nullsFirst };
    if (source.kind === "Parameter") return { ...column, parameter: source.index + 1 };
    return {
      ...column,
      constant: source.value === null ? null : source.type.format(source.value, environment),
    };
  });
}

function* hintFor(environment: Environment, sql: string): Task<LocationHint> {
  const session = sessionIn(environment);
  const statements = session.instance.statements.of(session.settings.current.dialect).parse(sql);
  if (statements.length !== 1 || statements[0].handler !== query) return { onlyReads: false };
  const { resolved } = resolveCached(session, statements[0], []);
  checkRequirements(resolved, session);
  const planned = (yield* planQuery(resolved, statementOf(environment))).query;
  const hint = { onlyReads: onlyReads(planned) };
  const location = locationOf(operatorsIn(planned.plan), session.catalog);
  const keyspace = location && keyspacesOf(session.catalog).get(location.index.keyspace);
  if (!keyspace || !maySeeKeys(session.authority, keyspace)) return hint;
  return { ...hint, relation: keyspace.owner.oid, key: describeKey(location, environment) };
}

waitingScalar({
  ...answering,
  name: "location_hint",
  args: [text],
  argNames: ["statement"],
  *run(sql) {
    try {
      return jsonb.parse(JSON.stringify(yield* hintFor(this, sql)), this);
    } catch (error) {
      // It is a place in the argument, not in the client's statement.
      if (error instanceof SqlError) error.fields.location = undefined;
      throw error;
    }
  },
});

tableFunction({
  ...returning({ start_key: bytea, group_id: int4 }),
  name: "shard_starts",
  args: [regclass],
  argNames: ["relation"],
  run(relation) {
    const { catalog, authority, databaseOid, engine } = sessionIn(this);
    const layout = layoutOf(catalog.get(Number(relation)));
    const keyspace = layout && keyspacesOf(catalog).get(layout.keyspace);
    if (!keyspace || !maySeeKeys(authority, keyspace)) return [];
    if (catalog.expect("schema", keyspace.owner.parent).parent !== databaseOid) return [];
    const shards = (engine as Engine & Router).shardMap.shardsOf(layout.keyspace);
    return shards.map(({ start, group }) => [Buffer.from(start, "latin1"), group]);
  },
});

function hierarchyOf(catalog: Catalog, table: TableDefinition): Hierarchy {
  const key = hasHiddenKey(table) ? [] : table.layout.key;
  return {
    name: table.name,
    relation: qualifiedName(catalog, table),
    key: key.map(({ position, descending }) => ({ column: table.columns[position].name, descending })),
    children: interleavedChildrenOf(catalog, table).map((child) => hierarchyOf(catalog, child)),
  };
}

scalar({
  ...answering,
  name: "hierarchy",
  args: [regclass],
  argNames: ["relation"],
  run(relation) {
    const { catalog, databaseOid } = sessionIn(this);
    const table = catalog.get(Number(relation));
    if (table?.kind !== "table" || catalog.expect("schema", table.parent).parent !== databaseOid)
      throw new SqlError(
        SqlState.wrongObjectType,
        `"${regclass.format(relation, this)}" is not a user's table`,
      );
    return jsonb.parse(JSON.stringify(hierarchyOf(catalog, table)), this);
  },
});
