// The flags of the `spandrel` command. Each can also be given as a variable.
import type { Argv, Options } from "yargs";
import { StartError } from "../server/errors.js";

const FLAGS = {
  data: { type: "string", default: "./spandrel-data", describe: "The data directory" },
  host: { type: "string", default: "127.0.0.1", describe: "The address to listen on" },
  port: { type: "string", default: "5432", describe: "The port for clients; 0 picks a free one" },
  nodes: {
    type: "string",
    default: "0",
    describe: "How many node processes hold the data; 0 keeps it in this one",
  },
  memory: {
    type: "string",
    defaultDescription: "a quarter of the machine's",
    describe: "For all processes together",
  },
  "shard-size": {
    type: "string",
    defaultDescription: "64MB",
    describe: "Shards split when they grow past it",
  },
  set: { type: "string", array: true, describe: "A server-wide setting, as name=value" },
  console: { type: "string", describe: "The port for the web console and /metrics" },
  "external-dir": { type: "string", describe: "The one folder whose files SQL may read" },
  "tls-cert": { type: "string", describe: "A PEM file with the server's certificate and its chain" },
  "tls-key": { type: "string", describe: "A PEM file with the certificate's private key" },
  "allow-plaintext": { type: "boolean", describe: "Do without TLS to clients and etcd on other machines" },
  trust: { type: "boolean", describe: "Ask for no password; on loopback only" },
  etcd: {
    type: "string",
    array: true,
    describe: "Replicate through the etcd with these members, as URL,URL,…",
  },
  replicas: { type: "string", defaultDescription: "3", describe: "How many copies each group has" },
  cluster: { type: "string", describe: "The cluster's name in etcd" },
  "etcd-certs": { type: "string", describe: "A folder with ca.crt, node.crt and node.key for etcd" },
  listen: {
    type: "string",
    demandOption: true,
    describe: "The host:port at which other nodes reach this one",
  },
  certs: { type: "string", describe: "This machine's folder from spandrel certs" },
  "clock-bound": {
    type: "string",
    defaultDescription: "10",
    describe: "How many milliseconds a clock may be off",
  },
  replace: { type: "string", describe: "The id of a lost node, whose place this one takes" },
  url: {
    type: "string",
    defaultDescription: "the server on --data",
    describe: "The server's connection URL",
  },
  full: { type: "boolean", describe: "Take a full backup, whatever the folder holds" },
  at: {
    type: "string",
    defaultDescription: "the newest backup's",
    describe: "The moment to restore, in UTC unless it names a zone",
  },
  json: { type: "boolean", describe: "Print JSON" },
} as const satisfies Record<string, Options>;

type FlagName = keyof typeof FLAGS;

function fromEnvironment(name: FlagName): string | string[] | boolean | undefined {
  const variable = `SPANDREL_${name.toUpperCase().replaceAll("-", "_")}`;
  const text = process.env[variable];
  if (!text) return undefined;
  if (FLAGS[name].type !== "boolean") return "array" in FLAGS[name] ? text.split(";") : text;
  if (/^(1|true|on|yes)$/i.test(text)) return true;
  if (/^(0|false|off|no)$/i.test(text)) return false;
  throw new StartError(`${variable} must be true or false`);
}

/** yargs's own `env` would also read SPANDREL_PASSWORD and other commands' variables, and refuse them as unknown. */
export function withFlags<Name extends FlagName>(command: Argv, names: readonly Name[]) {
  const flags = names.map((name) => {
    const value = fromEnvironment(name);
    // The last of a repeated flag wins.
    const coerce = (given: unknown): unknown => ("array" in FLAGS[name] ? given : [given].flat().at(-1));
    const requiresArg = FLAGS[name].type !== "boolean";
    return [name, { ...FLAGS[name], requiresArg, coerce, ...(value !== undefined && { default: value }) }];
  });
  return command.options(Object.fromEntries(flags) as Pick<typeof FLAGS, Name>);
}

export const wholeNumber = (text: string): number => (/^\d+$/.test(text) ? Number(text) : NaN);

export const optionalNumber = (text: string | undefined): number | undefined =>
  text === undefined ? undefined : wholeNumber(text);

export function settingsOf(assignments: readonly string[] = []): Record<string, string> {
  const pairs = assignments.map((assignment) => {
    const parts = /^\s*([^=\s]+)\s*=(.*)$/s.exec(assignment);
    if (!parts) throw new StartError(`--set takes name=value, not "${assignment}"`);
    return [parts[1], parts[2]] as const;
  });
  return Object.fromEntries(pairs);
}
