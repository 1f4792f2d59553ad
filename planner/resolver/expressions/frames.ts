// A window's frame clause.
import type { Node, WindowDef } from "@pgsql/types";
import { SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { fixedAdd, fixedSubtract } from "../../../sql/types/fixed.js";
import { int8 } from "../../../sql/types/integer.js";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import { unknown } from "../../../sql/types/pseudo.js";

import { startOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import type { Frame, FrameBound } from "../../plan/plan.js";
import { and, call, choose, constant, isNull, not, plain, sharing } from "../build.js";
import { invalidColumnReference, notAllowed, windowingError } from "../errors.js";
import type { Order } from "../query/ordering.js";
import { demanding } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { coerce, coerceArgument, coerceImplicitly } from "../typing/coerce.js";
import { canCoerce } from "../typing/pathways.js";
import { callBuiltIn } from "./calls.js";
import { resolveExpression } from "./expression.js";
import { applyOperator } from "./operators.js";

/** The bits of the parser's `frameOptions`. */
const OPTION = {
  range: 0x2,
  rows: 0x4,
  startUnbounded: 0x20,
  endUnbounded: 0x100,
  endCurrentRow: 0x400,
  startPreceding: 0x800,
  endPreceding: 0x1000,
  excludeCurrentRow: 0x8000,
  excludeGroup: 0x10000,
  excludeTies: 0x20000,
};

export const DEFAULT_FRAME_OPTIONS = OPTION.range | OPTION.startUnbounded | OPTION.endCurrentRow;

export interface FramedOrder {
  readonly orderBy: readonly Order[];
  /** An offset's `value` is the offset itself. `withRangeLimits` makes of it what a plan needs. */
  readonly frame: Frame;
}

/** By a sort key's type: the type to measure it in, so that adding an offset neither wraps nor rounds, and the offset's. */
const RANGE_TYPES = new Map([
  ["int2", ["int8", "int8"]],
  ["int4", ["int8", "int8"]],
  ["int8", ["int8", "int8"]],
  ["float4", ["float8", "float8"]],
  ["float8", ["float8", "float8"]],
  ["numeric", ["numeric", "numeric"]],
  ["date", ["timestamp", "interval"]],
  ["timestamp", ["timestamp", "interval"]],
  ["timestamptz", ["timestamptz", "interval"]],
  ["time", ["interval", "interval"]],
  ["timetz", ["interval", "interval"]],
  ["interval", ["interval", "interval"]],
]);

export function resolveFrame(definition: WindowDef, written: readonly Order[], outer: Scope): FramedOrder {
  const { frameOptions = DEFAULT_FRAME_OPTIONS, startOffset, endOffset, location } = definition;
  const has = (option: number): boolean => (frameOptions & option) !== 0;
  const unit = has(OPTION.range) ? "range" : has(OPTION.rows) ? "rows" : "groups";
  const scope = outer.in("windowFrame");
  if (unit === "groups" && written.length === 0)
    throw windowingError("GROUPS mode requires an ORDER BY clause", location);
  const measured =
    unit === "range" && (startOffset ?? endOffset) ? measuredOrder(written, scope, location) : undefined;

  function bound(node: Node | undefined, edge: string, unbounded: number, preceding: number): FrameBound {
    if (!node) return { kind: has(unbounded) ? "unbounded" : "currentRow" };
    const offset = resolveOffset(node, unit, measured?.offsetType, scope);
    return { kind: has(preceding) ? "preceding" : "following", value: checkedOffset(offset, edge, scope) };
  }
  const start = bound(startOffset, "starting", OPTION.startUnbounded, OPTION.startPreceding);
  const end = bound(endOffset, "ending", OPTION.endUnbounded, OPTION.endPreceding);
  const exclude = has(OPTION.excludeCurrentRow)
    ? "currentRow"
    : has(OPTION.excludeGroup)
      ? "group"
      : has(OPTION.excludeTies)
        ? "ties"
        : "none";
  return { orderBy: measured ? [measured.order] : written, frame: { unit, start, end, exclude } };
}

function measuredOrder(
  orderBy: readonly Order[],
  scope: Scope,
  location: number | undefined,
): { order: Order; offsetType: SqlType } {
  if (orderBy.length !== 1)
    throw windowingError(
      "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column",
      location,
    );
  const [order] = orderBy;
  const { name, displayName } = baseType(order.value.type);
  const [keyType, offsetType] = RANGE_TYPES.get(name)?.map((typeName) => builtInTypeNamed(typeName)!) ?? [];
  if (!keyType)
    throw notAllowed(
      `RANGE with offset PRECEDING/FOLLOWING is not supported for column type ${displayName}`,
      location,
    );
  const key = name === "timetz" ? sinceMidnightUtc(order.value, scope) : order.value;
  return { order: { ...order, value: coerce(key, plain(keyType), "explicit", scope) }, offsetType };
}

function sinceMidnightUtc(time: Expr, scope: Scope): Expr {
  const seconds = callBuiltIn("date_part", [literal("epoch"), time], scope);
  return applyOperator(
    ["*"],
    seconds,
    coerceImplicitly(literal("1 second"), builtInTypeNamed("interval")!, scope),
    scope,
  );
}

function resolveOffset(node: Node, unit: Frame["unit"], rangeType: SqlType | undefined, scope: Scope): Expr {
  const columnsBefore = scope.level.uses.columns;
  const offset = resolveExpression(node, scope);
  const construct = unit.toUpperCase();
  if (scope.level.uses.columns !== columnsBefore)
    throw invalidColumnReference(`argument of ${construct} must not contain variables`, startOf(node));
  if (!rangeType) return coerceArgument(offset, int8, construct, scope);
  if (canCoerce(offset.type, rangeType)) return coerceImplicitly(offset, rangeType, scope);
  const message = `RANGE with offset PRECEDING/FOLLOWING is not supported for this column type and offset type ${offset.type.displayName}`;
  throw notAllowed(message, startOf(node), "Cast the offset value to an appropriate type.");
}

const literal = (spelling: string): Expr => constant(unknown, spelling);

const hasNaN = ({ type }: Expr): boolean => type.name === "float8" || type.name === "numeric";

function checkedOffset(offset: Expr, edge: string, scope: Scope): Expr {
  return sharing(offset, scope, (value) => {
    const present = demanding(
      value,
      not(isNull(value)),
      SqlState.nullValueNotAllowed,
      `frame ${edge} offset must not be null`,
    );
    const tests = [applyOperator([">="], value, literal("0"), scope)];
    if (hasNaN(value)) tests.push(applyOperator(["<>"], value, literal("NaN"), scope));
    return demanding(
      present,
      and(tests),
      SqlState.invalidPrecedingOrFollowingSize,
      "invalid preceding or following size in window function",
    );
  });
}

/** Turns a RANGE frame's offsets into the values that the sort key, held in a column, has at its bounds. */
export function withRangeLimits(frame: Frame, order: Order | undefined, scope: Scope): Frame {
  function limit(bound: FrameBound, isStart: boolean): FrameBound {
    if (frame.unit !== "range" || !("value" in bound)) return bound;
    const subtracts = (bound.kind === "preceding") !== order!.descending;
    return {
      ...bound,
      value: shifted(order!.value, bound.value, { subtracts, isLower: isStart !== order!.descending }, scope),
    };
  }
  return { ...frame, start: limit(frame.start, true), end: limit(frame.end, false) };
}

function shifted(
  key: Expr,
  offset: Expr,
  { subtracts, isLower }: { subtracts: boolean; isLower: boolean },
  scope: Scope,
): Expr {
  if (key.type === int8) return call(subtracts ? fixedSubtract : fixedAdd, [key, offset], int8);
  const shift = (by: Expr): Expr => applyOperator([subtracts ? "-" : "+"], key, by, scope);

  // Infinity minus infinity has no answer. Such a bound excludes no value.
  return sharing(offset, scope, (by) => {
    const infinity = (negative: boolean): Expr =>
      coerceImplicitly(literal(negative ? "-Infinity" : "Infinity"), key.type, scope);
    const cancels = and([
      applyOperator(["="], by, literal("Infinity"), scope),
      applyOperator(["="], key, infinity(!subtracts), scope),
    ]);
    return choose(cancels, infinity(isLower), shift(by));
  });
}
