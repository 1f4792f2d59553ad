// Joins two spools in bounded memory, whatever their keys: as much of the build side as fits goes into a table, and all
// of the probing side passes it. Where a probing row's fate depends on every chunk, a flag per row remembers its matches.
import { columnRef, type Column } from "../../planner/plan/expr.js";
import type { Join, JoinType } from "../../planner/plan/plan.js";
import { batchOf, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { approximateBytes } from "../../sql/data/compact.js";
import { valueAt, type Vector } from "../../sql/data/vector.js";
import { Wait } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { tooManyRows } from "../operators/subquery.js";
import type { Operator, Run } from "../run.js";
import { Inlet } from "./inlet.js";
import { mapBatches, numberColumn, numbered, rowsWhere, withoutLastColumn } from "./numbering.js";
import { PartedStream, tableBytesPerRow } from "./ration.js";
import type { Spool } from "./spool.js";
import { workspaceOf } from "./workspace.js";

type Side = "left" | "right";

export const sidesOf = ({ build }: Pick<Join, "build">): { built: Side; probing: Side } =>
  build === "left" ? { built: "left", probing: "right" } : { built: "right", probing: "left" };

/** The join that finds each chunk's matches, for the types that need flags. */
const MATCH_FINDERS: Partial<Record<JoinType, JoinType>> = {
  left: "inner",
  single: "inner",
  full: "right",
  semi: "semi",
  anti: "semi",
  mark: "semi",
};

export class ChunkedJoin {
  readonly #inlets: Record<Side, Inlet>;
  readonly #join: Operator;
  readonly #bytesPerRow: number;

  /** The plan's own inputs are ignored: spools of `columns` take their place. */
  constructor(
    readonly compiler: Compiler,
    readonly plan: Join,
    readonly columns: Record<Side, readonly Column[]>,
    readonly outputs: readonly Column[],
  ) {
    const { left, right } = (this.#inlets = {
      left: new Inlet(columns.left, false),
      right: new Inlet(columns.right, false),
    });
    this.#join = compiler.operator({ ...plan, left: left.plan, right: right.plan }, outputs.map(columnRef));
    this.#bytesPerRow = tableBytesPerRow(plan.keys.map((key) => key.left));
  }

  fits(run: Run, built: Spool): boolean {
    return built.loadedBytes + built.rowCount * this.#bytesPerRow <= workspaceOf(run).operatorBytes;
  }

  *run(run: Run, built: Spool, probing: Spool): Stream {
    const finder = this.plan.build === "left" ? undefined : MATCH_FINDERS[this.plan.type];
    if (finder && !this.fits(run, built)) return yield* this.#runWithFlags(run, finder, built, probing);
    this.#inlets[sidesOf(this.plan).probing].connect(run, () => probing.batches());
    yield* this.#byChunks(run, built, this.#join);
  }

  *#byChunks(run: Run, built: Spool, join: Operator): Stream {
    const chunks = new PartedStream(built.batches());
    const isWhole = this.fits(run, built);
    do {
      let room = workspaceOf(run).operatorBytes;
      const hasRoom = (given: Batch): boolean =>
        isWhole || (room -= approximateBytes(given) + given.count * this.#bytesPerRow) > 0;
      const chunk = chunks.part(hasRoom);
      this.#inlets[sidesOf(this.plan).built].connect(run, () => chunk);
      yield* join(run);
    } while (chunks.hasMore);
  }

  *#runWithFlags(run: Run, finder: JoinType, built: Spool, probing: Spool): Stream {
    const givesMatches = finder !== "semi";
    const { inlet, join } = this.compiler.once(this, () => {
      const number = numberColumn();
      const inlet = new Inlet([...this.columns.left, number], false);
      const plan = {
        ...this.plan,
        type: finder,
        mark: undefined,
        left: inlet.plan,
        right: this.#inlets.right.plan,
      };
      return {
        inlet,
        join: this.compiler.operator(plan, [...(givesMatches ? this.outputs : []), number].map(columnRef)),
      };
    });
    const matched = new Uint8Array(probing.rowCount);
    inlet.connect(run, () => numbered(probing.batches()));
    for (const item of this.#byChunks(run, built, join)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      this.#flag(matched, item);
      if (givesMatches) yield withoutLastColumn(item);
    }
    let start = 0;
    yield* mapBatches(probing.batches(), (batch) =>
      this.#decide(batch, matched.subarray(start, (start += batch.count))),
    );
  }

  #flag(matched: Uint8Array, matches: Batch): void {
    const numbers = matches.columns.at(-1)!;
    for (let row = 0; row < matches.count; row++) {
      const number = valueAt(numbers, vectorIndex(matches, row)) as number | null;
      if (number === null) continue;
      if (matched[number] === 1 && this.plan.type === "single") throw tooManyRows();
      matched[number] = 1;
    }
  }

  /** What is left to give of a compact batch of probing rows, once every chunk has had its turn. */
  #decide({ columns, count }: Batch, matched: Uint8Array): Batch {
    const { type, mark } = this.plan;
    const nulls: Vector = { kind: "dictionary", codes: new Uint8Array(count), entries: [null] };
    const vectors = this.outputs.map(({ id }): Vector => {
      if (id === mark?.id) return { kind: "dictionary", codes: matched, entries: [false, true] };
      return columns[this.columns.left.findIndex((column) => column.id === id)] ?? nulls;
    });
    const rows = batchOf(vectors, count);
    return type === "mark" ? rows : rowsWhere(rows, (row) => matched[row] === (type === "semi" ? 1 : 0));
  }
}
