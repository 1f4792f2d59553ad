// `spandrel start` and `spandrel node`.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { tuneGarbageCollector } from "../exec/heap-growth.js";
import { start, StartError, type Database, type StartOptions } from "../server/index.js";
import { readableLine } from "./readable-log.js";
import { stopRequested } from "./signals.js";

const shellWord = (text: string): string =>
  /^[\w./:@=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The password is shown only on a terminal. A log gets a command that reads it from the data directory. */
function psqlCommand(database: Database, dataPath: string): string {
  if (process.stdout.isTTY) return `psql ${shellWord(database.url)}`;
  const script = fileURLToPath(new URL("spandrel.js", import.meta.url));
  return `psql "$(node ${shellWord(script)} url --data ${shellWord(dataPath)})"`;
}

export async function serve(options: StartOptions & { readonly data: string }): Promise<void> {
  const stopping = stopRequested();
  // A log that nobody reads any longer is no reason to stop serving.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  process.umask(0o077);
  const log = process.stderr.isTTY ? (line: string): void => console.error(readableLine(line)) : undefined;
  const starting = new AbortController();
  void stopping.then(() => starting.abort(new StartError("stopped before it was ready")));
  const database = await start({ ...options, log, signal: starting.signal });
  tuneGarbageCollector();
  if (options.tlsCert) process.on("SIGHUP", () => database.reloadCertificate());
  const dataPath = resolve(options.data);
  const nodes = options.nodes ? `, on ${options.nodes} ${options.nodes === 1 ? "node" : "nodes"}` : "";
  console.log(
    `Spandrel is ready on ${database.address}${nodes}, with its data in ${dataPath}\n` +
      `Connect with:  ${psqlCommand(database, dataPath)}` +
      (database.consoleUrl ? `\nConsole:       ${database.consoleUrl}` : ""),
  );
  await stopping;
  await database.stop();
  console.log("Spandrel has stopped.");
}
