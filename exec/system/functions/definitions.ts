// pg_get_expr, pg_get_indexdef and their kin. For an OID that nothing of their kind has, they give NULL.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { constraintsOf } from "../../../sql/catalog/constraints.js";
import { holderOf } from "../../../sql/catalog/cross-references.js";
import type { Constraint, FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { typeWithOid } from "../../../sql/catalog/user-types.js";
import { qualifiedName } from "../../../sql/catalog/visibility.js";
import { tableFunction } from "../../../sql/core/function.js";
import { arrayOf } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4, oid } from "../../../sql/types/integer.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { subjectIn } from "../../ddl/expressions.js";
import { storedQueryOf } from "../../ddl/stored-queries.js";
import { signatureWithOid, type Signature } from "../built-in-functions.js";
import {
  printCheck,
  printConstraint,
  printFunction,
  printIndex,
  printIndexColumn,
  printParameterDefault,
  printParameters,
  printResult,
  printSqlBody,
} from "../printing/definitions.js";
import { readNodeTree } from "../printing/node-tree.js";
import { printExpression, printQuery } from "../printing/stored-sql.js";
import { printTrigger } from "../printing/triggers.js";
import { catalogFunction } from "../scope.js";
import { pgNodeTree } from "../types/catalog-types.js";
import { relationOidNamed } from "../types/object-names.js";

catalogFunction(
  "pg_get_expr",
  [pgNodeTree, oid, bool],
  text,
  (scope, tree, _relationOid, pretty) => {
    const { expressions, subjectOid, targetOid = 0, typmod = -1, printed } = readNodeTree(tree);
    if (printed !== undefined) return printed;
    const type = typeWithOid(scope.catalog, targetOid);
    const options = {
      subject: subjectIn(scope.catalog, scope.catalog.get(subjectOid)),
      target: type && { type, typmod },
      pretty,
    };
    return expressions.map((sql) => printExpression(scope, sql, options)).join(", ");
  },
  [false],
);

catalogFunction(
  "pg_get_indexdef",
  [oid, int4, bool],
  text,
  (scope, indexOid, position, pretty) => {
    const index = scope.catalog.get(indexOid);
    if (index?.kind !== "index") return undefined;
    return position > 0 ? printIndexColumn(scope, index, position, pretty) : printIndex(scope, index, pretty);
  },
  [0, false],
);

function printConstraintWithOid(
  scope: ResolveContext,
  constraintOid: number,
  pretty: boolean,
): string | undefined {
  const { catalog } = scope;
  const holder = holderOf(catalog, constraintOid);
  const hasIt = (constraint: Constraint): boolean => constraint.oid === constraintOid;
  if (holder?.kind === "type" && holder.shape.kind === "domain") {
    const { base, checks, notNull } = holder.shape;
    const check = checks.find(hasIt);
    return check
      ? printCheck(scope, base, check, pretty)
      : notNull && hasIt(notNull)
        ? "NOT NULL"
        : undefined;
  }
  const table = holder?.kind === "index" ? catalog.get(holder.table) : holder;
  if (table?.kind !== "table") return undefined;
  const constraint = constraintsOf(catalog, table).find(hasIt);
  return constraint && printConstraint(scope, table, constraint, pretty);
}

function printTriggerWithOid(scope: ResolveContext, triggerOid: number, pretty: boolean): string | undefined {
  const relation = holderOf(scope.catalog, triggerOid);
  if (relation?.kind !== "table" && relation?.kind !== "view") return undefined;
  const trigger = relation.triggers?.find((candidate) => candidate.oid === triggerOid);
  return trigger && printTrigger(scope, relation, trigger, pretty);
}

catalogFunction("pg_get_constraintdef", [oid, bool], text, printConstraintWithOid, [false]);
catalogFunction("pg_get_triggerdef", [oid, bool], text, printTriggerWithOid, [false]);

export function printView(scope: ResolveContext, viewOid: number, pretty = false): string | undefined {
  const view = scope.catalog.get(viewOid);
  const query = view && storedQueryOf(view);
  return query && "columns" in view ? printQuery(scope, query, view.columns, pretty) : undefined;
}

catalogFunction("pg_get_viewdef", [oid, bool], text, printView, [false]);
catalogFunction("pg_get_viewdef", [oid, int4], text, (scope, viewOid) => printView(scope, viewOid, true));
catalogFunction(
  "pg_get_viewdef",
  [text, bool],
  text,
  (scope, name, pretty) => printView(scope, relationOidNamed(scope, name), pretty),
  [false],
);

// The only rules are those that make views.
catalogFunction(
  "pg_get_ruledef",
  [oid, bool],
  text,
  (scope, viewOid, pretty) => {
    const query = printView(scope, viewOid, pretty);
    const view = query && qualifiedName(scope.catalog, scope.catalog.get(viewOid)!);
    return (
      query && `CREATE RULE ${quoteIdentifier("_RETURN")} AS\n    ON SELECT TO ${view} DO INSTEAD ${query}`
    );
  },
  [false],
);

function ofFunction(name: string, print: (scope: ResolveContext, fn: Signature) => string | undefined): void {
  catalogFunction(name, [oid], text, (scope, functionOid) => {
    const fn = userFunction(scope, functionOid) ?? signatureWithOid(functionOid);
    return fn && print(scope, fn);
  });
}

function userFunction({ catalog }: ResolveContext, functionOid: number): FunctionDefinition | undefined {
  const fn = catalog.get(functionOid);
  return fn?.kind === "function" ? fn : undefined;
}

ofFunction("pg_get_function_arguments", (scope, fn) => printParameters(scope, fn, true));
ofFunction("pg_get_function_identity_arguments", (scope, fn) => printParameters(scope, fn, false));
ofFunction("pg_get_function_result", (scope, fn) => (fn.isProcedure ? undefined : printResult(scope, fn)));

catalogFunction("pg_get_functiondef", [oid], text, (scope, functionOid) => {
  const fn = userFunction(scope, functionOid);
  return fn && printFunction(scope, fn);
});

catalogFunction("pg_get_function_sqlbody", [oid], text, (scope, functionOid) => {
  const fn = userFunction(scope, functionOid);
  return fn && printSqlBody(fn);
});

catalogFunction("pg_get_function_arg_default", [oid, int4], text, (scope, functionOid, position) => {
  const parameter = userFunction(scope, functionOid)?.parameters[position - 1];
  return parameter && printParameterDefault(scope, parameter);
});

// No object of these kinds can be created, so no OID is one's.
for (const name of ["pg_get_statisticsobjdef", "pg_get_statisticsobjdef_columns"])
  catalogFunction(name, [oid], text, () => undefined);

tableFunction({
  name: "pg_options_to_table",
  args: [arrayOf(text)],
  returns: record,
  columns: ["option_name", "option_value"].map((name) => ({ name, type: text, typmod: -1 })),
  run: ({ elements }) =>
    (elements as readonly (string | null)[]).map((option) => {
      const [, name = null, value = null] = /^([^=]*)(?:=(.*))?$/s.exec(option ?? "")!;
      return [name, value];
    }),
});
