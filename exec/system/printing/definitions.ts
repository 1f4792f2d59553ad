// The definitions of indexes, constraints and functions, as the statements that would make them.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { plain } from "../../../planner/resolver/index.js";
import { keyColumnIdsOf, type TableConstraint } from "../../../sql/catalog/constraints.js";
import {
  type CheckConstraint,
  type ForeignKey,
  type FunctionDefinition,
  type FunctionParameter,
  type IndexDefinition,
  type IndexKey,
  type ReferentialAction,
  type TableDefinition,
} from "../../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteString, splitIdentifiers } from "../../../sql/catalog/identifiers.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import type { Deferral } from "../../../sql/catalog/triggers.js";
import { formatType, routineKind, qualifiedName, relationName } from "../../../sql/catalog/visibility.js";
import { parseExpression } from "../../../planner/parser/parse.js";
import { kindOf } from "../../../planner/parser/nodes.js";
import { float4 } from "../../../sql/types/float.js";
import type { Subject } from "../../ddl/expressions.js";
import type { Signature } from "../built-in-functions.js";
import { present } from "./printed.js";
import { printExpression } from "./stored-sql.js";

const columnName = (table: TableDefinition, id: number): string =>
  quoteIdentifier(columnWithId(table, id).name);
const columnList = (table: TableDefinition, ids: readonly number[]): string =>
  `(${ids.map((id) => columnName(table, id)).join(", ")})`;

const CALL_LIKE = /^(FuncCall|CoalesceExpr|MinMaxExpr|SQLValueFunction)$/;

/** `position` counts from 1, through the keys and then the included columns. */
export function printIndexColumn(
  scope: ResolveContext,
  index: IndexDefinition,
  position: number,
  pretty: boolean,
): string {
  const table = scope.catalog.expect("table", index.table);
  const sources = [
    ...index.keys.map(({ source }) => source),
    ...index.includedColumnIds.map((columnId) => ({ columnId })),
  ];
  const source = sources.at(position - 1);
  if (!source) return "";
  if ("columnId" in source) return columnName(table, source.columnId);
  const text = printExpression(scope, source.sql, { subject: table, pretty });
  return CALL_LIKE.test(kindOf(parseExpression(source.sql))) && !text.startsWith("(") ? text : `(${text})`;
}

/** Those of pg_trgm are in its schema. */
function operatorClassName({ catalog, databaseOid, searchPath }: ResolveContext, name: string): string {
  const schema = name.endsWith("_trgm_ops")
    ? catalog.find("extension", databaseOid, "pg_trgm")?.schema
    : undefined;
  return schema === undefined || searchPath.includes(schema)
    ? name
    : qualifiedName(catalog, { name, parent: schema });
}

function keyOptions(scope: ResolveContext, { descending, nullsFirst, operatorClass }: IndexKey): string {
  return present(
    operatorClass && operatorClassName(scope, operatorClass),
    descending && "DESC",
    nullsFirst !== descending && (nullsFirst ? "NULLS FIRST" : "NULLS LAST"),
  );
}

export function printIndex(scope: ResolveContext, index: IndexDefinition, pretty: boolean): string {
  const { catalog } = scope;
  const table = catalog.expect("table", index.table);
  const keys = index.keys.map((key, part) =>
    present(printIndexColumn(scope, index, part + 1, pretty), keyOptions(scope, key)),
  );
  return present(
    `CREATE${index.unique ? " UNIQUE" : ""} INDEX ${quoteIdentifier(index.name)}`,
    `ON ${table.partitioning ? "ONLY " : ""}${pretty ? relationName(scope, table) : qualifiedName(catalog, table)} USING ${index.method} (${keys.join(", ")})`,
    index.includedColumnIds.length > 0 && `INCLUDE ${columnList(table, index.includedColumnIds)}`,
    index.interleavedIn !== undefined &&
      `INTERLEAVE IN ${relationName(scope, catalog.expect("table", index.interleavedIn))}`,
    index.nullsNotDistinct && "NULLS NOT DISTINCT",
    index.options &&
      `WITH (${index.options.map(([name, value]) => `${name}=${quoteString(value)}`).join(", ")})`,
    index.predicateSql && `WHERE ${printExpression(scope, index.predicateSql, { subject: table, pretty })}`,
  );
}

/** `setNull` is `SET NULL`. */
export const actionName = (action: ReferentialAction): string => action.replace(/[A-Z]/, " $&").toUpperCase();

const printDeferral = (deferral: Deferral | undefined): string =>
  present(deferral?.deferrable && "DEFERRABLE", deferral?.initiallyDeferred && "INITIALLY DEFERRED");

function printExclusion(
  scope: ResolveContext,
  table: TableDefinition,
  index: IndexDefinition,
  pretty: boolean,
): string {
  const elements = index.keys.map((key, part) =>
    present(
      printIndexColumn(scope, index, part + 1, pretty),
      keyOptions(scope, key),
      "WITH",
      index.exclusionOperators![part],
    ),
  );
  return present(
    `EXCLUDE USING ${index.method} (${elements.join(", ")})`,
    index.predicateSql && `WHERE (${printExpression(scope, index.predicateSql, { subject: table, pretty })})`,
    printDeferral(index.deferral),
  );
}

