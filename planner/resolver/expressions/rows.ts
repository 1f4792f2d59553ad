// Building rows and taking them apart.
import { recordField, rowConstructor } from "../../../sql/arrays/syntax.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { int4 } from "../../../sql/types/integer.js";
import { recordOf } from "../../../sql/types/record.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, relabel } from "../build.js";
import { baseOf } from "../typing/kinds.js";

/** Without `type` it is an anonymous record, whose fields are called f1, f2, … unless `names` says otherwise. */
export function makeRow(values: readonly Expr[], names: readonly string[] = [], type?: SqlType): Expr {
  const fields = values.map((value, index) => ({
    name: names[index] ?? `f${index + 1}`,
    type: value.type,
    typmod: value.typmod,
  }));
  return call(rowConstructor, values, type ?? recordOf(fields));
}

/** The operands of ROW(…). */
export function rowItems(expr: Expr): readonly Expr[] | undefined {
  return expr.kind === "Call" && expr.fn === rowConstructor ? expr.args : undefined;
}

export function fieldValue(row: Expr, position: number): Expr {
  const { type, typmod } = baseType(row.type).fields![position];
  const item = rowItems(row)?.[position];
  if (item?.type === type) return item;
  return call(recordField, [relabel(row, baseOf(row)), constant(int4, position)], type, typmod);
}

/** Mentions `row` once for each field. */
export function fieldValues(row: Expr): Expr[] {
  return baseType(row.type).fields!.map((_, position) => fieldValue(row, position));
}
