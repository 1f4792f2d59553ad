// UPDATE and DELETE … WHERE CURRENT OF a cursor.
//
// A cursor's rows carry, after the columns that the client sees, the key of each table row that they came from.
// The statement is planned as if its WHERE compared the table's key with parameters, which are filled from there.
import type { CurrentOfExpr, Node } from "@pgsql/types";
import { resolveContextOf } from "../../exec/session.js";
import { fieldsOf } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { columnRef, type Column, type Expr } from "../../planner/plan/expr.js";
import type { Plan, Scan } from "../../planner/plan/plan.js";
import type { Query } from "../../planner/plan/query.js";
import { inputsOf, mapInputs, outputColumns } from "../../planner/plan/walk.js";
import { and, call, filtered, requireRelation } from "../../planner/resolver/index.js";
import { passThrough } from "../../planner/properties/columns.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { operatorsNamed, type ScalarFunction } from "../../sql/core/function.js";
import type { Row } from "../../sql/core/value.js";
import { bool } from "../../sql/types/boolean.js";
import { fixedComparisons } from "../../sql/types/fixed.js";
import { Cursor } from "../session/cursor.js";
import { resolveCached } from "../session/plan-cache.js";
import type { Session } from "../session/session.js";
import { Statement, type Handler } from "../session/statement.js";
import { query, runQuery } from "./query.js";

const PASSES_ROWS = new Set<Plan["kind"]>(["Project", "Filter", "Sort", "Top", "Limit", "LockRows", "Join"]);

const keyOf = (scan: Scan): Column[] =>
  scan.index.key.map(({ position }) => scan.columns.find((each) => each.position === position)!.column);

/** The scans of which each output row stands for one row. A join has such scans only where it locks them. */
function updatableScans(plan: Plan): Scan[] {
  const scans: Scan[] = [];
  const lockedKeys = new Set<number>();
  let isJoined = false;
  function visit(operator: Plan): void {
    if (operator.kind === "Scan") scans.push(operator);
    if (operator.kind === "LockRows") lockedKeys.add(operator.key[0].id);
    isJoined ||= operator.kind === "Join";
    if (PASSES_ROWS.has(operator.kind)) inputsOf(operator).forEach(visit);
  }
  visit(plan);
  const chosen = scans.filter((scan) => !isJoined || lockedKeys.has(keyOf(scan)[0].id));
  return chosen.filter((scan) => !chosen.some((other) => other !== scan && other.table === scan.table));
}

function passingOn(plan: Plan, columns: readonly Column[]): Plan {
  if (!PASSES_ROWS.has(plan.kind)) return plan;
  const rewritten = mapInputs(plan, (input) => passingOn(input, columns));
  if (rewritten.kind !== "Project") return rewritten;
  const has = (source: Plan, { id }: Column): boolean =>
    outputColumns(source).some((column) => column.id === id);
  const dropped = columns.filter((column) => has(rewritten.input, column) && !has(rewritten, column));
  return { ...rewritten, assignments: [...rewritten.assignments, ...dropped.map(passThrough)] };
}

/** In the `origin` of an added column, beside its table. With `wholeRows`, all its columns follow its key. */
export const KEY_PART = 0;
export const ROW_PART = -1;

/** For a cursor's query. */
export function withRowKeys(resolved: Query, wholeRows = false): Query {
  const keys = updatableScans(resolved.plan).flatMap((scan) => [
    ...keyOf(scan).map((column) => ({ table: scan.table, column, columnId: KEY_PART })),
    ...(wholeRows ? scan.columns : []).map(({ column }) => ({
      table: scan.table,
      column,
      columnId: ROW_PART,
    })),
  ]);
  const results = keys.map(({ table, column, columnId }) => ({
    name: column.name,
    column,
    typmod: column.typmod,
    origin: { table, columnId },
  }));
  const plan = passingOn(resolved.plan, [...new Set(keys.map(({ column }) => column))]);
  return { ...resolved, plan, results: [...resolved.results!, ...results] };
}

function equals(column: Column, value: Expr): Expr {
  const { type } = column;
  const isFor = ({ comparison, args }: ScalarFunction): boolean =>
    comparison === "=" && args.every((arg) => arg === type);
  const fn = type.scale === undefined ? operatorsNamed("=").find(isFor) : fixedComparisons["="];
  if (fn) return call(fn, [columnRef(column), value]);
  return { kind: "Same", left: columnRef(column), right: value, type: bool, typmod: -1 };
}

/** The target is the first table that a writing statement scans. */
function targetScan(plan: Plan): Scan {
  if (plan.kind === "Scan") return plan;
  const first = plan.kind === "With" ? plan.input : inputsOf(plan).at(0);
  if (!first) throw unsupported("WHERE CURRENT OF on this relation");
  return targetScan(first);
}

function withKeyTest(resolved: Query): Query {
  const scan = targetScan(resolved.plan);
  const tests = keyOf(scan).map((column, part) => {
    const index = resolved.parameterTypes.length + part;
    return equals(column, { kind: "Parameter", index, type: column.type, typmod: -1 });
  });
  const rewrite = (plan: Plan): Plan =>
    plan === scan ? filtered(scan, and(tests)) : mapInputs(plan, rewrite);
  return { ...resolved, plan: rewrite(resolved.plan) };
}

function currentKey(session: Session, name: string, table: number): Row {
  const { result, keyTables = [] } = session.portals.expect(name, "cursor");
  const invalid = (complaint: string): SqlError =>
    new SqlError(SqlState.invalidCursorState, `cursor "${name}" ${complaint}`);
  const cursor = result?.rows;
  if (cursor instanceof Cursor && cursor.hasOutlivedTransaction)
    throw invalid("is held from a previous transaction");
  if (!(cursor instanceof Cursor) || !keyTables.includes(table)) {
    throw invalid(`is not a simply updatable scan of table "${session.catalog.get(table)!.name}"`);
  }
  if (!cursor.isOnRow) throw invalid("is not positioned on a row");
  return cursor
    .currentRow()
    .slice(cursor.fields.length)
    .filter((_, index) => keyTables[index] === table);
}

export function currentOfIn(node: Node): CurrentOfExpr | undefined {
  return fieldsOf(
    (fieldsOf(node, "UpdateStmt") ?? fieldsOf(node, "DeleteStmt"))?.whereClause,
    "CurrentOfExpr",
  );
}

function withoutWhere({ node }: ParsedStatement): Node {
  const update = fieldsOf(node, "UpdateStmt");
  return update
    ? { UpdateStmt: { ...update, whereClause: undefined } }
    : { DeleteStmt: { ...fieldsOf(node, "DeleteStmt"), whereClause: undefined } };
}

function byKey(outer: Statement): Statement {
  return (outer.inner ??= new Statement(
    { ...outer.parsed, node: withoutWhere(outer.parsed) },
    query,
    withKeyTest,
  ));
}

export const writeCurrentRow: Handler = {
  describe: (session, statement, declared) => resolveCached(session, byKey(statement), declared),

  run(session, { statement: outer, parameterTypes, parameters }) {
    const statement = byKey(outer);
    const { node } = outer.parsed;
    const { relation } = fieldsOf(node, "UpdateStmt") ?? fieldsOf(node, "DeleteStmt")!;
    const target = requireRelation(
      relation!,
      resolveContextOf({ session, environment: session.environment() }),
    );
    if (target.kind === "view") throw unsupported("WHERE CURRENT OF on a view");
    const key = currentKey(session, currentOfIn(node)!.cursor_name!, target.oid);
    return runQuery(session, { statement, parameterTypes, parameters: [...parameters, ...key] });
  },
};
