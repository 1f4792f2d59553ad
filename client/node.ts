// The connections to one node, and whether it answers.
import type { Socket } from "node:net";
import pg from "pg";
import { codeOf } from "./errors.js";
import { parseAddress, type Settings } from "./options.js";

/** What a server says last when it stops or cannot go on, or first when it cannot take a connection. */
const FAREWELLS: readonly unknown[] = ["57P01", "57P02", "57P03", "08006"];
const TOO_MANY_CONNECTIONS = "53300";

/** A connection that is in use. */
export class Lease {
  #breakage: Error | undefined;
  #isReleased = false;
  readonly #onError = (error: Error): void => {
    this.#breakage ??= error;
    if (!this.#isReleased) this.node.suspect();
  };

  constructor(
    readonly client: pg.PoolClient,
    private readonly node: Node,
  ) {
    client.on("error", this.#onError);
  }

  get breakage(): Error | undefined {
    return this.#breakage;
  }

  /** Whether a statement's error is the node's fault, so that another node may do better. */
  isLostBy(error: unknown): boolean {
    if (error instanceof pg.DatabaseError && FAREWELLS.includes(error.code)) this.#onError(error);
    return this.#breakage !== undefined;
  }

  /** Only the first call counts. Closing a connection ends whatever it is running. */
  release(isReusable: boolean): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    this.client.off("error", this.#onError);
    this.client.release(!isReusable || this.#breakage !== undefined);
  }
}

export class Node {
  /** Such a node is used only when no other can be. */
  isDown = false;
  readonly #pool: pg.Pool;
  readonly #clients = new Set<pg.Client>();
  readonly #connecting = new Set<Promise<unknown>>();
  readonly #newClient: () => pg.Client;
  readonly #watch: NodeJS.Timeout;
  #lastBytesRead = 0;
  #probe: pg.Client | undefined;

  constructor(
    readonly address: string,
    { connection, nodeTimeoutMillis }: Settings,
  ) {
    // The pool's own timeout also covers the wait for a free connection, which says nothing about the node.
    const config = { ...connection, ...parseAddress(address), connectionTimeoutMillis: nodeTimeoutMillis };
    class Client extends pg.Client {
      constructor() {
        super(config);
        this.on("error", () => {}); // It reaches whoever is using the connection by other ways.
      }
    }
    this.#newClient = () => new Client();
    this.#pool = new pg.Pool({ ...connection, Client })
      .on("connect", (client) => this.#clients.add(client))
      .on("remove", (client) => this.#clients.delete(client))
      .on("error", () => this.suspect());
    this.#watch = setInterval(() => void this.#check(), nodeTimeoutMillis).unref();
  }

  async connect(): Promise<Lease> {
    const connecting = this.#pool.connect();
    this.#connecting.add(connecting);
    try {
      return new Lease(await connecting, this);
    } finally {
      this.#connecting.delete(connecting);
    }
  }

  /** Whether `connect` failed for a reason that another node, or a later try, may not have. */
  isUnavailableBy(error: unknown): boolean {
    if (!(error instanceof pg.DatabaseError)) return !(error as Error).message.includes("timeout exceeded");
    return FAREWELLS.includes(error.code) || codeOf(error) === TOO_MANY_CONNECTIONS;
  }

  /** Avoids it until it has accepted a new connection. */
  suspect(): void {
    this.isDown = true;
    void this.#answers();
  }

  /** Waits for the connections that are in use or asked for. An ended `pg.Pool` would never answer the latter. */
  async end(): Promise<void> {
    while (this.#connecting.size > 0) await Promise.allSettled(this.#connecting);
    await this.#pool.end();
    clearInterval(this.#watch);
    this.#probe?.connection.stream.destroy();
  }

  #bytesRead(): number {
    return [...this.#clients].reduce(
      (sum, { connection }) => sum + (connection.stream as Socket).bytesRead,
      0,
    );
  }

  /** A machine that stops or is cut off closes no socket. It differs from a slow statement in that it lets nobody in. */
  async #check(): Promise<void> {
    const bytesRead = this.#bytesRead();
    const isSilent = this.#pool.totalCount > this.#pool.idleCount && bytesRead === this.#lastBytesRead;
    this.#lastBytesRead = bytesRead;
    if (!(isSilent || this.isDown) || (await this.#answers()) !== false) return;
    if (this.#bytesRead() > bytesRead) return;
    this.isDown = true;
    const silence = new Error(`node ${this.address} does not answer`);
    for (const { connection } of this.#clients) connection.stream.destroy(silence);
  }

  /** A refusal is an answer too. Undefined if it is being asked already. */
  async #answers(): Promise<boolean | undefined> {
    if (this.#probe || this.#pool.ended) return undefined;
    const probe = (this.#probe = this.#newClient());
    try {
      await probe.connect();
      this.isDown = false;
      return true;
    } catch (error) {
      return error instanceof pg.DatabaseError || codeOf(error) === "ECONNREFUSED";
    } finally {
      this.#probe = undefined;
      void probe.end();
    }
  }
}
