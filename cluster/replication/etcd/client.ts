// One etcd cluster's key-value service. A request goes to one member after another until one answers, so each must
// be safe to repeat, and may take effect even if it is given up.
import { createRequire } from "node:module";
import { isIP } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { checkServerIdentity } from "node:tls";
import type * as Grpc from "@grpc/grpc-js";
import type { Log } from "../../runtime.js";
import type { Certificates } from "../network/certificates.js";

/** Short enough that a member which has gone silent costs no lease. It grows for a cluster that is only slow. */
const FIRST_DEADLINE_MS = 600;
const MAX_DEADLINE_MS = 5000;
const RETRY_PAUSE_MS = 50;
/** An election takes less, and is not worth a line in the log. */
const QUIET_MS = 3000;

const CHANNEL_OPTIONS = {
  "grpc.max_receive_message_length": -1,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1000,
};

export interface EtcdOptions {
  /** Of its members. */
  readonly urls: readonly string[];
  /** For `https` URLs. Without them, the system's authorities are trusted. */
  readonly certificates: Certificates | undefined;
  readonly log: Log;
}

export interface KeyRange {
  readonly start: string;
  readonly end: string;
}

export interface KeyValue {
  readonly key: string;
  readonly value: Buffer;
}

export type Put = readonly [key: string, value: string | Buffer];

interface RangeReply {
  readonly header: { readonly revision: number };
  readonly kvs: readonly { readonly key: Buffer; readonly value: Buffer }[];
}

interface TransactionReply {
  readonly succeeded: boolean;
  readonly responses: readonly { readonly responseRange: RangeReply }[];
}

type Method = "Range" | "Put" | "DeleteRange" | "Txn" | "Compact";

const bytes = (value: string | Buffer): Buffer => (typeof value === "string" ? Buffer.from(value) : value);
const rangeOf = ({ start, end }: KeyRange): object => ({ key: bytes(start), rangeEnd: bytes(end) });
const putOf = ([key, value]: Put): object => ({ key: bytes(key), value: bytes(value) });

export class Etcd {
  /** Why the last attempt failed, unless a later one succeeded. */
  trouble: string | undefined;
  readonly #clients: (Grpc.Client | undefined)[] = [];
  #member = 0;
  #hasLoggedTrouble = false;

  private constructor(
    private readonly options: EtcdOptions,
    private readonly grpc: typeof Grpc,
    private readonly Service: Grpc.ServiceClientConstructor,
  ) {}

  /** The libraries are loaded here, since most servers never need them. */
  static async connect(options: EtcdOptions): Promise<Etcd> {
    const [grpc, loader] = await Promise.all([import("@grpc/grpc-js"), import("@grpc/proto-loader")]);
    const protocol = createRequire(import.meta.url).resolve("etcd3/proto/rpc.proto");
    const definitions = grpc.loadPackageDefinition(
      loader.loadSync(protocol, { longs: Number, arrays: true }),
    );
    const services = definitions.etcdserverpb as Record<string, Grpc.ServiceClientConstructor>;
    return new Etcd(options, grpc, services.KV);
  }

  get name(): string {
    return `etcd at ${this.options.urls.join(",")}`;
  }

  /** Of the keys that have changed after a revision, or of all. */
  async read(
    range: KeyRange,
    signal: AbortSignal,
    afterRevision = 0,
  ): Promise<{ entries: KeyValue[]; revision: number }> {
    const request = { ...rangeOf(range), minModRevision: afterRevision + 1 };
    const { header, kvs } = await this.#call<RangeReply>("Range", request, signal);
    return {
      entries: kvs.map(({ key, value }) => ({ key: key.toString(), value })),
      revision: header.revision,
    };
  }

  async get(key: string, signal: AbortSignal): Promise<string | undefined> {
    const { entries } = await this.read({ start: key, end: `${key}\0` }, signal);
    return entries[0]?.value.toString();
  }

  async put(key: string, value: string, signal: AbortSignal): Promise<void> {
    await this.#call("Put", putOf([key, value]), signal);
  }

