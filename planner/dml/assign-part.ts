// Assignment to a part of a column: `SET a[1] = …`, `SET r.f = …`, and chains of these.
import type { A_Indices, Node } from "@pgsql/types";
import {
  arraySlice,
  arraySubscript,
  assignElement,
  assignField,
  assignSlice,
} from "../../sql/arrays/syntax.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field } from "../../sql/core/type.js";
import { assignHstoreValue } from "../../sql/extensions/hstore/functions.js";
import { int4 } from "../../sql/types/integer.js";
import { assignCoordinate } from "../../sql/types/point.js";
import { fieldsOf } from "../parser/nodes.js";
import type { Expr } from "../plan/expr.js";
import { relabel, sharingAll } from "../resolver/build.js";
import { datatypeMismatch, notAllowed } from "../resolver/errors.js";
import {
  fieldToAssign,
  messageIn,
  requireMessageField,
  withMessageFields,
} from "../resolver/expressions/messages.js";
import {
  call,
  coerceToColumn,
  constant,
  fieldValue,
  resolveExpression,
  resolveSubscripts,
  type Scope,
  sharing,
} from "../resolver/index.js";
import { assignJsonbSubscripts } from "../resolver/sql-json/index.js";
import { baseOf } from "../resolver/typing/kinds.js";

/** `whole` with the part at `path` replaced. The result has `whole`'s base type: the caller checks any domain. */
export function withPart(whole: Expr, name: string, path: readonly Node[], value: Expr, scope: Scope): Expr {
  const container = relabel(whole, baseOf(whole));
  const subscriptCount = path.findIndex((step) => !fieldsOf(step, "A_Indices"));
  if (subscriptCount === 0) return withField(container, name, path, value, scope);
  const subscripts = path
    .slice(0, subscriptCount < 0 ? path.length : subscriptCount)
    .map((step) => fieldsOf(step, "A_Indices")!);
  return withElements(container, name, subscripts, path.slice(subscripts.length), value, scope);
}

function replacement(current: Expr, part: Field, rest: readonly Node[], value: Expr, scope: Scope): Expr {
  return coerceToColumn(
    rest.length === 0 ? value : withPart(current, part.name, rest, value, scope),
    part,
    scope,
  );
}

function withField(
  row: Expr,
  name: string,
  [step, ...rest]: readonly Node[],
  value: Expr,
  scope: Scope,
): Expr {
  const fieldName = fieldsOf(step, "String")?.sval;
  if (fieldName === undefined) throw notAllowed('row expansion via "*" is not supported here');
  if (messageIn(row.type)) {
    const target = fieldToAssign(row.type, fieldName, scope);
    return sharing(row, scope, (shared) => {
      const current = requireMessageField(shared, target.name, scope);
      return withMessageFields(shared, [[target, replacement(current, target, rest, value, scope)]]);
    });
  }
  const { fields, displayName } = row.type;
  const refusal = `cannot assign to field "${fieldName}" of column "${name}" because`;
  if (!fields) throw datatypeMismatch(`${refusal} its type ${displayName} is not a composite type`);
  const position = fields.findIndex((field) => field.name === fieldName);
  if (position < 0)
    throw new SqlError(
      SqlState.undefinedColumn,
      `${refusal} there is no such column in data type ${displayName}`,
    );
  return sharing(row, scope, (shared) => {
    const field = replacement(fieldValue(shared, position), fields[position], rest, value, scope);
    return call(assignField, [shared, constant(int4, position), field], row.type);
  });
}

function withElements(
  array: Expr,
  name: string,
  subscripts: readonly A_Indices[],
  rest: readonly Node[],
  value: Expr,
  scope: Scope,
): Expr {
  const { type, typmod } = array;
  if (type.name === "jsonb" && rest.length === 0)
    return assignJsonbSubscripts(array, name, subscripts, value, scope);
  const assign = [assignHstoreValue, assignCoordinate].find(({ returns }) => returns === type);
  if (assign && rest.length === 0 && subscripts.length === 1 && !subscripts[0].is_slice) {
    const parts = [resolveExpression(subscripts[0].uidx!, scope), value].map((part, position) =>
      coerceToColumn(part, { name, type: assign.args[position + 1], typmod: -1 }, scope),
    );
    return call(assign, [array, ...parts]);
  }
  if (!type.element)
    throw datatypeMismatch(
      `cannot subscript type ${type.displayName} because it does not support subscripting`,
    );
  const { slice, bounds } = resolveSubscripts(subscripts, scope);
  const part = { name, type: slice ? type : type.element, typmod };
  return sharingAll([array, ...bounds], scope, ([shared, ...places]) => {
    const current = call(slice ? arraySlice : arraySubscript, [shared, ...places], part.type, typmod);
    return call(
      slice ? assignSlice : assignElement,
      [shared, replacement(current, part, rest, value, scope), ...places],
      type,
      typmod,
    );
  });
}
