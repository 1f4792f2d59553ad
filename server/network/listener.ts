// The listening socket. It is opened first, so that a taken port is found before anything is written to disk;
// clients that come before the server is ready wait for it.
import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { withDirectReads } from "../../cluster/transport/direct-sockets.js";
import { SqlState } from "../../sql/core/errors.js";
import { FatalError, StartError } from "../errors.js";
import { MAX_CONNECTIONS } from "../limits.js";
import type { Instance } from "../session/instance.js";
import { administratorCommand } from "../session/session.js";
import { Connection } from "../wire/connection.js";
import { negotiateEncryption } from "./encryption.js";
import { withPort, type Exposure } from "./exposure.js";

const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, allowHalfOpen: true, pauseOnConnect: true };

/** `flag` is the one that chose the port. Gives the port that was bound. */
export async function listen(server: Server, host: string, port: number, flag: string): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: MAX_CONNECTIONS }), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "EADDRINUSE") throw new StartError(`cannot listen on ${withPort(host, port)}: ${message}`);
    throw new StartError(`port ${port} is already in use; choose another with ${flag}`);
  }
}

export class Listener {
  port = 0;
  readonly #exposure: Exposure;
  readonly #server = createServer(SOCKET_OPTIONS, (socket) => this.#accept(withDirectReads(socket)));
  readonly #sockets = new Set<Socket>();
  /** Those that have not signed in, the oldest first. */
  readonly #strangers = new Set<Socket>();
  readonly #connections = new Set<Connection>();
  #instance: Instance | undefined;

  private constructor(exposure: Exposure) {
    this.#exposure = exposure;
  }

  static async open(exposure: Exposure, port: number): Promise<Listener> {
    const listener = new Listener(exposure);
    listener.port = await listen(listener.#server, exposure.address, port, "--port");
    return listener;
  }

  /** For clients on this machine. */
  get address(): string {
    return withPort(this.#exposure.localAddress, this.port);
  }

  serve(instance: Instance): void {
    this.#instance = instance;
    this.#server.on("error", (error) => instance.log(`could not accept a connection: ${error.message}`));
    for (const socket of this.#sockets) void this.#connect(socket, instance);
  }

  #accept(socket: Socket): void {
    this.#sockets.add(socket);
    this.#strangers.add(socket);
    socket.on("error", () => {}); // A "close" follows, which is handled.
    socket.on("close", () => {
      this.#sockets.delete(socket);
      this.#strangers.delete(socket);
    });
    // The oldest goes, not the newest, so that idle sockets cannot keep everyone else out.
    if (this.#strangers.size > MAX_CONNECTIONS) {
      const [oldest] = this.#strangers;
      this.#strangers.delete(oldest.destroy());
    }
    if (this.#instance) void this.#connect(socket, this.#instance);
  }

  async #connect(plain: Socket, instance: Instance): Promise<void> {
    let connection: Connection | undefined;
    const timeoutMs = instance.settings.milliseconds("authentication_timeout");
    const deadline = setTimeout(() => {
      const message = `terminating connection due to authentication_timeout (${timeoutMs} ms)`;
      if (connection) connection.close(new FatalError(SqlState.queryCanceled, message));
      else plain.destroy();
    }, timeoutMs);
    const credentials = this.#exposure.certificate?.current;
    const socket = await negotiateEncryption(plain, credentials).catch(() => undefined);
    if (socket && !socket.destroyed && this.#server.listening) {
      connection = new Connection(socket, instance, {
        channelBinding: socket === plain ? undefined : credentials?.channelBinding,
        lacksTls: socket === plain && this.#exposure.requiresTls(plain),
        isTrusted: this.#exposure.options.trust,
        onSignedIn: () => {
          clearTimeout(deadline);
          this.#strangers.delete(plain);
        },
      });
      this.#connections.add(connection);
      await connection.closed;
      this.#connections.delete(connection);
    } else plain.destroy();
    clearTimeout(deadline);
  }

  /** Rolls back every open transaction. A commit that has begun is finished and acknowledged first. */
  async close(): Promise<void> {
    this.#server.close();
    // A client that has said goodbye must get no error, and `pg.Pool` does not wait for that to be read.
    // The second turn of the event loop is sure to follow a look at the sockets.
    await nextTurn();
    await nextTurn();
    const connections = [...this.#connections];
    for (const connection of connections) connection.close(administratorCommand());
    await Promise.all(connections.map((connection) => connection.closed));
    for (const socket of this.#sockets) socket.destroy();
  }
}
