// Writes rows of one table: checks them, keeps up its indexes, and notes what foreign keys must be seen to.
// Batches here have every column of the table's layout, and are never empty.
import { resolveRowRules, type IndexRule } from "../../planner/dml/row-rules.js";
import type { Column } from "../../planner/plan/expr.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { hasHiddenKey, indexesOf, takesEntries } from "../../sql/catalog/tables.js";
import { rowAt, withColumns, type Batch } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { valueVector } from "../../sql/data/vector.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import type { Run } from "../run.js";
import { resolveContextOf, type StatementContext } from "../session.js";
import { aftermathOf } from "./aftermath.js";
import { CheckedIndex, isCheckedIndex } from "./checked-index.js";
import { isReplica, perCatalog } from "./checking.js";
import { storedEntries } from "./inverted-entries.js";
import { PartitionRouter } from "./partition-router.js";
import { updateInPlace } from "./partition-writes.js";
import { referencesFrom, referencesTo, type Reference } from "./reference.js";
import { RowFunction } from "./row-function.js";
import { cellAt, firstNull, keyAt, rowNumbersWhere, rowsWhere, subset } from "./rows.js";
import { deleteIfStored } from "./unfinished-index.js";
import { partitionViolation, checkViolation, notNullViolation } from "./violations.js";

export class IndexWriter {
  readonly oid: number;
  readonly layout: IndexLayout;
  /** The table's columns that decide its entries. */
  readonly positions: readonly number[];
  readonly #takesEntries: boolean;
  readonly #isUnfinished: boolean;
  readonly #entries: RowFunction;
  readonly #predicate: RowFunction | undefined;

  constructor(columns: readonly Column[], { index, entry, predicate, positions }: IndexRule) {
    this.oid = index.oid;
    this.layout = index.secondary.layout;
    this.positions = positions;
    this.#takesEntries = takesEntries(index);
    this.#isUnfinished = index.transition !== undefined;
    this.#entries = new RowFunction(columns, entry);
    this.#predicate = predicate && new RowFunction(columns, [predicate]);
  }

