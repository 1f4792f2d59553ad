// The last few rows that a transaction has locked as it looked them up. Nobody else can change them, so reading one
// again leaves nothing to check when the transaction moves forward, and writing one can neither wait nor fail.
import type { RowLockMode } from "../../planner/plan/plan.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Key } from "../../sql/data/key.js";
import { covers, ROW_MODES } from "../locks/modes.js";
import type { Member } from "./members.js";

/** Forgetting a row only makes its next use cost what any other does. */
const MAX_ROWS = 8;

export interface LockedRow {
  readonly indexId: number;
  readonly key: Key;
  readonly mode: RowLockMode;
  /** From then on, every view has its latest committed version. */
  readonly since: number;
  readonly member: Member;
}

export class LockedRows {
  readonly #rows: LockedRow[] = [];

  add(row: LockedRow): void {
    if (this.#rows.push(row) > MAX_ROWS) this.#rows.shift();
  }

  /** The group that holds the row, if it is locked at least so strongly and a view at the timestamp has it as it is now. */
  holderOf(index: IndexLayout, key: Key, mode: RowLockMode, timestamp: number): Member | undefined {
    for (let position = this.#rows.length - 1; position >= 0; position--) {
      const row = this.#rows[position];
      if (row.indexId !== index.id || row.key !== key || row.since > timestamp) continue;
      if (covers(ROW_MODES[row.mode], ROW_MODES[mode])) return row.member;
    }
    return undefined;
  }
}
