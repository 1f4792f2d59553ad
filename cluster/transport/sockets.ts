// Channels over Unix sockets. A message is its length in four bytes, then itself. Those sent in one
// turn of the event loop go out in one write.
import { rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import type { Channel, ChannelListener, PeerNetwork } from "./channel.js";
import { writeDirectly } from "./direct-sockets.js";

const HEADER_BYTES = 4;
/** Larger messages are written as they are, not copied in with their neighbours. */
const COPY_LIMIT_BYTES = 32 * 1024;

/** Cuts a stream of bytes into messages. */
class Deframer {
  #pieces: Buffer[] = [];
  #bytes = 0;
  #needed = HEADER_BYTES;

  constructor(private readonly listener: ChannelListener) {}

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes < this.#needed) return;
    const buffer = this.#pieces.length === 1 ? piece : Buffer.concat(this.#pieces, this.#bytes);
    let offset = 0;
    for (;;) {
      const left = buffer.length - offset;
      this.#needed = HEADER_BYTES + (left < HEADER_BYTES ? 0 : buffer.readUInt32LE(offset));
      if (left < this.#needed) break;
      this.listener.receive(buffer.subarray(offset + HEADER_BYTES, offset + this.#needed));
      offset += this.#needed;
    }
    this.#bytes = buffer.length - offset;
    this.#pieces = this.#bytes > 0 ? [buffer.subarray(offset)] : [];
  }
}

export class SocketChannel implements Channel {
  #outgoing: Uint8Array[] = [];
  #outgoingBytes = 0;
  #isFlushDue = false;

  constructor(private readonly socket: Socket) {
    socket.on("error", () => socket.destroy());
  }

  listen(listener: ChannelListener): void {
    const deframer = new Deframer(listener);
    this.socket.on("data", (piece: Buffer) => deframer.add(piece));
    this.socket.on("end", () => this.socket.destroy());
    this.socket.on("close", () => listener.closed());
    this.socket.resume();
  }

  send(message: Uint8Array, mayWait = false): void {
    if (!mayWait && !this.#isFlushDue) {
      this.#isFlushDue = true;
      setImmediate(() => this.#flush());
    }
    this.#outgoing.push(message);
    this.#outgoingBytes += HEADER_BYTES + (message.length > COPY_LIMIT_BYTES ? 0 : message.length);
  }

  close(): void {
    this.socket.destroy();
  }

  #flush(): void {
    const messages = this.#outgoing;
    const frames = Buffer.allocUnsafe(this.#outgoingBytes);
    this.#isFlushDue = false;
    this.#outgoing = [];
    this.#outgoingBytes = 0;
    if (this.socket.destroyed) return;
    let written = 0;
    let offset = 0;
    for (const message of messages) {
      offset = frames.writeUInt32LE(message.length, offset);
      if (message.length > COPY_LIMIT_BYTES) {
        this.socket.write(frames.subarray(written, offset));
        this.socket.write(message);
        written = offset;
      } else {
        frames.set(message, offset);
        offset += message.length;
      }
    }
    if (written === 0) writeDirectly(this.socket, frames, offset);
    else if (offset > written) this.socket.write(frames.subarray(written, offset));
  }
}

/** Paths are relative to the working directory, because a socket's path may have only about a hundred bytes. */
export function socketsInWorkingDirectory(self: number): PeerNetwork {
  const pathOf = (node: number): string => `node-${node}.sock`;
  return {
    connect: (node) => new SocketChannel(connect({ path: pathOf(node) })),
    accept(onChannel) {
      rmSync(pathOf(self), { force: true });
      createServer((socket) => onChannel(new SocketChannel(socket))).listen({ path: pathOf(self) });
    },
  };
}
