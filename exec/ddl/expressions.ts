// Expressions on their way into the catalog: checked by the resolver, and cut out as text.
import type { Node, TypeName } from "@pgsql/types";
import { startOf } from "../../planner/parser/nodes.js";
import { parseExpression } from "../../planner/parser/parse.js";
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import { operandsOf } from "../../planner/plan/walk.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import type { ClauseName } from "../../planner/resolver/clause.js";
import {
  coerceArgument,
  coerceToColumn,
  newRange,
  newScope,
  outputName,
  relationRange,
  resolveExpression,
  resolveTypeName,
  settle,
  type Range,
  type Scope,
} from "../../planner/resolver/index.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { CatalogObject, TableDefinition } from "../../sql/catalog/definitions.js";
import type { Triggered } from "../../sql/catalog/triggers.js";
import { typeOwnerWithOid } from "../../sql/catalog/user-types.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { Field, SqlType, Typed } from "../../sql/core/type.js";
import { GOOGLESQL_SCHEMA } from "../../sql/googlesql/declare.js";
import { isFromBundle } from "../../sql/protobuf/types.js";
import { bool } from "../../sql/types/boolean.js";
import { storedType } from "../../sql/types/fixed.js";
import type { Ddl, Scoped } from "./context.js";
import { typesWithin } from "./tables/columns.js";
import { Findings } from "./text/findings.js";
import { renameWholeRows, wholeRowsIn, withFixedNames } from "./text/stored-names.js";
import type { SqlForm } from "./text/stored-sql.js";

/** What an expression's names refer to: a table's columns, a domain's `value`, or a trigger's `old` and `new`. */
export type Subject = TableDefinition | Typed | { readonly triggered: Triggered } | undefined;

export interface StoredExpression {
  readonly sql: string;
  readonly dependencies: readonly number[];
}

export const resolveType = ({ scope }: Scoped, name: TypeName): Typed => resolveTypeName(name, scope);

function rangesOver(subject: Subject, { state }: Scope): Range[] {
  if (!subject) return [];
  if ("type" in subject)
    return [newRange({ columns: [{ name: "value", value: columnRef(state.newColumn("value", subject)) }] })];
  const rowOf = (relation: Triggered, alias?: string): Range =>
    relationRange(
      relation,
      relation.columns.map((column) => columnRef(state.newColumn(column.name, column))),
      alias,
    );
  return "triggered" in subject
    ? [rowOf(subject.triggered, "old"), rowOf(subject.triggered, "new")]
    : [rowOf(subject)];
}

/** For the SQL that `mapStoredSql` finds in an object. */
export function subjectIn(
  catalog: Catalog,
  object: CatalogObject | undefined,
  form: SqlForm = "expression",
): Subject {
  if (form === "condition") return { triggered: object as Triggered };
  if (object?.kind === "type") return object.shape.kind === "domain" ? object.shape.base : undefined;
  return object?.kind === "index"
    ? catalog.expect("table", object.table)
    : object?.kind === "table"
      ? object
      : undefined;
}

/** The scope of an expression that stands alone in a definition. */
export function scopeOver(context: ResolveContext, subject: Subject, clause: ClauseName = "check"): Scope {
  const root = newScope(context);
  return root.seeing(rangesOver(subject, root)).in(clause);
}

/** For SQL that is already in the catalog. */
export function resolveSql(
  { scope: context }: Scoped,
  sql: string,
  subject: Subject,
): { expr: Expr; scope: Scope } {
  const scope = scopeOver(context, subject);
  return { expr: scope.state.readingStoredText(() => resolveExpression(parseExpression(sql), scope)), scope };
}

/** The resolver lists a type by its own OID, which for a table's row type is not an object's. */
export function objectsUsed(ddl: Ddl, oids: Iterable<number>): number[] {
  const objects = [...oids].flatMap(
    (oid) => ddl.catalog.get(oid) ?? typeOwnerWithOid(ddl.catalog, oid) ?? [],
  );
  return [...new Set(objects.map(({ oid }) => oid))];
}

