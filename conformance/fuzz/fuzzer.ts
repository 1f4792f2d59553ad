// What a fuzzer is. It gives a parser input that is nearly right, and anything but an answer or a refusal is a finding.
import type pg from "pg";
import { toSqlError } from "../../server/errors.js";
import { SqlState } from "../../sql/core/errors.js";
import type { Random } from "../simulation/random.js";

export interface Context {
  readonly random: Random;
  /** Of the server that the run has started for this fuzzer. */
  readonly config: pg.ClientConfig & { readonly port: number };
  /** That server's --external-dir. */
  readonly externalDirectory: string;
  /** Names the input that comes next, for the report should it fail or hang. */
  trying(input: string): void;
}

export type Outcome = "accepted" | "refused";

/** Runs one case, and throws what it finds. */
export type NextCase = () => Outcome | Promise<Outcome>;

export interface Fuzzer {
  prepare(context: Context): NextCase | Promise<NextCase>;
}

export const REFUSED = Symbol("refused");

/** Throws again whatever a client would see as an internal error. */
export function expectRefusal(error: unknown): typeof REFUSED {
  if (toSqlError(error, () => {}).code === SqlState.internalError) throw error;
  return REFUSED;
}

export function unlessRefused<Result>(work: () => Result): Result | typeof REFUSED {
  try {
    return work();
  } catch (error) {
    return expectRefusal(error);
  }
}

export const shown = (input: string | Buffer): string =>
  typeof input === "string" ? JSON.stringify(input) : `\\x${input.toString("hex")}`;
