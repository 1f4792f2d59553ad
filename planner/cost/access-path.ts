// How to read one table: which index, which key ranges, in which order, and whether to join back to the table.
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { andIfAny } from "../expressions/build.js";
import { isShardLocal, usesOnly } from "../expressions/facts.js";
import type { Column, Expr } from "../plan/expr.js";
import type { KeyFilterNode, Plan, Scan } from "../plan/plan.js";
import { idsOf, outputIds, partition } from "../properties/columns.js";
import { pinnedColumns } from "../properties/unique-keys.js";
import { keyAccesses, usableKeyLength, type KeyAccess } from "../ranges/key-filter.js";
import { indexViews, keyEqualTo, type IndexView } from "./index-view.js";
import { breadthPenalty, cheapest, COST, costed, readCost, type Costed } from "./model.js";
import type { OrderGoal, Planner } from "./planner.js";
import { RowCounter } from "./row-counter.js";
import { scanOrder } from "./scan-order.js";
import { Selectivity } from "./selectivity.js";
import { planTermSearch } from "./term-search.js";

/** A table is read as if it had at least so many rows: a plan is kept while the table grows a little. */
const MIN_SCANNED_ROWS = 300;

interface Candidate {
  readonly path: Costed;
  /** What it is ranked by. */
  readonly cost: number;
}

interface Option {
  readonly view: IndexView;
  readonly accesses: readonly KeyAccess[];
}

class AccessPaths {
  readonly #selectivity: Selectivity;
  readonly #table: TableDefinition;
  readonly #tableRows: number;

  constructor(
    readonly planner: Planner,
    readonly scan: Scan,
    readonly conjuncts: readonly Expr[],
    readonly goal: OrderGoal | undefined,
  ) {
    planner.estimator.addScan(scan);
    this.#selectivity = new Selectivity(planner.estimator, outputIds(scan));
    this.#table = planner.context.catalog.expect("table", scan.table);
    this.#tableRows = planner.estimator.rowsOf(scan.index);
  }

