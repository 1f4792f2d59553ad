// What goes to a client, gathered so that a small exchange costs one write.
//
// Invariant: bytes written here reach the socket only once they are released. Until then they can be taken back,
// which is what lets the server retry a transaction without the client seeing the failed attempt.
import type { Socket } from "node:net";
import { ByteWriter } from "../../exec/copy/byte-writer.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { Sender } from "../network/courier.js";

const INITIAL_BYTES = 4096;
const FULL_BYTES = 64 * 1024;
const MAX_IDLE_BYTES = 4 * FULL_BYTES;

export class Output extends ByteWriter {
  readonly #socket: Socket;
  readonly #sender: Sender;
  #sentBytes = 0;
  #releasedBytes = 0;
  /** Where the length of the message being written goes, or -1 between messages. */
  #lengthAt = -1;

  constructor(socket: Socket) {
    super(INITIAL_BYTES);
    this.#socket = socket;
    this.#sender = new Sender(socket);
  }

  begin(type: number): void {
    this.reserve(5);
    this.bytes[this.length] = type;
    this.#lengthAt = this.length + 1;
    this.length += 5;
  }

  finish(): void {
    this.setInt32(this.#lengthAt, this.length - this.#lengthAt);
    this.#lengthAt = -1;
  }

  /** After an error, drops the message that it interrupted. */
  abandonMessage(): void {
    if (this.#lengthAt >= 0) this.length = this.#lengthAt - 1;
    this.#lengthAt = -1;
  }

  /** The count of all bytes written since the connection began. */
  get position(): number {
    return this.#sentBytes + this.length;
  }

  canRewindTo(position: number): boolean {
    return position >= this.#sentBytes + this.#releasedBytes;
  }

  rewindTo(position: number): void {
    this.length = position - this.#sentBytes;
  }

  release(): void {
    this.#releasedBytes = this.length;
  }

  /** Whoever writes without bound asks this, and then calls `drain`. */
  get isFull(): boolean {
    return this.length >= FULL_BYTES;
  }

  get isBlocked(): boolean {
    return this.#socket.writableNeedDrain && this.#socket.writableLength > 0;
  }

  /** Sends what was released. */
  flush(): void {
    const count = this.#releasedBytes;
    if (count === 0) return;
    const written = this.bytes;
    if (this.#socket.writable) this.#sender.write(written, count);
    const kept = this.length - count;
    // The socket keeps the buffer unless the kernel took all of it at once.
    if (this.#socket.writableLength > 0 || written.length > MAX_IDLE_BYTES) {
      this.bytes = Buffer.allocUnsafeSlow(Math.max(kept, Math.min(written.length, 2 * FULL_BYTES)));
    }
    if (kept > 0) written.copy(this.bytes, 0, count, this.length);
    this.length = kept;
    this.#sentBytes += count;
    this.#releasedBytes = 0;
  }

  sendAll(): void {
    this.release();
    this.flush();
  }

  /** Sends whole messages after what was released, and before the rest. They have no position. */
  sendAhead(messages: Buffer): void {
    this.flush();
    if (this.#socket.writable) this.#sender.write(messages, messages.length);
  }

  /** After what has been sent. */
  end(): void {
    this.#sender.settle();
    this.#socket.end();
  }

  /** Sends everything, and waits while the client is not reading. */
  *drain(): Task {
    this.sendAll();
    yield* this.unblocked();
  }

  *unblocked(): Task {
    if (this.isBlocked) yield* wait(new Promise((resolve) => this.#socket.once("drain", resolve)));
  }
}
