// What a session can ask about itself and the server, and do to other sessions.
import { setTimeout } from "node:timers/promises";
import { denied } from "../../../sql/access/authority.js";
import { PREDEFINED_ROLES } from "../../../sql/access/definitions.js";
import {
  schemaNameOf,
  schemaNamed,
  isTemporarySchemaName,
  temporarySchemaName,
} from "../../../sql/catalog/schemas.js";
import type { Environment } from "../../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { scalar, waitingScalar } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { currentTimestamp } from "../../../sql/datetime/clock.js";
import { DAYS_PER_MONTH } from "../../../sql/datetime/interval.js";
import { interval, timestamptz } from "../../../sql/datetime/types.js";
import { pause, wait, type Task } from "../../../sql/tasks/task.js";
import { arrayOf, makeArray } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { float8 } from "../../../sql/types/float.js";
import { int4, int8, oid } from "../../../sql/types/integer.js";
import { voidType } from "../../../sql/types/pseudo.js";
import { name, text } from "../../../sql/types/text.js";
import { sessionOf, type ExecutionSession, type PeerSession } from "../../session.js";
import { IN_SESSION } from "../scope.js";
import { declaredSearchPath } from "../search-path.js";

const PROCESS_START = currentTimestamp() - Math.round(process.uptime() * 1e6);

function property<T extends NonNullable<Value>>(
  functionName: string,
  returns: SqlType<T>,
  read: (session: ExecutionSession) => T | null,
): void {
  scalar<[], SqlType>({
    ...IN_SESSION,
    name: functionName,
    args: [],
    returns,
    run() {
      return read(sessionOf(this));
    },
  });
}

const ownTemporarySchema = ({ catalog, databaseOid, processId }: ExecutionSession): number | undefined =>
  schemaNamed(catalog, databaseOid, temporarySchemaName(processId));

function schemaNames(session: ExecutionSession, withImplicit: boolean): string[] {
  if (withImplicit) return session.searchPath().map((schema) => schemaNameOf(session.catalog, schema)!);
  return declaredSearchPath(session).map((schema) =>
    schema === "pg_temp" ? temporarySchemaName(session.processId) : schema,
  );
}

for (const synonym of ["current_user", "getpgusername"]) property(synonym, name, ({ userName }) => userName);
property("session_user", name, (session) => session.getSetting("session_authorization")!);
property("current_database", name, ({ catalog, databaseOid }) => catalog.get(databaseOid)?.name ?? null);
property("current_schema", name, (session) => schemaNames(session, false).at(0) ?? null);
property("system_user", text, () => {
  throw unsupported("SYSTEM_USER", { hint: "Use SESSION_USER." });
});
property("pg_backend_pid", int4, ({ processId }) => processId);
property("pg_my_temp_schema", oid, (session) => ownTemporarySchema(session) ?? 0);
property("pg_postmaster_start_time", timestamptz, () => PROCESS_START);
property("pg_conf_load_time", timestamptz, () => PROCESS_START);
property("pg_is_in_recovery", bool, () => false);
property("pg_last_xact_replay_timestamp", timestamptz, () => null);
// Notifications are handed to their listeners at commit, and statistics are read afresh by each statement.
property("pg_notification_queue_usage", float8, () => 0);
for (const action of ["clear_snapshot", "force_next_flush"])
  property(`pg_stat_${action}`, voidType, () => "");
property("pg_client_encoding", name, (session) => session.getSetting("client_encoding")!);
property("getdatabaseencoding", name, (session) => session.getSetting("server_encoding")!);

// Clients take the number after "PostgreSQL" as the dialect to speak.
property("version", text, (session) => {
  const [version] = session.getSetting("server_version")!.split(" ");
  return `PostgreSQL ${version} (Spandrel) on ${process.arch}-${process.platform}, Node.js ${process.version}, 64-bit`;
});

scalar({
  ...IN_SESSION,
  name: "current_schemas",
  args: [bool],
  returns: arrayOf(name),
  run(withImplicit) {
    return makeArray(schemaNames(sessionOf(this), withImplicit));
  },
});