  best(): Costed | undefined {
    const { context, estimator } = this.planner;
    const options = this.#options();
    const seeks = options.map(({ view, accesses }) => ({ view, access: accesses[0] }));
    const counter = new RowCounter(this.#selectivity, this.#tableRows, seeks);
    const isPoint = seeks.some(({ view, access }) => access.pinnedLength === usableKeyLength(view.index));
    const rows = isPoint ? 1 : estimator.watching(this.scan.columns, counter.countFor(this.conjuncts));
    const bestOf = ({ view, accesses }: Option): Candidate | undefined =>
      cheapest(accesses.map((access) => this.#path(view, access, rows, counter)));
    const base = bestOf(options[0]);
    const secondary = context.attempt("UseSecondaryIndex", () =>
      cheapest([base, ...options.slice(1).map(bestOf)]),
    );
    const best = secondary ?? base;
    if (!best || this.goal) return best?.path;
    return context.attempt("SearchTerms", () => this.#termSearch(best)) ?? best.path;
  }

  /** The first view, and those others that might beat it. None does if it is down to one row. */
  #options(): Option[] {
    const { scan, goal } = this;
    const [first, ...others] = indexViews(scan, this.conjuncts, this.planner.rewriter);
    const options = [{ view: first, accesses: this.#accesses(first) }];
    if (!goal && options[0].accesses[0].pinnedLength === usableKeyLength(first.index)) return options;
    for (const view of others) {
      const accesses = this.#accesses(view);
      const narrows = view.predicate.length > 0 || accesses.some(({ keyFilter }) => keyFilter);
      if (narrows || goal || view.columns.length >= scan.columns.length) options.push({ view, accesses });
    }
    return options;
  }

  /** Undefined unless it is forced, or cheaper than `other`, which tests an array, a document or a text for each row. */
  #termSearch(other: Candidate): Costed | undefined {
    const path = planTermSearch(this.planner, this.scan, this.conjuncts);
    const isForced = this.scan.forcedIndex !== undefined;
    return path && (isForced || path.cost + breadthPenalty(path.rows) < other.cost) ? path : undefined;
  }

  #accesses(view: IndexView): readonly KeyAccess[] {
    const rowColumns = new Set([...outputIds(this.scan), ...view.columns.map(({ column }) => column.id)]);
    const conjuncts = [...view.conjuncts.keys()];
    const extracted = this.planner.context.attempt("ExtractRanges", () =>
      keyAccesses(view, rowColumns, conjuncts),
    );
    return extracted ?? [{ narrowing: [], residual: conjuncts, pinnedLength: 0 }];
  }

  #path(view: IndexView, access: KeyAccess, rows: number, counter: RowCounter): Candidate | undefined {
    const order = this.goal
      ? scanOrder(this.goal, view, access, pinnedColumns(this.scan, this.conjuncts), this.#table)
      : "any";
    if (!order) return undefined;
    const fraction = this.goal?.fraction ?? 1;
    const { keyFilter, skipLength, narrowing, residual, pinnedLength } = access;
    const isPoint = pinnedLength === usableKeyLength(view.index);
    const rowsPassing = (tests: readonly Expr[]): number =>
      counter.countFor([...view.predicate, ...tests.map((test) => view.conjuncts.get(test)!)])();
    const inRange = isPoint ? 1 : rowsPassing(narrowing);
    const read = (keyFilter ?? view.predicate[0]) ? inRange : Math.max(inRange, MIN_SCANNED_ROWS);
    const available = idsOf(view.columns.map(({ column }) => column));
    const [own, later] = partition(residual, (conjunct) =>
      usesOnly(conjunct, available, outputIds(this.scan)),
    );
    const isCovering = this.scan.columns.every(({ column }) => available.has(column.id));
    const found = Math.min(inRange, rowsPassing([...new Set([...narrowing, ...own])]));
    const cost =
      COST.seek * Math.max(1, this.#seeks(view, access) * fraction) +
      readCost(read * fraction) +
      read * fraction * own.length * COST.row +
      (this.planner.context.writtenTables.includes(this.scan.table) ? breadthPenalty(read * fraction) : 0);
    const columns = this.#withKeyColumns(
      view,
      view.columns,
      view.index.key.slice(0, skipLength ?? 0).map(({ position }) => position),
    );
    const ownFilter = andIfAny(this.#selectivity.inEvaluationOrder(own));
    const indexScan: Scan = {
      ...this.scan,
      index: view.index,
      columns,
      keyFilter,
      skipLength,
      filter: ownFilter,
      order,
    };
    const path = isCovering
      ? costed(indexScan, rows * fraction, cost)
      : this.#joinBack(view, costed(indexScan, found * fraction, cost), later, rows * fraction);
    const penalty = breadthPenalty(read * fraction);
    return { path: { ...path, penalty }, cost: path.cost + penalty };
  }

  #seeks(view: IndexView, { keyFilter, skipLength, pinnedLength, narrowing }: KeyAccess): number {
    if (!keyFilter) return 1;
    const { estimator } = this.planner;
    const count = (node: KeyFilterNode): number => {
      if (node.kind === "and") return node.children.reduce((product, child) => product * count(child), 1);
      if (node.kind === "or") return node.children.reduce((sum, child) => sum + count(child), 0);
      return node.kind === "inArray" ? estimator.arrayLength(keyFilter.operands[node.operand]) : 1;
    };
    if (!skipLength) return count(keyFilter.tree);
    const positions = view.index.key
      .slice(pinnedLength, skipLength)
      .map(({ position }) => view.tablePositions[position]);
    const prefixes = positions.reduce<number>(
      (product, position) => product * estimator.distinctAt(this.scan.index, position),
      1,
    );
    const skipped = idsOf(
      this.scan.columns.filter(({ position }) => positions.includes(position)).map(({ column }) => column),
    );
    const onSkipped = narrowing.filter((conjunct) => usesOnly(conjunct, skipped, outputIds(this.scan)));
    // Each prefix takes a seek to find it and another to read it, and neither goes in a batch.
    return (
      4 * Math.min(prefixes, this.#tableRows) * this.#selectivity.ofAll(onSkipped) * count(keyFilter.tree)
    );
  }

  /** Adds a column for each of `positions` that the query does not use itself. */
  #withKeyColumns(
    { index, names }: IndexView,
    columns: Scan["columns"],
    positions: readonly number[],
  ): Scan["columns"] {
    const missing = positions.filter((position) => !columns.some((each) => each.position === position));
    const { context } = this.planner;
    return [
      ...columns,
      ...missing.map((position) => ({
        position,
        column: context.newColumn(names[position], index.columns[position].type),
      })),
    ];
  }

  /** A secondary index is a table of its own, so fetching the rest of each row is a join on the primary key. */
  #joinBack(view: IndexView, entries: Costed, conjuncts: readonly Expr[], rows: number): Costed {
    const { scan, goal } = this;
    const indexScan = entries.plan as Scan;
    const keyPositions = scan.index.key.map(({ position }) => view.tablePositions.indexOf(position));
    const columns = this.#withKeyColumns(view, indexScan.columns, keyPositions);
    const key: Column[] = keyPositions.map(
      (position) => columns.find((each) => each.position === position)!.column,
    );
    const fromIndex = idsOf(columns.map(({ column }) => column));
    const map: Scan = {
      ...scan,
      columns: scan.columns.filter(({ column }) => !fromIndex.has(column.id)),
      keyFilter: keyEqualTo(
        key,
        keyPositions.map((position) => view.names[position]),
      ),
      filter: andIfAny(this.#selectivity.inEvaluationOrder(conjuncts)),
      estimatedRows: 1,
    };
    const input: Plan = { ...indexScan, columns };
    // Every index entry has its row, so without a filter there a LIMIT can apply before the join.
    const limit = conjuncts.length === 0 ? goal?.limit : undefined;
    const seeks = Math.min(entries.rows, this.planner.estimator.likelyNumber(limit?.count) ?? Infinity);
    const apply: Plan = {
      kind: "Apply",
      type: "inner",
      input: limit ? { ...limit, input, estimatedRows: seeks } : input,
      map,
    };
    return { ...costed(apply, rows, entries.cost + seeks * COST.seek), isLimited: !!limit };
  }
}

/** Undefined only if no index gives the goal's order. */
export function planScan(
  planner: Planner,
  scan: Scan,
  conjuncts: readonly Expr[],
  goal?: OrderGoal,
): Costed | undefined {
  const [local, onRoot] = partition(conjuncts, isShardLocal);
  const best = new AccessPaths(
    planner,
    scan,
    local,
    onRoot.length > 0 && goal ? { ...goal, limit: undefined } : goal,
  ).best();
  return best && planner.withFilter(best, onRoot);
}
