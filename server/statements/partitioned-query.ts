// Lets several connections share the work of one query: `spandrel.partition_query(sql, n)` gives descriptors,
// and `RUN PARTITION '<descriptor>'` runs one.
//
// Invariant: the partitions of a query share its plan, its snapshot and its settings, so their rows together are
// those of one run. A descriptor only names them; the server keeps them, for the role that asked.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { requireSamePolicies, servesViewer } from "../../exec/access/statements.js";
import { narrowed, planForPartitions, rootUnionOf, withinRanges } from "../../exec/partitions/root-union.js";
import { statementOf, type StatementContext } from "../../exec/session.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { DistributedUnion } from "../../planner/plan/plan.js";
import { Authority } from "../../sql/access/authority.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { waitingTableFunction } from "../../sql/core/function.js";
import type { KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Instance } from "../session/instance.js";
import { compiledFrom, resolveCached, type CachedPlan, type Compiled } from "../session/plan-cache.js";
import { StreamRows, type Result } from "../session/result.js";
import { sessionIn } from "../session/session-in.js";
import type { Session } from "../session/session.js";
import { Statement } from "../session/statement.js";
import { drain, query } from "./query.js";

const MAX_PARTITIONS = 10_000;
const MAX_KEPT_QUERIES = 1000;
const RUN_PARTITION = /^\s*run\s+partition\s+'([^']*)'\s*;?\s*$/i;

interface PartitionedQuery {
  readonly authority: Authority;
  readonly plan: CachedPlan;
  readonly compiled: Compiled;
  readonly union: DistributedUnion;
  readonly timestamp: number;
  readonly environment: Environment;
  readonly partitions: readonly KeyRange[];
}

const queriesByInstance = new WeakMap<Instance, LRUCache<string, PartitionedQuery>>();

function queriesOf({ instance }: Session): LRUCache<string, PartitionedQuery> {
  if (!queriesByInstance.has(instance))
    queriesByInstance.set(instance, new LRUCache({ max: MAX_KEPT_QUERIES }));
  return queriesByInstance.get(instance)!;
}

function notPartitionable(reason: string, hint?: string): SqlError {
  return new SqlError(SqlState.featureNotSupported, `query is not root-partitionable: ${reason}`, { hint });
}

function unionToPartition({ program, onlyReads }: Compiled): DistributedUnion {
  if (!onlyReads) throw notPartitionable("it writes, locks rows or calls a volatile function");
  const union = rootUnionOf(program.query.plan);
  if (union.kind === "DistributedUnion") return union;
  throw notPartitionable(
    `its ${union.obstacle.kind} does not run on the shards`,
    "The top of its plan must be a DistributedUnion; see EXPLAIN.",
  );
}

/** Runs the plan on no keys at all, to see which it asks for. */
function* rangesAskedFor(
  context: StatementContext,
  { program }: Compiled,
  union: DistributedUnion,
): Task<readonly KeyRange[]> {
  let ranges: readonly KeyRange[] = [];
  const access = narrowed(context.access, union, (asked) => {
    ranges = asked;
    return [];
  });
  yield* drain(program.run({ ...context, environment: { ...context.environment }, access }, []));
  return ranges;
}

