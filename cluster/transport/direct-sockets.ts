// Reading and writing small messages with less of Node's streams in between. For a point query they take a fifth of
// the server's time: a new 64 kB buffer and a tick for each read, and a request object for each write.
//
// Node offers both short cuts only to those who open a socket themselves, so this reaches for an accepted socket's handle.
import { writeSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";

interface WithHandle {
  _handle: { readonly fd: number } | null;
  readonly encrypted?: boolean;
}

/** Every socket reads into it, and what it has read is copied out at once. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/** Gives a socket that takes the place of one from which nothing has been read yet. It starts paused. */
export function withDirectReads(original: Socket): Socket {
  function deliver(length: number): boolean {
    const chunk = Buffer.allocUnsafe(length);
    READ_BUFFER.copy(chunk, 0, 0, length);
    if (!socket.readableFlowing || socket.readableLength > 0) return socket.push(chunk);
    socket.emit("data", chunk);
    return true;
  }

  const owner = original as unknown as WithHandle;
  const socket = new Socket({
    handle: owner._handle,
    allowHalfOpen: original.allowHalfOpen,
    pauseOnCreate: true,
    onread: { buffer: READ_BUFFER, callback: deliver },
  } as SocketConstructorOpts);
  owner._handle = null;
  original.destroy();
  return socket;
}

/** Undefined unless bytes can be written past the stream: it is open, has nothing waiting, and does not encrypt. */
export function descriptorOf(socket: Socket): number | undefined {
  const { _handle: handle, encrypted } = socket as unknown as WithHandle;
  return handle && !encrypted && socket.writableLength === 0 ? handle.fd : undefined;
}

/** Gives how many bytes the socket took. Its stream waits for one that is full, and reports one that has failed. */
export function writeWithoutWaiting(descriptor: number, bytes: Buffer, length: number): number {
  try {
    return writeSync(descriptor, bytes, 0, length);
  } catch {
    return 0;
  }
}

/** As `socket.write` of the first bytes. The socket keeps the buffer if `writableLength` is above 0 afterwards. */
export function writeDirectly(socket: Socket, bytes: Buffer, length: number): void {
  const descriptor = descriptorOf(socket);
  const written = descriptor === undefined ? 0 : writeWithoutWaiting(descriptor, bytes, length);
  if (written < length) socket.write(bytes.subarray(written, length));
}

/** Calls back while the descriptor is still the socket's. Its "close" event comes too late for that. */
export function beforeClosing(socket: Socket, callback: () => void): void {
  const destroy = socket._destroy.bind(socket);
  socket._destroy = (error, done) => {
    callback();
    destroy(error, done);
  };
}
