// What may follow a value: `.field`, `[subscript]`, `[lower:upper]` and `.*`.
import type { A_Indices, A_Indirection, Node } from "@pgsql/types";
import {
  arraySlice,
  arraySubscript,
  OMITTED_LOWER_BOUND,
  OMITTED_UPPER_BOUND,
} from "../../../sql/arrays/syntax.js";
import { nameByte } from "../../../sql/catalog/name-bytes.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType } from "../../../sql/core/type.js";
import { hstoreValue } from "../../../sql/extensions/hstore/functions.js";
import { int4 } from "../../../sql/types/integer.js";
import { point, pointCoordinate } from "../../../sql/types/point.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain, relabel } from "../build.js";
import { datatypeMismatch, notAllowed, wrongObjectType } from "../errors.js";
import { refuseDropped, visibleFields, type VisibleField } from "../names/row-fields.js";
import type { RangeColumn, Scope } from "../scope.js";
import { coerceArgument, settle, tryCoerce } from "../typing/coerce.js";
import { arrayTypeOf, baseOf, isAnonymousRecord } from "../typing/kinds.js";
import { canCoerce } from "../typing/pathways.js";
import { arrayOfValues } from "./arrays.js";
import { callOnRow } from "./calls.js";
import { resolveExpression } from "./expression.js";
import { messageIn, requireMessageField } from "./messages.js";
import { applyOperator } from "./operators.js";
import { fieldValue } from "./rows.js";

const MAX_DIMENSIONS = 6;

export function resolveIndirection({ arg, indirection = [] }: A_Indirection, scope: Scope): Expr {
  const location = startOf(arg);
  let value = resolveExpression(arg!, scope);
  let subscripts: A_Indices[] = [];
  scope.state.descend(indirection.length);
  for (const step of indirection) {
    const indices = fieldsOf(step, "A_Indices");
    if (indices) {
      subscripts.push(indices);
      continue;
    }
    const name = fieldsOf(step, "String")?.sval;
    if (name === undefined) throw notAllowed('row expansion via "*" is not supported here', location);
    value = selectField(subscripted(value, subscripts, scope, location), name, scope, location);
    subscripts = [];
  }
  scope.state.ascend(indirection.length);
  return subscripted(value, subscripts, scope, location);
}

/** `(row).*` means `(row).a, (row).b, …`, so the row is resolved, and later computed, for each field. */
export function expandFields({ arg, indirection }: A_Indirection, scope: Scope): RangeColumn[] {
  const node: Node =
    indirection!.length > 1 ? { A_Indirection: { arg, indirection: indirection!.slice(0, -1) } } : arg!;
  const resolveRow = (): Expr => settle(resolveExpression(node, scope), scope);
  const first = resolveRow();
  const message = messageIn(first.type);
  if (!message && !baseType(first.type).fields) {
    const refusal =
      first.type === record
        ? "record type has not been registered"
        : `type ${first.type.displayName} is not composite`;
    throw wrongObjectType(refusal, startOf(arg));
  }
  const fields: readonly VisibleField[] = message?.fields ?? visibleFields(first.type, scope);
  return fields.map((field, index) => {
    const { name, position } = field;
    const row = index === 0 ? first : resolveRow();
    if (message) return { name, value: requireMessageField(row, name, scope) };
    return { name, value: fieldValue(row, position ?? refuseDropped(field)) };
  });
}

export function findField(row: Expr, name: string, scope: Scope): Expr | undefined {
  if (!baseType(row.type).fields) return undefined;
  const field = visibleFields(row.type, scope).find((each) => each.name === name);
  return field && fieldValue(row, field.position ?? refuseDropped(field));
}

