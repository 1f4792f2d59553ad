// UPDATE and DELETE under `spandrel.autocommit_dml_mode = 'partitioned_non_atomic'`: one small transaction for
// each range of keys, so that a huge change holds few locks, and none for long.
import { planForPartitions, rootUnionOf, withinRanges } from "../../exec/partitions/root-union.js";
import { operatorsIn } from "../../exec/profile.js";
import type { Program } from "../../exec/program.js";
import type { StatementContext } from "../../exec/session.js";
import type { DistributedUnion } from "../../planner/plan/plan.js";
import type { Query } from "../../planner/plan/query.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import { ALL_KEYS } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import { drain } from "./query.js";

const PARTITION_ROWS = 8192;
const MAX_ATTEMPTS = 20;

const refuse = (what: string): SqlError =>
  unsupported(`partitioned DML ${what}`, {
    hint: "Run it with spandrel.autocommit_dml_mode = 'transactional'.",
  });

function unionToPartition(resolved: Query, { query }: Program): DistributedUnion {
  if (query.command !== "UPDATE" && query.command !== "DELETE") throw refuse("other than UPDATE and DELETE");
  if (query.results) throw refuse("with RETURNING");
  const scans = operatorsIn(resolved.plan).filter(({ kind }) => kind === "Scan");
  const union = rootUnionOf(query.plan);
  if (scans.length > 1 || union.kind !== "DistributedUnion")
    throw refuse("that reads rows other than the one it changes");
  return union;
}

function isConflict(error: unknown): boolean {
  const code = error instanceof SqlError && error.code;
  return code === SqlState.serializationFailure || code === SqlState.deadlockDetected;
}

/** Leaves the session in a new implicit transaction. */
function* inOwnTransaction<T>(session: Session, attempt: (context: StatementContext) => Task<T>): Task<T> {
  const { block } = session;
  for (let attempts = 1; ; attempts++) {
    try {
      const outcome = yield* runStatement(session, attempt);
      yield* block.commit();
      return outcome;
    } catch (error) {
      if (!isConflict(error) || attempts === MAX_ATTEMPTS) throw error;
      yield* block.rollbackForRetry(attempts > 1);
    } finally {
      block.open();
      session.preventRetry();
    }
  }
}

export function isToBePartitioned(
  session: Session,
  { command }: Query,
  { access }: StatementContext,
): boolean {
  const { partitionsDml } = session.settings.current;
  return partitionsDml && command !== "SELECT" && !session.inTransactionBlock && !access.isNested;
}

/** Gives the number of rows changed. An error or a cancel keeps the ranges that are done. */
export function* runPartitionedDml(
  session: Session,
  resolved: Query,
  statement: StatementContext,
  parameters: readonly Value[],
): Task<number> {
  const program = yield* planForPartitions(resolved, statement, parameters);
  const union = unionToPartition(resolved, program);
  const planned = session.catalog;
  // The partitions are statements in their own right, not parts of the one that asked for them.
  session.block.runningAccess = undefined;
  let count = 0;
  for (const range of yield* session.engine.divideKeys(union.index, [ALL_KEYS], { rows: PARTITION_ROWS })) {
    count += yield* inOwnTransaction(session, function* (context) {
      // Another plan might not be driven by the same keys.
      if (program.query.dependencies.some((oid) => session.catalog.get(oid) !== planned.get(oid)))
        throw new SqlError(SqlState.objectInUse, "partitioned DML was stopped by a concurrent schema change");
      const access = withinRanges(context.access, union, [range]);
      return (yield* drain(program.run({ ...context, access }, parameters))) ?? 0;
    });
  }
  return count;
}
