// Restart tokens let a call go on elsewhere after a failure or a shard move.
//
// Invariant: the rows sent up to a token, followed by the rows of a run resumed from it, are a valid
// result of one uninterrupted run at the same timestamp: none lost, none repeated. A token therefore
// records a key, never a shard or a block, and that key lies between values of the sharding key.
import type { KeyOrder } from "../../planner/plan/plan.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { intersectRanges, MAX_KEY, type Key, type KeyRange } from "../../sql/data/key.js";

const VERSION = 1;

export interface RestartToken {
  readonly version: number;
  /** All keys below it are done or, going backward, all from it on. */
  readonly reached: Key;
  /** How many rows the next chunk should cover. */
  readonly chunkRows: number;
}

export const restartToken = (reached: Key, chunkRows: number): RestartToken => ({
  version: VERSION,
  reached,
  chunkRows,
});

const isWellFormed = ({ version, reached, chunkRows }: RestartToken): boolean =>
  version === VERSION && typeof reached === "string" && typeof chunkRows === "number" && chunkRows > 0;

const below = (key: Key): KeyRange => ({ start: "", end: key });
const from = (key: Key): KeyRange => ({ start: key, end: MAX_KEY });

export function rangesUpTo(ranges: readonly KeyRange[], reached: Key, order: KeyOrder): KeyRange[] {
  return intersectRanges(ranges, [order === "backward" ? from(reached) : below(reached)]);
}

export function rangesAfter(ranges: readonly KeyRange[], token: RestartToken, order: KeyOrder): KeyRange[] {
  if (!isWellFormed(token))
    throw new SqlError(
      SqlState.protocolViolation,
      "a node sent a restart token that this version cannot resume",
    );
  return intersectRanges(ranges, [order === "backward" ? below(token.reached) : from(token.reached)]);
}
