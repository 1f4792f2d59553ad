// Where the resolver meets RVL: a statement in that dialect, and `spandrel.view(…)` in any.
import type { Node, RangeFunction, SelectStmt } from "@pgsql/types";
import { splitIdentifiers } from "../../sql/catalog/identifiers.js";
import { unsupported } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import { jsonb } from "../../sql/json/types.js";
import { text } from "../../sql/types/text.js";
import { fieldsOf, itemsOf, namesOf } from "../parser/nodes.js";
import type { RvlSelect } from "../parser/rvl/syntax.js";
import { columnRef } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { constant, plain } from "../resolver/build.js";
import { syntaxError } from "../resolver/errors.js";
import { resolveExpression } from "../resolver/expressions/expression.js";
import type { Source } from "../resolver/from/from.js";
import { resolveSelect, type QueryOptions, type ResolvedQuery } from "../resolver/query/query.js";
import { newRange, Scope } from "../resolver/scope.js";
import { coerce } from "../resolver/typing/coerce.js";
import { Binder, withinTemplate } from "./bind.js";
import { constantValue } from "./conditions.js";
import { generate } from "./generate.js";
import { builtObject } from "./parameters.js";
import type { Column, Relation } from "./relation.js";

export function sqlFor(
  relation: Relation,
  columns: readonly Column[],
  foldsNames: boolean | undefined,
): SelectStmt {
  const outputs = columns.map((column) => ({
    column,
    name: foldsNames ? column.name.toLowerCase() : column.name,
  }));
  return generate(relation, outputs, [], false);
}

export function resolveRvl(statement: RvlSelect, scope: Scope, options: QueryOptions): ResolvedQuery {
  const relation = new Binder(scope).query(statement.rvl!);
  const select = sqlFor(relation, relation.columns, statement.foldsNames);
  scope.context.respell?.(statement, { SelectStmt: select });
  return resolveSelect(select, scope, options);
}

export const isViewCall = (node: Node | undefined): boolean =>
  namesOf(fieldsOf(node, "FuncCall")?.funcname).join(".") === "spandrel.view";

export const templatePath = (name: string): string[] =>
  splitIdentifiers(name, ".")?.filter(Boolean).slice(0, 4) ?? [name];

function constantArgument(node: Node, type: SqlType, scope: Scope): string {
  const value = constantValue(coerce(resolveExpression(node, scope), plain(type), "explicit", scope), scope);
  if (typeof value === "string") return value;
  throw unsupported("spandrel.view with an argument that is NULL or not a constant", {
    hint: "Its arguments decide which columns it has, so pass values that vary as jsonb_build_object('name', $1).",
  });
}

/** Undefined for any other function. The plan is completed once the query around it has named the columns that it uses. */
export function resolveViewCall(
  { functions = [], ordinality, coldeflist }: RangeFunction,
  outer: Scope,
): Source | undefined {
  const [node] = itemsOf(functions[0]);
  if (!isViewCall(node)) return undefined;
  const { args = [], location } = fieldsOf(node, "FuncCall")!;
  if (functions.length > 1 || ordinality || coldeflist || args.length < 1 || args.length > 2)
    throw syntaxError("spandrel.view takes a template's name and its parameters, and nothing else", location);
  const { afterNames } = outer.level;
  if (!afterNames)
    throw unsupported("spandrel.view outside a SELECT", { location, hint: "Put it in a subquery." });
  const scope = (): Scope => Scope.root(outer.state).nested();
  const name = constantArgument(args[0], text, scope());
  const relation = new Binder(scope()).template(
    templatePath(name),
    args.length > 1 ? (builtObject(args[1]) ?? constantArgument(args[1], jsonb, scope())) : "{}",
  );
  const resolve = (columns: readonly Column[]): ResolvedQuery =>
    withinTemplate(name, () => resolveSelect(sqlFor(relation, columns, true), scope()));

  const whole = resolve(relation.columns);
  const visible = whole.outputs.map((output) => outer.columnFor(columnRef(output.column), output.name));
  const used = new Set<Column>();
  const plan = {
    kind: "Project",
    input: whole.plan,
    assignments: visible.map((column) => ({ column, value: constant(column.type, null) })),
  } satisfies Plan;
  afterNames.push(() => {
    const columns = relation.columns.filter((column) => used.has(column));
    const query = columns.length === visible.length ? whole : resolve(columns);
    const assignments = visible.map((column, position) => {
      const output = query.outputs[columns.indexOf(relation.columns[position])];
      return {
        column,
        value: output
          ? coerce(columnRef(output.column), plain(column.type), "assignment", outer)
          : constant(column.type, null),
      };
    });
    Object.assign(plan, { input: query.plan, assignments });
  });
  const columns = visible.map((column, position) => ({
    name: column.name,
    value: columnRef(column),
    noteUse: () => void used.add(relation.columns[position]),
  }));
  return { plan, range: newRange({ name: templatePath(name).at(-1), columns }) };
}
