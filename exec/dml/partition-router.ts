// Finds the leaves of a partitioned table in which rows lie. Old rows are routed as new ones are, since a row's
// values decide where it is. Batches have the table's layout, though routing looks at declared columns only.
import { newStoredColumns, rowRange } from "../../planner/dml/stored-row.js";
import {
  chosenPartition,
  directoryOf,
  partitionConstraint,
  partitionKey,
} from "../../planner/partitions/routing.js";
import { columnRef } from "../../planner/plan/expr.js";
import { newScope } from "../../planner/resolver/index.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { leavesOf, positionsIn } from "../../sql/catalog/partitions.js";
import { columnWithId, hasHiddenKey } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import { rowAt, sliceBatch, withColumns, type Batch } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { resolveContextOf, type StatementContext } from "../session.js";
import { RowFunction } from "./row-function.js";
import { cellAt, subset } from "./rows.js";
import { writerFor, type TableWriter } from "./table-writer.js";
import { describeKey, partitionViolation, tableFields } from "./violations.js";

/** A table at any depth below the router's. */
export class Partition {
  /** For each of its layout's columns, the position in the router's table's. */
  readonly positions: readonly number[];

  constructor(
    readonly writer: TableWriter,
    ancestor: TableDefinition,
  ) {
    const { table } = writer;
    this.positions = [
      ...positionsIn(ancestor, table),
      ...(hasHiddenKey(table) ? [ancestor.columns.length] : []),
    ];
  }

  /** The ancestor's rows, as its own. If they lack the hidden key, so do these. */
  view(rows: Batch): Batch {
    return withColumns(
      rows,
      this.positions.flatMap((position) => rows.columns.at(position) ?? []),
    );
  }

  ownPositions(positions: readonly number[]): number[] {
    return positions.map((position) => this.positions.indexOf(position));
  }
}

/** By row. */
export type Routes = readonly (Partition | undefined)[];

/** The numbers of each partition's rows. */
export function groupRoutes(routes: Routes): Map<Partition, number[]> {
  const groups = new Map<Partition, number[]>();
  for (let row = 0; row < routes.length; row++) {
    const partition = routes[row];
    if (!partition) continue;
    const numbers = groups.get(partition);
    if (numbers) numbers.push(row);
    else groups.set(partition, [row]);
  }
  return groups;
}

export class PartitionRouter {
  readonly leavesHaveTriggers: boolean;
  /** Gives the row's partition, and whether it is within this table's own bound. */
  readonly #choose: RowFunction;
  readonly #key: RowFunction;
  readonly #keyTypes: readonly SqlType[];
  readonly #partitions = new Map<number, Partition>();

  constructor(
    readonly table: TableDefinition,
    context: StatementContext,
  ) {
    const { catalog } = context.session;
    const scope = newScope(resolveContextOf(context));
    const columns = newStoredColumns(table, scope).slice(0, -1);
    const range = rowRange(table, columns.map(columnRef));
    const key = partitionKey(table, range, scope);
    const chosen = chosenPartition(table, directoryOf(catalog, table), range, scope);
    this.#choose = new RowFunction(columns, [chosen, partitionConstraint(table, range, scope)]);
    this.#key = new RowFunction(columns, key);
    this.#keyTypes = key.map(({ type }) => type);
    this.leavesHaveTriggers = leavesOf(catalog, table).some(({ triggers }) => triggers?.length);
  }

  #partition(context: StatementContext, oid: number): Partition {
    let partition = this.#partitions.get(oid);
    if (!partition)
      this.#partitions.set(oid, (partition = new Partition(writerFor(context, oid), this.table)));
    return partition;
  }

  /** With `mustFit`, a row that no leaf takes is an error. */
  *route(context: StatementContext, rows: Batch, mustFit = false): Task<Routes> {
    const choices = yield* this.#choose.apply(context, rows);
    const routes: (Partition | undefined)[] = [];
    for (let row = 0; row < rows.count; row++) {
      const oid = cellAt(choices, row, 0) as number | null;
      if (mustFit && !cellAt(choices, row, 1))
        throw partitionViolation(this.table, rowAt(rows, row), context);
      if (mustFit && oid === null) throw yield* this.#homeless(context, sliceBatch(rows, row, 1));
      routes.push(oid === null ? undefined : this.#partition(context, oid));
    }
    for (const [partition, numbers] of groupRoutes(routes)) {
      const { router } = partition.writer;
      if (!router) continue;
      const inner = yield* router.route(context, partition.view(subset(rows, numbers)), mustFit);
      for (const [index, leaf] of inner.entries())
        routes[numbers[index]] = leaf && this.#partition(context, leaf.writer.table.oid);
    }
    return routes;
  }

  /** Each leaf with the numbers of its rows, and those rows in its own layout. */
  *split(
    context: StatementContext,
    rows: Batch,
    mustFit = false,
  ): Task<{ leaf: TableWriter; numbers: number[]; rows: Batch }[]> {
    const groups = groupRoutes(yield* this.route(context, rows, mustFit));
    return [...groups].map(([leaf, numbers]) => ({
      leaf: leaf.writer,
      numbers,
      rows: leaf.view(subset(rows, numbers)),
    }));
  }

  *#homeless(context: StatementContext, row: Batch): Task<SqlError> {
    const { table } = this;
    const names = table.partitioning!.keys.map((key) =>
      "sql" in key ? key.sql : columnWithId(table, key.columnId).name,
    );
    const columns = this.#keyTypes.map((type) => ({ id: 0, type, missing: null }));
    const key = describeKey(names, columns, rowAt(yield* this.#key.apply(context, row), 0), context);
    return new SqlError(SqlState.checkViolation, `no partition of relation "${table.name}" found for row`, {
      ...tableFields(table, context),
      detail: `Partition key of the failing row contains ${key.replace("Key ", "").replace(")=(", ") = (")}.`,
    });
  }
}