function printForeignKey(scope: ResolveContext, table: TableDefinition, key: ForeignKey): string {
  const parent = scope.catalog.expect("table", key.parentTable);
  return present(
    `FOREIGN KEY ${columnList(table, key.columnIds)}`,
    `REFERENCES ${relationName(scope, parent)}${columnList(parent, key.parentColumnIds)}`,
    key.matchFull && "MATCH FULL",
    key.onUpdate !== "noAction" && `ON UPDATE ${actionName(key.onUpdate)}`,
    key.onDelete !== "noAction" && `ON DELETE ${actionName(key.onDelete)}`,
    key.onDeleteColumnIds && columnList(table, key.onDeleteColumnIds),
    printDeferral(key),
    key.notValid && "NOT VALID",
  );
}

export function printCheck(
  scope: ResolveContext,
  subject: Subject,
  { sql, noInherit, notValid }: CheckConstraint,
  pretty: boolean,
): string {
  return present(
    `CHECK (${printExpression(scope, sql, { subject, pretty })})`,
    noInherit && "NO INHERIT",
    notValid && "NOT VALID",
  );
}

export function printConstraint(
  scope: ResolveContext,
  table: TableDefinition,
  constraint: TableConstraint,
  pretty: boolean,
): string {
  switch (constraint.kind) {
    case "notNull":
      return `NOT NULL ${quoteIdentifier(constraint.column.name)}`;
    case "check":
      return printCheck(scope, table, constraint, pretty);
    case "foreignKey":
      return printForeignKey(scope, table, constraint);
    case "exclusion":
      return printExclusion(scope, table, constraint.index, pretty);
    default: {
      const { index } = constraint;
      return present(
        constraint.kind === "unique" ? "UNIQUE" : "PRIMARY KEY",
        index.nullsNotDistinct && "NULLS NOT DISTINCT",
        columnList(table, keyColumnIdsOf(index)),
        index.includedColumnIds.length > 0 && `INCLUDE ${columnList(table, index.includedColumnIds)}`,
        printDeferral(index.deferral),
      );
    }
  }
}

export function printParameterDefault(
  scope: ResolveContext,
  { defaultSql, type }: FunctionParameter,
): string | undefined {
  return defaultSql && printExpression(scope, defaultSql, { target: plain(type) });
}

function printParameter(
  scope: ResolveContext,
  parameter: FunctionParameter,
  withDefault: boolean,
  showsIn = false,
): string {
  const { mode, name, type, defaultSql } = parameter;
  return present(
    (showsIn || mode !== "in") && mode !== "table" && mode.toUpperCase(),
    name && quoteIdentifier(name),
    formatType(scope, type),
    withDefault && defaultSql && `DEFAULT ${printParameterDefault(scope, parameter)}`,
  );
}

export function printParameters(
  scope: ResolveContext,
  { parameters, isProcedure }: Signature,
  withDefaults: boolean,
): string {
  return parameters
    .filter(({ mode }) => mode !== "table")
    .map((parameter) => printParameter(scope, parameter, withDefaults, isProcedure))
    .join(", ");
}

export function printResult(scope: ResolveContext, { parameters, returns, returnsSet }: Signature): string {
  const columns = parameters
    .filter(({ mode }) => mode === "table")
    .map((parameter) => printParameter(scope, parameter, false));
  return columns.length > 0
    ? `TABLE(${columns.join(", ")})`
    : present(returnsSet && "SETOF", formatType(scope, returns));
}

/** Undefined for a body that was written as a string. */
export function printSqlBody({ body, bodyForm }: FunctionDefinition): string | undefined {
  return (
    bodyForm && (bodyForm === "return" ? body.replace("SELECT", "RETURN") : `BEGIN ATOMIC\n ${body}\nEND`)
  );
}

export function printFunction(scope: ResolveContext, fn: FunctionDefinition): string {
  const kind = routineKind(fn);
  let quote = `$${kind}$`;
  while (fn.body.includes(quote.slice(0, -1))) quote = `${quote.slice(0, -1)}x$`;
  const traits = present(
    fn.volatility !== "volatile" && fn.volatility.toUpperCase(),
    fn.parallel !== "unsafe" && `PARALLEL ${fn.parallel.toUpperCase()}`,
    fn.strict && "STRICT",
    fn.securityDefiner && "SECURITY DEFINER",
    fn.leakproof && "LEAKPROOF",
    (fn.cost ?? 100) !== 100 && `COST ${float4.format(fn.cost!, scope.environment)}`,
    (fn.rows ?? 1000) !== 1000 && `ROWS ${float4.format(fn.rows!, scope.environment)}`,
  );
  const lines = [
    `CREATE OR REPLACE ${kind.toUpperCase()} ${qualifiedName(scope.catalog, fn)}(${printParameters(scope, fn, true)})`,
    !fn.isProcedure && ` RETURNS ${printResult(scope, fn)}`,
    ` LANGUAGE ${fn.language}`,
    traits && ` ${traits}`,
    ...(fn.settings ?? []).map(
      ([name, value]) =>
        ` SET ${quoteIdentifier(name)} TO ${name === "search_path" ? (splitIdentifiers(value, ",") ?? [value]).map(quoteString).join(", ") : quoteString(value)}`,
    ),
    printSqlBody(fn) ?? `AS ${quote}${fn.body}${quote}`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}
