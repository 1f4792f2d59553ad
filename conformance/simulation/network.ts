// Channels that delay messages and break. As on a socket, what does arrive arrives in order,
// so a lost message is a broken channel: each end learns of it in its own time.
import { inspect } from "node:util";
import type { Channel, ChannelListener } from "../../cluster/transport/channel.js";
import { unpackMessage } from "../../cluster/transport/messages.js";
import type { SimulatedProcess } from "./process.js";

const DELIVERY_MS = 0.3;

class ChannelEnd implements Channel {
  other!: ChannelEnd;
  #listener: ChannelListener | undefined;
  /** What has arrived before anyone listened. Undefined stands for the channel's end. */
  readonly #inbox: (Uint8Array | undefined)[] = [];
  #lastArrivalMs = 0;
  #maySend = true;
  #mayReceive = true;

  constructor(
    private readonly owner: SimulatedProcess,
    private readonly lossChance: () => number,
  ) {
    owner.onEnd(() => this.close());
  }

  listen(listener: ChannelListener): void {
    this.#listener = listener;
    if (this.#inbox.length > 0) this.owner.world.after(0, () => this.#drain());
  }

  send(message: Uint8Array): void {
    if (!this.#maySend) return;
    const { world } = this.owner;
    if (world.random.chance(this.lossChance())) {
      world.count("lost messages");
      this.close();
    } else this.other.#arriveLater(new Uint8Array(message));
  }

  close(): void {
    if (!this.#maySend) return;
    this.#maySend = false;
    this.#arriveLater(undefined);
    this.other.#arriveLater(undefined);
  }

  #arriveLater(message: Uint8Array | undefined): void {
    const { world } = this.owner;
    this.#lastArrivalMs = Math.max(this.#lastArrivalMs + 1e-6, world.nowMs + world.latency(DELIVERY_MS));
    world.after(this.#lastArrivalMs - world.nowMs, () => {
      this.#inbox.push(message);
      this.#drain();
    });
  }

  #drain(): void {
    while (
      this.#listener &&
      this.#inbox.length > 0 &&
      this.#mayReceive &&
      this.owner.survives("between messages", 1)
    ) {
      const message = this.#inbox.shift();
      this.owner.world.log(() => `${this.other.owner.name} -> ${this.owner.name}: ${describe(message)}`);
      if (message) this.#listener.receive(message);
      else {
        this.#mayReceive = this.#maySend = false;
        this.#listener.closed();
      }
    }
  }
}

function describe(message: Uint8Array | undefined): string {
  return message
    ? inspect(unpackMessage(message), { breakLength: Infinity, compact: true, maxArrayLength: 4 }).slice(
        0,
        200,
      )
    : "closed";
}

export function connect(
  near: SimulatedProcess,
  far: SimulatedProcess,
  lossChance: () => number,
): [Channel, Channel] {
  const ends = [new ChannelEnd(near, lossChance), new ChannelEnd(far, lossChance)] as const;
  ends[0].other = ends[1];
  ends[1].other = ends[0];
  if (!near.isAlive || !far.isAlive) ends[0].close();
  return [...ends];
}
