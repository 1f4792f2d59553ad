// Builds indexes while their tables are being written: in bulk from a snapshot, and then from the rows that
// changed meanwhile, in rounds that get shorter. Writers are kept out for the last round only.
//
// Invariant: after each round, an index's entries are exactly those of its table at that round's snapshot.
// Each round commits by itself, but the catalog gets the index only after the last. So nobody sees a partial
// index, and a failure or a crash leaves none.
import type { IndexDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { columnPosition, type SecondaryIndex } from "../../../sql/catalog/tables.js";
import { ALL_KEYS, type KeyRange } from "../../../sql/data/key.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { DataAccess, Transaction } from "../../engine.js";
import { rootUnionOf, withinRanges } from "../../partitions/root-union.js";
import type { Program } from "../../program.js";
import { indexBuildsOf, type IndexBuildProgress } from "../../system/tables/progress.js";
import type { Ddl } from "../context.js";
import { lockPolitely } from "../online-locks.js";
import { planRows, writeRows } from "../rows.js";
import { explainDuplicate, putIndex, withNewLayout } from "./rewrite.js";

/** A round with no more changed rows than this is short enough to be the last but one. */
const FEW_ROWS = 256;
/** Writers that are faster than the build are made to wait after all. */
const MAX_ROUNDS = 20;

/** The table's columns that decide the index's entries. */
function decidingPositions(table: TableDefinition, { predicateSql, secondary }: SecondaryIndex): number[] {
  const columnIds = secondary.sources.flatMap((source) => ("columnId" in source ? source.columnId : []));
  if (predicateSql !== undefined || columnIds.length < secondary.sources.length)
    return [...table.layout.columns.keys()];
  return columnIds.map((id) => columnPosition(table, id));
}

class Build {
  /** The view whose rows the index has. */
  #reflected: DataAccess | undefined;

  constructor(
    private readonly ddl: Ddl,
    readonly index: SecondaryIndex,
    private readonly entries: Program,
    private readonly progress: IndexBuildProgress,
  ) {}

  /** Brings the index up to the present, and gives whether that was little work. */
  *advance(): Task<boolean> {
    const table = this.ddl.table(this.index.table);
    const before = this.#reflected;
    const now = (this.#reflected = yield* this.ddl.statement.access.nextCommand(true));
    const changed = before
      ? yield* now.changedSince(before, table.layout, decidingPositions(table, this.index))
      : [ALL_KEYS];
    if (changed.length === 0) return true;
    Object.assign(this.progress, {
      table: table.oid,
      index: this.index.oid,
      phase: before ? "catching up" : "building index",
      rowsDone: 0,
      rowsTotal: before
        ? changed.length
        : (this.ddl.session.engine.statistics.ofIndex(table.layout.id)?.rows ?? 0),
    });
    const round = this.#beginRound();
    let writer: DataAccess | undefined;
    try {
      writer = yield* round.startStatement();
      const removed = before ? yield* this.#copy(before, changed, "delete", writer) : 0;
      const added = yield* this.#copy(now, changed, "insert", writer);
      yield* round.commit();
      return Math.max(removed, added) <= FEW_ROWS;
    } catch (error) {
      throw explainDuplicate(this.ddl, error, this.index);
    } finally {
      writer?.close();
      yield* round.rollback();
    }
  }

  #beginRound(): Transaction {
    const { engine, processId } = this.ddl.session;
    const staleness = { kind: "strong" } as const;
    return engine.begin({
      processId,
      isolation: "read committed",
      readLockMode: "optimistic",
      staleness,
      lockTimeoutMs: 0,
    });
  }

  #copy(
    view: DataAccess,
    ranges: readonly KeyRange[],
    operation: "insert" | "delete",
    writer: DataAccess,
  ): Task<number> {
    const union = rootUnionOf(this.entries.query.plan);
    const access: DataAccess = {
      // A predicate that is never true leaves no union in the plan.
      ...withinRanges(view, union.kind === "DistributedUnion" ? union : undefined, ranges),
      write: (layout, _, rows) => {
        if (operation === "insert") this.progress.rowsDone += rows.count;
        return writer.write(layout, operation, rows);
      },
      flushWrites: () => writer.flushWrites(),
    };
    return writeRows({ ...this.ddl.statement, access }, this.entries, this.index.secondary.layout);
  }
}

function* advanceAll(builds: readonly Build[]): Task<boolean> {
  let wasShort = true;
  for (const build of builds) if (!(yield* build.advance())) wasShort = false;
  return wasShort;
}

/** Puts the indexes in the catalog, with new layouts. Their tables must be locked against other schema changes. */
export function* buildIndexesOnline(
  ddl: Ddl,
  definitions: readonly IndexDefinition[],
  command: string,
): Task {
  const { engine, processId, databaseOid, transaction } = ddl.session;
  const progress = {
    processId,
    databaseOid,
    command,
    table: 0,
    index: 0,
    phase: "initializing",
    rowsDone: 0,
    rowsTotal: 0,
  };
  indexBuildsOf(engine).add(progress);
  try {
    const builds: Build[] = [];
    for (const definition of definitions) {
      const index = yield* withNewLayout(ddl, definition);
      const entries = yield* planRows(
        ddl,
        ddl.table(index.table),
        index.secondary.sources,
        index.predicateSql,
      );
      yield* transaction.buildAhead(index.secondary.layout);
      builds.push(new Build(ddl, index, entries, progress));
    }
    yield* lockPolitely(transaction, [...new Set(definitions.map(({ table }) => table))], function* () {
      for (let round = 0; round < MAX_ROUNDS; round++) if (yield* advanceAll(builds)) break;
      progress.phase = "waiting for writers";
    });
    yield* advanceAll(builds);
    for (const { index } of builds) putIndex(ddl, index);
  } finally {
    indexBuildsOf(engine).delete(progress);
  }
}
