#!/usr/bin/env node
// The `spandrel` command.
import yargs from "yargs";
import { StartError } from "../server/errors.js";
import { withAdministrativeCommands } from "./admin/commands.js";
import { optionalNumber, withFlags } from "./flags.js";
import { withServerCommands } from "./server-commands.js";

// Each command loads its own modules, so that `url` and `--help` do not wait for the engine's.
const commandLine = yargs(process.argv.slice(2))
  .scriptName("spandrel")
  .usage("$0 <command> [flags]")
  .parserConfiguration({ "camel-case-expansion": false, "boolean-negation": false, "dot-notation": false });

withServerCommands(commandLine)
  .command(
    "url",
    "Print the connection URL, with the first password unless that was changed",
    (command) => withFlags(command, ["data"]),
    async (flags) => {
      const { readUrl } = await import("../server/data-directory.js");
      console.log(readUrl(flags.data));
    },
  )
  .command(
    "demo",
    "Show a query outliving the node that it reads from",
    (command) => withFlags(command, ["console"]),
    async (flags) => {
      const { demo } = await import("./demo.js");
      await demo(optionalNumber(flags.console));
    },
  );

withAdministrativeCommands(commandLine)
  .demandCommand(1, "name a command: start, node, certs, url, demo, backup, restore, check or status")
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
