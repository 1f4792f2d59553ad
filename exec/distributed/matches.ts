// The rows that shards found for a batch, each tagged in its first column with the number of its input row.
import type { DistributedApply } from "../../planner/plan/plan.js";
import { batchOf, pickRows, type Batch } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { tooManyRows } from "../operators/subquery.js";

export class Matches {
  /** Input row n's matches are `#sorted` from `#starts[n]` to `#starts[n + 1]`, in the order that they came in. */
  readonly #starts: Int32Array;
  readonly #sorted: Int32Array;

  /** `tagged` has no selection. If the join pads, a row of NULLs follows its `count` matches. */
  constructor(
    readonly tagged: Batch,
    readonly count: number,
    readonly inputRows: number,
  ) {
    const [tags] = tagged.columns;
    const next = new Int32Array(inputRows + 2);
    for (let match = 0; match < count; match++) next[(valueAt(tags, match) as number) + 2]++;
    for (let row = 2; row < next.length; row++) next[row] += next[row - 1];
    this.#sorted = new Int32Array(count);
    for (let match = 0; match < count; match++)
      this.#sorted[next[(valueAt(tags, match) as number) + 1]++] = match;
    this.#starts = next;
  }

  /** Without the tag. */
  of(row: number): Batch {
    const offset = this.#starts[row];
    return {
      columns: this.tagged.columns.slice(1),
      count: this.#starts[row + 1] - offset,
      offset,
      selection: this.#sorted,
    };
  }

  joinTo(rows: Batch, type: DistributedApply["type"]): Batch {
    const starts = this.#starts;
    if (type === "mark" || type === "semi" || type === "anti") {
      const matched: boolean[] = [];
      for (let row = 0; row < rows.count; row++) matched.push(starts[row + 1] > starts[row]);
      if (type === "mark") return batchOf([...compactBatch(rows).columns, valueVector(matched)], rows.count);
      return pickRows(
        rows,
        [...matched.keys()].filter((row) => matched[row] === (type === "semi")),
      );
    }
    const leftRows: number[] = [];
    const rightRows: number[] = [];
    for (let row = 0; row < rows.count; row++) {
      if (type === "single" && starts[row + 1] - starts[row] > 1) throw tooManyRows();
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        leftRows.push(row);
        rightRows.push(this.#sorted[at]);
      }
      if (type !== "inner" && starts[row + 1] === starts[row]) {
        leftRows.push(row);
        rightRows.push(this.count);
      }
    }
    const right = pickRows({ ...this.tagged, columns: this.tagged.columns.slice(1) }, rightRows);
    return batchOf(
      [...compactBatch(pickRows(rows, leftRows)).columns, ...compactBatch(right).columns],
      leftRows.length,
    );
  }
}

function matchesEachOnce(tags: Vector, count: number): boolean {
  for (let match = 0; match < count; match++) if (valueAt(tags, match) !== match) return false;
  return true;
}

/** `tagged` and `count` are as for Matches. Looking up a parent, or a row from its index entry, needs none of that work. */
export function joined(rows: Batch, tagged: Batch, count: number, type: DistributedApply["type"]): Batch {
  const addsColumns = type !== "mark" && type !== "semi" && type !== "anti";
  if (addsColumns && count === rows.count && matchesEachOnce(tagged.columns[0], count))
    return batchOf(compactBatch(rows).columns.concat(tagged.columns.slice(1)), count);
  return new Matches(tagged, count, rows.count).joinTo(rows, type);
}