scalar({
  ...IN_SESSION,
  name: "pg_is_other_temp_schema",
  args: [oid],
  returns: bool,
  run(schema) {
    const session = sessionOf(this);
    return (
      isTemporarySchemaName(schemaNameOf(session.catalog, schema) ?? "") &&
      schema !== ownTemporarySchema(session)
    );
  },
});

scalar({
  ...IN_SESSION,
  name: "current_setting",
  args: [text, bool],
  defaults: [false],
  returns: text,
  run(setting, missingOk) {
    const value = sessionOf(this).getSetting(setting);
    if (value !== undefined || missingOk) return value ?? null;
    throw new SqlError(SqlState.undefinedObject, `unrecognized configuration parameter "${setting}"`);
  },
});

scalar({
  name: "set_config",
  args: [text, text, bool],
  returns: text,
  strict: false,
  volatility: "volatile",
  needsSession: true,
  run(setting, value, local) {
    if (setting === null) throw new SqlError(SqlState.nullValueNotAllowed, "SET requires parameter name");
    return sessionOf(this).setSetting(setting, value, local ?? false);
  },
});

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The timer is let go on a cancel, so that it does not keep the process alive. */
export function* sleep(durationMs: number): Task<string> {
  const end = performance.now() + durationMs;
  const cancellation = new AbortController();
  try {
    for (let left = durationMs; left > 0; left = end - performance.now())
      yield* wait(setTimeout(Math.min(left, LONGEST_TIMER_MS), undefined, { signal: cancellation.signal }));
  } finally {
    cancellation.abort();
  }
  return "";
}

waitingScalar({
  name: "pg_sleep",
  args: [float8],
  returns: voidType,
  volatility: "volatile",
  run: (seconds) => sleep(seconds * 1000),
});

waitingScalar({
  name: "pg_sleep_until",
  args: [timestamptz],
  returns: voidType,
  volatility: "volatile",
  run: (end) => sleep((Number(end) - currentTimestamp()) / 1000),
});

const DAY_MS = 86_400_000;

waitingScalar({
  name: "pg_sleep_for",
  args: [interval],
  returns: voidType,
  volatility: "volatile",
  run: ({ months, days, micros }) => sleep((months * DAYS_PER_MONTH + days) * DAY_MS + Number(micros) / 1000),
});

function findPeer(environment: Environment, processId: number): PeerSession | undefined {
  return [...sessionOf(environment).peers()].find((peer) => peer.processId === processId);
}

function peerToSignal(environment: Environment, processId: number): PeerSession | undefined {
  const peer = findPeer(environment, processId);
  const message = `PID ${processId} is not a PostgreSQL backend process`;
  if (!peer) sessionOf(environment).notice({ severity: "WARNING", code: SqlState.warning, message });
  const { authority } = sessionOf(environment);
  if (!peer || authority.superuser) return peer;
  const isAllowed =
    authority.hasPrivilegesOf(peer.sessionUserOid) ||
    authority.hasPrivilegesOf(PREDEFINED_ROLES.pg_signal_backend);
  if (isAllowed && !authority.as(peer.sessionUserOid).superuser) return peer;
  throw denied("permission denied to signal that session");
}

const SIGNALS = { returns: bool, volatility: "volatile", needsSession: true } as const;
const TERMINATION_POLL_MS = 10;

waitingScalar({
  ...SIGNALS,
  name: "pg_cancel_backend",
  args: [int4],
  *run(processId) {
    const peer = peerToSignal(this, processId);
    peer?.cancel();
    yield* pause(); // Where a session that signals itself is stopped.
    return peer !== undefined;
  },
});

waitingScalar({
  ...SIGNALS,
  name: "pg_terminate_backend",
  args: [int4, int8],
  argNames: ["pid", "timeout"],
  defaults: [0],
  *run(processId, timeoutMs) {
    if (timeoutMs < 0) throw new SqlError(SqlState.numericValueOutOfRange, '"timeout" must not be negative');
    const peer = peerToSignal(this, processId);
    peer?.terminate();
    yield* pause();
    for (let waitedMs = 0; waitedMs < timeoutMs && findPeer(this, processId); waitedMs += TERMINATION_POLL_MS)
      yield* sleep(TERMINATION_POLL_MS);
    return peer !== undefined && (timeoutMs === 0 || !findPeer(this, processId));
  },
});