  /** Replaces a key's value if it is the expected one, or is absent as expected. True if it then has the new one. */
  async swap(
    key: string,
    {
      expected,
      value,
      alongside = [],
    }: { expected: string | undefined; value: string; alongside?: readonly Put[] },
    signal: AbortSignal,
  ): Promise<boolean> {
    const comparison =
      expected === undefined
        ? { target: "Create", createRevision: 0 }
        : { target: "Value", value: bytes(expected) };
    const request = {
      compare: [{ key: bytes(key), result: "Equal", ...comparison }],
      success: [[key, value] as const, ...alongside].map((put) => ({ requestPut: putOf(put) })),
      failure: [{ requestRange: { key: bytes(key) } }],
    };
    const { succeeded, responses } = await this.#call<TransactionReply>("Txn", request, signal);
    // An earlier attempt may have succeeded unheard.
    return succeeded || responses[0].responseRange.kvs[0]?.value.toString() === value;
  }

  async delete(range: KeyRange, signal: AbortSignal): Promise<void> {
    await this.#call("DeleteRange", rangeOf(range), signal);
  }

  /** Frees what was replaced or deleted before a revision. It is tried once, since another may have done it already. */
  async compact(revision: number): Promise<void> {
    await this.#attempt(this.#member, "Compact", { revision }, MAX_DEADLINE_MS).catch(() => undefined);
  }

  close(): void {
    for (const client of this.#clients.splice(0)) client?.close();
  }

  async #call<Reply>(method: Method, request: object, signal: AbortSignal): Promise<Reply> {
    const startedAt = performance.now();
    for (let deadlineMs = FIRST_DEADLINE_MS; ;) {
      signal.throwIfAborted();
      const member = this.#member;
      try {
        const reply = await this.#attempt<Reply>(member, method, request, deadlineMs);
        this.#noteAnswer();
        signal.throwIfAborted();
        return reply;
      } catch (error) {
        signal.throwIfAborted();
        const { code, details, message } = error as Grpc.ServiceError;
        this.#noteTrouble(details ?? message, performance.now() - startedAt);
        const wasSilent = code === this.grpc.status.DEADLINE_EXCEEDED;
        this.#passOver(member, wasSilent);
        if (wasSilent) deadlineMs = Math.min(1.5 * deadlineMs, MAX_DEADLINE_MS);
        else await delay(RETRY_PAUSE_MS);
      }
    }
  }

  #attempt<Reply>(member: number, method: Method, request: object, deadlineMs: number): Promise<Reply> {
    const client = (this.#clients[member] ??= this.#connectTo(new URL(this.options.urls[member])));
    const { path, requestSerialize, responseDeserialize } = this.Service.service[method];
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest<object, Reply>(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        { deadline: Date.now() + deadlineMs },
        (error, reply) => (error ? reject(error) : resolve(reply!)),
      );
    });
  }

  #connectTo({ protocol, host, hostname }: URL): Grpc.Client {
    const { credentials } = this.grpc;
    if (protocol !== "https:") return new this.Service(host, credentials.createInsecure(), CHANNEL_OPTIONS);
    const { ca, key, cert } = this.options.certificates ?? {};
    const member = hostname.replace(/^\[|\]$/g, "");
    const security = credentials.createSsl(ca, key, cert, {
      checkServerIdentity: (_, certificate) => checkServerIdentity(member, certificate),
    });
    // gRPC would send an address as the server's name, which TLS forbids.
    const serverName = isIP(member) ? "etcd" : member;
    return new this.Service(host, security, {
      ...CHANNEL_OPTIONS,
      "grpc.ssl_target_name_override": serverName,
    });
  }

  /** A connection that lost packets would take long to notice that the network is back. */
  #passOver(member: number, wasSilent: boolean): void {
    if (member !== this.#member) return;
    this.#member = (member + 1) % this.options.urls.length;
    if (!wasSilent) return;
    this.#clients[member]?.close();
    this.#clients[member] = undefined;
  }

  #noteTrouble(reason: string, waitedMs: number): void {
    this.trouble = reason;
    if (this.#hasLoggedTrouble || waitedMs < QUIET_MS) return;
    this.#hasLoggedTrouble = true;
    this.options.log(`waiting for ${this.name}: ${reason}`);
  }

  #noteAnswer(): void {
    if (this.#hasLoggedTrouble) this.options.log(`${this.name} answers again`);
    this.trouble = undefined;
    this.#hasLoggedTrouble = false;
  }
}