function selectField(row: Expr, name: string, scope: Scope, location: number | undefined): Expr {
  if (messageIn(row.type)) return requireMessageField(row, name, scope, location);
  const value = findField(row, name, scope) ?? callOnRow(name, row, scope, location);
  if (value) return value;
  const { type } = row;
  if (isAnonymousRecord(type)) {
    throw new SqlError(SqlState.undefinedColumn, `could not identify column "${name}" in record data type`, {
      location,
    });
  }
  if (baseType(type).fields) {
    throw new SqlError(
      SqlState.undefinedColumn,
      `column "${name}" not found in data type ${type.displayName}`,
      { location },
    );
  }
  throw wrongObjectType(
    `column notation .${name} applied to type ${type.displayName}, which is not a composite type`,
    location,
  );
}

function subscripted(
  value: Expr,
  subscripts: readonly A_Indices[],
  scope: Scope,
  location: number | undefined,
): Expr {
  if (subscripts.length === 0) return value;
  const container = relabel(value, baseOf(value));
  const { type, typmod } = container;
  if (type.name === "jsonb")
    return applyOperator(["#>"], container, resolveJsonbPath(subscripts, scope), scope, location);
  if (type.extension === "hstore" && subscripts.length === 1 && !subscripts[0].is_slice)
    return call(hstoreValue, [
      container,
      coerceArgument(resolveExpression(subscripts[0].uidx!, scope), text, "a subscript", scope),
    ]);
  if ((type.name === "name" || type === point) && subscripts.length === 1 && !subscripts[0].is_slice) {
    const index = coerceArgument(resolveExpression(subscripts[0].uidx!, scope), int4, "a subscript", scope);
    return call(type === point ? pointCoordinate : nameByte, [container, index]);
  }
  if (!type.element) {
    throw datatypeMismatch(
      `cannot subscript type ${type.displayName} because it does not support subscripting`,
      location,
    );
  }
  const { slice, bounds } = resolveSubscripts(subscripts, scope);
  return slice
    ? call(arraySlice, [container, ...bounds], type, typmod)
    : call(arraySubscript, [container, ...bounds], type.element, typmod);
}

/** A slice has two bounds for each dimension. */
export function resolveSubscripts(
  subscripts: readonly A_Indices[],
  scope: Scope,
): { slice: boolean; bounds: Expr[] } {
  if (subscripts.length > MAX_DIMENSIONS) {
    const message = `number of array dimensions (${subscripts.length}) exceeds the maximum allowed (${MAX_DIMENSIONS})`;
    throw new SqlError(SqlState.programLimitExceeded, message);
  }
  function bound(node: Node | undefined, omitted: number): Expr {
    if (!node) return constant(int4, omitted);
    const value = tryCoerce(resolveExpression(node, scope), plain(int4), "assignment", scope);
    if (!value) throw datatypeMismatch("array subscript must have type integer", startOf(node));
    return value;
  }
  const slice = subscripts.some(({ is_slice }) => is_slice);
  const bounds = subscripts.flatMap(({ is_slice, lidx, uidx }) => [
    ...(slice ? [bound(lidx, is_slice ? OMITTED_LOWER_BOUND : 1)] : []),
    bound(uidx, OMITTED_UPPER_BOUND),
  ]);
  return { slice, bounds };
}

/** The subscripts of a jsonb value, as a text array. */
export function resolveJsonbPath(subscripts: readonly A_Indices[], scope: Scope): Expr {
  const steps = subscripts.map(({ is_slice, lidx, uidx }) => {
    if (is_slice) throw datatypeMismatch("jsonb subscript does not support slices", startOf(uidx ?? lidx));
    const step = resolveExpression(uidx!, scope);
    if (!canCoerce(step.type, text) && !canCoerce(step.type, int4)) {
      const hint = "jsonb subscript must be coercible to either integer or text.";
      throw datatypeMismatch(`subscript type ${step.type.displayName} is not supported`, startOf(uidx), hint);
    }
    return tryCoerce(step, plain(text), "assignment", scope)!;
  });
  return arrayOfValues(steps, arrayTypeOf(text));
}
