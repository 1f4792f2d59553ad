// COPY, to and from the client, and from a file in the external directory. SQL writes no file and runs no program.
import type { CopyStmt, Node } from "@pgsql/types";
import { checkRequirements } from "../../exec/access/statements.js";
import { ColumnarExport } from "../../exec/columnar/export.js";
import { ColumnarLoader } from "../../exec/columnar/import.js";
import { CopyLoader, type CopyTarget } from "../../exec/copy/loader.js";
import { isBinaryFormat, isColumnar, readCopyOptions, type CopyOptions } from "../../exec/copy/options.js";
import { copyWriter } from "../../exec/copy/writer.js";
import type { ExternalFile } from "../../exec/external/directory.js";
import { chunksOf, directoryOf, requireServerFiles } from "../../exec/external/files.js";
import { planQuery, type Program } from "../../exec/program.js";
import { PlanningConditions } from "../../exec/routines/nested.js";
import { resolveContextOf, type StatementContext } from "../../exec/session.js";
import { resolveCopyFrom } from "../../planner/dml/index.js";
import type { Writable } from "../../planner/dml/stored-row.js";
import { nameNode, namesOf } from "../../planner/parser/nodes.js";
import { parseExpression } from "../../planner/parser/parse.js";
import { requireRelation } from "../../planner/resolver/index.js";
import type { ColumnDefinition } from "../../sql/catalog/definitions.js";
import { triggersOn } from "../../sql/catalog/triggers.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { BATCH_ROWS, type Batch, type Stream } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { resolveCached } from "../session/plan-cache.js";
import { tooLateToRerun, type Result, type Rows } from "../session/result.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import type { Spool } from "../../exec/spill/spool.js";
import type { Handler, Statement } from "../session/statement.js";
import { innerStatement, statementFor } from "./dispatch.js";
import { evaluateAs } from "./evaluate.js";
import { drain, query, runQuery } from "./query.js";

function copiedTable(session: Session, { relation, is_from: isFrom }: CopyStmt): CopyTarget {
  const found = requireRelation(relation!, resolveContextOf({ session, environment: session.environment() }));
  if (found.kind === "table" && !(isFrom ? found.materialized : found.foreign)) return found;
  if (found.kind === "view" && isFrom && triggersOn(found, "insteadOf", "row", "insert").length > 0)
    return found;
  const message = `cannot copy ${isFrom ? "to" : "from"} "${relation!.relname}", which is not a plain table`;
  throw new SqlError(SqlState.wrongObjectType, message, {
    hint: isFrom ? "A view needs an INSTEAD OF INSERT trigger." : "Try the COPY (SELECT ...) TO variant.",
  });
}

function copiedColumns(table: CopyTarget, { attlist }: CopyStmt): ColumnDefinition[] {
  if (!attlist) return table.columns.filter((column) => column.generatedSql === undefined);
  return namesOf(attlist).map((name, index, names) => {
    const column = table.columns.find((candidate) => candidate.name === name);
    if (!column) {
      throw new SqlError(
        SqlState.undefinedColumn,
        `column "${name}" of relation "${table.name}" does not exist`,
      );
    }
    if (column.generatedSql !== undefined) {
      throw new SqlError(SqlState.invalidColumnReference, `column "${name}" is a generated column`, {
        detail: "Generated columns cannot be used in COPY.",
      });
    }
    if (names.indexOf(name) < index)
      throw new SqlError(SqlState.duplicateColumn, `column "${name}" specified more than once`);
    return column;
  });
}

/**
 * The client sends its rows once, but the statement may be rerun. So batches are kept while they fit in memory,
 * and beyond that only for a table with parents or triggers, whose reads are what makes a rerun likely.
 */
class ReplayableFeed {
  context: StatementContext | undefined;
  readonly loader: CopyLoader | ColumnarLoader;
  readonly #source: Stream;
  readonly #spills: boolean;
  #kept: Spool | undefined;

  constructor(
    session: Session,
    table: CopyTarget,
    columns: readonly ColumnDefinition[],
    options: CopyOptions,
    hasColumnList: boolean,
    file: ExternalFile | undefined,
  ) {
    const { format } = options;
    const source = {
      environment: session.environment(),
      file,
      nextChunk: file ? chunksOf(file) : () => session.client.receiveCopyData(),
    };
    this.loader = isColumnar(format)
      ? new ColumnarLoader({ ...source, format, tableName: table.name, columns, takesAll: !hasColumnList })
      : new CopyLoader(table, columns, options, {
          ...source,
          defaults: (column, count) => this.#defaults(column, count),
        });
    this.#source = this.loader.batches();
    this.#spills =
      table.kind === "view" ||
      table.foreignKeys.length > 0 ||
      table.interleave?.onDelete !== undefined ||
      !!table.triggers?.length;
    this.#kept = session.newSpool();
  }

  *#defaults(column: ColumnDefinition, count: number): Task<(string | null)[]> {
    if (column.defaultSql === undefined) {
      throw new SqlError(SqlState.badCopyFileFormat, "unexpected default marker in COPY data", {
        detail: `Column "${column.name}" has no default value.`,
      });
    }
    const context = this.context!;
    const rows = yield* evaluateAs(
      context,
      [{ node: parseExpression(column.defaultSql), target: column }],
      count,
    );
    return rows.map(([value]) => (value === null ? null : column.type.format(value, context.environment)));
  }

  *batches(): Stream {
    if (!this.#kept) throw tooLateToRerun();
    yield* this.#kept.batches();
    try {
      for (let step = this.#source.next(); !step.done; step = this.#source.next()) {
        if (!(step.value instanceof Wait)) this.#keep(step.value);
        yield step.value;
      }
    } catch (error) {
      this.#forget(); // The source has ended, and a rerun would take that for the end of the data.
      throw error;
    }
  }

  #keep(batch: Batch): void {
    if (this.#kept?.isMemoryFull && !this.#spills) this.#forget();
    this.#kept?.append(batch);
  }

  /** The source may be half read, and hold a file or threads. */
  close(): void {
    this.#source.return();
    this.#forget();
  }

  #forget(): void {
    this.#kept?.close();
    this.#kept = undefined;
  }
}

