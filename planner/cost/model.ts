// The cost model. Costs are roughly nanoseconds of one core; only their ratios matter.
import type { Plan } from "../plan/plan.js";

export interface Costed {
  readonly plan: Plan;
  readonly rows: number;
  readonly cost: number;
  /** It has applied its goal's Limit itself. */
  readonly isLimited?: boolean;
  /** For a way of reading one table: its `breadthPenalty`. */
  readonly penalty?: number;
}

export const COST = {
  /** Starting an operator, which a correlated one does once per outer row. */
  start: 300,
  startHashTable: 4000,
  /** Finding one key range, on whichever shard it is. */
  seek: 4000,
  scanRow: 3,
  /** Evaluating a conjunct or passing a row on. */
  row: 2,
  /** Asking whether a hash table may have a key. */
  testKey: 1,
  buildRow: 50,
  groupRow: 20,
  compare: 15,
} as const;

/** A table larger than this no longer fits the processor's caches. */
const CACHED_ROWS = 100_000;

export const probeCost = (tableRows: number): number => (tableRows > CACHED_ROWS ? 20 : 8);

/**
 * Reading a key costs more than the loop over it: its shard is called, and a transaction that read it conflicts
 * with whoever writes it. That matters to short statements only, so only the first rows are charged for it.
 */
export const readCost = (rows: number): number => rows * COST.scanRow + Math.min(rows, 2000) * 200;

/**
 * Counts between ways of reading one table. For the same reason, an index that leaves a tenth of the rows wins over
 * a scan unless it costs several milliseconds. For a table that the statement writes it counts in joins too: two such
 * statements that scan it always conflict, and each scan must merge what the last has written.
 */
export const breadthPenalty = (rowsRead: number): number => (Math.min(rowsRead, 20_000) * COST.seek) / 10;

export const sortCost = (rows: number, kept = rows): number =>
  COST.start + rows * COST.compare * Math.log2(Math.min(rows, kept) + 2);

/** No estimate is below one row, since a plan made for none could be arbitrarily bad for a few. */
export function costed(plan: Plan, estimate: number, cost: number): Costed {
  const rows = Math.max(estimate, 1);
  return { plan: { ...plan, estimatedRows: rows }, rows, cost };
}

/** The first wins a tie. */
export function cheapest<Choice extends { cost: number }>(
  choices: readonly (Choice | undefined)[],
): Choice | undefined {
  let best: Choice | undefined;
  for (const choice of choices) if (choice && (!best || choice.cost < best.cost)) best = choice;
  return best;
}
