// A service at the other end of a channel. Once the channel has closed, every request throws Unavailable.
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { FragmentArguments } from "../../exec/engine.js";
import { pack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { compactBatch } from "../../sql/data/compact.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { Unavailable } from "../errors.js";
import { Signal } from "../runtime.js";
import type { Channel } from "./channel.js";
import {
  packMessage,
  ONE_WAY,
  unpackMessage,
  unpackError,
  type ClientMessage,
  type Fields,
  type ServerMessage,
  type ShippedArguments,
} from "./messages.js";

const MAX_SHARED_BYTES = 16 << 20;

/** How each method is called. It is a record, so that the compiler notices one that is missing. */
export type MethodTable<Service> = Record<keyof Service, true | "unanswered">;

const hashes = new WeakMap<object, string>();

class PendingRequest {
  resolve!: (value: unknown) => void;
  reject!: (error: Error) => void;
  readonly answer = new Promise((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

export class RemoteService<Service> {
  readonly service: Service;
  /** Resolves when the channel has closed, with the node's own reason if it gave one. */
  readonly closed = new Signal<Error | undefined>();

  /** By id. One is used again once its answer has come, which it does even after a cancel. */
  readonly #pending: (PendingRequest | undefined)[] = [undefined];
  readonly #freeIds: number[] = [];
  /** By hash, the names of what the other side has been given and not told to forget. */
  readonly #shared = new LRUCache<string, number>({
    maxSize: MAX_SHARED_BYTES,
    dispose: (name) => this.#send(["forget", name]),
  });
  #lastName = 0;
  #isOpen = true;
  #failure: Error | undefined;

  constructor(
    private readonly name: string,
    table: MethodTable<Service>,
    private readonly channel: Channel,
    private readonly onNotice?: (notice: unknown) => void,
  ) {
    const methods = Object.entries(table).map(([method, kind]) => [
      method,
      kind === "unanswered"
        ? (fields: Fields) => this.#tell(method, fields)
        : (fields?: Fields) => this.#request(method, fields),
    ]);
    this.service = Object.fromEntries(methods) as Service;
    channel.listen({
      receive: (message) => this.#receive(unpackMessage<ServerMessage>(message)),
      closed: () => this.#close(),
    });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** Answers that are on their way are ignored from now on. */
  close(): void {
    this.channel.close();
    this.#close();
  }

  forget(shared: object): void {
    this.#shared.delete(hashes.get(shared) ?? "");
  }

  *#request(method: string, fields: Fields | undefined): Task<unknown> {
    if (!this.#isOpen) throw this.#unavailable();
    const id = this.#freeIds.pop() ?? this.#pending.length;
    this.#send(["request", id, method, fields && this.#forShipping(fields)]);
    const request = (this.#pending[id] = new PendingRequest());
    try {
      return yield* wait(request.answer);
    } finally {
      if (this.#pending[id] === request) this.#send(["cancel", id]);
    }
  }

  /** It leaves with the next request, and if the channel closes first, the caller learns of that by other means. */
  *#tell(method: string, fields: Fields): Task {
    this.#send(["request", ONE_WAY, method, this.#forShipping(fields)], true);
  }

  #forShipping(fields: Fields): Fields {
    const shipped = { ...fields };
    if (fields.fragment) shipped.fragment = this.#share(fields.fragment);
    if (fields.index) shipped.index = this.#share(fields.index);
    if (fields.arguments) shipped.arguments = this.#shipArguments(fields.arguments as FragmentArguments);
    if (fields.rows) shipped.rows = compactBatch(fields.rows as Batch);
    return shipped;
  }

  #shipArguments({
    parameters,
    outerValues,
    broadcast,
    environment,
    profiled,
  }: FragmentArguments): ShippedArguments {
    return [
      parameters,
      outerValues,
      broadcast && this.#share(broadcast),
      this.#share(environment.settings),
      environment.transactionStart,
      environment.statementStart,
      profiled,
    ];
  }

  #share(object: object): number {
    const knownHash = hashes.get(object);
    const known = knownHash === undefined ? undefined : this.#shared.get(knownHash);
    if (known !== undefined) return known;
    const packed = pack(object);
    const hash = knownHash ?? createHash("sha256").update(packed).digest("base64");
    hashes.set(object, hash);
    return this.#shared.get(hash) ?? this.#define(hash, packed);
  }

  #define(hash: string, packed: Uint8Array): number {
    const name = ++this.#lastName;
    this.#send(["define", name, packed]);
    // The cap keeps one field of a request from pushing out another, and the floor bounds the count.
    this.#shared.set(hash, name, { size: Math.min(Math.max(packed.length, 8192), MAX_SHARED_BYTES / 4) });
    return name;
  }

  #send(message: ClientMessage, mayWait = false): void {
    if (this.#isOpen) this.channel.send(packMessage(message), mayWait);
  }

  #receive(message: ServerMessage): void {
    if (message[0] === "notice") this.onNotice?.(message[1]);
    else if (message[0] === "failed") this.#failure = unpackError(message[1]);
    else {
      const request = this.#pending[message[1]];
      this.#pending[message[1]] = undefined;
      this.#freeIds.push(message[1]);
      if (message[0] === "reply") request?.resolve(message[2]);
      else request?.reject(unpackError(message[2]));
    }
  }

  #close(): void {
    this.#isOpen = false;
    // First, so that whoever supervises the node has marked it down before a request's caller asks for it again.
    this.closed.resolve(this.#failure);
    for (const request of this.#pending.splice(0)) request?.reject(this.#unavailable());
  }

  #unavailable(): Unavailable {
    return new Unavailable(this.#failure?.message ?? `the connection to ${this.name} was lost`);
  }
}
