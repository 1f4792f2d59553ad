// How many pieces of a table a build takes at once. Writers wait for a step, and what a row costs is not known beforehand.
import { performance } from "node:perf_hooks";
import type { Task } from "../../../sql/tasks/task.js";

export class StepSize {
  pieces: number;

  constructor(private readonly limits: { first: number; fewest: number; most: number; targetMs: number }) {
    this.pieces = limits.first;
  }

  /** Runs a step, and sizes the next by how long it took. */
  *timing(step: Task<unknown>): Task {
    const { fewest, most, targetMs } = this.limits;
    const start = performance.now();
    yield* step;
    if (performance.now() - start <= targetMs) this.pieces = Math.min(2 * this.pieces, most);
    else if (this.pieces > fewest) this.halve();
  }

  halve(): void {
    this.pieces = Math.ceil(this.pieces / 2);
  }
}