function* partitionQuery(
  session: Session,
  context: StatementContext,
  sql: string,
  count: number,
): Task<string[]> {
  if (count < 1 || count > MAX_PARTITIONS)
    throw invalidParameter(`the number of partitions must be between 1 and ${MAX_PARTITIONS}`);
  if (session.transaction.hasWritten) {
    throw new SqlError(
      SqlState.activeSqlTransaction,
      "cannot partition a query in a transaction that has written",
      {
        detail: "Other connections could not see its changes.",
      },
    );
  }
  const statements = session.instance.statements.of(session.settings.current.dialect).parse(sql);
  if (statements.length !== 1 || statements[0].handler !== query)
    throw notPartitionable("it is not one SELECT");
  const [statement] = statements;
  const plan = resolveCached(session, statement, null);
  const compiled = compiledFrom(plan, yield* planForPartitions(plan.resolved, context, []));
  const union = unionToPartition(compiled);
  const ranges = yield* rangesAskedFor(context, compiled, union);
  const partitions = yield* session.engine.divideKeys(union.index, ranges, { count });

  const { settings, transactionStart, statementStart } = context.environment;
  const environment = { settings, transactionStart, statementStart };
  const { timestamp } = context.access;
  const id = randomUUID();
  queriesOf(session).set(id, {
    authority: session.authority,
    plan,
    compiled,
    union,
    timestamp,
    environment,
    partitions,
  });
  return partitions.map((_, number) => `${id}/${number}`);
}

waitingTableFunction({
  schema: "spandrel",
  name: "partition_query",
  args: [text, int4],
  argNames: ["query", "max_partitions"],
  returns: text,
  volatility: "volatile",
  needsSession: true,
  *run(sql, count) {
    try {
      return yield* partitionQuery(sessionIn(this), statementOf(this), sql, count);
    } catch (error) {
      // It is a place in the argument, not in the client's statement.
      if (error instanceof SqlError) error.fields.location = undefined;
      throw error;
    }
  },
});

function find(session: Session, descriptor: string): PartitionedQuery & { readonly range: KeyRange } {
  const [, id = "", number] = /^([^/]*)\/(\d+)$/.exec(descriptor) ?? [];
  const found = queriesOf(session).get(id);
  const range = found?.partitions[Number(number)];
  if (!found || !range || found.plan.databaseOid !== session.databaseOid) {
    throw new SqlError(SqlState.undefinedObject, "partition descriptor is not known in this database", {
      hint: `The server keeps those of the last ${MAX_KEPT_QUERIES} calls of spandrel.partition_query, until it stops.`,
    });
  }
  if (found.authority.oid !== session.authority.oid)
    throw new SqlError(SqlState.insufficientPrivilege, "partition descriptor belongs to another role");
  const { authority, plan } = found;
  for (const { oid, role = authority.oid } of plan.resolved.requirements)
    requireSamePolicies(authority.as(role), authority.catalog.get(oid), session.authority.as(role));
  if (!servesViewer(plan.resolved, session))
    throw new SqlError(
      SqlState.insufficientPrivilege,
      "partition descriptor was made under another setting of row_security",
    );
  return { ...found, range };
}

/** It reads in a transaction of its own, whatever the session is in. */
function* runPartition(session: Session, descriptor: string): Task<Result> {
  const { plan, compiled, union, timestamp, environment, range } = find(session, descriptor);
  const transaction = session.engine.begin({
    processId: session.processId,
    isolation: "repeatable read",
    readLockMode: "optimistic",
    staleness: { kind: "readTimestamp", timestamp },
    lockTimeoutMs: 0,
  });
  let access;
  try {
    access = withinRanges(yield* transaction.startStatement(), union, [range]);
  } finally {
    yield* transaction.rollback();
  }
  const stream = compiled.program.run({ session, environment: { ...environment, session }, access }, []);
  return {
    tag: "SELECT",
    count: 0,
    rows: new StreamRows(plan.fields!, compiled.types, stream, access),
  };
}

/** PostgreSQL's grammar has no such statement, so it is recognised here, and only as a whole text. */
export function runPartitionStatement(sql: string): Statement | undefined {
  const descriptor = RUN_PARTITION.exec(sql)?.[1];
  if (descriptor === undefined) return undefined;
  const parsed: ParsedStatement = { node: { SelectStmt: {} }, text: sql, location: 0 };
  return new Statement(parsed, {
    describe: (session) => ({ parameterTypes: [], fields: find(session, descriptor).plan.fields }),
    run: (session) => runPartition(session, descriptor),
  });
}
