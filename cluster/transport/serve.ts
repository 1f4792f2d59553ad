// Answers the requests that arrive on a channel.
//
// Invariant: requests start in the order in which they were sent, except that one which changes a
// transaction waits until that transaction's earlier ones have ended. So a rollback cannot overtake
// the write that was cancelled just before it.
import type { FragmentArguments } from "../../exec/engine.js";
import type { ValueSettings } from "../../sql/core/environment.js";
import { unpack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { Interrupter, runTask } from "../../sql/tasks/scheduler.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import { Unavailable } from "../errors.js";
import type { View } from "../group/protocol.js";
import type { Channel } from "./channel.js";
import {
  packError,
  packMessage,
  ONE_WAY,
  unpackMessage,
  type ClientMessage,
  type Fields,
  type ServerMessage,
  type ShippedArguments,
} from "./messages.js";

function transactionChangedBy(method: string, fields: Fields | undefined): number | undefined {
  if (method === "runChunk" || method === "lookUp") return undefined;
  return (fields?.view as View | undefined)?.transaction ?? (fields?.transaction as number | undefined);
}

export const sendToClient = (channel: Channel, message: ServerMessage): void =>
  channel.send(packMessage(message));

export class ChannelServer {
  readonly #shared = new Map<number, Uint8Array | object>();
  readonly #running = new Map<number, { readonly interrupter: Interrupter; readonly ended: Promise<void> }>();
  /** By transaction, the end of its last request that is still running. */
  readonly #lanes = new Map<number, Promise<void>>();
  #isClosed = false;

  /** Each method of `service` takes one object, and is a task. */
  constructor(
    private readonly channel: Channel,
    private readonly service: object,
    onClosed?: () => void,
  ) {
    channel.listen({
      receive: (message) => this.#receive(unpackMessage<ClientMessage>(message)),
      closed: () => {
        this.#cancelAll();
        onClosed?.();
      },
    });
  }

  /** Answers nothing from now on, and resolves when every request has ended. */
  async close(): Promise<void> {
    this.channel.close();
    this.#cancelAll();
    await Promise.all([...this.#running.values()].map(({ ended }) => ended).concat(...this.#lanes.values()));
  }

  #cancelAll(): void {
    this.#isClosed = true;
    for (const id of this.#running.keys()) this.#cancel(id);
  }

  #receive(message: ClientMessage): void {
    if (this.#isClosed) return;
    switch (message[0]) {
      case "request":
        return this.#start(message[1], message[2], message[3]);
      case "cancel":
        return this.#cancel(message[1]);
      case "define":
        return void this.#shared.set(message[1], message[2]);
      case "forget":
        return void this.#shared.delete(message[1]);
    }
  }

  #cancel(id: number): void {
    this.#running.get(id)?.interrupter.interrupt(new Unavailable("the request was cancelled"));
  }

  #start(id: number, method: string, fields: Fields | undefined): void {
    const transaction = transactionChangedBy(method, fields);
    const earlier = transaction === undefined ? undefined : this.#lanes.get(transaction);
    const interrupter = new Interrupter();
    const ended = runTask(this.#answer(id, method, fields, earlier), interrupter);
    if (!ended) return;
    if (id !== ONE_WAY) this.#running.set(id, { interrupter, ended });
    if (transaction !== undefined) this.#lanes.set(transaction, ended);
    void ended.then(() => {
      if (this.#running.get(id)?.ended === ended) this.#running.delete(id);
      if (transaction !== undefined && this.#lanes.get(transaction) === ended)
        this.#lanes.delete(transaction);
    });
  }

  *#answer(id: number, method: string, fields: Fields | undefined, earlier: Promise<void> | undefined): Task {
    try {
      if (fields) this.#resolveNames(fields);
      if (earlier) yield* waitUninterruptibly(earlier);
      const handler = (this.service as Record<string, (fields: unknown) => Task<unknown>>)[method];
      const value = yield* handler.call(this.service, fields);
      if (id !== ONE_WAY) sendToClient(this.channel, ["reply", id, value]);
    } catch (error) {
      // The sender goes on as if such a request had succeeded, and only the end of the channel tells it otherwise.
      if (id === ONE_WAY) this.channel.close();
      else sendToClient(this.channel, ["error", id, packError(error)]);
    }
  }

  #resolveNames(fields: Fields): void {
    if (fields.fragment) fields.fragment = this.#named(fields.fragment as number);
    if (fields.index) fields.index = this.#named(fields.index as number);
    if (fields.arguments) fields.arguments = this.#argumentsOf(fields.arguments as ShippedArguments);
  }

  #argumentsOf(shipped: ShippedArguments): FragmentArguments {
    const [parameters, outerValues, broadcast, settings, transactionStart, statementStart, profiled] =
      shipped;
    return {
      parameters,
      outerValues,
      environment: { settings: this.#named(settings) as ValueSettings, transactionStart, statementStart },
      profiled,
      broadcast: broadcast === undefined ? undefined : (this.#named(broadcast) as Batch[]),
    };
  }

  /** Unpacked on first use, so that a failure to do so fails a request and not the node. */
  #named(name: number): object {
    const shared = this.#shared.get(name)!;
    if (!ArrayBuffer.isView(shared)) return shared;
    const object = unpack<object>(shared as Uint8Array);
    this.#shared.set(name, object);
    return object;
  }
}
