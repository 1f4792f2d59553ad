// `spandrel backup`: fetches a backup over an ordinary connection, and adds it to a folder.
import type pg from "pg";
import { chainTo, listBackups, writeBackup } from "../../server/backup/archive.js";
import { rowsOf, withClient, type Target } from "./connect.js";
import { withProgress, type Report } from "./progress.js";
import { formatBytes } from "./text.js";

const START = `SELECT to_char(taken_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS "takenAt",
  is_incremental AS "isIncremental" FROM spandrel.start_backup($1)`;

interface Fetched {
  record: Buffer;
  is_last: boolean;
  done: string;
  total: string;
}

/** The server makes each record while the one before it is being written. */
async function* recordsFrom(client: pg.Client, report: Report): AsyncGenerator<Buffer> {
  function fetch(): Promise<Fetched[]> {
    const fetching = rowsOf<Fetched>(client, "SELECT * FROM spandrel.next_backup_record()");
    fetching.catch(() => {}); // It is thrown where it is awaited, unless writing fails first.
    return fetching;
  }
  for (let next: Promise<Fetched[]> | undefined = fetch(); next;) {
    const [{ record, is_last: isLast, done, total }]: Fetched[] = await next;
    next = isLast ? undefined : fetch();
    report(Number(done), Number(total));
    yield record;
  }
}

/** The time of the newest backup, if all that it rests on is there. */
async function timeToAddTo(folder: string): Promise<string | undefined> {
  const backups = await listBackups(folder);
  const last = backups.at(-1);
  return last && chainTo(backups, last)[0].since === undefined ? last.takenAt : undefined;
}

export async function backup(target: Target, folder: string, isFull: boolean): Promise<void> {
  const last = isFull ? undefined : await timeToAddTo(folder);
  await withClient(target, async (client) => {
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    const [{ takenAt, isIncremental }] = await rowsOf<{ takenAt: string; isIncremental: boolean }>(
      client,
      START,
      last,
    );
    if (isIncremental && takenAt === last)
      return console.log(`Nothing has changed since the backup of ${last}.`);
    if (last && !isIncremental)
      console.log(
        `The server does not have the changes since ${last} (see spandrel.version_retention), so this backup is full.`,
      );
    const { path, bytes } = await withProgress("backup", (report) =>
      writeBackup(folder, { takenAt, since: isIncremental ? last : undefined }, recordsFrom(client, report)),
    );
    console.log(
      `${isIncremental ? "Incremental" : "Full"} backup as of ${takenAt}: ${path} (${formatBytes(bytes)})`,
    );
  });
}
