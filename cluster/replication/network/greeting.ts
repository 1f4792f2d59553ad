// A channel's first message says what it is for. Requests may follow at once, and one that is not wanted is closed.
import { pack, unpack } from "../../../sql/core/portable.js";
import type { Channel, ChannelListener } from "../../transport/channel.js";

export type Purpose =
  /** The gateway of that epoch, to a group's leader. */
  | { readonly kind: "gateway"; readonly group: number; readonly epoch: number }
  /** Anyone, to any replica of a group. */
  | { readonly kind: "reader"; readonly group: number }
  /** For `NodeService`. */
  | { readonly kind: "node" }
  /** A node with clients, to the gateway. */
  | { readonly kind: "root"; readonly node: number };

/** Changes whenever a message between nodes does. */
const PROTOCOL = 1;

export interface Greeting {
  /** The layout's id. */
  readonly cluster: string;
  /** Whom it is meant for. Another may have that address by now. */
  readonly to: number;
  readonly purpose: Purpose;
}

/** Keeps what arrives until someone listens. */
class Inbox implements ChannelListener {
  #listener: ChannelListener | undefined;
  readonly #waiting: Uint8Array[] = [];
  #isClosed = false;

  listen(listener: ChannelListener): void {
    queueMicrotask(() => {
      for (const message of this.#waiting.splice(0)) listener.receive(message);
      this.#listener = listener;
      if (this.#isClosed) listener.closed();
    });
  }

  receive(message: Uint8Array): void {
    if (this.#isClosed) return;
    if (this.#listener) this.#listener.receive(message);
    else this.#waiting.push(message);
  }

  closed(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#listener?.closed();
  }
}

export function greet(channel: Channel, greeting: Greeting): Channel {
  channel.send(pack([PROTOCOL, greeting]));
  return channel;
}

export function awaitGreeting(
  channel: Channel,
  onGreeted: (greeting: Greeting, rest: Channel) => void,
): void {
  const inbox = new Inbox();
  let receive = (message: Uint8Array): void => {
    receive = (later) => inbox.receive(later);
    const [protocol, greeting] = unpack<[number, Greeting]>(message);
    if (protocol !== PROTOCOL) return channel.close();
    onGreeted(greeting, {
      listen: (listener) => inbox.listen(listener),
      send: (reply, mayWait) => channel.send(reply, mayWait),
      close: () => channel.close(),
    });
  };
  channel.listen({ receive: (message) => receive(message), closed: () => inbox.closed() });
}

/** The two ends of a channel within this process, so that a node treats its own replicas as it does others. */
export function channelToSelf(): [Channel, Channel] {
  const inboxes = [new Inbox(), new Inbox()];
  let isOpen = true;
  const end = (own: Inbox, other: Inbox): Channel => ({
    listen: (listener) => own.listen(listener),
    send(message) {
      if (isOpen) setImmediate(() => other.receive(message));
    },
    close() {
      isOpen = false;
      for (const inbox of inboxes) setImmediate(() => inbox.closed());
    },
  });
  return [end(inboxes[0], inboxes[1]), end(inboxes[1], inboxes[0])];
}
