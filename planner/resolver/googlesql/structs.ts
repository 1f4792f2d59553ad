// STRUCT values, their fields, and the paths and stars that reach into rows. All their names match in any case.
import type { ColumnRef, Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType } from "../../../sql/core/type.js";
import { jsonb } from "../../../sql/json/types.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { googleCall, googleName, STAR, stringNode, type Path } from "../../parser/googlesql/nodes.js";
import { ANONYMOUS } from "../../parser/googlesql/select.js";
import { fieldsOf, nameNode, namesOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { constant } from "../build.js";
import { syntaxError, wrongObjectType } from "../errors.js";
import { resolveExpression } from "../expressions/expression.js";
import { expandFields } from "../expressions/indirection.js";
import { fieldToAssign, messageIn, requireMessageField, withMessageFields } from "../expressions/messages.js";
import { fieldValue, makeRow, rowItems } from "../expressions/rows.js";
import { expandStar } from "../names/columns.js";
import type { Range, RangeColumn, Scope } from "../scope.js";
import { coerceImplicitly, coerceToColumn, settle } from "../typing/coerce.js";
import { assignable } from "./casts.js";
import { argumentsOf, invoke, noSignature, respell, type Form, type FormCall } from "./forms.js";
import { typeNameOf, widened } from "./types.js";

export const sameName = (left: string | undefined, right: string): boolean =>
  left?.length === right.length && left.toLowerCase() === right.toLowerCase();

const undefinedColumn = (message: string, location?: number): SqlError =>
  new SqlError(SqlState.undefinedColumn, message, { location });
const ambiguous = (name: string, location?: number): SqlError =>
  new SqlError(SqlState.ambiguousColumn, `column reference "${name}" is ambiguous`, { location });

/** For a name that the grammar passes as an argument. */
export function nameIn(value: Expr | undefined, site: FormCall): string {
  if (value?.kind !== "Constant" || typeof value.value !== "string") throw noSignature(site);
  return value.value;
}

const struct: Form = (site) => {
  const names = site.args.filter((_, index) => index % 2 === 0).map((name) => nameIn(name, site));
  const values = site.args.filter((_, index) => index % 2 === 1);
  return makeRow(
    values.map((value) => widened(value, site.scope)),
    names,
  );
};

/** The row of a SELECT AS STRUCT. */
const wholeRow: Form = (site) => {
  const items = rowItems(argumentsOf(site, 1)[0]);
  if (!items) throw noSignature(site);
  const names = site.args[0].type.fields!.map(({ name }) => (name === ANONYMOUS ? "" : name));
  return makeRow(
    items.map((item) => widened(item, site.scope)),
    names,
  );
};

const field: Form = (site) => {
  const { scope, syntax } = site;
  const [given, key] = argumentsOf(site, 2);
  const name = nameIn(key, site);
  const row =
    given.type === unknown && given.kind === "Parameter"
      ? coerceImplicitly(given, jsonb, scope)
      : settle(given, scope);
  const type = baseType(row.type);
  if (type === jsonb) return invoke(site, "$member", [row, coerceImplicitly(key, text, scope)]);
  if (messageIn(type)) return requireMessageField(row, name, scope, syntax.location);
  if (!type.fields)
    throw wrongObjectType(
      `cannot access field ${name} of a value of type ${typeNameOf(type)}`,
      syntax.location,
    );
  const positions = type.fields.flatMap((each, position) => (sameName(each.name, name) ? position : []));
  if (positions.length > 1) throw ambiguous(name, syntax.location);
  if (positions.length === 0)
    throw undefinedColumn(`field ${name} does not exist in ${typeNameOf(type)}`, syntax.location);
  return fieldValue(row, positions[0]);
};

/** `NEW type(value AS field, …)`, given a sample of the type and then each name and value. */
const newMessage: Form = (site) => {
  const { scope, syntax } = site;
  const [sample, ...rest] = site.args;
  if (!sample || rest.length % 2 === 1) throw noSignature(site);
  const type = baseType(sample.type);
  if (!messageIn(type))
    throw wrongObjectType(`NEW needs a message type, not ${typeNameOf(type)}`, syntax.location);
  const names = new Set<string>();
  const values = rest
    .filter((_, index) => index % 2 === 1)
    .map((value, index) => {
      const target = fieldToAssign(type, nameIn(rest[2 * index], site), scope, syntax.location);
      if (names.has(target.name))
        throw syntaxError(`field ${target.name} is given more than once`, syntax.location);
      names.add(target.name);
      return [target, coerceToColumn(assignable(value, target, scope), target, scope)] as const;
    });
  return withMessageFields(constant(type, null), values);
};

export const structForms: Readonly<Record<string, Form>> = {
  $struct: struct,
  $whole_row: wholeRow,
  $field: field,
  $new: newMessage,
};

/** Of several columns of one range that differ only in case, the one that is spelled so, or else the first. */
function spellingIn({ columns }: Range, written: string): string | undefined {
  const matches = columns.filter(({ name }) => sameName(name, written));
  return (matches.find(({ name }) => name === written) ?? matches.at(0))?.name;
}

/** The catalog's spellings of the parts that name a range or a column. */
function namesInSight(
  [first, second]: readonly string[],
  scope: Scope,
  location?: number,
): string[] | undefined {
  for (const { ranges } of scope.outwards()) {
    const range = ranges.find(({ name }) => sameName(name, first));
    const qualified = range && second !== undefined ? spellingIn(range, second) : undefined;
    if (qualified !== undefined) return [range!.name!, qualified];
    const [column, other] = new Set(
      ranges.flatMap((each) => (each.qualifiedOnly ? [] : (spellingIn(each, first) ?? []))),
    );
    if (other !== undefined) throw ambiguous(first, location);
    if (column !== undefined) return [column];
    if (range) return second === undefined ? [range.name!] : [range.name!, second.toLowerCase()];
  }
  return undefined;
}

/** A message that UNNEST gives has its fields in sight, as a STRUCT has. Puts its name before a path that starts with one. */
function withMessageInSight(written: readonly string[], scope: Scope, location?: number): readonly string[] {
  const [first] = written;
  const hasField = ({ scalar, columns }: Range): unknown =>
    scalar && messageIn(columns[0].value.type)?.fieldNamed(first);
  for (const { ranges } of scope.outwards()) {
    if (
      ranges.some(
        (range) => sameName(range.name, first) || (!range.qualifiedOnly && spellingIn(range, first)),
      )
    )
      break;
    const [holder, other] = ranges.filter(hasField);
    if (other) throw ambiguous(first, location);
    if (holder) return [holder.columns[0].name, ...written];
  }
  return written;
}

/** Those that hold the variables of lambdas and WITH expressions. */
export const variableRanges = new WeakSet<Range>();

function isVariable(name: string, scope: Scope): boolean {
  const holds = ({ columns }: Range): boolean => columns.some((column) => column.name === name);
  for (let place: Scope | undefined = scope; place; place = place.parent) {
    const range = place.ranges.find(holds);
    if (range) return variableRanges.has(range);
  }
  return false;
}

/** A reference as PostgreSQL would spell it. Anything but one of GoogleSQL's paths is that already. */
export function plainPath(node: Node, scope: Scope): Node {
  const path: Path | undefined = fieldsOf(node, "ColumnRef");
  if (!path?.written) return node;
  const { location } = path;
  const written = withMessageInSight(path.written, scope, location);
  const names = namesInSight(written, scope, location) ?? namesOf(path.fields);
  // What edits the catalog's text takes each name in it for a column's.
  const start =
    names.length === 1 && isVariable(names[0], scope)
      ? googleCall("$variable", [stringNode(names[0])], location)
      : { ColumnRef: { fields: names.map(nameNode), location } };
  const plain = written
    .slice(names.length)
    .reduce<Node>((row, name) => googleCall("$field", [row, stringNode(name)], location), start);
  respell(scope, path, plain);
  return plain;
}

export const rangeNamed = (name: string, scope: Scope): Range | undefined =>
  scope
    .outwards()
    .flatMap(({ ranges }) => ranges)
    .find((range) => sameName(range.name, name));

function starOver(row: Node, scope: Scope, location?: number): ColumnRef | undefined {
  if ("A_Const" in row) return { fields: [STAR], location };
  const names = namesOf(fieldsOf(row, "ColumnRef")?.fields);
  const range = names.length === 1 ? rangeNamed(names[0], scope) : undefined;
  const isMessage = range?.scalar && messageIn(range.columns[0].value.type);
  return range && !isMessage ? { fields: [nameNode(range.name!), STAR], location } : undefined;
}

/** `row.* EXCEPT (…) REPLACE (…)`. Undefined for any other node. */
export function expandGoogleStar(node: Node, scope: Scope): RangeColumn[] | undefined {
  const syntax = fieldsOf(node, "FuncCall");
  if (googleName(syntax) !== "$star" || !syntax!.args?.length) return undefined;
  const { location } = syntax!;
  const [row, ...changes] = syntax!.args;
  const star = starOver(row, scope, location);
  if (star && changes.length === 0) respell(scope, syntax!, { ColumnRef: star });
  let columns = star ? expandStar(star, scope) : expandFields({ arg: row, indirection: [STAR] }, scope);
  for (const change of changes) {
    const replacement = fieldsOf(change, "NamedArgExpr");
    const name = replacement?.name ?? fieldsOf(change, "A_Const")?.sval?.sval ?? "";
    const matches = columns.filter((column) => sameName(column.name, name));
    if (matches.length === 0)
      throw undefinedColumn(
        `column "${name}" in ${replacement ? "REPLACE" : "EXCEPT"} does not exist`,
        location,
      );
    if (replacement && matches.length > 1) throw ambiguous(name, replacement.location);
    const replaced = replacement
      ? [{ name: matches[0].name, value: resolveExpression(replacement.arg!, scope) }]
      : [];
    columns = columns.flatMap((column) => (matches.includes(column) ? replaced : column));
  }
  if (columns.length === 0) throw syntaxError("EXCEPT leaves no column", location);
  return columns.map((column) => (column.name === "" ? { ...column, name: ANONYMOUS } : column));
}
