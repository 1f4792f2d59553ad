// Retries a transaction that lost a conflict, when the client cannot tell.
//
// Invariant: a retry happens only after a definite abort, when the whole transaction is in the messages kept
// here, none of its output has been released, and it has done nothing that a rollback leaves in place.
import { setTimeout as sleep } from "node:timers/promises";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { Session } from "../session/session.js";
import type { Message } from "./message.js";
import type { Output } from "./output.js";

const MAX_ATTEMPTS = 50;
/** After so many, reads take locks, so that the transaction cannot lose again and again. */
const OPTIMISTIC_ATTEMPTS = 2;
/** After so many, the cause is likely a node that is restarting, and waiting helps. */
const IMMEDIATE_ATTEMPTS = 4;
const MAX_DELAY_MS = 200;
const MAX_KEPT_BYTES = 16 * 2 ** 20;

export interface Replay {
  readonly messages: readonly Message[];
  /** Where in the first message, if that is a simple query, the transaction began. */
  readonly firstStatement: number;
}

export class Retry {
  readonly #session: Session;
  readonly #output: Output;
  #messages: Message[] | undefined;
  #keptBytes = 0;
  #firstStatement = 0;
  #outputPosition = 0;
  #attempts = 0;
  #isReplaying = false;

  constructor(session: Session, output: Output) {
    this.#session = session;
    this.#output = output;
  }

  /** `message` is about to open a transaction. */
  begin(message: Message, statementIndex: number): void {
    this.#messages = [message];
    this.#keptBytes = 0;
    this.#firstStatement = statementIndex;
    this.#outputPosition = this.#output.position;
    this.#attempts = this.#isReplaying ? this.#attempts + 1 : 1;
    this.#isReplaying = false;
    this.#session.canRetry = true;
    this.#session.prepared.mark();
  }

  keep(message: Message): void {
    if (!this.#messages) return;
    this.#keptBytes += message.length;
    if (this.#keptBytes > MAX_KEPT_BYTES) this.forget();
    else this.#messages.push(message);
  }

  forget(): void {
    this.#messages = undefined;
    this.#isReplaying = false;
  }

  canHide(error: unknown): boolean {
    return (
      error instanceof SqlError &&
      (error.code === SqlState.serializationFailure || error.code === SqlState.deadlockDetected) &&
      this.#messages !== undefined &&
      this.#attempts < MAX_ATTEMPTS &&
      this.#session.canRetry &&
      this.#output.canRewindTo(this.#outputPosition)
    );
  }

  /** Takes back all that the failed attempt did, and gives the messages to handle again. */
  *rewind(): Task<Replay> {
    const session = this.#session;
    const replay = { messages: this.#messages!, firstStatement: this.#firstStatement };
    this.forget();
    session.instance.monitor.retries++;
    yield* session.block.rollbackForRetry(this.#attempts >= OPTIMISTIC_ATTEMPTS);
    session.checkInterrupts();
    if (this.#attempts >= IMMEDIATE_ATTEMPTS) {
      yield* wait(sleep(Math.min(2 ** (this.#attempts - IMMEDIATE_ATTEMPTS), MAX_DELAY_MS)));
    }
    this.#output.rewindTo(this.#outputPosition);
    session.prepared.rewindToMark();
    for (const message of replay.messages) message.rewind();
    this.#isReplaying = true;
    return replay;
  }
}
