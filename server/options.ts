// What a server can be started with, and the checks that give a bad value one clear line.
import { existsSync, statSync } from "node:fs";
import { totalmem } from "node:os";
import { resolve } from "node:path";
import type { ReplicationOptions } from "../cluster/replication/options.js";
import { ExternalDirectory } from "../exec/external/directory.js";
import { SqlError } from "../sql/core/errors.js";
import { StartError } from "./errors.js";
import { logTo, type Log } from "./monitoring/log.js";
import type { ExposureOptions } from "./network/exposure.js";
import { replicationOf, type ReplicationStartOptions } from "./replication-options.js";
import { SettingValues } from "./settings/values.js";

export interface StartOptions extends ReplicationStartOptions {
  /** The data directory. Without one, a temporary folder is used, which `stop` removes. */
  readonly data?: string;
  /** The address to listen on, 127.0.0.1 by default. Beyond loopback it needs a certificate, or `allowPlaintext`. */
  readonly host?: string;
  /** The default, 0, picks a free one. */
  readonly port?: number;
  /** How many node processes hold the data. The default, 0, keeps it in this process. */
  readonly nodes?: number;
  /** For the user `postgres`, at a data directory's first start. Defaults to `SPANDREL_PASSWORD`, or a random one. */
  readonly password?: string;
  /** For all of the server's processes together: bytes, or a size such as `"2GB"`. A quarter of the machine's by default. */
  readonly memory?: number | string;
  /** Shards split when they grow past it. `"64MB"` by default. */
  readonly shardSize?: number | string;
  /** Server-wide values for settings, such as `default_transaction_isolation`. */
  readonly settings?: Readonly<Record<string, string>>;
  /** The path of a PEM file with the server's certificate and its chain. */
  readonly tlsCert?: string;
  /** The path of a PEM file with the certificate's private key. */
  readonly tlsKey?: string;
  /** Lets clients on other machines connect without TLS. */
  readonly allowPlaintext?: boolean;
  /** Asks for no password. Refused beyond loopback. */
  readonly trust?: boolean;
  /** The port for the web console and `/metrics`, which are off without it. 0 picks a free one. */
  readonly console?: number;
  /** The one folder whose files SQL may read. Without it, SQL reads none. */
  readonly externalDir?: string;
  /** Gets the server's log, a line of JSON at a time. It goes to standard error by default. */
  readonly log?: (line: string) => void;
  /** Aborting it gives up a start that is waiting for etcd or for other nodes. */
  readonly signal?: AbortSignal;
}

export interface Configuration {
  readonly data: string | undefined;
  readonly port: number;
  readonly nodes: number;
  readonly password: string | undefined;
  readonly memoryBytes: number;
  readonly shardBytes: number;
  readonly settings: SettingValues;
  readonly consolePort: number | undefined;
  readonly externalDirectory: ExternalDirectory | undefined;
  readonly exposure: ExposureOptions;
  readonly replication: ReplicationOptions | undefined;
  readonly signal: AbortSignal | undefined;
  readonly log: Log;
}

const MAX_NODES = 64;
const SIZE_UNITS = ["b", "kb", "mb", "gb", "tb"];

function wholeNumber(name: string, value: number, max: number): number {
  if (Number.isInteger(value) && value >= 0 && value <= max) return value;
  throw new StartError(`${name} must be a whole number from 0 to ${max}`);
}

function bytesOf(size: number | string): number {
  const parts = /^(\d+(?:\.\d+)?) ?([kmgt]?b)?$/.exec(String(size).toLowerCase());
  return parts ? Math.round(Number(parts[1]) * 1024 ** SIZE_UNITS.indexOf(parts[2] ?? "b")) : NaN;
}

function size(name: string, value: number | string, min: string): number {
  const bytes = bytesOf(value);
  if (bytes >= bytesOf(min) && Number.isSafeInteger(bytes)) return bytes;
  throw new StartError(`${name} must be a size of at least ${min}, in B, kB, MB, GB or TB, not "${value}"`);
}

function defaultMemoryBytes(): number {
  return Math.max(
    Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4),
    bytesOf("64MB"),
  );
}

function serverSettings(given: Readonly<Record<string, string>>): SettingValues {
  let values = new SettingValues();
  try {
    for (const [name, value] of Object.entries(given)) {
      values = values.with(name.toLowerCase(), values.check(name, String(value), "atServerStart"));
    }
  } catch (error) {
    throw error instanceof SqlError ? new StartError(error.message) : error;
  }
  return values;
}

function exposureOf({ host = "127.0.0.1", tlsCert, tlsKey, ...options }: StartOptions): ExposureOptions {
  if (host === "") throw new StartError("host must name an address");
  if (!tlsCert !== !tlsKey) throw new StartError("TLS needs both --tls-cert and --tls-key");
  const tls = tlsCert && tlsKey ? { cert: resolve(tlsCert), key: resolve(tlsKey) } : undefined;
  return { host, tls, allowPlaintext: options.allowPlaintext === true, trust: options.trust === true };
}

function externalDirectoryAt(path: string): ExternalDirectory {
  if (existsSync(path) && statSync(path).isDirectory()) return new ExternalDirectory(resolve(path));
  throw new StartError(`the external directory "${path}" is not a folder`);
}

export function configure(options: StartOptions): Configuration {
  if (options.data === "") throw new StartError("data must name a directory");
  const nodes = wholeNumber("nodes", options.nodes ?? 0, MAX_NODES);
  return {
    data: options.data,
    port: wholeNumber("port", options.port ?? 0, 65535),
    nodes,
    password: options.password || process.env.SPANDREL_PASSWORD || undefined,
    memoryBytes: size("memory", options.memory ?? defaultMemoryBytes(), "64MB"),
    shardBytes: size("shard size", options.shardSize ?? "64MB", "1kB"),
    settings: serverSettings(options.settings ?? {}),
    consolePort: options.console === undefined ? undefined : wholeNumber("console", options.console, 65535),
    externalDirectory:
      options.externalDir === undefined ? undefined : externalDirectoryAt(options.externalDir),
    exposure: exposureOf(options),
    replication: replicationOf(options, nodes),
    signal: options.signal,
    log: logTo(options.log ?? ((line) => console.error(line))),
  };
}
