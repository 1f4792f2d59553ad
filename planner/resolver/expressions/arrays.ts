// ARRAY[…].
import type { A_ArrayExpr } from "@pgsql/types";
import { arrayConstructor, joinedArrays, nestedArrayConstructor } from "../../../sql/arrays/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import { makeArray } from "../../../sql/types/array.js";
import { fieldsOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant } from "../build.js";
import type { Scope } from "../scope.js";
import { coerce, settle } from "../typing/coerce.js";
import { unify } from "../typing/common-type.js";
import { arrayTypeOf } from "../typing/kinds.js";
import { noteSource, resolveExpression } from "./expression.js";

/** `target` is the array type of a cast around it, which its elements are cast to directly. */
export function resolveArray({ elements = [], location }: A_ArrayExpr, scope: Scope, target?: Typed): Expr {
  scope.state.descend();
  const given = elements.map((node) => {
    const inner = fieldsOf(node, "A_ArrayExpr");
    return inner
      ? noteSource(resolveArray(inner, scope, target), node, scope)
      : resolveExpression(node, scope);
  });
  scope.state.ascend();
  const nested = given.some(({ type }) => type.element !== undefined && type.name.startsWith("_"));

  if (target) {
    const member = nested ? target : { type: target.type.element!, typmod: target.typmod };
    const values = given.map((value) => coerce(value, member, "explicit", scope));
    return nested
      ? call(nestedArrayConstructor, values, target.type, target.typmod)
      : arrayOfValues(values, target.type, target.typmod);
  }
  if (given.length === 0) {
    throw new SqlError(SqlState.indeterminateDatatype, "cannot determine type of empty array", {
      hint: "Explicitly cast to the desired type, for example ARRAY[]::integer[].",
      location,
    });
  }
  const { type, typmod, values } = unify(given, "ARRAY", scope);
  if (nested) return call(nestedArrayConstructor, values, type, typmod);
  return arrayOfValues(
    values.map((value) => settle(value, scope)),
    arrayTypeOf(type, location),
    typmod,
  );
}

/** A call's arguments go on the stack, which has no room for an IN list of all 65,535 parameters. */
const MAX_ELEMENTS_PER_CALL = 8192;

/** One Constant if they are all constants, however many. */
export function arrayOfValues(values: readonly Expr[], type: SqlType, typmod = -1): Expr {
  if (values.every((value) => value.kind === "Constant"))
    return constant(type, makeArray(values.map(({ value }) => value)), typmod);
  if (values.length <= MAX_ELEMENTS_PER_CALL) return call(arrayConstructor, values, type, typmod);
  const pieces: Expr[] = [];
  for (let start = 0; start < values.length; start += MAX_ELEMENTS_PER_CALL)
    pieces.push(arrayOfValues(values.slice(start, start + MAX_ELEMENTS_PER_CALL), type, typmod));
  return call(joinedArrays, pieces, type, typmod);
}
