// The network, as the cluster sees it.

export interface ChannelListener {
  receive(message: Uint8Array): void;
  /** Called once, whichever side or fault ended it. */
  closed(): void;
}

/** Delivers messages whole, once and in order, until it closes. Those in flight then may be lost. */
export interface Channel {
  listen(listener: ChannelListener): void;
  send(message: Uint8Array): void;
  close(): void;
}

/** Between nodes. */
export interface PeerNetwork {
  /** A channel to a node that is not there closes. */
  connect(node: number): Channel;
  accept(onChannel: (channel: Channel) => void): void;
}