const programs = new WeakMap<
  CopyStmt,
  { table: Writable; conditions: PlanningConditions; program: Program }
>();

function* programFor(
  context: StatementContext,
  node: CopyStmt,
  table: Writable,
  columns: readonly ColumnDefinition[],
): Task<Program> {
  const known = programs.get(node);
  if (known?.table === table && known.conditions.holdFor(context.session)) return known.program;
  const conditions = new PlanningConditions(context.session);
  const columnIds = columns.map(({ id }) => id);
  const resolved = resolveCopyFrom(table, columnIds, resolveContextOf(context), node.whereClause);
  const program = yield* planQuery(resolved, context);
  programs.set(node, { table, conditions, program });
  return program;
}

function* copyFrom(session: Session, node: CopyStmt): Task<Result> {
  let feed: ReplayableFeed | undefined;
  let file: ExternalFile | undefined;
  function* attempt(context: StatementContext): Task<number | undefined> {
    const table = copiedTable(session, node);
    const options = readCopyOptions(node.options, "FROM");
    const columns = copiedColumns(table, node);
    if (session.readOnly && (table.kind === "view" || table.persistence !== "temporary")) {
      throw new SqlError(
        SqlState.readOnlySqlTransaction,
        "cannot execute COPY FROM in a read-only transaction",
      );
    }
    // With the lock, the table keeps the shape that the rows are read for.
    yield* session.transaction.lockObject(table.oid, "rowExclusive");
    const program = yield* programFor(context, node, table, columns);
    checkRequirements(program.query, session);
    if (node.filename !== undefined) requireServerFiles(session.authority, "COPY from a file");
    if (!feed) {
      if (node.filename !== undefined) file ??= directoryOf(session).open(node.filename);
      feed = new ReplayableFeed(session, table, columns, options, node.attlist !== undefined, file);
      if (!file) session.client.startCopyIn(isBinaryFormat(options.format), columns.length);
    }
    feed.context = context;
    const inserted = yield* drain(program.run(context, [], { feed: feed.batches() }));
    // Unlike INSERT, COPY counts a row that it hands to a view's trigger whatever the trigger returns.
    return table.kind === "view" && !node.whereClause ? feed.loader.rowCount : inserted;
  }
  try {
    return { tag: "COPY", count: (yield* runStatement(session, attempt)) ?? 0 };
  } catch (error) {
    if (feed?.loader instanceof CopyLoader) feed.loader.locate(error);
    throw error;
  } finally {
    feed?.close();
    file?.close();
  }
}

function sourceQuery(session: Session, statement: Statement): Statement {
  const node = statement.body("CopyStmt");
  if (!node.query) {
    const targetList = copiedColumns(copiedTable(session, node), node).map(({ name }): Node => ({
      ResTarget: { val: { ColumnRef: { fields: [nameNode(name)] } } },
    }));
    const select: Node = {
      SelectStmt: { targetList, fromClause: [{ RangeVar: node.relation! }], op: "SETOP_NONE" },
    };
    return statementFor({ ...statement.parsed, node: select });
  }
  const inner = innerStatement(statement, node.query);
  if (inner.handler !== query) throw unsupported("COPY (SELECT INTO)");
  if (resolveCached(session, inner, null).fields) return inner;
  throw new SqlError(SqlState.featureNotSupported, "COPY query must have a RETURNING clause");
}

function* batchesOf(rows: Rows): Stream {
  for (let batch; (batch = yield* rows.next(BATCH_ROWS));) yield batch;
}

function sendRows(session: Session, rows: Rows, options: CopyOptions): Task<number> {
  const { format } = options;
  if (!isColumnar(format)) {
    const names = rows.fields.map(({ name }) => name);
    return session.client.copyOut(copyWriter(names, rows.types, options, session.environment()), rows);
  }
  const fields = rows.fields.map((field, position) => ({ ...field, type: rows.types[position] }));
  const file = new ColumnarExport(fields, { ...options, format }, session.environment());
  return session.client.copyFileOut(fields.length, (send) => file.run(batchesOf(rows), send));
}

function* copyTo(session: Session, statement: Statement): Task<Result> {
  const source = sourceQuery(session, statement);
  const options = readCopyOptions(statement.body("CopyStmt").options, "TO");
  const rows = (yield* runQuery(session, { statement: source, parameterTypes: null, parameters: [] })).rows!;
  try {
    return { tag: "COPY", count: yield* sendRows(session, rows, options) };
  } finally {
    rows.close();
  }
}

export const copy: Handler = {
  run(session, { statement }) {
    const node = statement.body("CopyStmt");
    const readsFile = node.is_from && !node.is_program && session.externalDirectory;
    if (node.filename !== undefined && !readsFile) {
      throw unsupported(`COPY with a ${node.is_program ? "program" : "file"} on the server`, {
        hint: "Use COPY FROM STDIN or TO STDOUT, as psql's \\copy does. Files can be read only under --external-dir.",
      });
    }
    return node.is_from ? copyFrom(session, node) : copyTo(session, statement);
  },
};
