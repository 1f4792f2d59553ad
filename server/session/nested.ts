// What the session does for the statements within a routine.
import {
  outcomeOf,
  type BoundValues,
  type Outcome,
  type RoutineHost,
  type RowsOutcome,
} from "../../exec/routines/nested.js";
import { kindOf } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Query } from "../../planner/plan/query.js";
import type { ValueSettings } from "../../sql/core/environment.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import { BATCH_ROWS, batchFromRows, type Stream } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { withRowKeys } from "../statements/current-of.js";
import { commandName, statementFor } from "../statements/dispatch.js";
import { Cursor } from "./cursor.js";
import { Portal } from "./portals.js";
import { StreamRows, typesOf, type Result } from "./result.js";
import type { Session } from "./session.js";

/** These would end the transaction around the routine, or talk to the client in the middle of a statement. */
const REFUSED = new Set(["TransactionStmt", "CopyStmt", "DiscardStmt"]);

function* batchesOf({ rows, count }: Result): Stream<number | undefined> {
  if (!rows) return count;
  try {
    for (let batch = yield* rows.next(BATCH_ROWS); batch; batch = yield* rows.next(BATCH_ROWS)) yield batch;
  } finally {
    rows.close();
  }
  return undefined;
}

function* inBatches({ fields, rows }: RowsOutcome): Stream {
  let pending: Row[] = [];
  for (const item of rows) {
    if (item instanceof Wait) yield item;
    else if (pending.push(item) === BATCH_ROWS) {
      yield batchFromRows(pending, fields.length);
      pending = [];
    }
  }
  yield batchFromRows(pending, fields.length);
}

export class NestedStatements implements RoutineHost {
  readonly #session: Session;
  #unnamedCursors = 0;
  #running = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  get settings(): ValueSettings {
    return this.#session.settings.current.forValues;
  }

  get transactionStart(): number {
    return this.#session.block.startedAt;
  }

  get isRunning(): boolean {
    return this.#running > 0;
  }

  *asNested<Result>(task: Task<Result>): Task<Result> {
    this.#running++;
    try {
      return yield* task;
    } finally {
      this.#running--;
    }
  }

  withRowKeys(query: Query): Query {
    return withRowKeys(query);
  }

  *run(parsed: ParsedStatement, parameters?: BoundValues): Task<Outcome> {
    if (REFUSED.has(kindOf(parsed.node))) throw unsupported(`${commandName(parsed.node)} within a routine`);
    const statement = statementFor(parsed);
    const result = yield* this.asNested(
      statement.handler.run(this.#session, {
        statement,
        parameterTypes: parameters?.types ?? null,
        parameters: parameters?.values ?? [],
      }),
    );
    const { rows } = result;
    return outcomeOf(
      rows?.fields.map((field, index) => ({ ...field, type: rows.types[index] })),
      batchesOf(result),
    );
  }

  *openCursor(given: string | null, outcome: RowsOutcome, scrollable: boolean): Task<string> {
    const session = this.#session;
    const name = given ?? `<unnamed portal ${++this.#unnamedCursors}>`;
    session.portals.expectFree(name);
    const { keyTables = [] } = outcome;
    const fields = outcome.fields.slice(0, outcome.fields.length - keyTables.length);
    const rows = new Cursor(
      new StreamRows(fields, typesOf(fields), inBatches(outcome)),
      session.newSpool(),
      scrollable ? "always" : "never",
    );
    const { queryText: text, statementStart: preparedAt } = session;
    const statement = statementFor({ node: { SelectStmt: {} }, text, location: 0 });
    const portal = new Portal(
      { statement, parameterTypes: [], fields, text, preparedAt, fromSql: true },
      [],
      false,
      { held: false, binary: false, scrollable },
    );
    portal.keyTables = keyTables;
    portal.result = { tag: "SELECT", count: 0, rows };
    session.portals.add(name, portal);
    yield* rows.outliveTransaction();
    rows.hasOutlivedTransaction = false;
    return name;
  }

  closeCursor(name: string): void {
    this.#session.portals.close(name);
  }

  savepoint(): () => Task {
    const { block } = this.#session;
    const { undoLength, transaction } = block;
    const savepoint = transaction.savepoint();
    return () => {
      block.unwindTo(undoLength);
      return transaction.rollbackTo(savepoint);
    };
  }
}
