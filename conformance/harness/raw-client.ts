// A client that sends exactly the bytes that a test gives it, for what no driver would send.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type pg from "pg";
import { Parser } from "pg-protocol/dist/parser.js";
import type { BackendMessage } from "pg-protocol/dist/messages.js";
import type { TestServer } from "./server.js";

interface Reply extends BackendMessage {
  readonly code?: string;
  readonly text?: string;
  readonly status?: string;
  readonly fields?: readonly unknown[];
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Strings get their zero byte. With an empty `type`, it is a startup message. */
export function frame(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(
    parts.map((part) => (typeof part === "string" ? Buffer.from(`${part}\0`) : part)),
  );
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

/** A few words for a reply, such as `error 42601`, `row 1,a` or `ready T`. */
function summarize({ name, code, text, status, fields }: Reply): string {
  if (name === "error" || name === "notice") return `${name} ${code}`;
  if (name === "dataRow") return `row ${fields!.join()}`;
  if (name === "readyForQuery") return `ready ${status}`;
  return name === "commandComplete" ? text! : name;
}

export class RawClient {
  readonly #replies: string[] = [];
  #isClosed = false;
  #wake: (() => void) | undefined;

  constructor(readonly socket: Socket) {
    const parser = new Parser();
    socket.on("data", (chunk: Buffer) => {
      parser.parse(chunk, (reply) => this.#replies.push(summarize(reply)));
      this.#wake?.();
    });
    socket.on("error", () => {}); // A "close" follows.
    socket.on("close", () => {
      this.#isClosed = true;
      this.#wake?.();
    });
  }

  static async open(server: { readonly port: number }): Promise<RawClient> {
    const socket = connect(server.port, "127.0.0.1").setNoDelay();
    await once(socket, "connect");
    return new RawClient(socket);
  }

  static async signedIn(server: TestServer): Promise<RawClient> {
    return RawClient.takeOver(await server.connect());
  }

  /** Takes over the socket of a client that has signed in. */
  static takeOver(client: pg.Client): RawClient {
    return new RawClient((client.connection.stream as Socket).removeAllListeners("data"));
  }

  send(...messages: Buffer[]): this {
    this.socket.write(Buffer.concat(messages));
    return this;
  }

  /** The replies up to the first that begins with `last`. If the server hangs up first, they end with `closed`. */
  async until(last = "ready"): Promise<string[]> {
    for (;;) {
      const index = this.#replies.findIndex((reply) => reply.startsWith(last));
      if (index >= 0) return this.#replies.splice(0, index + 1);
      if (this.#isClosed) return [...this.#replies.splice(0), "closed"];
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}
