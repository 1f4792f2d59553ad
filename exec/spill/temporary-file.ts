// A file that has no name, and so never outlives the process. Its size counts against its workspace's limit.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Workspace } from "./workspace.js";

export class TemporaryFile {
  #descriptor: number | undefined;
  #size = 0;

  constructor(readonly workspace: Workspace) {}

  get size(): number {
    return this.#size;
  }

  /** Gives the position of the bytes. */
  append(bytes: Uint8Array): number {
    const position = this.#size;
    this.workspace.claimDisk(bytes.length);
    this.#size += bytes.length;
    try {
      writeFileSync((this.#descriptor ??= this.#create()), bytes);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new SqlError(
        code === "ENOSPC" ? SqlState.diskFull : SqlState.ioError,
        `could not write to a temporary file in "${this.workspace.directory}": ${message}`,
      );
    }
    return position;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    readSync(this.#descriptor!, bytes, 0, length, position);
    return bytes;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.workspace.releaseDisk(this.#size);
    this.#descriptor = undefined;
    this.#size = 0;
  }

  #create(): number {
    const path = join(this.workspace.directory, randomUUID());
    const descriptor = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    return descriptor;
  }
}
