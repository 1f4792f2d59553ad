// LISTEN and NOTIFY. Both take effect at commit, and a listener is told only between its transactions.
import { SqlState } from "../../sql/core/errors.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { FatalError } from "../errors.js";
import { MAX_NOTIFICATION_BYTES, MAX_UNREAD_BYTES } from "../limits.js";
import type { Session } from "./session.js";

export interface Notification {
  readonly processId: number;
  readonly channel: string;
  readonly payload: string;
}

const MAX_CHANNEL_BYTES = 63;
const QUEUED_OVERHEAD_BYTES = 100;

/** Who listens to what, by database and channel. */
export class Channels {
  readonly #listeners = new Map<string, Set<Listener>>();

  add(key: string, listener: Listener): void {
    this.#listeners.set(key, (this.#listeners.get(key) ?? new Set<Listener>()).add(listener));
  }

  remove(key: string, listener: Listener): void {
    const listeners = this.#listeners.get(key);
    if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(key);
  }

  publish(key: string, notification: Notification): void {
    for (const listener of this.#listeners.get(key) ?? []) listener.receive(notification);
  }
}

/** One session's side. */
export class Listener {
  readonly channels = new Set<string>();
  readonly #session: Session;
  #received: Notification[] = [];
  #receivedBytes = 0;
  /** What this transaction will send, so that each is sent once. */
  readonly #outgoing = new Set<string>();

  constructor(session: Session) {
    this.#session = session;
  }

  #key(channel: string): string {
    return `${this.#session.databaseOid}/${channel}`;
  }

  listen(channel: string): void {
    this.#session.block.onCommit(() => {
      this.channels.add(channel);
      this.#session.instance.channels.add(this.#key(channel), this);
    });
  }

  /** Without a channel, to all. */
  unlisten(channel?: string): void {
    this.#session.block.onCommit(() => this.stopListening(channel));
  }

  stopListening(channel?: string): void {
    for (const name of channel === undefined ? this.channels : [channel]) {
      this.channels.delete(name);
      this.#session.instance.channels.remove(this.#key(name), this);
    }
  }

  notify(channel: string, payload: string): void {
    if (channel === "") throw invalidParameter("channel name cannot be empty");
    if (Buffer.byteLength(channel) > MAX_CHANNEL_BYTES) throw invalidParameter("channel name too long");
    if (Buffer.byteLength(payload) > MAX_NOTIFICATION_BYTES)
      throw invalidParameter("payload string too long");
    const identity = `${channel}\0${payload}`;
    if (this.#outgoing.has(identity)) return;
    const { block, instance, processId } = this.#session;
    this.#outgoing.add(identity);
    block.onRollback(() => this.#outgoing.delete(identity));
    // A LISTEN later in the same transaction hears it too, so it is published after all else that the commit does.
    block.onCommit(() =>
      block.onCommit(() => {
        this.#outgoing.delete(identity);
        const [key, notification] = [this.#key(channel), { processId, channel, payload }];
        instance.channels.publish(key, notification);
        instance.neighbours?.send({ kind: "notify", key, notification });
      }),
    );
  }

  receive(notification: Notification): void {
    const { client } = this.#session;
    this.#receivedBytes += notification.payload.length + QUEUED_OVERHEAD_BYTES;
    if (this.#receivedBytes > MAX_UNREAD_BYTES) {
      client.close(
        new FatalError(
          SqlState.programLimitExceeded,
          "too many notifications are waiting for this connection",
        ),
      );
    } else if (this.#received.push(notification) === 1) client.wake();
  }

  get hasReceived(): boolean {
    return this.#received.length > 0;
  }

  takeReceived(): Notification[] {
    const received = this.#received;
    this.#received = [];
    this.#receivedBytes = 0;
    return received;
  }
}
