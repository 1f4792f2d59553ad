// DECLARE, FETCH, MOVE and CLOSE.
import type { FetchStmt } from "@pgsql/types";
import { isDdl } from "../../exec/ddl/execute.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { Cursor } from "../session/cursor.js";
import { resolveCached } from "../session/plan-cache.js";
import { cannotRun, Portal } from "../session/portals.js";
import { StreamRows } from "../session/result.js";
import type { Session } from "../session/session.js";
import { Statement, type Handler } from "../session/statement.js";
import { KEY_PART, withRowKeys } from "./current-of.js";
import { LockedRows } from "./locked-rows.js";
import { query, runQuery } from "./query.js";
import { onlyInBlock } from "./transaction-control.js";

/** The bits of `DeclareCursorStmt.options`. */
const BINARY = 0x01;
const SCROLL = 0x02;
const NO_SCROLL = 0x04;
const INSENSITIVE = 0x08;
const ASENSITIVE = 0x10;
const HOLD = 0x20;
/** How the parser spells FETCH ALL. */
const ALL = 2 ** 31 - 1;

const invalidDefinition = (message: string): SqlError =>
  new SqlError(SqlState.invalidCursorDefinition, message);

function cursorQuery(statement: Statement): Statement {
  const node = statement.body("DeclareCursorStmt").query!;
  if (isDdl(node)) throw new SqlError(SqlState.syntaxError, "SELECT ... INTO is not allowed here");
  return (statement.inner ??= new Statement({ ...statement.parsed, node }, query, (resolved) =>
    withRowKeys(resolved, resolved.writtenTables.length > 0),
  ));
}

function checkOptions(options: number, locksRows: boolean): void {
  const has = (bits: number): boolean => (options & bits) === bits;
  if (has(SCROLL | NO_SCROLL)) throw invalidDefinition("cannot specify both SCROLL and NO SCROLL");
  if (has(INSENSITIVE | ASENSITIVE))
    throw invalidDefinition("cannot specify both ASENSITIVE and INSENSITIVE");
  if (!locksRows) return;
  if (has(HOLD) || has(SCROLL)) throw unsupported("a held or scrollable cursor that writes or locks rows");
  if (has(INSENSITIVE)) throw invalidDefinition("an insensitive cursor cannot lock rows");
}

export const declareCursor: Handler = {
  describe: (session, statement, declared) => ({
    parameterTypes: resolveCached(session, cursorQuery(statement), declared).parameterTypes,
  }),

  *run(session, invocation) {
    const { portalname: name = "", options = 0 } = invocation.statement.body("DeclareCursorStmt");
    const statement = cursorQuery(invocation.statement);
    const { resolved, fields, parameterTypes } = resolveCached(session, statement, invocation.parameterTypes);
    const locksRows = resolved.writtenTables.length > 0;
    checkOptions(options, locksRows);
    const [held, binary, scrollable] = [HOLD, BINARY, SCROLL].map((bit) => (options & bit) !== 0);
    if (!held && !session.inTransactionBlock) throw onlyInBlock("DECLARE CURSOR");
    session.refuseInMaintenance("declare a cursor");
    session.portals.expectFree(name);

    const result = yield* runQuery(session, { ...invocation, statement }, true);
    const scrolling = scrollable ? "always" : options & NO_SCROLL || locksRows ? "never" : "whileInMemory";
    const { queryText: text, statementStart: preparedAt } = session;
    const prepared = { statement, parameterTypes, fields, text, preparedAt, fromSql: true };
    const portal = new Portal(prepared, invocation.parameters, binary, {
      held,
      binary,
      scrollable: scrolling !== "never",
    });
    const origins = resolved.results!.slice(fields!.length).map(({ origin }) => origin!);
    const rows = locksRows ? new LockedRows(session, result.rows!, origins) : result.rows!;
    portal.result = { ...result, rows: new Cursor(rows, session.newSpool(), scrolling) };
    portal.keyTables = origins.map(({ table, columnId }) => (columnId === KEY_PART ? table : 0));
    session.portals.add(name, portal);
    return { tag: "DECLARE CURSOR" };
  },
};

/** A portal that a Bind message made can be fetched from too. */
function* cursorOf(session: Session, portal: Portal, name: string): Task<Cursor> {
  const { statement, parameterTypes, fields } = portal.prepared;
  if (portal.isBroken || !statement || !fields) throw cannotRun(name);
  portal.isBroken = true;
  const result =
    portal.result ?? (yield* session.run({ statement, parameterTypes, parameters: portal.parameters }));
  const cursor =
    result.rows instanceof Cursor ? result.rows : new Cursor(result.rows!, session.newSpool(), "never");
  portal.result = { ...result, rows: cursor };
  return cursor;
}

function* take(count: number, step: (limit: number) => Task<Batch | undefined>): Stream {
  for (let left = count; left > 0;) {
    const batch = yield* step(left);
    if (!batch) return;
    left -= batch.count;
    yield batch;
  }
}

/** Moves to a position, and gives the row there if there is one. */
function* rowAt(cursor: Cursor, position: number): Stream {
  yield* cursor.moveTo(Math.max(position - 1, 0));
  if (position > 0) yield* take(1, (limit) => cursor.next(limit));
}

function* fetchRows(cursor: Cursor, { direction, howMany }: FetchStmt): Stream {
  const given = Number(howMany ?? 0);
  if (direction === "FETCH_ABSOLUTE") {
    if (given < 0) yield* cursor.moveTo(Infinity);
    return yield* rowAt(cursor, given < 0 ? cursor.position + given : given);
  }
  if (given === 0) return cursor.isOnRow ? yield* rowAt(cursor, cursor.position) : undefined;
  if (direction === "FETCH_RELATIVE") return yield* rowAt(cursor, cursor.position + given);
  const count = given === ALL ? Infinity : Math.abs(given);
  const isForward = (direction === "FETCH_FORWARD") === given > 0;
  yield* take(count, (limit) => (isForward ? cursor.next(limit) : cursor.previous(limit)));
}

export const fetch: Handler = {
  describe(session, statement) {
    const { portalname = "", ismove } = statement.body("FetchStmt");
    return {
      parameterTypes: [],
      fields: ismove ? undefined : session.portals.find(portalname)?.prepared.fields,
    };
  },

  *run(session, { statement }) {
    const node = statement.body("FetchStmt");
    const { portalname: name = "", ismove = false } = node;
    const portal = session.portals.expect(name, "cursor");
    const cursor = yield* cursorOf(session, portal, name);
    session.preventRetry();
    function* stream(): Stream {
      portal.isBroken = true;
      yield* fetchRows(cursor, node);
      portal.isBroken = false;
    }
    portal.isBroken = false;
    if (!ismove) {
      const rows = new StreamRows(cursor.fields, cursor.types, stream());
      return { tag: "FETCH", count: 0, rows, binary: portal.options?.binary };
    }
    if (!node.howMany && node.direction !== "FETCH_ABSOLUTE")
      return { tag: "MOVE", count: Number(cursor.isOnRow) };
    let count = 0;
    for (const item of stream()) {
      if (item instanceof Wait) yield item;
      else count += item.count;
    }
    return { tag: "MOVE", count };
  },
};

export const closeCursor: Handler = {
  *run(session, { statement }) {
    const { portalname: name } = statement.body("ClosePortalStmt");
    session.preventRetry();
    if (name === undefined) {
      session.portals.closeNamed();
      return { tag: "CLOSE CURSOR ALL" };
    }
    session.portals.expect(name, "cursor");
    session.portals.close(name);
    return { tag: "CLOSE CURSOR" };
  },
};
