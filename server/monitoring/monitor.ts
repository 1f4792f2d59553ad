// All that a server counts about its clients' statements, and the slow-query log. It is told of each statement once.
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Session } from "../session/session.js";
import { sessionFields } from "./connections.js";
import { hideLiterals } from "./hide-literals.js";
import { BUCKET_COUNT, bucketOf } from "./latencies.js";
import type { LogFields } from "./log.js";
import { StatementStatistics, usesGoogleSql } from "./statement-statistics.js";

/** PL/pgSQL can raise any code, and each would be a series in the metrics. */
const MAX_ERROR_CODES = 300;

const isSlow = ({ settings }: Session, elapsedMs: number): boolean =>
  elapsedMs >= settings.current.slowStatementMs;

function logSlow(session: Session, elapsedMs: number, fields: LogFields): void {
  const duration = { duration_ms: Number(elapsedMs.toFixed(3)) };
  session.instance.log("slow statement", { ...duration, ...fields, ...sessionFields(session) }, "info");
}

export class Monitor {
  readonly statements = new StatementStatistics();
  /** Of the statements that succeeded, as `latencies.ts` divides them. */
  readonly latencies = new Float64Array(BUCKET_COUNT);
  totalMs = 0;
  rows = 0;
  /** By SQLSTATE. */
  readonly errors = new Map<string, number>();
  /** Transactions that lost a conflict and were run again, unseen by their client. */
  retries = 0;
  refusedConnections = 0;

  completed(session: Session, parsed: ParsedStatement, elapsedMs: number, rows: number): void {
    const entry = this.statements.entryFor(session, parsed);
    entry.add(elapsedMs, rows);
    this.latencies[bucketOf(elapsedMs * 1000)]++;
    this.totalMs += elapsedMs;
    this.rows += rows;
    if (isSlow(session, elapsedMs)) logSlow(session, elapsedMs, { query: entry.query, rows });
  }

  /** Only the code is logged, because an error's message may quote values. */
  failed(session: Session, code: string, elapsedMs: number): void {
    const key = this.errors.has(code) || this.errors.size < MAX_ERROR_CODES ? code : "other";
    this.errors.set(key, (this.errors.get(key) ?? 0) + 1);
    if (isSlow(session, elapsedMs))
      logSlow(session, elapsedMs, { query: hideLiterals(session.queryText, usesGoogleSql(session)), code });
  }
}
