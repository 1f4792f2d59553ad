// A DistributedApply's map, run without shipping anything, where one store in this process holds all the rows.
// For a small batch it is cheaper to look up each row's keys as they come than to sort them, scan and match.
import type { Column } from "../../planner/plan/expr.js";
import type { DistributedUnion, Plan, Scan } from "../../planner/plan/plan.js";
import { outerReferences, outputColumns } from "../../planner/plan/walk.js";
import { filter, passThrough, project } from "../../planner/properties/columns.js";
import { pinnedOperands } from "../../planner/ranges/sharding-filter.js";
import { batchOf, pickRows, type Batch, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { unionRanges, type KeyRange } from "../../sql/data/key.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait } from "../../sql/tasks/task.js";
import type { Lookups } from "../../storage/store.js";
import type { Compiler } from "../compiler.js";
import type { ScanRequest, ShardReader } from "../engine.js";
import { KeyRanges } from "../operators/key-ranges.js";
import type { Operator, Run } from "../run.js";
import { overAllRows, ROW_NUMBER } from "./batch-fragment.js";

class JoinRequest implements ScanRequest {
  readonly bounds = [];
  #ranges: KeyRange[] | undefined;

  constructor(
    readonly index: Scan["index"],
    readonly positions: readonly number[],
    readonly order: Scan["order"],
    readonly lookups: Lookups,
  ) {}

  /** Only a read that is recorded or locked asks. */
  get ranges(): readonly KeyRange[] {
    return (this.#ranges ??= unionRanges(this.lookups.rangesByInput.flat()));
  }
}

/** The scan under operators that take its rows one by one. */
function scanOf(plan: Plan): Scan | undefined {
  if (plan.kind === "Scan") return plan;
  const isRowwise = plan.kind === "Project" || plan.kind === "Filter" || plan.kind === "DistributedApply";
  return isRowwise ? scanOf(plan.input) : undefined;
}

function seeksWholeKeys({ index, keyFilter }: Scan): boolean {
  const length = index.unique?.length ?? index.key.length;
  const { tree } = keyFilter!;
  const leaves = tree.kind === "and" ? tree.children.length : 1;
  return leaves === length && pinnedOperands(keyFilter, length) !== undefined;
}

export class LocalJoin {
  readonly keyRanges: KeyRanges;
  readonly #scan: Scan;
  readonly #positions: readonly number[];
  readonly #areWholeKeys: boolean;
  /** Where in an input batch the columns are that the rest of the map uses. */
  readonly #usedPositions: readonly number[];
  /** What follows the scan's seek, if anything does. */
  readonly #rest: Operator | undefined;

  static of(
    compiler: Compiler,
    union: DistributedUnion,
    inputs: readonly Column[],
    testsExistence: boolean,
  ): LocalJoin | undefined {
    const scan = union.inProcess && !compiler.profiled ? scanOf(union.input) : undefined;
    if (!scan?.keyFilter || scan.skipLength || scan.order === "backward") return undefined;
    return new LocalJoin(compiler, union, scan, inputs, testsExistence);
  }

  private constructor(
    compiler: Compiler,
    union: DistributedUnion,
    scan: Scan,
    inputs: readonly Column[],
    testsExistence: boolean,
  ) {
    this.keyRanges = new KeyRanges(compiler, scan.index, scan.keyFilter);
    this.#scan = scan;
    this.#positions = scan.columns.map(({ position }) => position);
    this.#areWholeKeys = seeksWholeKeys(scan);
    const restWith = (used: readonly Column[]): Plan => {
      const found: Plan = { kind: "Feed", columns: [ROW_NUMBER, ...outputColumns(scan), ...used] };
      return overAllRows(union, [ROW_NUMBER, ...used], filter(found, scan.filter ? [scan.filter] : []));
    };
    const references = outerReferences(restWith([]));
    const used = inputs.filter(({ id }) => references.has(id));
    this.#usedPositions = used.map((column) => inputs.indexOf(column));
    if (union.input === scan && !scan.filter && !testsExistence) return;
    const results = [ROW_NUMBER, ...(testsExistence ? [] : outputColumns(union))];
    this.#rest = compiler.operator(project(restWith(used), results.map(passThrough)));
  }

  /** Gives the map's rows as a shard would: each after the number of its row of `rows`. */
  matches(run: Run, reader: ShardReader, rows: Batch, rangesByInput: Lookups["rangesByInput"]): Stream {
    const { index, order } = this.#scan;
    const lookups = { rangesByInput, areWholeKeys: this.#areWholeKeys };
    const found = reader.scan(new JoinRequest(index, this.#positions, order, lookups));
    return this.#rest ? this.#finish(run, this.#rest, this.#withInputs(found, rows)) : found;
  }

  *#finish(run: Run, rest: Operator, found: Stream): Stream {
    const { feed } = run;
    run.feed = found;
    try {
      yield* rest(run);
    } finally {
      run.feed = feed;
    }
  }

  #withInputs(found: Stream, rows: Batch): Stream {
    if (this.#usedPositions.length === 0) return found;
    return besideInputs(found, {
      ...rows,
      columns: this.#usedPositions.map((position) => rows.columns[position]),
    });
  }
}

function* besideInputs(found: Stream, inputs: Batch): Stream {
  for (const item of found) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    const numbers: number[] = [];
    for (let row = 0; row < item.count; row++) numbers.push(valueAt(item.columns[0], row) as number);
    yield batchOf([...item.columns, ...compactBatch(pickRows(inputs, numbers)).columns], item.count);
  }
}