/** GoogleSQL's functions that print any value count as immutable, but a .proto's names may change. */
function printsProto(expr: Expr): boolean {
  if (expr.kind !== "Call" || expr.fn.schema !== GOOGLESQL_SCHEMA || expr.type.representation !== "text")
    return false;
  return expr.args.some(({ type }) => typesWithin(type).some(isFromBundle));
}

function isImmutable(ddl: Ddl, sql: string, subject: Subject): boolean {
  const holds = (expr: Expr): boolean =>
    !("fn" in expr && expr.fn.volatility !== "immutable") &&
    !printsProto(expr) &&
    operandsOf(expr).every(holds);
  // While it is observed, the resolver keeps a call to a user's function, with the volatility that was declared.
  const scope = scopeOver(new Findings(ddl.scope).context, subject);
  // As in PostgreSQL, it is also enough that the function's body is immutable once it is inlined.
  return holds(resolveExpression(parseExpression(sql), scope)) || holds(resolveSql(ddl, sql, subject).expr);
}

const MUST_BE_IMMUTABLE: Partial<Record<ClauseName, string>> = {
  generated: "generation expression is not immutable",
  indexExpression: "functions in index expression must be marked IMMUTABLE",
  indexPredicate: "functions in index predicate must be marked IMMUTABLE",
};

function typed(expr: Expr, clause: ClauseName, target: Field | undefined, scope: Scope): Expr {
  if (clause === "check") return coerceArgument(expr, bool, "CHECK", scope);
  if (clause === "indexPredicate") return coerceArgument(expr, bool, "WHERE", scope);
  return target ? coerceToColumn(expr, target, scope, "default expression") : settle(expr, scope);
}

/** Only a check may use the whole row, whose meaning changes with the table's columns, and partitions could not share it. */
function refuseWholeRow(node: Node, table: TableDefinition, clause: ClauseName): void {
  const [reference] = wholeRowsIn(node, table);
  if (!reference || (clause === "check" && !table.partitioning)) return;
  const { location } = reference;
  if (clause === "generated")
    throw new SqlError(
      SqlState.invalidObjectDefinition,
      "cannot use whole-row variable in column generation expression",
      { location },
    );
  throw unsupported("a whole-row reference in an index or a partitioned table", { location });
}

/** `target` is the column that gets its value. */
export function storeExpression(
  ddl: Ddl,
  node: Node,
  clause: ClauseName,
  subject: Subject,
  target?: Field,
): StoredExpression {
  const findings = new Findings(ddl.scope);
  const scope = scopeOver(findings.context, subject, clause);
  const written = resolveExpression(node, scope);
  const dependencies = objectsUsed(ddl, scope.state.dependencies);
  findings.readLiterals(typed(written, clause, target, scope));
  const respelled = ddl.respelling?.expression(node);
  if (subject && "layout" in subject && clause !== "transform")
    refuseWholeRow(respelled ? parseExpression(respelled) : node, subject, clause);
  const form = subject && "triggered" in subject ? "condition" : "expression";
  const named = withFixedNames(ddl, respelled ?? ddl.source.expression(node), form, dependencies, findings);
  const sql = clause === "check" && subject && "layout" in subject ? renameWholeRows(named, subject) : named;
  const complaint = MUST_BE_IMMUTABLE[clause];
  if (complaint && !isImmutable(ddl, sql, subject))
    throw new SqlError(SqlState.invalidObjectDefinition, complaint, { location: startOf(node) });
  return { sql, dependencies };
}

export function storedTypeOfSql(ddl: Ddl, table: TableDefinition, sql: string): SqlType {
  const { expr, scope } = resolveSql(ddl, sql, table);
  return storedType(settle(expr, scope));
}

/** Undefined for what has no name of its own, such as a sum. */
export const nameOfSql = (sql: string): string | undefined => outputName(parseExpression(sql));
