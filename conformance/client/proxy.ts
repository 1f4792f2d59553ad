// Stands for a node that accepts clients: a loopback port in front of a server, which can die, hang and come back.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export class NodeProxy {
  /** Each piece that a client has sent, as Latin-1. */
  readonly requests: string[] = [];
  answeredBytes = 0;
  /** It dies on the first request that has this text, once the server has answered and before the client hears. */
  diesAfter: string | undefined;
  #port = 0;
  #isHanging = false;
  readonly #sockets = new Set<Socket>();
  readonly #listener = createServer({ noDelay: true }, (client) => this.#serve(client));

  constructor(private readonly serverPort: () => number) {}

  get address(): string {
    return `127.0.0.1:${this.#port}`;
  }

  /** On the port that it had before. */
  async start(): Promise<this> {
    this.#isHanging = false;
    if (!this.#listener.listening) await once(this.#listener.listen(this.#port, "127.0.0.1"), "listening");
    this.#port = (this.#listener.address() as AddressInfo).port;
    return this;
  }

  kill(): void {
    this.diesAfter = undefined;
    this.#listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** As a machine that is cut off: no socket closes, and nothing passes. */
  hang(): void {
    this.#isHanging = true;
    for (const socket of this.#sockets) socket.unpipe().resume();
  }

  saw(text: string): number {
    return this.requests.filter((request) => request.includes(text)).length;
  }

  #serve(client: Socket): void {
    const server = connect({ port: this.serverPort(), host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      this.#sockets.add(from);
      from.on("error", () => to.destroy());
      from.on("close", () => {
        this.#sockets.delete(from);
        if (from === client) to.destroy();
      });
      if (!this.#isHanging) from.pipe(to);
    }
    server.on("data", (data) => (this.answeredBytes += data.length));
    client.on("data", (data) => {
      this.requests.push(data.toString("latin1"));
      if (this.diesAfter && data.includes(this.diesAfter))
        server
          .unpipe()
          .resume()
          .once("data", () => this.kill());
    });
  }
}
