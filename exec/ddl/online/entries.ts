// The entries that a table's rows call for in an index, and the short transactions in which a build writes them.
import type { IndexLayout } from "../../../sql/catalog/layout.js";
import type { SecondaryIndex } from "../../../sql/catalog/tables.js";
import type { Batch } from "../../../sql/data/batch.js";
import { intersectRanges, type KeyRange } from "../../../sql/data/key.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { DataAccess, Staleness, Transaction } from "../../engine.js";
import { rootUnionOf, withinRanges } from "../../partitions/root-union.js";
import type { Program } from "../../program.js";
import type { SchemaChangeProgress } from "../../system/tables/progress.js";
import type { Ddl } from "../context.js";
import { forEachStoredBatch, planRows } from "../rows.js";

export class Entries {
  readonly layout: IndexLayout;
  readonly tableLayout: IndexLayout;

  private constructor(
    readonly ddl: Ddl,
    index: SecondaryIndex,
    private readonly program: Program,
    private readonly anchor: DataAccess,
    readonly progress: SchemaChangeProgress,
  ) {
    this.layout = index.secondary.layout;
    this.tableLayout = ddl.table(index.table).layout;
  }

  /** `anchor` is an open view from `openView`, which keeps all later versions readable. */
  static *of(
    ddl: Ddl,
    index: SecondaryIndex,
    anchor: DataAccess,
    progress: SchemaChangeProgress,
  ): Task<Entries> {
    const table = ddl.table(index.table);
    const program = yield* planRows(ddl, table, index.secondary.sources, index.predicateSql);
    return new Entries(ddl, index, program, anchor, progress);
  }

  /** A view of all that has been committed. */
  now(): Task<DataAccess> {
    return this.anchor.nextCommand(true);
  }

  /** Cuts ranges of the table's keys so that none has many more than `rows`. */
  *divide(ranges: readonly KeyRange[], rows: number): Task<KeyRange[]> {
    const parts = yield* this.ddl.session.engine.divideKeys(this.tableLayout, ranges, { rows });
    return intersectRanges(ranges, parts);
  }

  /** `ranges` are of the table's keys. */
  *forEachBatch(view: DataAccess, ranges: readonly KeyRange[], take: (entries: Batch) => Task): Task {
    const union = rootUnionOf(this.program.query.plan);
    if (union.kind === "none") {
      // A predicate that is never true leaves no union in the plan.
      if (union.obstacle.kind === "Values" && union.obstacle.rows.length === 0) return;
      throw new Error(`an index's entries cannot be read in parts through ${union.obstacle.kind}`);
    }
    const access = withinRanges(view, union, ranges);
    yield* forEachStoredBatch({ ...this.ddl.statement, access }, this.program, this.layout, take);
  }

  /** Commits what `work` writes. */
  *write(lockTimeoutMs: number, work: (writer: DataAccess) => Task): Task {
    const transaction = beginBeside(this.ddl, { kind: "strong" }, lockTimeoutMs);
    let writer: DataAccess | undefined;
    try {
      writer = yield* transaction.startStatement();
      yield* work(writer);
      yield* writer.flushWrites();
      yield* transaction.commit();
    } finally {
      writer?.close();
      yield* transaction.rollback();
    }
  }
}

/** It is younger than any other transaction, so that it is the one to give way in a deadlock. */
function beginBeside({ session }: Ddl, staleness: Staleness, lockTimeoutMs: number): Transaction {
  return session.engine.begin({
    processId: session.processId,
    isolation: "read committed",
    readLockMode: "optimistic",
    staleness,
    lockTimeoutMs,
    age: Number.MAX_SAFE_INTEGER,
  });
}

/**
 * A view that stays where it is, while the statement's own moves on with each phase. The caller closes it.
 * Fails with 72000 if the versions have expired.
 */
export function* openView(ddl: Ddl, timestamp?: number): Task<DataAccess> {
  const staleness: Staleness =
    timestamp === undefined ? { kind: "strong" } : { kind: "readTimestamp", timestamp };
  const transaction = beginBeside(ddl, staleness, 0);
  try {
    return yield* transaction.startStatement();
  } finally {
    yield* transaction.rollback();
  }
}
