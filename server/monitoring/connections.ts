// What the log says of connections.
import { SqlState, type SqlError } from "../../sql/core/errors.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import type { Instance } from "../session/instance.js";
import type { Client, Session } from "../session/session.js";
import type { LogFields } from "./log.js";

export function sessionFields(session: Session): LogFields {
  return {
    pid: session.processId,
    user: session.identity.login.name,
    database: session.engine.catalog.get(session.databaseOid)?.name,
    application: session.getSetting("application_name") || undefined,
    client: session.client.address.host,
  };
}

const logsConnections = ({ instance }: Session): boolean => instance.settings.get("log_connections") === "on";

export function logSessionStart(session: Session): void {
  if (!logsConnections(session)) return;
  session.instance.log(
    "session started",
    { ...sessionFields(session), tls: session.client.cipher?.version },
    "info",
  );
}

export function logSessionEnd(session: Session, reason: SqlError): void {
  if (!logsConnections(session)) return;
  const fields = {
    ...sessionFields(session),
    duration_ms: (currentTimestamp() - session.connectedAt) / 1000,
    code: reason.code === SqlState.connectionFailure ? undefined : reason.code,
  };
  session.instance.log("session ended", fields, "info");
}

/** The messages of these errors repeat what the client sent, where a password may have been typed by mistake. */
const REFUSALS = new Map<string, string>([
  [SqlState.invalidPassword, "wrong user or password"],
  [SqlState.invalidAuthorizationSpecification, "not allowed to sign in"],
  [SqlState.insufficientPrivilege, "permission denied"],
  [SqlState.invalidCatalogName, "no such database"],
  [SqlState.tooManyConnections, "too many connections"],
]);

/** Says nothing of a client that only hung up or spoke another protocol, as health checks and scanners do. */
export function logRefusal(instance: Instance, client: Client, { code }: SqlError): void {
  const reason = REFUSALS.get(code);
  if (!reason) return;
  instance.monitor.refusedConnections++;
  instance.log(`connection refused: ${reason}`, { client: client.address.host, code });
}
