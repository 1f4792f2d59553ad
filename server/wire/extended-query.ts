// Parse, Bind, Describe, Execute and Close. All between two Syncs is one transaction, unless it has a BEGIN or a COMMIT.
import { typeWithOid } from "../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { unknown } from "../../sql/types/pseudo.js";
import { LARGE_TEXT_LENGTH, parseLarge } from "../large/large-text.js";
import { cannotRun, Portal } from "../session/portals.js";
import { expectSameFields, type Prepared } from "../session/prepared.js";
import type { Session } from "../session/session.js";
import type { Description, Statement } from "../session/statement.js";
import { expectStillValid } from "../statements/prepare.js";
import { query } from "../statements/query.js";
import { protocolViolation, type Message } from "./message.js";
import type { Output } from "./output.js";
import { readFormats, readParameters } from "./parameters.js";
import * as replies from "./replies.js";
import { sendRows } from "./rows.js";

const STATEMENT = "S".charCodeAt(0);
const PORTAL = "P".charCodeAt(0);
const NO_TYPES: readonly SqlType[] = [];

function readTypes(session: Session, message: Message): readonly (SqlType | undefined)[] {
  const count = message.uint16();
  if (count === 0) return NO_TYPES;
  return Array.from({ length: count }, () => {
    const oid = message.int32() >>> 0;
    if (oid === 0 || oid === unknown.oid) return undefined;
    const type = typeWithOid(session.catalog, oid);
    if (!type) throw new SqlError(SqlState.undefinedObject, `type with OID ${oid} does not exist`);
    return type;
  });
}

function describe(
  session: Session,
  statement: Statement | undefined,
  declared: readonly (SqlType | undefined)[],
): Description {
  const description = statement?.handler.describe?.(session, statement, declared);
  if (description && description.parameterTypes.length >= declared.length) return description;
  // A client may declare parameters that the statement does not use.
  return { parameterTypes: declared.map((type) => type ?? unknown), fields: description?.fields };
}

interface ParseRequest {
  readonly name: string;
  readonly text: string;
  readonly declared: readonly (SqlType | undefined)[];
}

export function parse(session: Session, output: Output, message: Message): Task | void {
  const name = message.string();
  const text = message.string();
  session.receive(text);
  if (name === "") session.prepared.remove(name);
  const declared = readTypes(session, message);
  message.expectEnd();
  if (text.length > LARGE_TEXT_LENGTH) return prepareLarge(session, output, { name, text, declared });
  const statements = session.instance.statements.of(session.settings.current.dialect).parse(text);
  prepare(session, output, { name, text, declared }, statements);
}

function* prepareLarge(session: Session, output: Output, request: ParseRequest): Task {
  prepare(session, output, request, yield* parseLarge(session, request.text));
}

function prepare(
  session: Session,
  output: Output,
  { name, text, declared }: ParseRequest,
  statements: readonly Statement[],
): void {
  if (statements.length > 1) {
    throw new SqlError(SqlState.syntaxError, "cannot insert multiple commands into a prepared statement");
  }
  const statement = statements.at(0);
  if (statement) session.expectRunnable(statement);
  const { parameterTypes, fields } = describe(session, statement, declared);
  const preparedAt = session.statementStart;
  session.prepared.add(name, { statement, text, parameterTypes, fields, preparedAt, fromSql: false });
  output.append(replies.PARSE_COMPLETE);
}

/** A query's columns are fixed when it is prepared. Those of FETCH or EXECUTE depend on what its name means now. */
function currentFields(
  session: Session,
  { statement, parameterTypes, fields }: Prepared,
): Description["fields"] {
  return statement?.handler === query ? fields : describe(session, statement, parameterTypes).fields;
}

export function bind(session: Session, output: Output, message: Message): void {
  const portalName = message.string();
  const statementName = message.string();
  const prepared = session.prepared.expectCurrent(statementName, session.catalog);
  session.receive(prepared.text);
  if (prepared.statement) session.expectRunnable(prepared.statement);
  session.block.open();
  const parameters = readParameters(message, prepared.parameterTypes, statementName, session.environment());
  const formats = readFormats(message);
  message.expectEnd();
  if (typeof formats !== "boolean") {
    const columnCount = currentFields(session, prepared)?.length ?? formats.length;
    if (formats.length !== columnCount) {
      throw protocolViolation(
        `bind message has ${formats.length} result formats but query has ${columnCount} columns`,
      );
    }
  }
  // Drivers prepare the statement again only if the refusal comes before BindComplete.
  expectStillValid(session, prepared);
  session.portals.add(portalName, new Portal(prepared, parameters, formats));
  output.append(replies.BIND_COMPLETE);
}

function readTarget(message: Message, command: string): { isPortal: boolean; name: string } {
  const kind = message.byte();
  const name = message.string();
  message.expectEnd();
  if (kind !== STATEMENT && kind !== PORTAL)
    throw protocolViolation(`invalid ${command} message subtype ${kind}`);
  return { isPortal: kind === PORTAL, name };
}

export function describeTarget(session: Session, output: Output, message: Message): void {
  const { isPortal, name } = readTarget(message, "DESCRIBE");
  const portal = isPortal ? session.portals.expect(name, "portal") : undefined;
  const prepared = portal?.prepared ?? session.prepared.expect(name);
  const fields = currentFields(session, prepared);
  if (fields) session.block.expectUsable();
  if (!portal) output.append(replies.parameterDescription(prepared.parameterTypes));
  output.append(fields ? replies.rowDescription(fields, portal?.formats ?? false) : replies.NO_DATA);
}

export function close(session: Session, output: Output, message: Message): void {
  const { isPortal, name } = readTarget(message, "CLOSE");
  if (isPortal) session.portals.close(name);
  else session.prepared.remove(name);
  output.append(replies.CLOSE_COMPLETE);
}

/** `isLast` if a Sync is known to follow. */
export function* execute(session: Session, output: Output, message: Message, isLast: boolean): Task {
  const name = message.string();
  const maxRows = message.int32();
  message.expectEnd();
  const portal = session.portals.expect(name, "portal");
  const { statement, parameterTypes, fields, text } = portal.prepared;
  if (!statement) return output.append(replies.EMPTY_QUERY);
  session.expectRunnable(statement);
  if (portal.isBroken || (portal.result && !portal.result.rows)) throw cannotRun(name);
  const { block } = session;
  session.queryText = text;
  session.activate();
  portal.isBroken = true;
  let { result } = portal;
  if (result) session.preventRetry();
  else {
    block.isEnding = isLast;
    block.isPaged = maxRows > 0;
    result = portal.result = yield* session.run({ statement, parameterTypes, parameters: portal.parameters });
    if (statement.handler === query) expectSameFields(fields, result.rows?.fields);
    if (block.status === "implicit") block.isShared = true;
  }
  const limit = maxRows > 0 ? maxRows : Infinity;
  const sent = result.rows
    ? yield* sendRows(output, result.rows, portal.formats, limit, session.environment())
    : 0;
  session.checkInterrupts();
  portal.isBroken = false;
  if (sent === limit) output.append(replies.PORTAL_SUSPENDED);
  else replies.writeCommandComplete(output, result, sent);
  session.completed(statement, (result.count ?? 0) + sent);
}
