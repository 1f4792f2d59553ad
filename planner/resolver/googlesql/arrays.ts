// Array constructors, subscripts, and the expressions that bind names: lambdas and WITH.
import type { Node } from "@pgsql/types";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { withOffsets } from "../../../sql/googlesql/arrays.js";
import { jsonb } from "../../../sql/json/types.js";
import { arrayOf } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { int8 } from "../../../sql/types/integer.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { recordOf } from "../../../sql/types/record.js";
import { googleName } from "../../parser/googlesql/nodes.js";
import { fieldsOf, nameNode } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { call, constant, plain, sharing } from "../build.js";
import { datatypeMismatch, syntaxError } from "../errors.js";
import { arrayOfValues } from "../expressions/arrays.js";
import { resolveExpression } from "../expressions/expression.js";
import { fieldValue, fieldValues } from "../expressions/rows.js";
import { resolveColumnRef } from "../names/columns.js";
import { newRange, type Scope } from "../scope.js";
import { coerceArgument, settle } from "../typing/coerce.js";
import { unify } from "../typing/common-type.js";
import { arrayTypeOf } from "../typing/kinds.js";
import { coerced } from "./casts.js";
import {
  argumentsOf,
  callFunction,
  invoke,
  noSignature,
  respell,
  type Form,
  type FormCall,
  type SyntaxForm,
} from "./forms.js";
import { withArguments } from "./index.js";
import { nameIn, variableRanges } from "./structs.js";
import { asArray, widened, withDefaultType } from "./types.js";

export function arrayTypeFor(element: SqlType, location: number | undefined): SqlType {
  if (!element.element) return arrayTypeOf(element, location);
  throw datatypeMismatch("arrays of arrays are not allowed", location, "Put each inner array in a STRUCT.");
}

/** `[]` takes its type from its use, as PostgreSQL's `'{}'` does. */
const array: Form = ({ args, syntax, scope }) => {
  if (args.length === 0) return constant(unknown, "{}");
  const areNull = args.every((arg) => arg.type === unknown && arg.kind === "Constant" && arg.value === null);
  const given = args.map((arg) => (areNull ? withDefaultType(arg, scope) : widened(arg, scope)));
  const values = unify(given, "ARRAY", scope).values.map((value) => settle(value, scope));
  return arrayOfValues(values, arrayTypeFor(values[0].type, syntax.location));
};

const typedArray: Form = (site) => {
  const [sample, ...elements] = argumentsOf(site, 1, Infinity);
  const { element } = sample.type;
  if (!element) throw noSignature(site);
  return arrayOfValues(
    elements.map((value) => coerced(value, element, site.scope)),
    sample.type,
  );
};

const arraySubquery: Form = (site) => {
  const [value] = argumentsOf(site, 1);
  if (value.kind === "Subquery") arrayTypeFor(value.value.type, site.syntax.location);
  respell(site.scope, site.syntax, site.syntax.args![0]);
  return value;
};

/** Of an array, of JSON, or of a STRUCT by position. */
const subscript: Form = (site) => {
  const { scope } = site;
  const [given, index, written] = argumentsOf(site, 3);
  const mode = nameIn(written, site);
  const container = settle(asArray(given, scope), scope);
  const { fields, element } = baseType(container.type);
  if (container.type === jsonb && mode === "") return invoke(site, "$member", [container, index]);
  if (!/^((safe_)?(offset|ordinal))?$/.test(mode)) throw noSignature(site);
  if (element) return invoke(site, `$${mode || "offset"}`, [container, index]);
  const position = index.kind === "Constant" ? Number(index.value ?? NaN) - Number(mode === "ordinal") : NaN;
  if (!fields?.[position] || mode.startsWith("safe")) throw noSignature({ ...site, args: [given, index] });
  return fieldValue(container, position);
};

/** For the functions of arrays, whose untyped arguments would otherwise leave the element's type open. */
const overArray: Form = (site) => {
  const isOpen = site.args.length > 0 && site.args.every(({ type }) => !type.element);
  const takesElement = site.name === "array_includes" && site.args.at(1)?.type !== unknown;
  return callFunction(
    isOpen && !takesElement ? { ...site, args: site.args.with(0, asArray(site.args[0], site.scope)) } : site,
  );
};