  /** The numbers of the rows that the index holds. Undefined if that is all of them. */
  *coveredRows(context: StatementContext, rows: Batch): Task<number[] | undefined> {
    if (!this.#predicate) return undefined;
    const verdicts = yield* this.#predicate.apply(context, rows);
    return rowNumbersWhere(rows, (row) => cellAt(verdicts, row, 0) === true);
  }

  entriesFor(context: StatementContext, rows: Batch): Task<Batch> {
    return this.#entries.apply(context, rows);
  }

  *write(context: StatementContext, operation: "insert" | "delete", rows: Batch): Task {
    if (operation === "insert" && !this.#takesEntries) return;
    const covered = yield* this.coveredRows(context, rows);
    if (covered?.length === 0) return;
    const entries = yield* this.entriesFor(context, covered ? subset(rows, covered) : rows);
    for (const batch of storedEntries(this.layout, entries)) {
      if (operation === "delete" && this.#isUnfinished)
        yield* deleteIfStored(context.access, this.layout, batch);
      else yield* context.access.write(this.layout, operation, batch);
    }
  }
}

export const writerFor = perCatalog(
  (context, oid) => new TableWriter(context.session.catalog.expect("table", oid), context),
);

export class TableWriter {
  readonly indexes: readonly IndexWriter[];
  /** A partitioned table has one, and stores nothing itself. */
  readonly router: PartitionRouter | undefined;
  readonly #checkNames: readonly (string | undefined)[];
  readonly #checks: RowFunction | undefined;
  readonly #keyPositions: readonly number[];
  readonly checkedIndexes: readonly CheckedIndex[];
  readonly #outgoing: readonly Reference[];
  readonly #incoming: readonly Reference[];

  constructor(
    readonly table: TableDefinition,
    context: StatementContext,
  ) {
    const { columns, checks, indexes } = resolveRowRules(table, resolveContextOf(context));
    const tests = checks.map(({ test }) => test);
    this.indexes = indexes.map((rule) => new IndexWriter(columns, rule));
    this.#checkNames = checks.map(({ name }) => name);
    this.#checks = checks.length > 0 ? new RowFunction(columns, tests) : undefined;
    this.#keyPositions = table.layout.key.map(({ position }) => position);
    this.checkedIndexes = indexesOf(context.session.catalog, table)
      .filter(isCheckedIndex)
      .map((index) => new CheckedIndex(context, index));
    this.router = table.partitioning && new PartitionRouter(table, context);
    this.#outgoing = referencesFrom(context.session.catalog, table);
    this.#incoming = referencesTo(context.session.catalog, table);
  }

  /** Completes rows that have only the declared columns. */
  withNewHiddenKeys(context: StatementContext, rows: Batch): Batch {
    if (!hasHiddenKey(this.table)) return rows;
    const dense = rows.selection || rows.offset > 0 ? compactBatch(rows) : rows;
    const first = context.session.engine.allocateHiddenKeys(rows.count);
    const keys: number[] = [];
    for (let row = 0; row < rows.count; row++) keys.push(first + row);
    return withColumns(dense, [...dense.columns, valueVector(keys)]);
  }

  *insert(run: Run, rows: Batch): Task {
    const context = run.statement!;
    if (this.router) {
      for (const share of yield* this.router.split(context, rows, true))
        yield* share.leaf.insert(run, share.rows);
      return;
    }
    yield* this.check(context, rows);
    yield* context.access.write(this.table.layout, "insert", rows);
    for (const index of this.indexes) yield* index.write(context, "insert", rows);
    for (const index of this.checkedIndexes) yield* aftermathOf(run).keysWritten(context, index, rows);
    for (const reference of enforced(context, this.table, this.#outgoing))
      yield* aftermathOf(run).references.childrenWritten(context, reference, rows);
  }

  /** The caller sees to the foreign keys in `except`. */
  *delete(run: Run, rows: Batch, except: readonly Reference[] = []): Task {
    const context = run.statement!;
    if (this.router) {
      for (const share of yield* this.router.split(context, rows))
        yield* share.leaf.delete(run, share.rows, except);
      return;
    }
    yield* context.access.write(this.table.layout, "delete", rows);
    for (const index of this.indexes) yield* index.write(context, "delete", rows);
    for (const reference of enforced(context, this.table, this.#incoming))
      if (!except.some(({ key }) => key.oid === reference.key.oid))
        aftermathOf(run).references.parentsChanged(reference, rows, undefined);
  }

  /** Row n of `after` replaces row n of `before`, and differs from it only at `assigned`. */
  *update(run: Run, before: Batch, after: Batch, assigned: readonly number[]): Task {
    const context = run.statement!;
    if (this.router) return yield* this.#updatePartitions(run, this.router, before, after, assigned);
    yield* this.check(context, after);
    const changedAt = (positions: readonly number[]): number[] =>
      changedRows(before, after, positions, assigned);
    const moved = changedAt(this.#keyPositions).filter(
      (row) => keyAt(this.table.layout, before, row) !== keyAt(this.table.layout, after, row),
    );
    if (moved.length === 0) yield* context.access.write(this.table.layout, "update", after);
    else yield* this.#updateWithMoves(context, before, after, moved);

    for (const index of this.indexes) {
      const changed = changedAt(index.positions);
      if (changed.length === 0) continue;
      yield* index.write(context, "delete", subset(before, changed));
      yield* index.write(context, "insert", subset(after, changed));
    }
    for (const index of this.checkedIndexes) {
      const changed = changedAt(index.positions);
      if (changed.length > 0) yield* aftermathOf(run).keysWritten(context, index, subset(after, changed));
    }
    for (const reference of enforced(context, this.table, this.#incoming)) {
      const changed = changedAt(reference.parentPositions);
      if (changed.length > 0)
        aftermathOf(run).references.parentsChanged(
          reference,
          subset(before, changed),
          subset(after, changed),
        );
    }
    for (const reference of enforced(context, this.table, this.#outgoing)) {
      const changed = changedAt(reference.childPositions);
      if (changed.length > 0)
        yield* aftermathOf(run).references.childrenWritten(context, reference, subset(after, changed));
    }
  }

  /** To a foreign key, a row that moves between two partitions of the table that it refers to is still updated. */
  *#updatePartitions(
    run: Run,
    router: PartitionRouter,
    before: Batch,
    after: Batch,
    assigned: readonly number[],
  ): Task {
    const moved = yield* updateInPlace(run, router, before, after, assigned);
    if (moved.length === 0) return;
    const [leaving, arriving] = [subset(before, moved), subset(after, moved)];
    yield* this.delete(run, leaving, this.#incoming);
    const declared = withColumns(arriving, arriving.columns.slice(0, -1));
    yield* this.insert(run, this.withNewHiddenKeys(run.statement!, declared));
    for (const reference of enforced(run.statement!, this.table, this.#incoming))
      aftermathOf(run).references.parentsChanged(reference, leaving, arriving);
  }

  *#updateWithMoves(
    { access }: StatementContext,
    before: Batch,
    after: Batch,
    moved: readonly number[],
  ): Task {
    const { layout } = this.table;
    const isMoved = new Set(moved);
    const staying = rowsWhere(after, (row) => !isMoved.has(row));
    if (staying.count > 0) yield* access.write(layout, "update", staying);
    yield* access.write(layout, "delete", subset(before, moved));
    yield* access.write(layout, "insert", subset(after, moved));
  }

  /** NOT NULL and CHECK. */
  check(context: StatementContext, rows: Batch): Task {
    const { table } = this;
    for (let position = 0; position < table.columns.length; position++) {
      const row = table.columns[position].notNull ? firstNull(rows, position) : -1;
      if (row >= 0) throw notNullViolation(table, table.columns[position], rowAt(rows, row), context);
    }
    return this.#checks ? this.#applyChecks(context, this.#checks, rows) : FINISHED;
  }

  *#applyChecks(context: StatementContext, checks: RowFunction, rows: Batch): Task {
    const { table } = this;
    const verdicts = yield* checks.apply(context, rows);
    for (let row = 0; row < rows.count; row++) {
      for (let check = 0; check < this.#checkNames.length; check++) {
        if (cellAt(verdicts, row, check) !== false) continue;
        const name = this.#checkNames[check];
        if (name === undefined) throw partitionViolation(table, rowAt(rows, row), context);
        throw checkViolation(table, name, rowAt(rows, row), context);
      }
    }
  }
}

/** A session that applies another server's changes leaves foreign keys to that server. */
function enforced(
  context: StatementContext,
  table: TableDefinition,
  references: readonly Reference[],
): readonly Reference[] {
  return references.length > 0 && (table.suspendsForeignKeys ?? isReplica(context))
    ? references.filter(({ key, child }) => key.oid === child.oid)
    : references;
}

/** The rows that may differ at `positions`. Equal values that are different objects count as different. */
function changedRows(
  before: Batch,
  after: Batch,
  positions: readonly number[],
  assigned: readonly number[],
): number[] {
  const suspects = positions.filter((position) => assigned.includes(position));
  if (suspects.length === 0) return [];
  return rowNumbersWhere(before, (row) =>
    suspects.some((position) => !Object.is(cellAt(before, row, position), cellAt(after, row, position))),
  );
}
