// The one folder whose files SQL may read.
//
// Invariant: a file is opened only if its real path, with every link followed, is within the folder's real path.
import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
  type Stats,
} from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { denied } from "../../sql/access/authority.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { ByteSource } from "../columnar/file.js";

const MAX_MATCHED_FILES = 10_000;

const SYSTEM_ERRORS = new Map<string | undefined, readonly [code: string, reason: string]>([
  ["ENOENT", [SqlState.undefinedFile, "No such file or directory"]],
  ["ENOTDIR", [SqlState.undefinedFile, "Not a directory"]],
  ["ELOOP", [SqlState.undefinedFile, "Too many levels of symbolic links"]],
  ["ENAMETOOLONG", [SqlState.invalidName, "File name too long"]],
  ["EACCES", [SqlState.insufficientPrivilege, "Permission denied"]],
]);

/** The system's own message would show the server's paths. */
function touching<Result>(name: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const [state, reason] = SYSTEM_ERRORS.get(code) ?? [SqlState.ioError, code];
    throw new SqlError(state, `could not open file "${name}" for reading: ${reason}`);
  }
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

const outside = (name: string): SqlError =>
  denied(`file "${name}" is outside the external directory`, {
    hint: "Give a path within the folder that the server was given as --external-dir.",
  });

/** It must be closed. */
export class ExternalFile implements ByteSource {
  readonly size: number;
  /** Differs once the file has been changed or replaced. */
  readonly version: string;
  readonly #descriptor: number;

  constructor(
    readonly name: string,
    descriptor: number,
    { dev, ino, size, mtimeMs, ctimeMs }: Stats,
  ) {
    this.#descriptor = descriptor;
    this.size = size;
    this.version = [dev, ino, size, mtimeMs, ctimeMs].join();
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    for (let filled = 0; filled < length;) {
      const count = touching(this.name, () =>
        readSync(this.#descriptor, bytes, filled, length - filled, position + filled),
      );
      if (count === 0)
        throw new SqlError(SqlState.ioError, `file "${this.name}" shrank while it was being read`);
      filled += count;
    }
    return bytes;
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

/** Whether a name fits a pattern in which `*` stands for any characters. A hidden name needs its dot spelled out. */
function fits(name: string, pattern: string): boolean {
  const [first, ...parts] = pattern.split("*");
  const last = parts.pop()!;
  if (!name.startsWith(first) || (name.startsWith(".") && first === "")) return false;
  let at = first.length;
  for (const part of parts) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}

export class ExternalDirectory {
  /** `path` is absolute. It may be a link, which is followed anew for each file. */
  constructor(readonly path: string) {}

  /** What is outside is refused before it is looked at, so no error tells whether it exists. */
  #realPath(name: string): string {
    const root = realpathSync.native(this.path);
    const path = resolve(this.path, name);
    const base = [this.path, root].find((folder) => isWithin(folder, path));
    if (base === undefined) throw outside(name);
    let real = root;
    for (const step of relative(base, path).split(sep)) {
      real = realpathSync.native(join(real, step));
      if (!isWithin(root, real)) throw outside(name);
    }
    return real;
  }

  open(name: string): ExternalFile {
    return touching(name, () => {
      // Opening a pipe would otherwise wait for its writer.
      const descriptor = openSync(
        this.#realPath(name),
        constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW,
      );
      try {
        const opened = fstatSync(descriptor);
        if (!opened.isFile()) throw new SqlError(SqlState.wrongObjectType, `"${name}" is not a regular file`);
        // A folder on the way may have been swapped for a link in between.
        const named = statSync(this.#realPath(name));
        if (named.dev !== opened.dev || named.ino !== opened.ino)
          throw new SqlError(SqlState.ioError, `file "${name}" was replaced while it was being opened`);
        return new ExternalFile(name, descriptor, opened);
      } catch (error) {
        closeSync(descriptor);
        throw error;
      }
    });
  }

  /** The names that a pattern stands for, in order, and at least one. */
  expand(pattern: string): string[] {
    if (!pattern.includes("*")) return [pattern];
    const steps = pattern.split("/");
    const start = steps.findIndex((step) => step.includes("*"));
    let names = [steps.slice(0, start).join("/") || (pattern.startsWith("/") ? "/" : ".")];
    for (const step of steps.slice(start).filter(Boolean)) {
      const matches = (name: string): boolean => (step.includes("*") ? fits(name, step) : name === step);
      names = names.flatMap((folder) =>
        this.#entriesOf(folder)
          .filter(matches)
          .map((name) => join(folder, name)),
      );
      if (names.length > MAX_MATCHED_FILES)
        throw new SqlError(
          SqlState.programLimitExceeded,
          `"${pattern}" matches more than ${MAX_MATCHED_FILES} files`,
        );
    }
    if (names.length === 0) throw new SqlError(SqlState.undefinedFile, `no file matches "${pattern}"`);
    return names;
  }

  #entriesOf(folder: string): string[] {
    return touching(folder, () => {
      const path = this.#realPath(folder);
      return statSync(path).isDirectory() ? readdirSync(path).sort() : [];
    });
  }
}
