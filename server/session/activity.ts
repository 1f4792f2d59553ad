// What all sessions are doing, and which locks they hold or wait for.
import type { ListedLock } from "../../exec/engine.js";
import { xid } from "../../exec/system/types/catalog-types.js";
import { PREDEFINED_ROLES } from "../../sql/access/definitions.js";
import { waitingScalar } from "../../sql/core/function.js";
import { definedTypeNamed, type SqlType } from "../../sql/core/type.js";
import { timestamptz } from "../../sql/datetime/types.js";
import type { Task } from "../../sql/tasks/task.js";
import { arrayOf, makeArray } from "../../sql/types/array.js";
import { bool } from "../../sql/types/boolean.js";
import { int2, int4, int8, oid } from "../../sql/types/integer.js";
import { numeric } from "../../sql/types/numeric.js";
import { name, text } from "../../sql/types/text.js";
import { hidePasswords } from "../monitoring/hide-literals.js";
import { usesGoogleSql } from "../monitoring/statement-statistics.js";
import { defineView } from "./define-view.js";
import { sessionIn } from "./session-in.js";
import type { Session } from "./session.js";

const inet: SqlType = definedTypeNamed("inet")!;
/** PostgreSQL shows a wait for a row as one for the transaction that has locked it. */
const LOCK_TYPES = { relation: "relation", advisory: "advisory", row: "transactionid" } as const;

interface Activity {
  readonly session: Session;
  readonly awaited: ListedLock | undefined;
}

export const HIDDEN_QUERY = "<insufficient privilege>";

export const mayWatch = ({ authority }: Session, role: number): boolean =>
  authority.hasPrivilegesOf(role) || authority.hasPrivilegesOf(PREDEFINED_ROLES.pg_read_all_stats);

export const shownText = (session: Session, query: string): string =>
  hidePasswords(query, usesGoogleSql(session));

function stateOf({ isActive, block }: Session): string {
  if (isActive) return "active";
  if (block.status === "idle") return "idle";
  return block.status === "failed" ? "idle in transaction (aborted)" : "idle in transaction";
}

function* activities({ engine, instance }: Session): Task<Activity[]> {
  const awaited = new Map(
    (yield* engine.listLocks()).filter((lock) => !lock.granted).map((lock) => [lock.processId, lock]),
  );
  return Array.from(instance.sessions.values(), (session) => ({
    session,
    awaited: awaited.get(session.processId),
  }));
}

defineView(13803, "pg_stat_activity", activities, {
  datid: [oid, ({ session }) => session.databaseOid],
  datname: [name, ({ session }, { catalog }) => catalog.get(session.databaseOid)?.name],
  pid: [int4, ({ session }) => session.processId],
  leader_pid: [int4],
  usesysid: [oid, ({ session }) => session.sessionUserOid],
  usename: [name, ({ session }, viewer) => viewer.identity.nameOf(session.sessionUserOid)],
  application_name: [text, ({ session }) => session.getSetting("application_name")],
  client_addr: [
    inet,
    ({ session: { client } }, viewer) =>
      client.address.host && inet.parse(client.address.host, viewer.environment()),
  ],
  client_hostname: [text],
  client_port: [int4, ({ session }) => session.client.address.port],
  backend_start: [timestamptz, ({ session }) => session.connectedAt],
  xact_start: [timestamptz, ({ session: { block } }) => (block.status === "idle" ? null : block.startedAt)],
  query_start: [timestamptz, ({ session }) => session.statementStart],
  state_change: [
    timestamptz,
    ({ session }) => (session.isActive ? session.statementStart : session.idleSince),
  ],
  wait_event_type: [text, ({ session, awaited }) => (awaited ? "Lock" : session.isActive ? null : "Client")],
  wait_event: [
    text,
    ({ session, awaited }) => (awaited ? LOCK_TYPES[awaited.kind] : session.isActive ? null : "ClientRead"),
  ],
  state: [text, ({ session }) => stateOf(session)],
  backend_xid: [xid],
  backend_xmin: [xid],
  query_id: [int8],
  query: [
    text,
    ({ session }, viewer) =>
      mayWatch(viewer, session.sessionUserOid) ? shownText(session, session.queryText) : HIDDEN_QUERY,
  ],
  backend_type: [text, () => "client backend"],
});

defineView(
  13805,
  "pg_stat_ssl",
  function* ({ instance }) {
    return instance.sessions.values();
  },
  {
    pid: [int4, ({ processId }) => processId],
    ssl: [bool, ({ client }) => client.cipher !== undefined],
    version: [text, ({ client }) => client.cipher?.version],
    cipher: [text, ({ client }) => client.cipher?.name],
    bits: [int4, ({ client: { cipher } }) => cipher && (cipher.standardName.includes("_128_") ? 128 : 256)],
    client_dn: [text],
    client_serial: [numeric],
    issuer_dn: [text],
  },
);

/** An advisory lock's name is its database and its one or two keys. A single key is shown in halves. */
function advisoryKey(
  lock: ListedLock,
): { database: number; high: number; low: number; keyCount: number } | undefined {
  if (lock.kind !== "advisory") return undefined;
  const [database, ...keys] = String(lock.name).split("/").map(BigInt);
  const [high, low] = (keys.length === 1 ? [keys[0] >> 32n, keys[0]] : keys).map((half) =>
    Number(BigInt.asUintN(32, half)),
  );
  return { database: Number(database), high, low, keyCount: keys.length };
}

function databaseOf(lock: ListedLock, { instance }: Session): number | undefined {
  return lock.kind === "relation"
    ? instance.sessions.get(lock.processId)?.databaseOid
    : advisoryKey(lock)?.database;
}

defineView(13804, "pg_locks", ({ engine }) => engine.listLocks(), {
  locktype: [text, ({ kind }) => LOCK_TYPES[kind]],
  database: [oid, databaseOf],
  relation: [oid, (lock) => (lock.kind === "relation" ? lock.name : null)],
  page: [int4],
  tuple: [int2],
  virtualxid: [text],
  transactionid: [xid],
  classid: [oid, (lock) => advisoryKey(lock)?.high],
  objid: [oid, (lock) => advisoryKey(lock)?.low],
  objsubid: [int2, (lock) => advisoryKey(lock)?.keyCount],
  virtualtransaction: [text],
  pid: [int4, ({ processId }) => processId],
  mode: [text, ({ mode }) => `${mode[0].toUpperCase()}${mode.slice(1)}Lock`],
  granted: [bool, ({ granted }) => granted],
  fastpath: [bool, () => false],
  waitstart: [timestamptz],
});

waitingScalar({
  name: "pg_blocking_pids",
  args: [int4],
  returns: arrayOf(int4),
  volatility: "volatile",
  needsSession: true,
  *run(processId) {
    const awaited = (yield* sessionIn(this).engine.listLocks()).filter(
      (lock) => lock.processId === processId,
    );
    return makeArray([...new Set(awaited.flatMap(({ blockers }) => blockers))]);
  },
});
