// A hash join whose table does not fit. Both sides are partitioned by their keys, again and again while that helps,
// and each pair of partitions is joined in memory. What hashing cannot divide is left to `chunked-join.ts`.
import { columnRef, type Column, type Expr } from "../../planner/plan/expr.js";
import type { Assignment, Join } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { batchOf, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { valueAt, valueVector } from "../../sql/data/vector.js";
import type { Compiler } from "../compiler.js";
import type { Operator, Run } from "../run.js";
import { slicesOf } from "../sort/external-sort.js";
import { ChunkedJoin, sidesOf } from "./chunked-join.js";
import { Detour } from "./detour.js";
import { assign, Inlet, isInlet, mayBeOrdered, passed } from "./inlet.js";
import {
  inNumberOrder,
  mapBatches,
  numberColumn,
  numbered,
  rowsWhere,
  withoutLastColumn,
} from "./numbering.js";
import { byPartitionPairs, hashedColumns, type PairedInput } from "./partitions.js";
import { estimatedBytes, PartedStream, Ration, tableBytesPerRow } from "./ration.js";
import type { Spool } from "./spool.js";

/** A partition that keeps more of its parent's rows than this has a key that dominates it. */
const MAX_SHARE_TO_DIVIDE = 0.75;

/** Reads a join's build side for as long as its table may be held. */
export class BuildInput {
  readonly #input: PartedStream;
  readonly #ration: Ration;

  constructor(
    readonly compiler: Compiler,
    readonly plan: Join,
    readonly run: Run,
    rows: Stream,
  ) {
    this.#input = new PartedStream(rows);
    this.#ration = new Ration(run);
  }

  /** Whether `rows` stopped early. The caller must then give `detour` in place of a table. */
  get overflows(): boolean {
    return this.#input.hasMore;
  }

  rows(): Stream {
    const { plan } = this;
    // An inlet's rows have been measured by whoever pours them.
    if (isInlet(plan[sidesOf(plan).built])) return this.#input.stream;
    return this.#input.part((given) =>
      this.#ration.take(
        estimatedBytes(given) + given.count * tableBytesPerRow(plan.keys.map(({ left }) => left)),
      ),
    );
  }

  /** `rows` are those that were read. */
  detour(rows: Batch): Detour {
    const held = slicesOf(rows);
    const { compiler, plan, run } = this;
    this.#ration.release();
    const join = compiler.once(plan, () => new SpilledJoin(compiler, plan));
    return new Detour(
      outputColumns(plan[sidesOf(plan).probing]),
      outputColumns(plan),
      (probing) => join.run(run, this.#input.restAfter(held), probing),
      () => this.#input.close(),
    );
  }
}

/** One input, with a column added for each key that is not one already, so that a key is evaluated only once. */
class KeyedSide {
  readonly keys: readonly Column[];
  readonly columns: readonly Column[];
  readonly #inlet: Inlet;
  readonly #project: Operator;

  constructor(compiler: Compiler, own: readonly Column[], keys: readonly Expr[]) {
    const assignments: Assignment[] = own.map(passed);
    this.keys = keys.map(
      (key) => own.find(({ id }) => key.kind === "Column" && key.id === id) ?? assign(assignments, key),
    );
    this.columns = assignments.map(({ column }) => column);
    this.#inlet = new Inlet(own, false);
    this.#project = compiler.operator({ kind: "Project", input: this.#inlet.plan, assignments });
  }

  withKeys(run: Run, rows: Stream): Stream {
    this.#inlet.connect(run, () => rows);
    return this.#project(run);
  }

  paired(rows: Stream): PairedInput {
    return { rows, width: this.columns.length, keys: hashedColumns(this.keys, this.columns) };
  }
}

class SpilledJoin {
  readonly #built: KeyedSide;
  readonly #probing: KeyedSide;
  readonly #chunked: ChunkedJoin;
  readonly #isOrdered: boolean;

  constructor(
    compiler: Compiler,
    readonly plan: Join,
  ) {
    this.#isOrdered = mayBeOrdered(plan.left);
    const number = this.#isOrdered ? [numberColumn()] : [];
    const [left, right] = (["left", "right"] as const).map((side) => {
      const own = [...outputColumns(plan[side]), ...(side === "left" ? number : [])];
      return new KeyedSide(
        compiler,
        own,
        plan.keys.map((key) => key[side]),
      );
    });
    [this.#built, this.#probing] = plan.build === "left" ? [left, right] : [right, left];
    const keys = plan.keys.map((key, part) => ({
      ...key,
      left: columnRef(left.keys[part]),
      right: columnRef(right.keys[part]),
    }));
    this.#chunked = new ChunkedJoin(
      compiler,
      { ...plan, keys, nullAware: undefined },
      { left: left.columns, right: right.columns },
      [...outputColumns(plan), ...number, ...(plan.nullAware ? left.keys : [])],
    );
  }

  run(run: Run, builtRows: Stream, probingRows: Stream): Stream {
    const { plan } = this;
    const number = (rows: Stream, isLeft: boolean): Stream =>
      this.#isOrdered && isLeft ? numbered(rows) : rows;
    const built = this.#built.withKeys(run, number(builtRows, plan.build === "left"));
    const probing = this.#probing.withKeys(run, number(probingRows, plan.build !== "left"));
    const joined = plan.nullAware ? this.#nullAware(run, built, probing) : this.#join(run, built, probing, 0);
    return this.#isOrdered ? inNumberOrder(run, joined, outputColumns(plan).length) : joined;
  }

  #join(run: Run, builtRows: Stream, probingRows: Stream, depth: number): Stream {
    const inputs = [this.#built.paired(builtRows), this.#probing.paired(probingRows)] as const;
    return byPartitionPairs(run, inputs, depth, (built: Spool, probing: Spool, builtTotal: number) =>
      this.#chunked.fits(run, built) || built.rowCount > builtTotal * MAX_SHARE_TO_DIVIDE
        ? this.#chunked.run(run, built, probing)
        : this.#join(run, built.batches(), probing.batches(), depth + 1),
    );
  }

  /** Whether a row without a match is NULL or false depends on the whole build side, which is read before any is given. */
  #nullAware(run: Run, built: Stream, probing: Stream): Stream {
    const [{ position }] = this.#built.paired(built).keys;
    const markPosition = outputColumns(this.plan).length - 1;
    let hasNullKey = false;
    const watched = mapBatches(built, (batch) => {
      const isNull = (row: number): boolean =>
        valueAt(batch.columns[position], vectorIndex(batch, row)) === null;
      hasNullKey ||= rowsWhere(batch, isNull).count > 0;
      return batch;
    });
    return mapBatches(this.#join(run, watched, probing, 0), (batch) => {
      const { columns, count } = compactBatch(batch);
      const marks = Array.from({ length: count }, (_, row) => {
        if (valueAt(columns[markPosition], row) === true) return true;
        return hasNullKey || valueAt(columns.at(-1)!, row) === null ? null : false;
      });
      return withoutLastColumn(batchOf(columns.with(markPosition, valueVector(marks)), count));
    });
  }
}
