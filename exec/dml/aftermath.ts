// What a statement's writes leave to do when it ends: foreign keys, then other constraints, then AFTER triggers.
import type { Row } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { HeldMemory } from "../heap.js";
import type { Run } from "../run.js";
import type { StatementContext } from "../session.js";
import { PendingTriggers } from "../triggers/pending-triggers.js";
import type { CheckedIndex } from "./checked-index.js";
import { PendingReferences } from "./pending-references.js";

const BYTES_PER_KEY = 100;

export class Aftermath {
  readonly references = new PendingReferences();
  readonly triggers = new PendingTriggers();
  readonly #keys = new Map<CheckedIndex, Row[]>();
  readonly #memory = new HeldMemory();

  *keysWritten(context: StatementContext, index: CheckedIndex, rows: Batch): Task {
    this.#memory.add(rows.count * BYTES_PER_KEY);
    if (!this.#keys.has(index)) this.#keys.set(index, []);
    for (const key of yield* index.keysOf(context, rows)) this.#keys.get(index)!.push(key);
  }

  *settle(context: StatementContext): Task {
    yield* this.references.settle(context, this);
    for (const [index, keys] of this.#keys) yield* index.checkOrDefer(context, keys);
    yield* this.triggers.fire(context);
  }
}

export function aftermathOf(run: Run): Aftermath {
  return (run.aftermath ??= new Aftermath());
}
