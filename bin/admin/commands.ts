// The commands that look after a server's data. Each loads its own modules when it is run.
import type { Argv } from "yargs";
import { wholeNumber, withFlags } from "../flags.js";

const FOLDER = { type: "string", demandOption: true, describe: "The folder that holds the backups" } as const;

export function withAdministrativeCommands(commandLine: Argv): Argv {
  return commandLine
    .command(
      "backup <folder>",
      "Add a backup of a running server to a folder; incremental where it can be",
      (command) => withFlags(command, ["data", "url", "full"]).positional("folder", FOLDER),
      async (flags) => {
        const { backup } = await import("./backup.js");
        await backup(flags, flags.folder, flags.full ?? false);
      },
    )
    .command(
      "restore <folder>",
      "Make a new data directory from a folder of backups",
      (command) =>
        withFlags(command, ["data", "at", "nodes", "memory", "shard-size"]).positional("folder", FOLDER),
      async ({ folder, data, at, nodes, memory, "shard-size": shardSize }) => {
        const { restore } = await import("./restore.js");
        await restore({ from: folder, data, at, nodes: wholeNumber(nodes), memory, shardSize });
      },
    )
    .command(
      "check",
      "Verify a running server's checksums, indexes and constraints",
      (command) => withFlags(command, ["data", "url"]),
      async (flags) => {
        const { check } = await import("./check.js");
        if (!(await check(flags))) process.exitCode = 1;
      },
    )
    .command(
      "status",
      "Show a running server's nodes, databases and connections",
      (command) => withFlags(command, ["data", "url", "json"]),
      async (flags) => {
        const { status } = await import("./status.js");
        if (!(await status(flags, flags.json ?? false))) process.exitCode = 1;
      },
    );
}