const OVER_ARRAYS =
  "length concat slice first last min max is_distinct reverse includes_any includes_all".split(" ");

export const arrayForms: Readonly<Record<string, Form>> = {
  $array: array,
  $typed_array: typedArray,
  $array_subquery: arraySubquery,
  $subscript: subscript,
  ...Object.fromEntries(OVER_ARRAYS.map((name) => [`array_${name}`, overArray])),
};

const writtenName = (node: Node | undefined): string => fieldsOf(node, "A_Const")?.sval?.sval ?? "";

/** Resolves `body` where each name means its value, before anything else in sight. */
function withVariables(body: Node, names: readonly Node[], values: readonly Expr[], scope: Scope): Expr {
  const columns = names.map((name, index) => ({ name: writtenName(name), value: values[index] }));
  const range = newRange({ columns });
  variableRanges.add(range);
  const inner = scope
    .nested()
    .seeing([range])
    .in(scope.clause.refusesSubqueries ? "check" : "lambda");
  return settle(resolveExpression(body, inner), inner);
}

const isLambda = (node: Node | undefined): boolean => googleName(fieldsOf(node, "FuncCall")) === "$lambda";

/** The array of what the lambda gives for each element. */
function mapped(elements: Expr, lambda: Node, scope: Scope, isTest: boolean): Expr {
  const { args: [body, ...names] = [], location } = fieldsOf(lambda, "FuncCall")!;
  if (names.length !== 1 && names.length !== 2)
    throw syntaxError("a lambda takes an element, and perhaps its offset", location);
  const type = elements.type.element!;
  const pair = recordOf([type, int8].map((each) => ({ name: "", ...plain(each) })));
  const source = names.length === 1 ? elements : call(withOffsets, [elements], arrayOf(pair));
  const element = scope.state.newColumn("element", plain(source.type.element!));
  const result = withVariables(
    body,
    names,
    names.length === 1 ? [columnRef(element)] : fieldValues(columnRef(element)),
    scope,
  );
  const value = isTest ? coerceArgument(result, bool, "a lambda", scope) : result;
  return {
    kind: "MapArray",
    array: source,
    element,
    body: value,
    ...plain(arrayTypeFor(value.type, location)),
  };
}

function withLambda(name: string, apply: (elements: Expr, lambda: Node, site: FormCall) => Expr): SyntaxForm {
  return (nodes, scope, syntax) => {
    if (nodes.length !== 2 || !isLambda(nodes[1])) {
      const site = withArguments(name, syntax, scope);
      if (name === "array_includes") return overArray(site);
      throw noSignature(site);
    }
    const site = withArguments(name, { ...syntax, args: [nodes[0]] }, scope);
    const elements = asArray(site.args[0], scope);
    if (!elements.type.element) throw noSignature(site);
    return apply(elements, nodes[1], site);
  };
}

export const arraySyntaxForms: Readonly<Record<string, SyntaxForm>> = {
  array_transform: withLambda("array_transform", (elements, lambda, { scope }) =>
    mapped(elements, lambda, scope, false),
  ),
  array_filter: withLambda("array_filter", (elements, lambda, site) =>
    sharing(elements, site.scope, (shared) =>
      invoke(site, "$keep", [shared, mapped(shared, lambda, site.scope, true)]),
    ),
  ),
  array_includes: withLambda("array_includes", (elements, lambda, site) =>
    invoke(site, "array_includes", [mapped(elements, lambda, site.scope, true), constant(bool, true)]),
  ),
  $variable: ([name], scope, { location }) =>
    resolveColumnRef({ fields: [nameNode(writtenName(name))], location }, scope).value,
  $lambda(_nodes, _scope, { location }) {
    throw syntaxError("a lambda is not allowed here", location);
  },
  $with([given, name, body = given], scope) {
    const value = settle(withDefaultType(resolveExpression(given, scope), scope), scope);
    const column = scope.columnFor(value);
    const result = withVariables(body, [name], [columnRef(column)], scope);
    return { kind: "Let", column, value, body: result, type: result.type, typmod: result.typmod };
  },
};
