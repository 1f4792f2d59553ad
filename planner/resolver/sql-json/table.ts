// JSON_TABLE: a function gives the items that its paths find, and each column is a query on one of them.
import type { JsonTable, JsonTableColumn, JsonTablePathSpec, Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type Field, type Typed } from "../../../sql/core/type.js";
import { encodeString } from "../../../sql/json/parse.js";
import { jsonpath } from "../../../sql/json/path/type.js";
import { jsonTableRows, type RowPath, type TableClauses } from "../../../sql/json/standard/queries.js";
import { jsonb } from "../../../sql/json/types.js";
import { int4 } from "../../../sql/types/integer.js";
import { recordOf } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, listOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { constant, extended, plain } from "../build.js";
import { locating, syntaxError } from "../errors.js";
import { fieldValue } from "../expressions/rows.js";
import type { Source } from "../from/from.js";
import { resolveTypeName } from "../names/types.js";
import { newRange, type Scope } from "../scope.js";
import { isRowType } from "../typing/kinds.js";
import { isJsonType, resolveJsonValue } from "./formats.js";
import { askJson, behaviorOf, resolvePassing, type JsonQuestion, type Passing } from "./queries.js";

/** Gives each path two fields of the function's record, after those of the variables. */
class Layout {
  readonly fields: Field[];
  /** In the order of the result: a path's own columns, and then those of the paths nested in it. */
  readonly columns: { readonly syntax: JsonTableColumn; readonly slot: number }[] = [];
  readonly #names = new Set<string>();

  constructor(
    passing: Passing,
    readonly scope: Scope,
  ) {
    this.fields = passing.values.map(({ type }) => ({ name: "variable", ...plain(type) }));
  }

  pathText({ string, location }: JsonTablePathSpec): string {
    const written = fieldsOf(string, "A_Const")!.sval?.sval ?? "";
    return locating(location, () => jsonpath.parse(written, this.scope.context.environment));
  }

  add(path: JsonTablePathSpec, nodes: readonly Node[] | undefined): RowPath {
    this.#claim(path.name, path.name_location);
    const slot = this.fields.length;
    this.fields.push({ name: "item", ...plain(jsonb) }, { name: "ordinality", ...plain(int4) });
    const columns = listOf(nodes, "JsonTableColumn");
    const ordinalities = columns.filter(({ coltype }) => coltype === "JTC_FOR_ORDINALITY");
    if (ordinalities.length > 1)
      throw syntaxError("only one FOR ORDINALITY column is allowed", ordinalities[1].location);
    for (const syntax of columns.filter(({ coltype }) => coltype !== "JTC_NESTED")) {
      this.#claim(syntax.name, syntax.location);
      this.columns.push({ syntax, slot });
    }
    const nested = columns.filter(({ coltype }) => coltype === "JTC_NESTED");
    return {
      path: this.pathText(path),
      slot,
      nested: nested.map((each) => this.add(each.pathspec!, each.columns)),
    };
  }

  #claim(name: string | undefined, location: number | undefined): void {
    if (name === undefined) return;
    if (this.#names.has(name))
      throw new SqlError(SqlState.duplicateAlias, `duplicate JSON_TABLE column or path name: ${name}`, {
        location,
      });
    this.#names.add(name);
  }
}

function operationOf(
  { coltype, wrapper, quotes }: JsonTableColumn,
  { type }: Typed,
): JsonQuestion["operation"] {
  if (coltype === "JTC_EXISTS") return "JSON_EXISTS";
  const formatted = coltype === "JTC_FORMATTED" || wrapper !== "JSW_UNSPEC" || quotes !== "JS_QUOTES_UNSPEC";
  return formatted || isJsonType(type) || isRowType(type) || baseType(type).element
    ? "JSON_QUERY"
    : "JSON_VALUE";
}

export function resolveJsonTable(table: JsonTable, outer: Scope): Source {
  const scope = outer.in("fromFunction");
  const onError = behaviorOf(table.on_error) ?? "EMPTY_ARRAY";
  if (onError !== "ERROR" && onError !== "EMPTY_ARRAY")
    throw syntaxError("invalid ON ERROR behavior", table.on_error!.location, "Use EMPTY [ ARRAY ] or ERROR.");
  const document = resolveJsonValue(table.context_item!, scope, jsonb);
  const given = resolvePassing(table.passing, scope);
  const layout = new Layout(given, scope);
  const root = layout.add(table.pathspec!, table.columns);
  const clauses: TableClauses = { root, variables: given.names, failsOnError: onError === "ERROR" };
  const row = scope.state.newColumn("json_table", plain(recordOf(layout.fields)));
  const field = (position: number): Expr => fieldValue(columnRef(row), position);

  function columnValue(syntax: JsonTableColumn, slot: number): Expr {
    if (syntax.coltype === "JTC_FOR_ORDINALITY") return field(slot + 1);
    const returning = resolveTypeName(syntax.typeName!, scope.context);
    const path = constant(
      jsonpath,
      syntax.pathspec ? layout.pathText(syntax.pathspec) : `$.${encodeString(syntax.name!)}`,
    );
    const passing = { names: given.names, values: given.values.map((_, position) => field(position)) };
    return askJson(
      { operation: operationOf(syntax, returning), document: field(slot), path, passing, returning, syntax },
      scope,
    );
  }

  const assignments = layout.columns.map(({ syntax, slot }) => {
    const value = columnValue(syntax, slot);
    return { column: scope.columnFor(value, syntax.name), value };
  });
  const args = [constant(text, JSON.stringify(clauses)), document, ...given.values];
  return {
    plan: extended(
      { kind: "FunctionScan", calls: [{ fn: jsonTableRows, args, columns: [row] }] },
      assignments,
    ),
    range: newRange({
      name: "json_table",
      columns: assignments.map(({ column }) => ({ name: column.name, value: columnRef(column) })),
    }),
  };
}
