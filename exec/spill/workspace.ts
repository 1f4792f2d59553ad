// How much a session's operators may hold before they spill, where to, and how much of the disk they may take.
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { MAX_HELD_BYTES } from "../heap.js";
import type { Run } from "../run.js";
import { sessionOf } from "../session.js";

/** An operator briefly needs a few times what it holds, and the stores have half of the memory. */
export const OPERATOR_SHARE = 1 / 16;
const RESERVE_SHARE = 1 / 4;
export const DEFAULT_TEMPORARY_GIGABYTES = 64;

export class Workspace {
  /** What any operator may hold. */
  readonly operatorBytes: number;
  /** What one statement's hash tables may hold beyond that, all together. */
  readonly #reserveBytes: number;
  readonly #lent = new WeakMap<Environment, number>();
  #fileBytes = 0;

  constructor(
    readonly directory: string,
    readonly memoryBytes: number,
    readonly maxFileBytes = (): number => DEFAULT_TEMPORARY_GIGABYTES * 2 ** 30,
  ) {
    this.operatorBytes =
      memoryBytes === Infinity ? Infinity : Math.min(memoryBytes * OPERATOR_SHARE, MAX_HELD_BYTES / 4);
    this.#reserveBytes = Math.min(memoryBytes * RESERVE_SHARE, MAX_HELD_BYTES / 2);
  }

  /** One with the same sizes, which counts its files apart. */
  withFileLimit(maxFileBytes: () => number): Workspace {
    return new Workspace(this.directory, this.memoryBytes, maxFileBytes);
  }

  /** Takes memory from a statement's reserve, if it has that much left. A negative amount gives it back. */
  borrow(statement: Environment, bytes: number): boolean {
    const lent = (this.#lent.get(statement) ?? 0) + bytes;
    if (lent > this.#reserveBytes) return false;
    this.#lent.set(statement, lent);
    return true;
  }

  claimDisk(bytes: number): void {
    const limit = this.maxFileBytes();
    if (this.#fileBytes + bytes > limit) {
      throw new SqlError(
        SqlState.configurationLimitExceeded,
        `temporary file size exceeds "temp_file_limit" (${limit / 1024}kB)`,
        { hint: "Make the statement hold fewer rows or columns, or raise temp_file_limit or --memory." },
      );
    }
    this.#fileBytes += bytes;
  }

  releaseDisk(bytes: number): void {
    this.#fileBytes -= bytes;
  }
}

export const workspaceIn = (directory: string, memoryBytes: number): Workspace =>
  new Workspace(directory, memoryBytes);

/** For runs without a session. A worker thread's never spills, since the main thread bounds its work. */
let processWorkspace = workspaceIn("", Infinity);

export function setProcessWorkspace(workspace: Workspace): void {
  processWorkspace = workspace;
}

export function workspaceOf({ environment }: Run): Workspace {
  return environment.session ? sessionOf(environment).workspace : processWorkspace;
}
