// Cuts a socket's bytes into messages.
//
// Invariant: memory is bounded. A length is checked before its message is collected, and the socket is
// paused while whole messages pile up unread.
import type { Socket } from "node:net";
import { SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { FatalError } from "../errors.js";
import { MAX_STARTUP_MESSAGE_BYTES } from "../limits.js";
import { Message, MessageType } from "./message.js";

const READ_AHEAD_BYTES = 1 << 20;
const TERMINATE = Buffer.of(MessageType.terminate, 0, 0, 0, 4);
const EMPTY = Buffer.alloc(0);

export const connectionLost = (): FatalError =>
  new FatalError(SqlState.connectionFailure, "connection to client lost");

export class Input {
  /** False until the startup message has been read. */
  hasTypes = false;
  maxMessageBytes = MAX_STARTUP_MESSAGE_BYTES;
  /** Whether the client has stopped sending. Messages may still be unread. */
  ended = false;

  readonly #socket: Socket;
  #bytes: Buffer = EMPTY;
  #position = 0;
  /** What came after `#bytes`. Chunks are joined only when they complete a message. */
  #chunks: Buffer[] = [];
  #chunkBytes = 0;
  #paused = false;
  #wake: (() => void) | undefined;

  constructor(socket: Socket) {
    this.#socket = socket;
  }

  get isEmpty(): boolean {
    return this.#position === this.#bytes.length && this.#chunkBytes === 0;
  }

  /** Whether the last of the unread messages is a Terminate. */
  get saysGoodbye(): boolean {
    const tail = [this.#bytes.subarray(this.#position), ...this.#chunks].map((chunk) =>
      chunk.subarray(-TERMINATE.length),
    );
    return Buffer.concat(tail).subarray(-TERMINATE.length).equals(TERMINATE);
  }

  /** The next message's type, if that byte is at hand. */
  get nextType(): number | undefined {
    return this.#position < this.#bytes.length ? this.#bytes[this.#position] : undefined;
  }

  push(chunk: Buffer): void {
    if (this.isEmpty) {
      this.#bytes = chunk;
      this.#position = 0;
    } else {
      this.#chunks.push(chunk);
      this.#chunkBytes += chunk.length;
      if (this.#chunkBytes > READ_AHEAD_BYTES) {
        this.#paused = true;
        this.#socket.pause();
      }
    }
    this.#wake?.();
  }

  end(): void {
    this.ended = true;
    this.#wake?.();
  }

  /** Undefined until a whole message has arrived. */
  next(): Message | undefined {
    const typeBytes = this.hasTypes ? 1 : 0;
    if (!this.#gather(typeBytes + 4)) return undefined;
    const length = this.#bytes.readInt32BE(this.#position + typeBytes);
    // Whoever sends this is not listening: node-postgres says goodbye so if it is closed while it connects.
    if (!this.hasTypes && (length < 4 || length > this.maxMessageBytes)) throw connectionLost();
    if (length < 4) throw new FatalError(SqlState.protocolViolation, "invalid message length");
    if (length > this.maxMessageBytes) {
      throw new FatalError(
        SqlState.protocolViolation,
        `message of ${length} bytes exceeds the limit of ${this.maxMessageBytes} bytes`,
      );
    }
    if (!this.#gather(typeBytes + length)) return undefined;
    const start = this.#position;
    this.#position += typeBytes + length;
    const type = this.hasTypes ? this.#bytes[start] : MessageType.startup;
    return new Message(type, this.#bytes, start + typeBytes + 4, this.#position);
  }

  /** For exchanges in which the server waits for an answer: signing in, and COPY. */
  *receive(): Task<Message> {
    for (;;) {
      const message = this.next();
      if (message) return message;
      if (this.ended) throw connectionLost();
      try {
        yield* wait(new Promise<void>((resolve) => (this.#wake = resolve)));
      } finally {
        this.#wake = undefined;
      }
    }
  }

  /** Makes the next `count` bytes contiguous, if they have arrived. */
  #gather(count: number): boolean {
    const available = this.#bytes.length - this.#position;
    if (available >= count) return true;
    if (this.#paused) {
      this.#paused = false;
      this.#socket.resume();
    }
    if (available + this.#chunkBytes < count) {
      if (available === 0) {
        this.#bytes = EMPTY;
        this.#position = 0;
      }
      return false;
    }
    this.#bytes = Buffer.concat([this.#bytes.subarray(this.#position), ...this.#chunks]);
    this.#position = 0;
    this.#chunks = [];
    this.#chunkBytes = 0;
    return true;
  }
}
