import type { Batch, Stream } from "../sql/data/batch.js";
import { BatchBuilder } from "../sql/data/builder.js";
import { compactBatch, FEW_ROWS, isOnlyPlainValues } from "../sql/data/compact.js";
import { Wait, type Task } from "../sql/tasks/task.js";
import { HeldMemory } from "./heap.js";

/**
 * All of a stream's rows as one batch without a selection, and then `lastRow` if there is one.
 * For rows that are read `once`, it does not pay to turn plain values into typed arrays.
 */
export function* materialize(stream: Stream, width: number, lastRow?: Batch, once = false): Task<Batch> {
  const memory = new HeldMemory();
  /** A few rows that come as one batch, as a lookup's do, need no builder. */
  let few: Batch | undefined;
  let builder: BatchBuilder | undefined;
  function add(batch: Batch): void {
    builder ??= new BatchBuilder(width);
    if (few) builder.add(few);
    few = undefined;
    memory.add(builder.add(batch));
  }
  const isFew = (batch: Batch): boolean => batch.count <= FEW_ROWS || (once && isOnlyPlainValues(batch));
  for (const item of stream) {
    if (item instanceof Wait) yield item;
    else if (!builder && !few && item.count > 0 && isFew(item) && item.columns.length === width)
      few = compactBatch(item);
    else add(item);
  }
  if (lastRow) add(lastRow);
  return few ?? (builder ?? new BatchBuilder(width)).finish();
}
