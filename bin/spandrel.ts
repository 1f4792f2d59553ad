#!/usr/bin/env node
// The `spandrel` command.
import yargs, { type Argv, type Options } from "yargs";
import { StartError } from "../server/errors.js";

const FLAGS = {
  data: { type: "string", default: "./spandrel-data", describe: "The data directory" },
  port: { type: "string", default: "5432", describe: "The port on 127.0.0.1; 0 picks a free one" },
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
} as const satisfies Record<string, Options>;

type FlagName = keyof typeof FLAGS;

/** yargs's own `env` would also read SPANDREL_PASSWORD and other commands' variables, and refuse them as unknown. */
function withFlags<Name extends FlagName>(command: Argv, names: readonly Name[]) {
  const flags = names.map((name) => {
    const fromEnvironment = process.env[`SPANDREL_${name.toUpperCase().replace("-", "_")}`];
    const value = name === "set" ? fromEnvironment?.split(";") : fromEnvironment;
    // The last of a repeated flag wins.
    const coerce = (given: string | string[]): unknown => (name === "set" ? given : [given].flat().at(-1));
    return [name, { ...FLAGS[name], requiresArg: true, coerce, ...(fromEnvironment && { default: value }) }];
  });
  return command.options(Object.fromEntries(flags) as Pick<typeof FLAGS, Name>);
}

const wholeNumber = (text: string): number => (/^\d+$/.test(text) ? Number(text) : NaN);

function settingsOf(assignments: readonly string[] = []): Record<string, string> {
  const pairs = assignments.map((assignment) => {
    const parts = /^\s*([^=\s]+)\s*=(.*)$/s.exec(assignment);
    if (!parts) throw new StartError(`--set takes name=value, not "${assignment}"`);
    return [parts[1], parts[2]] as const;
  });
  return Object.fromEntries(pairs);
}

// Each command loads its own modules, so that `url` and `--help` do not wait for the engine's.
const commandLine = yargs(process.argv.slice(2))
  .scriptName("spandrel")
  .usage("$0 <command> [flags]")
  .parserConfiguration({ "camel-case-expansion": false, "boolean-negation": false, "dot-notation": false })
  .command(
    "start",
    "Run a server in the foreground",
    (command) => withFlags(command, ["data", "port", "nodes", "memory", "shard-size", "set"]),
    async (flags) => {
      const { serve } = await import("./serve.js");
      await serve({
        data: flags.data,
        port: wholeNumber(flags.port),
        nodes: wholeNumber(flags.nodes),
        memory: flags.memory,
        shardSize: flags["shard-size"],
        settings: settingsOf(flags.set),
      });
    },
  )
  .command(
    "url",
    "Print the connection URL, with its password",
    (command) => withFlags(command, ["data"]),
    async (flags) => {
      const { readUrl } = await import("../server/data-directory.js");
      console.log(readUrl(flags.data));
    },
  )
  .command("demo", "Show a query outliving the node that it reads from", {}, async () => {
    const { demo } = await import("./demo.js");
    await demo();
  })
  .demandCommand(1, "name a command: start, url or demo")
  .strict()
  .epilogue(
    "Each flag is also a variable: SPANDREL_DATA, SPANDREL_SHARD_SIZE and so on.\nSPANDREL_PASSWORD sets the password at a data directory's first start.",
  )
  .fail((message, error) => {
    throw error && error.name !== "YError" ? error : new StartError(`${message} (see spandrel --help)`);
  });

try {
  await commandLine.parseAsync();
} catch (error) {
  // An error with a code comes from storage or the system, and its message names the place. Any other is our bug.
  const isExplained = error instanceof Error && (error.name === "StartError" || "code" in error);
  console.error("spandrel:", isExplained ? error.message : error);
  process.exitCode = 1;
}
