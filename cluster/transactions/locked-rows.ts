// The last few rows that a transaction has locked as it looked them up. Nobody else can change them, so reading one
// again leaves nothing to check when the transaction moves forward, and writing one can neither wait nor fail.
import type { RowLockMode } from "../../planner/plan/plan.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import type { Key } from "../../sql/data/key.js";
import { covers, ROW_MODES } from "../locks/modes.js";
import type { Member } from "./members.js";

/** Forgetting a row only makes its next use cost what any other does. */
const MAX_ROWS = 8;

interface Update {
  readonly index: IndexLayout;
  readonly row: Row;
  readonly command: number;
}

export interface LockedRow {
  readonly indexId: number;
  readonly key: Key;
  readonly mode: RowLockMode;
  /** From then on, every view has its latest committed version. */
  readonly since: number;
  readonly member: Member;
  /** The transaction's last write of it, if that is known. */
  update: Update | undefined;
}

export class LockedRows {
  readonly #rows: LockedRow[] = [];

  add(index: IndexLayout, key: Key, mode: RowLockMode, since: number, member: Member): void {
    const count = this.#rows.push({ indexId: index.id, key, mode, since, member, update: undefined });
    if (count > MAX_ROWS) this.#rows.shift();
  }

  /** If the row is locked at least so strongly, and a view at the timestamp has it as it is now. */
  find(index: IndexLayout, key: Key, mode: RowLockMode, timestamp: number): LockedRow | undefined {
    for (let position = this.#rows.length - 1; position >= 0; position--) {
      const row = this.#rows[position];
      if (row.indexId !== index.id || row.key !== key || row.since > timestamp) continue;
      if (covers(ROW_MODES[row.mode], ROW_MODES[mode])) return row;
    }
    return undefined;
  }

  noteWrite(written: LockedRow, update: Update | undefined): void {
    for (const row of this.#rows)
      if (row.indexId === written.indexId && row.key === written.key) row.update = update;
  }

  /** When writes are undone, or when some that are not noted here may touch the same rows. */
  forgetUpdates(indexId?: number): void {
    for (const row of this.#rows)
      if (indexId === undefined || row.indexId === indexId) row.update = undefined;
  }
}
