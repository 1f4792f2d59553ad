// Gives the workers some of a large sort's ranges, once the first digits have divided its rows.
import { pack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { gatherVector } from "../../sql/data/compact.js";
import type { Task } from "../../sql/tasks/task.js";
import { Arena, copyBytes } from "../parallel/arena.js";
import { outputsOfParts, type Part } from "../parallel/errands.js";
import type { Loans } from "../parallel/loans.js";
import { packArguments, type RangeKeys } from "../parallel/protocol.js";
import { consume, type Run } from "../run.js";
import type { OrderedColumn } from "./comparator.js";

/** Rows of the order that belong between those before them and those after. */
export interface Stretch {
  readonly start: number;
  readonly end: number;
  /** Puts them in order on this thread. */
  sort(): Task<unknown>;
}

interface SharedKeys {
  readonly memory: SharedArrayBuffer;
  /** Undefined for plain values, which cannot be shared. */
  readonly positions: readonly (number | undefined)[];
}

function shareKeys({ columns }: Batch, keys: readonly OrderedColumn[], loans: Loans): SharedKeys | undefined {
  const vectors = keys.map(({ position }) => columns[position]);
  const bytes = vectors.reduce((sum, vector) => sum + (vector.kind === "values" ? 0 : copyBytes(vector)), 0);
  const memory = loans.borrow(bytes);
  if (!memory) return undefined;
  const arena = new Arena(memory);
  return { memory, positions: vectors.map((vector) => arena.share(vector, { lowest: 0 })) };
}

export function sortStretches(
  run: Run,
  rows: Batch,
  keys: readonly OrderedColumn[],
  order: Int32Array,
  stretches: readonly Stretch[],
): Task {
  let shared: SharedKeys | undefined;
  const parts = stretches.map((stretch): Part => ({
    rowCount: stretch.end - stretch.start,
    fitsInMemory: true,
    *run() {
      yield* stretch.sort();
    },
    *describe(loans) {
      shared ??= shareKeys(rows, keys, loans);
      if (!shared) return undefined;
      const indexes = order.slice(stretch.start, stretch.end);
      const described: RangeKeys = {
        keys: keys.map(({ type, descending, nullsFirst }, position) => ({
          type,
          descending,
          nullsFirst,
          position,
        })),
        places: shared.positions.map(
          (place, key) => place ?? gatherVector(rows.columns[keys[key].position], indexes),
        ),
      };
      return {
        kind: "range",
        rows: indexes,
        memory: shared.memory,
        keys: new Uint8Array(pack(described)),
        arguments: packArguments(run),
      };
    },
    adopt(answer) {
      order.set(new Int32Array(answer.buffer), stretch.start);
      return [];
    },
  }));
  return consume(outputsOfParts(run, parts, true), () => {});
}
