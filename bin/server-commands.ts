// The commands that run a server. Each loads its own modules when it is run.
import type { Argv } from "yargs";
import type { StartOptions } from "../server/index.js";
import { optionalNumber, settingsOf, wholeNumber, withFlags } from "./flags.js";

const SERVER_FLAGS = [
  "data",
  "host",
  "port",
  "memory",
  "shard-size",
  "set",
  "console",
  "external-dir",
  "tls-cert",
  "tls-key",
  "allow-plaintext",
  "trust",
  "etcd",
  "replicas",
  "cluster",
  "etcd-certs",
] as const;

type ServerFlags = Awaited<ReturnType<typeof withFlags<(typeof SERVER_FLAGS)[number]>>["argv"]>;

async function serveWith(flags: ServerFlags, more: StartOptions): Promise<void> {
  const { serve } = await import("./serve.js");
  await serve({
    data: flags.data,
    host: flags.host,
    port: wholeNumber(flags.port),
    memory: flags.memory,
    shardSize: flags["shard-size"],
    settings: settingsOf(flags.set),
    console: optionalNumber(flags.console),
    externalDir: flags["external-dir"],
    tlsCert: flags["tls-cert"],
    tlsKey: flags["tls-key"],
    allowPlaintext: flags["allow-plaintext"],
    trust: flags.trust,
    etcd: flags.etcd,
    replicas: optionalNumber(flags.replicas),
    cluster: flags.cluster,
    etcdCerts: flags["etcd-certs"],
    ...more,
  });
}

export function withServerCommands(commandLine: Argv): Argv {
  return commandLine
    .command(
      "start",
      "Run a server in the foreground",
      (command) => withFlags(command, [...SERVER_FLAGS, "nodes"]),
      (flags) => serveWith(flags, { nodes: wholeNumber(flags.nodes) }),
    )
    .command(
      "node",
      "Run one node of a cluster of machines",
      (command) => withFlags(command, [...SERVER_FLAGS, "listen", "certs", "clock-bound", "replace"]),
      (flags) =>
        serveWith(flags, {
          listen: flags.listen,
          certs: flags.certs,
          clockBound: optionalNumber(flags["clock-bound"]),
          replace: optionalNumber(flags.replace),
        }),
    )
    .command(
      "certs <folder> <machines..>",
      "Make the certificates with which nodes and etcd trust each other",
      (command) =>
        command
          .positional("folder", { type: "string", demandOption: true, describe: "Where they go" })
          .positional("machines", {
            type: "string",
            array: true,
            demandOption: true,
            describe: "Each one's names and addresses, separated by commas",
          }),
      async ({ folder, machines }) => {
        const { makeCertificates } = await import("./certs.js");
        await makeCertificates(folder, machines);
      },
    );
}
