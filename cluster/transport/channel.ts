// The network, as the cluster sees it.

export interface ChannelListener {
  receive(message: Uint8Array): void;
  /** Called once, whichever side or fault ended it. */
  closed(): void;
}

/** Delivers messages whole, once and in order, until it closes. Those in flight then may be lost. */
export interface Channel {
  listen(listener: ChannelListener): void;
  /** With `mayWait`, it need not leave before the next message does. */
  send(message: Uint8Array, mayWait?: boolean): void;
  close(): void;
}

/** Between nodes. */
export interface PeerNetwork {
  /** A channel to a node that is not there closes. */
  connect(node: number): Channel;
  accept(onChannel: (channel: Channel) => void): void;
}
