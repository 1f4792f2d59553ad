// The folder that holds a server's data.
//
// Invariant: we write only into a folder that was empty or that we have marked as ours, one server at a time,
// and only its owner can look inside.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join, resolve } from "node:path";
import { ClassicLevel } from "classic-level";
import { readIfPresent, syncDirectory, writeDurably } from "../storage/disk/files.js";
import { StartError } from "./errors.js";

const FORMAT_VERSION = 1;
const FORMAT_FILE = "spandrel-format";
const PASSWORD_FILE = "password";
const ADDRESS_FILE = "address";
const UNFINISHED_FILE = "unfinished-restore";
/** What a freshly mounted volume or a crash during the first start leaves in a folder that is still empty. */
const HARMLESS_ENTRIES = new Set(["lost+found", ".DS_Store", `${FORMAT_FILE}.new`]);

/** A second attempt on a file lock from the same process would release it, so these are refused beforehand. */
const openHere = new Set<string>();

function explain(path: string, error: unknown): StartError {
  if (error instanceof StartError) return error;
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "EEXIST" || code === "ENOTDIR") return new StartError(`${path} is not a directory`);
  return new StartError(`cannot use data directory ${path}: ${message}`);
}

/** False if it has no marker. */
function checkFormat(path: string): boolean {
  const marker = readIfPresent(join(path, FORMAT_FILE))?.trim();
  if (marker === undefined) return false;
  if (marker === String(FORMAT_VERSION)) return true;
  throw new StartError(
    `data directory ${path} has format ${JSON.stringify(marker.slice(0, 20))}, and this build of Spandrel reads only format ${FORMAT_VERSION}`,
  );
}

const isEmpty = (path: string): boolean => fs.readdirSync(path).every((entry) => HARMLESS_ENTRIES.has(entry));

function claim(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  const isOurs = checkFormat(path);
  if (!isOurs && !isEmpty(path)) {
    throw new StartError(
      `${path} is not empty and is not a Spandrel data directory; choose a new or empty one`,
    );
  }
  if (fs.statSync(path).mode & 0o077) fs.chmodSync(path, 0o700);
  if (!isOurs) writeDurably(path, FORMAT_FILE, `${FORMAT_VERSION}\n`);
}

/** Node has no file locks. LevelDB's is one that the system releases when its holder dies. */
async function lock(path: string): Promise<() => Promise<void>> {
  const inUse = (): StartError =>
    new StartError(`data directory ${path} is in use by another Spandrel server`);
  const realPath = fs.realpathSync(path);
  if (openHere.has(realPath)) throw inUse();
  openHere.add(realPath);
  const holder = new ClassicLevel(join(path, "lock"));
  try {
    await holder.open();
  } catch (error) {
    openHere.delete(realPath);
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    throw cause?.code === "LEVEL_LOCKED" ? inUse() : (cause ?? error);
  }
  return async () => {
    await holder.close();
    openHere.delete(realPath);
  };
}

export function connectionUrl(address: string, password: string | undefined): string {
  return `postgres://postgres${password ? `:${encodeURIComponent(password)}` : ""}@${address}/postgres`;
}

/** For the server that runs on the folder, or that last did. It has the password only until SQL changes that. */
export function readUrl(directory: string): string {
  const path = resolve(directory);
  try {
    const address = checkFormat(path) ? readIfPresent(join(path, ADDRESS_FILE)) : undefined;
    if (address) return connectionUrl(address, readIfPresent(join(path, PASSWORD_FILE)));
    throw new StartError(`no server has been started on ${path}; name its data directory with --data`);
  } catch (error) {
    throw explain(path, error);
  }
}

export class DataDirectory {
  private constructor(
    readonly path: string,
    readonly unlock: () => Promise<void>,
  ) {}

  static async open(directory: string): Promise<DataDirectory> {
    const path = resolve(directory);
    try {
      if (fs.existsSync(join(path, UNFINISHED_FILE)))
        throw new StartError(`${path} holds a restore that has not finished; remove it and restore again`);
      claim(path);
      const opened = new DataDirectory(path, await lock(path));
      fs.rmSync(opened.temporaryPath, { recursive: true, force: true });
      fs.mkdirSync(opened.temporaryPath, { mode: 0o700 });
      return opened;
    } catch (error) {
      throw explain(path, error);
    }
  }

  /** Has `restore` fill a new or empty folder. If that fails, the folder is left empty. */
  static async fill(directory: string, restore: (opened: DataDirectory) => Promise<void>): Promise<void> {
    if (fs.existsSync(directory) && !isEmpty(directory))
      throw new StartError(`${resolve(directory)} is not empty; restore into a new or empty directory`);
    const opened = await DataDirectory.open(directory);
    const { path } = opened;
    const remove = (entry: string): void => fs.rmSync(join(path, entry), { recursive: true });
    writeDurably(path, UNFINISHED_FILE, "");
    try {
      await restore(opened).finally(opened.unlock);
    } catch (error) {
      const made = fs
        .readdirSync(path)
        .filter((entry) => !HARMLESS_ENTRIES.has(entry) && entry !== UNFINISHED_FILE);
      for (const entry of [...made, UNFINISHED_FILE]) remove(entry);
      throw error;
    }
    remove(UNFINISHED_FILE);
    syncDirectory(path);
  }

  get temporaryPath(): string {
    return join(this.path, "tmp");
  }

  /** Undefined before the first start, and once the password has been changed or the owner has removed the file. */
  readPassword(): string | undefined {
    return readIfPresent(join(this.path, PASSWORD_FILE));
  }

  /** Without a password, makes one up. */
  keepPassword(password = randomBytes(18).toString("base64url")): string {
    writeDurably(this.path, PASSWORD_FILE, password);
    return password;
  }

  forgetPassword(): void {
    fs.rmSync(join(this.path, PASSWORD_FILE), { force: true });
  }

  keepAddress(address: string): void {
    if (readIfPresent(join(this.path, ADDRESS_FILE)) !== address)
      writeDurably(this.path, ADDRESS_FILE, address);
  }
}
