import type { Batch, Stream } from "../sql/data/batch.js";
import { BatchBuilder } from "../sql/data/builder.js";
import type { Task } from "../sql/tasks/task.js";
import { HeldMemory } from "./heap.js";
import { consume } from "./run.js";

/** All of a stream's rows as one batch without a selection, and then `lastRow` if there is one. */
export function* materialize(stream: Stream, width: number, lastRow?: Batch): Task<Batch> {
  const builder = new BatchBuilder(width);
  const memory = new HeldMemory();
  yield* consume(stream, (batch) => memory.add(builder.add(batch)));
  if (lastRow) builder.add(lastRow);
  return builder.finish();
}
