// The listening socket. It is opened first, so that a taken port is found before anything is written to disk;
// clients that come before the server is ready wait for it.
import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { StartError } from "./errors.js";
import { MAX_CONNECTIONS } from "./limits.js";
import type { Instance } from "./session/instance.js";
import { administratorCommand } from "./session/session.js";
import { Connection } from "./wire/connection.js";

const HOST = "127.0.0.1";

export class Listener {
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  readonly #connections = new Set<Connection>();
  #instance: Instance | undefined;

  private constructor() {
    const options = { noDelay: true, keepAlive: true, allowHalfOpen: true, pauseOnConnect: true };
    this.#server = createServer(options, (socket) => this.#accept(socket));
    // Leaves room for those who are signing in or cancelling, and for telling the next client why it is refused.
    this.#server.maxConnections = 2 * MAX_CONNECTIONS;
  }

  static async open(port: number): Promise<Listener> {
    const listener = new Listener();
    try {
      await once(listener.#server.listen({ host: HOST, port, backlog: MAX_CONNECTIONS }), "listening");
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== "EADDRINUSE") throw new StartError(`cannot listen on port ${port}: ${message}`);
      throw new StartError(`port ${port} is already in use; choose another with --port`);
    }
    return listener;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  get address(): string {
    return `${HOST}:${this.port}`;
  }

  serve(instance: Instance): void {
    this.#instance = instance;
    this.#server.on("error", (error) => instance.log(`could not accept a connection: ${error.message}`));
    for (const socket of this.#sockets) this.#connect(socket, instance);
  }

  #accept(socket: Socket): void {
    this.#sockets.add(socket);
    socket.on("error", () => {}); // A "close" follows, which is handled.
    socket.on("close", () => this.#sockets.delete(socket));
    if (this.#instance) this.#connect(socket, this.#instance);
  }

  #connect(socket: Socket, instance: Instance): void {
    const connection = new Connection(socket, instance);
    this.#connections.add(connection);
    void connection.closed.then(() => this.#connections.delete(connection));
  }

  /** Rolls back every open transaction. A commit that has begun is finished and acknowledged first. */
  async close(): Promise<void> {
    this.#server.close();
    const connections = [...this.#connections];
    for (const connection of connections) connection.close(administratorCommand());
    await Promise.all(connections.map((connection) => connection.closed));
    for (const socket of this.#sockets) socket.destroy();
  }
}
