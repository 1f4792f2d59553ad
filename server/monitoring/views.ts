// pg_stat_statements, with those of its columns that tools ask for. Those of what is not measured, such as buffers, are 0.
import { createHash } from "node:crypto";
import { denied } from "../../sql/access/authority.js";
import { scalar } from "../../sql/core/function.js";
import type { Integer } from "../../sql/core/value.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { bool } from "../../sql/types/boolean.js";
import { float8 } from "../../sql/types/float.js";
import { int8, oid } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { HIDDEN_QUERY, mayWatch } from "../session/activity.js";
import { defineView } from "../session/define-view.js";
import { sessionIn } from "../session/session-in.js";
import type { Session } from "../session/session.js";
import type { StatementEntry } from "./statement-statistics.js";

const zeros = (type: typeof int8 | typeof float8, names: string) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, [type, () => 0] as const]));

/** The same on every server. */
const queryIdOf = ({ query }: StatementEntry): Integer =>
  int8.receive(createHash("sha256").update(query).digest().subarray(0, 8));

defineView<StatementEntry>(
  13806,
  "pg_stat_statements",
  function* ({ instance }) {
    return instance.monitor.statements.entries();
  },
  {
    userid: [oid, ({ userOid }) => userOid],
    dbid: [oid, ({ databaseOid }) => databaseOid],
    toplevel: [bool, () => true],
    queryid: [int8, (entry, viewer) => (mayWatch(viewer, entry.userOid) ? queryIdOf(entry) : null)],
    query: [text, ({ userOid, query }, viewer) => (mayWatch(viewer, userOid) ? query : HIDDEN_QUERY)],
    ...zeros(int8, "plans"),
    ...zeros(float8, "total_plan_time min_plan_time max_plan_time mean_plan_time stddev_plan_time"),
    calls: [int8, ({ calls }) => calls],
    total_exec_time: [float8, ({ totalMs }) => totalMs],
    min_exec_time: [float8, ({ minMs }) => minMs],
    max_exec_time: [float8, ({ maxMs }) => maxMs],
    mean_exec_time: [float8, ({ meanMs }) => meanMs],
    stddev_exec_time: [float8, ({ deviationMs }) => deviationMs],
    rows: [int8, ({ rows }) => rows],
    ...zeros(
      int8,
      `shared_blks_hit shared_blks_read shared_blks_dirtied shared_blks_written local_blks_hit local_blks_read
      local_blks_dirtied local_blks_written temp_blks_read temp_blks_written`,
    ),
    ...zeros(
      float8,
      `shared_blk_read_time shared_blk_write_time local_blk_read_time local_blk_write_time temp_blk_read_time
      temp_blk_write_time`,
    ),
    ...zeros(int8, "wal_records wal_fpi wal_bytes"),
    stats_since: [timestamptz, ({ since }) => since],
    minmax_stats_since: [timestamptz, ({ since }) => since],
  },
);

defineView(
  13807,
  "pg_stat_statements_info",
  function* ({ instance }) {
    return [instance.monitor.statements];
  },
  { dealloc: [int8, ({ evictions }) => evictions], stats_reset: [timestamptz, ({ resetAt }) => resetAt] },
);

/** A 0 matches every entry. */
function reset({ authority, instance }: Session, user: Integer, database: Integer, queryId: Integer): number {
  if (!authority.superuser) throw denied("permission denied for function pg_stat_statements_reset");
  const { statements } = instance.monitor;
  const matches = (entry: StatementEntry): boolean =>
    (user === 0 || entry.userOid === user) &&
    (database === 0 || entry.databaseOid === database) &&
    (queryId === 0 || queryIdOf(entry) === queryId);
  statements.drop(statements.entries().filter(matches));
  const now = currentTimestamp();
  if (user === 0 && database === 0 && queryId === 0)
    Object.assign(statements, { evictions: 0, resetAt: now });
  return now;
}

scalar({
  schema: "pg_stat_statements",
  name: "pg_stat_statements_reset",
  args: [oid, oid, int8],
  argNames: ["userid", "dbid", "queryid"],
  defaults: [0, 0, 0],
  returns: timestamptz,
  volatility: "volatile",
  needsSession: true,
  run(user, database, queryId) {
    return reset(sessionIn(this), user, database, queryId);
  },
});
