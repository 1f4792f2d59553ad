// A folder of backups. Each is one file, named for its timestamp and for that of the backup that it adds to:
//
//     2027-03-01T10-00-00.000000Z.full
//     2027-03-01T10-15-00.000000Z.since-2027-03-01T10-00-00.000000Z
//
// A file is a line that states the format, and then records: a length of four bytes, and so many bytes of gzip,
// which has a checksum of its own. Invariant: a file gets such a name only once it is whole and durable.
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { syncDirectory } from "../../storage/disk/files.js";
import { StartError } from "../errors.js";

const FORMAT_LINE = Buffer.from("spandrel backup 1\n");
const LENGTH_BYTES = 4;
const TIME = String.raw`\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{6}Z`;
const FILE_NAME = new RegExp(String.raw`^(${TIME})\.(?:full|since-(${TIME}))$`);

/** Times are ISO 8601 in UTC, with six decimals, so they compare as text. */
export interface BackupFile {
  readonly path: string;
  readonly takenAt: string;
  /** Undefined for a full backup. */
  readonly since: string | undefined;
}

const timeInName = (time: string): string => time.replaceAll(":", "-");
const timeFromName = (name: string): string => name.replace(/T(\d\d)-(\d\d)-/, "T$1:$2:");

/** From old to new. A folder that does not exist has none. */
export async function listBackups(folder: string): Promise<BackupFile[]> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException): string[] => {
    if (error.code === "ENOENT") return [];
    throw error;
  });
  return names.sort().flatMap((name) => {
    const [, takenAt, since] = FILE_NAME.exec(name) ?? [];
    return takenAt
      ? { path: join(folder, name), takenAt: timeFromName(takenAt), since: since && timeFromName(since) }
      : [];
  });
}

/** From a full backup up to `last`. If a link is missing, the first is not a full one. */
export function chainTo(backups: readonly BackupFile[], last: BackupFile): BackupFile[] {
  const byTime = new Map(backups.map((backup) => [backup.takenAt, backup]));
  const chain: BackupFile[] = [];
  for (let link: BackupFile | undefined = last; link;) {
    chain.push(link);
    link = link.since !== undefined && link.since < link.takenAt ? byTime.get(link.since) : undefined;
  }
  return chain.reverse();
}

async function framed(record: Buffer): Promise<Buffer> {
  const compressed = await promisify(gzip)(record, { level: constants.Z_BEST_SPEED, chunkSize: 1 << 20 });
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(compressed.length);
  return Buffer.concat([length, compressed]);
}

export async function writeBackup(
  folder: string,
  { takenAt, since }: Omit<BackupFile, "path">,
  records: AsyncIterable<Buffer>,
): Promise<{ path: string; bytes: number }> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, `${timeInName(takenAt)}.${since ? `since-${timeInName(since)}` : "full"}`);
  const partial = `${path}.${process.pid}.partial`;
  const file = await open(partial, "w", 0o600);
  try {
    await file.writeFile(FORMAT_LINE);
    for await (const record of records) await file.writeFile(await framed(record));
    await file.sync();
    await rename(partial, path);
    syncDirectory(folder);
    return { path, bytes: (await stat(path)).size };
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}

export const damagedBackup = (path: string, what: string): StartError =>
  new StartError(`backup ${path} is damaged: ${what}`);

/** Gives each record, with how many of the file's bytes it took. */
export async function* readBackup(path: string): AsyncGenerator<{ record: Buffer; bytes: number }> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    let position = 0;
    const take = async (length: number): Promise<Buffer> => {
      if (position + length > size) throw damagedBackup(path, "it is cut short");
      const { buffer } = await file.read(Buffer.alloc(length), 0, length, position);
      position += length;
      return buffer;
    };
    if (!(await take(FORMAT_LINE.length)).equals(FORMAT_LINE))
      throw new StartError(`${path} is not a backup in the format that this build of Spandrel reads`);
    while (position < size) {
      const start = position;
      const compressed = await take((await take(LENGTH_BYTES)).readUInt32LE());
      const record = await promisify(gunzip)(compressed, { chunkSize: 1 << 20 }).catch(() => {
        throw damagedBackup(path, `the record at byte ${start} fails its checksum`);
      });
      yield { record, bytes: position - start };
    }
  } finally {
    await file.close();
  }
}
