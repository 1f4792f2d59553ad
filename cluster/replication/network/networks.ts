// How replicated nodes reach each other: over Unix sockets on one machine, and over mutual TLS between several.
import { once } from "node:events";
import { rmSync } from "node:fs";
import * as net from "node:net";
import * as tls from "node:tls";
import { messageOf, type Log } from "../../runtime.js";
import type { Channel, ChannelListener } from "../../transport/channel.js";
import { SocketChannel } from "../../transport/sockets.js";
import { refusal } from "../refusal.js";
import type { Certificates } from "./certificates.js";

const KEEPALIVE_MS = 500;
/** Counted in the receiver's own turns, so that a pause of its own closes nothing. */
const SILENT_TURNS = 8;
const HANDSHAKE_MS = 5000;
const KEEPALIVE = new Uint8Array();

export interface Network {
  /** This node's. */
  readonly address: string;
  /** A channel to an address where nobody listens closes. */
  connect(address: string): Channel;
  /** Gives what stops it from accepting. */
  listen(onChannel: (channel: Channel) => void): Promise<() => void>;
}

/** Closes when the other side has been silent for some seconds, which TCP would take minutes to notice. */
class WatchedChannel extends SocketChannel {
  constructor(private readonly watched: net.Socket) {
    super(watched.setNoDelay());
  }

  override listen(listener: ChannelListener): void {
    let bytesRead = 0;
    let silentTurns = 0;
    const timer = setInterval(() => {
      silentTurns = this.watched.bytesRead === bytesRead ? silentTurns + 1 : 0;
      ({ bytesRead } = this.watched);
      if (silentTurns < SILENT_TURNS) this.send(KEEPALIVE);
      else this.close();
    }, KEEPALIVE_MS);
    super.listen({
      receive: (message) => message.length > 0 && listener.receive(message),
      closed() {
        clearInterval(timer);
        listener.closed();
      },
    });
  }
}

async function listen(server: net.Server, address: string, options: net.ListenOptions): Promise<() => void> {
  try {
    await once(server.listen(options), "listening");
  } catch (error) {
    throw refusal(`cannot listen for other nodes on ${address}: ${messageOf(error)}`);
  }
  return () => void server.close();
}

export function unixNetwork(path: string): Network {
  return {
    address: path,
    connect: (address) => new SocketChannel(net.connect({ path: address })),
    listen(onChannel) {
      rmSync(path, { force: true });
      return listen(
        net.createServer((socket) => onChannel(new SocketChannel(socket))),
        path,
        { path },
      );
    },
  };
}

/** Of `host:port`, or `[host]:port`. */
export function parseAddress(address: string): { host: string; port: number } | undefined {
  const parts = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address);
  return parts ? { host: parts[1] ?? parts[2], port: Number(parts[3]) } : undefined;
}

/** Each side must show a certificate from the cluster's authority, and the one that listens must be named in its own. */
export function tlsNetwork(own: string, certificates: Certificates, log: Log): Network {
  const options = { ...certificates, minVersion: "TLSv1.3" } as const;
  const secureContext = tls.createSecureContext(options);
  const distrusted = new Set<string>();
  return {
    address: own,
    connect(address) {
      const socket = tls.connect({ ...parseAddress(address), secureContext });
      socket.once("error", (error: NodeJS.ErrnoException) => {
        if (error.syscall || error.code === "ECONNRESET" || distrusted.has(address)) return;
        distrusted.add(address);
        log(`TLS with the node at ${address} failed: ${error.message}`);
      });
      return new WatchedChannel(socket);
    },
    listen(onChannel) {
      const server = tls.createServer(
        { ...options, requestCert: true, handshakeTimeout: HANDSHAKE_MS },
        (socket) => onChannel(new WatchedChannel(socket)),
      );
      server.on("tlsClientError", (_, socket) => socket.destroy());
      return listen(server, own, parseAddress(own)!);
    },
  };
}
