// The rows of a FOR UPDATE cursor. They were read and locked when it was declared, so only its own transaction can
// have changed one since. Such a row is skipped when the cursor comes to it, as in PostgreSQL.

import { isDeepStrictEqual } from "node:util";
import { pickRows, rowAt, type Batch } from "../../sql/data/batch.js";
import { encodeKeyPrefix } from "../../sql/data/key.js";
import type { Row } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { StatementContext } from "../../exec/session.js";
import type { Rows } from "../session/result.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import { ROW_PART } from "./current-of.js";

export class LockedRows implements Rows {
  readonly fields: Rows["fields"];
  readonly types: Rows["types"];
  /** By table, the positions of its row's columns in the cursor's. */
  readonly #positions = new Map<number, number[]>();

  /** `origins` are those of the columns that come after the client's. */
  constructor(
    private readonly session: Session,
    private readonly source: Rows,
    origins: readonly { table: number; columnId: number }[],
  ) {
    this.fields = source.fields;
    this.types = source.types;
    for (const [index, { table, columnId }] of origins.entries())
      if (columnId === ROW_PART)
        this.#positions.set(table, [...(this.#positions.get(table) ?? []), this.fields.length + index]);
  }

  *next(limit: number): Task<Batch | undefined> {
    for (let batch; (batch = yield* this.source.next(limit));) {
      const rows = batch;
      if (!this.session.transaction.hasWritten) return rows;
      const unchanged = yield* runStatement(this.session, (context) => this.#unchanged(context, rows));
      if (unchanged.length > 0) return pickRows(rows, unchanged);
    }
    return undefined;
  }

  *#unchanged({ access, session }: StatementContext, batch: Batch): Task<number[]> {
    const rows = Array.from({ length: batch.count }, (_, row) => rowAt(batch, row));
    const unchanged = new Set(rows.keys());
    for (const [oid, positions] of this.#positions) {
      const table = session.catalog.get(oid);
      if (table?.kind !== "table" || table.layout.columns.length !== positions.length) continue;
      const { layout } = table;
      const stored = rows.map((row) => positions.map((position) => row[position]));
      const keyOf = (row: Row): Row => layout.key.map(({ position }) => row[position]);
      const present = [...unchanged].filter((row) => !keyOf(stored[row]).includes(null));
      const latest = yield* access.lockLatest(
        layout,
        present.map((row) => encodeKeyPrefix(layout, keyOf(stored[row]))),
        "keyShare",
      );
      for (const [index, row] of present.entries())
        if (!isDeepStrictEqual(latest[index], stored[row])) unchanged.delete(row);
    }
    return [...unchanged];
  }

  close(): void {
    this.source.close();
  }
}
