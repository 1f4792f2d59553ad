// Files in FROM: read_parquet, and foreign tables.
import type { ColumnDef, FuncCall, RangeFunction } from "@pgsql/types";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Field } from "../../../sql/core/type.js";
import { fixedToNumeric, storedType } from "../../../sql/types/fixed.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Assignment, ExternalScan, Plan } from "../../plan/plan.js";
import { call, constant, extended } from "../build.js";
import { syntaxError } from "../errors.js";
import { checkPlainSyntax } from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import { resolveTypeName } from "../names/types.js";
import { newRange, type Scope } from "../scope.js";
import { coerceArgument, coerceToColumn } from "../typing/coerce.js";
import { setCollation } from "../typing/collations.js";
import { baseOf } from "../typing/kinds.js";
import type { Source } from "./from.js";
import { relationRange } from "./tables.js";

const FUNCTION_NAME = "read_parquet";
const USAGE = `${FUNCTION_NAME}('file')`;

type Declared = Field & { readonly collation?: string };

/** `values` are the columns in their declared types. */
function scanFiles(
  source: Pick<ExternalScan, "path" | "table" | "name" | "isInferred" | "fileRows">,
  declared: readonly Declared[],
  scope: Scope,
): { plan: Plan; values: Expr[] } {
  const fields = declared.map((column): Field => {
    const { type, typmod } = baseOf(column);
    return { name: column.name, type, typmod };
  });
  const columns = fields.map((field, position) => ({
    column: scope.state.newColumn(field.name, { type: storedType(field), typmod: field.typmod }),
    position,
  }));
  const conversions: Assignment[] = [];
  const values = columns.map(({ column: stored }, position) => {
    const { name, type, typmod } = fields[position];
    setCollation(stored, declared[position].collation, scope);
    if (stored.type === declared[position].type) return columnRef(stored);
    const base =
      stored.type === type ? columnRef(stored) : call(fixedToNumeric, [columnRef(stored)], type, typmod);
    const value = coerceToColumn(base, declared[position], scope);
    const column = scope.state.newColumn(name, declared[position]);
    setCollation(column, declared[position].collation, scope);
    conversions.push({ column, value });
    return columnRef(column);
  });
  return { plan: extended({ kind: "ExternalScan", ...source, fields, columns }, conversions), values };
}

export function scanForeignTable(table: TableDefinition, alias: string | undefined, scope: Scope): Source {
  const options = new Map(table.foreign!.options);
  const path = options.get("filename")!;
  const format = options.get("format")?.toLowerCase() ?? "text";
  scope.state.dependencies.add(table.oid);
  const fileRows = estimatedRows(path, format, true, scope);
  const source = { path: constant(text, path), table: table.oid, name: table.name, fileRows };
  const { plan, values } = scanFiles(source, table.columns, scope);
  return { plan, range: relationRange(table, values, alias) };
}

function estimatedRows(path: string, format: string, isGranted: boolean, scope: Scope): number | undefined {
  const rows = scope.context.files?.estimateRows(path, format, isGranted);
  // A plan is made again when a file has grown or shrunk much.
  scope.state.fileVersions.push(String(Math.round(Math.log2((rows ?? 0) + 1))));
  return rows;
}

/** A user's function of that name takes its place. */
function isReadParquet({ funcname }: FuncCall, { context }: Scope): boolean {
  const [name, schema] = namesOf(funcname).toReversed();
  if (name !== FUNCTION_NAME) return false;
  if (schema !== undefined) return schema === "pg_catalog" || schema === "spandrel";
  return context.searchPath.every((oid) => context.catalog.functionsNamed(oid, name).length === 0);
}

/** A view keeps the columns that its files had when it was made. */
function inferredFields(
  path: Expr,
  location: number | undefined,
  { state, context }: Scope,
): readonly Field[] {
  if (path.kind !== "Constant" || path.value === null) {
    throw unsupported(`${FUNCTION_NAME} with neither a literal path nor a column definition list`, {
      hint: `Write ${USAGE}, or ${FUNCTION_NAME}(expression) AS t (name type, ...).`,
      location,
    });
  }
  const bound = state.surroundings.files?.find((file) => file.path === path.value);
  if (bound) return bound.fields;
  if (!context.files) throw unsupported(`${FUNCTION_NAME} in this place`, { location });
  const { version, ...described } = context.files.describeParquet(path.value as string);
  state.files.push(described);
  state.fileVersions.push(version);
  return described.fields;
}

function declaredFields(definitions: readonly ColumnDef[], { context }: Scope): Field[] {
  return definitions.map(({ colname, typeName, location }, index) => {
    if (definitions.findIndex((other) => other.colname === colname) < index)
      throw new SqlError(SqlState.duplicateColumn, `column name "${colname}" specified more than once`, {
        location,
      });
    return { name: colname!, ...resolveTypeName(typeName!, context) };
  });
}

/** Undefined if the call is of another function. */
export function resolveReadParquet(syntax: RangeFunction, outer: Scope): Source | undefined {
  const [node, ownDefinitions] = itemsOf(syntax.functions![0]);
  const written = fieldsOf(node, "FuncCall");
  if (!written || !isReadParquet(written, outer)) return undefined;
  const { args = [], location } = written;
  checkPlainSyntax(written);
  if (syntax.functions!.length > 1 || syntax.ordinality)
    throw unsupported(`${FUNCTION_NAME} with ORDINALITY or beside other functions`, { location });
  if (args.length !== 1 || "NamedArgExpr" in args[0])
    throw syntaxError(`${FUNCTION_NAME} takes a path and nothing else: ${USAGE}`, location);
  const scope = outer.in("fromFunction");
  const path = coerceArgument(resolveExpression(args[0], scope), text, FUNCTION_NAME, scope);
  const definitions = listOf(syntax.coldeflist ?? itemsOf(ownDefinitions), "ColumnDef");
  const isInferred = definitions.length === 0;
  const fields = isInferred ? inferredFields(path, location, scope) : declaredFields(definitions, scope);
  const literal = path.kind === "Constant" ? (path.value as string | null) : null;
  const fileRows = literal === null ? undefined : estimatedRows(literal, "parquet", false, scope);
  const { plan, values } = scanFiles({ path, name: FUNCTION_NAME, isInferred, fileRows }, fields, scope);
  const columns = fields.map(({ name }, position) => ({ name, value: values[position] }));
  return { plan, range: newRange({ name: FUNCTION_NAME, columns }) };
}
