// pg_export_snapshot and SET TRANSACTION SNAPSHOT, with which pg_dump reads on several connections. A snapshot's
// name is its timestamp, and importing it is a read in the past.

import { statementOf } from "../../exec/session.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { scalar } from "../../sql/core/function.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { text } from "../../sql/types/text.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Session } from "./session.js";

scalar({
  name: "pg_export_snapshot",
  args: [],
  returns: text,
  volatility: "volatile",
  needsSession: true,
  run() {
    const digits = statementOf(this).access.timestamp.toString(16).toUpperCase().padStart(16, "0");
    return `${digits.slice(0, 8)}-${digits.slice(8)}-1`;
  },
});

export function importSnapshot(session: Session, name: string): void {
  if (session.block.begun)
    throw new SqlError(
      SqlState.activeSqlTransaction,
      "SET TRANSACTION SNAPSHOT must be called before any query",
    );
  if (session.block.modes.isolation.startsWith("read "))
    throw new SqlError(
      SqlState.featureNotSupported,
      "a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ",
    );
  const [, high, low] = /^(00[01][\dA-F]{5})-([\dA-F]{8})-1$/.exec(name) ?? [];
  if (!high) throw invalidParameter(`invalid snapshot identifier: "${name}"`);
  const time = timestamptz.format(parseInt(high + low, 16), DEFAULT_ENVIRONMENT);
  session.setSetting("spandrel.read_staleness", `READ_TIMESTAMP ${time}`, true);
}
