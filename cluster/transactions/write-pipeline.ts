// Writes that have been sent to other processes and not yet answered. A statement goes on while they travel, so
// a row and its index entries cost one round trip, and a load keeps the gateway and the nodes busy together.
//
// Invariant: locks are requested in the same order as if each write had been waited for. Requests to one group
// keep their order, so a write joins the others only if they all go to that one group, or all add rows to one index.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { Interrupter, runTaskAsync } from "../../sql/tasks/scheduler.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import type { GroupLink } from "../calls/router.js";
import { Unavailable } from "../errors.js";
import type { WriteReply } from "../group/protocol.js";

const MAX_WRITES = 16;
const MAX_ROWS = 32_768;

export interface WriteShape {
  readonly command: number;
  readonly index: IndexLayout;
  readonly operation: WriteOperation;
  readonly rowCount: number;
  /** If it goes to only one group. */
  readonly link: GroupLink | undefined;
}

interface SentWrite {
  readonly shape: WriteShape;
  readonly interrupter: Interrupter;
  readonly replies: Promise<WriteReply[]>;
}

export class WritePipeline {
  #sent: SentWrite[] = [];

  get isEmpty(): boolean {
    return this.#sent.length === 0;
  }

  /** Whether the oldest write must be answered before this one is sent. */
  holdsBack({ index, operation, rowCount, link }: WriteShape): boolean {
    if (this.isEmpty) return false;
    const shapes = this.#sent.map(({ shape }) => shape);
    const rows = shapes.reduce((sum, shape) => sum + shape.rowCount, rowCount);
    if (shapes.length === MAX_WRITES || rows > MAX_ROWS) return true;
    if (link && shapes.every((shape) => shape.link === link)) return false;
    return !(
      operation === "insert" && shapes.every((shape) => shape.index === index && shape.operation === "insert")
    );
  }

  send(shape: WriteShape, requests: Task<WriteReply[]>): void {
    const interrupter = new Interrupter();
    const replies = runTaskAsync(requests, interrupter);
    replies.catch(() => undefined); // It is thrown by `settleOldest`, unless the write has been abandoned.
    this.#sent.push({ shape, interrupter, replies });
  }

  /**
   * A write for which `settle` throws stays, and throws again, until it is undone. So an exception handler that
   * happens to be running cannot swallow the failure of a write from outside its block.
   */
  *settleOldest(settle: (replies: readonly WriteReply[]) => Task): Task {
    yield* settle(yield* wait(this.#sent[0].replies));
    this.#sent.shift();
  }

  /** Ends the waits of this command's writes and of later ones, which the caller is about to undo. */
  abandon(fromCommand: number): void {
    for (const { shape, interrupter } of this.#sent)
      if (shape.command >= fromCommand) interrupter.interrupt(new Unavailable("the write was abandoned"));
    this.#sent = this.#sent.filter(({ shape }) => shape.command < fromCommand);
  }
}
