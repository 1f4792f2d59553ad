// Aggregates that do not depend on what their argument means: count, min, max and any_value.
import { orderingOf } from "../core/comparison.js";
import { aggregate } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { bytea } from "../types/bytea.js";
import { float4, float8 } from "../types/float.js";
import { int2, int4, int8, oid } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { any, anyarray, anyelement, anyenum } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { bpchar, text } from "../types/text.js";
import { folding } from "./folding.js";

export const counting = {
  intrinsic: "count",
  start: (): number => 0,
  step: (count: number): number => count + 1,
  merge: (count: number, other: number): number => count + other,
  finish: (count: number): number => count,
} as const;

export const countRows = aggregate({ name: "count", args: [], returns: int8, ...counting });
export const countValues = aggregate({ name: "count", args: [any], returns: int8, ...counting });

export const anyValue = aggregate({
  name: "any_value",
  args: [anyelement],
  returns: anyelement,
  ...folding<NonNullable<Value>>((first) => first),
});

/** Declares min and max for an ordered type. */
export function defineExtremes(type: SqlType): void {
  for (const [name, sign] of [
    ["min", -1],
    ["max", 1],
  ] as const) {
    aggregate({
      name,
      intrinsic: name,
      args: [type],
      returns: type,
      bind({ argTypes }) {
        const ordering = orderingOf(argTypes[0]);
        return folding<NonNullable<Value>>((best, value) =>
          ordering.compare(best, value) * sign > 0 ? best : value,
        );
      },
    });
  }
}

[int2, int4, int8, oid, float4, float8, numeric, text, bpchar, bytea].forEach(defineExtremes);
[anyarray, anyenum, record].forEach(defineExtremes);
