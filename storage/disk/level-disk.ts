// A Disk in a LevelDB folder, with the log's files beside LevelDB's.
//
// LevelDB would make a new, empty database over one that lost a file, so it is allowed to create one
// only where the witness file says that there never was any.
import { closeSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ClassicLevel, type DatabaseOptions } from "classic-level";
import { damaged, diskFailure } from "./disk-errors.js";
import type { Disk, DiskChange, DiskEntry } from "./disk.js";
import { isLogFile, LogFiles } from "./log-files.js";
import { createWitnessFile, readWitness, WITNESS_FILE, writeWitness } from "./witness-file.js";

const MB = 2 ** 20;

// String keys are safe only because ours are ASCII: `getSync` can cut a key at a multi-byte character.
type Database = ClassicLevel<string, Buffer>;
type DatabaseClass = new (directory: string, options: DatabaseOptions<string, Buffer>) => Database;

class LevelDisk implements Disk {
  readonly log: LogFiles;
  readonly #database: Database;
  readonly #witnessFile: number;

  constructor(
    readonly name: string,
    database: Database,
    public witness: number,
  ) {
    this.log = new LogFiles(name);
    this.#database = database;
    this.#witnessFile = openSync(join(name, WITNESS_FILE), "r+");
  }

  get(key: string): Buffer | undefined {
    return this.#database.getSync(key);
  }

  getMany(keys: string[]): Promise<(Buffer | undefined)[]> {
    return this.#database.getMany(keys);
  }

  async *entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]> {
    const iterator = this.#database.iterator({ gte: start, lt: end, highWaterMarkBytes: 4 * MB });
    try {
      for (let some = await iterator.nextv(4096); some.length > 0; some = await iterator.nextv(4096))
        yield some;
    } finally {
      await iterator.close();
    }
  }

  write(changes: readonly DiskChange[], sync: boolean): Promise<void> {
    // Not a chained batch, whose native copy of the values stays until the garbage collector, unaware of its size, gets to it.
    const operations = changes.map(([key, value]) =>
      value ? { type: "put" as const, key, value } : { type: "del" as const, key },
    );
    return this.#database.batch(operations, { sync });
  }

  setWitness(position: number): void {
    this.witness = position;
    writeWitness(this.#witnessFile, position);
  }

  reclaim(start: string, end: string): Promise<void> {
    return this.#database.compactRange(start, end);
  }

  async close(): Promise<void> {
    closeSync(this.#witnessFile);
    await this.log.close();
    await this.#database.close();
  }
}

async function openDatabase(
  Class: DatabaseClass,
  directory: string,
  createIfMissing: boolean,
): Promise<Database> {
  const database = new Class(directory, {
    keyEncoding: "utf8",
    valueEncoding: "buffer",
    createIfMissing,
    writeBufferSize: 16 * MB,
    maxFileSize: 2 * MB,
    // Blocks have a cache of their own, and LevelDB maps each open table into resident memory.
    cacheSize: MB,
    maxOpenFiles: 74,
  });
  await database.open();
  return database;
}

async function createStore(
  Class: DatabaseClass,
  directory: string,
  files: readonly string[],
): Promise<LevelDisk> {
  const witnessIsMissing = damaged(directory, `file ${WITNESS_FILE} is missing`);
  if (files.some((file) => file.endsWith(".ldb") || isLogFile(file))) throw witnessIsMissing;
  const database = await openDatabase(Class, directory, true);
  try {
    if ((await database.keys({ limit: 1 }).all()).length > 0) throw witnessIsMissing;
    createWitnessFile(join(directory, WITNESS_FILE));
    return new LevelDisk(directory, database, 0);
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function reopenStore(
  Class: DatabaseClass,
  directory: string,
  files: readonly string[],
): Promise<LevelDisk> {
  const witness = readWitness(join(directory, WITNESS_FILE));
  if (!files.includes("CURRENT")) throw damaged(directory, "file CURRENT is missing");
  if (!files.some((file) => file.endsWith(".log")))
    throw damaged(directory, "LevelDB's .log file is missing");
  return new LevelDisk(directory, await openDatabase(Class, directory, false), witness);
}

/** Creates the folder and an empty database if there is none. */
export async function openLevelDisk(directory: string, Class: DatabaseClass = ClassicLevel): Promise<Disk> {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const files = readdirSync(directory);
    return await (files.includes(WITNESS_FILE) ? reopenStore : createStore)(Class, directory, files);
  } catch (error) {
    throw diskFailure(directory, "open", error);
  }
}
