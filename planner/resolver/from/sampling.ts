// TABLESAMPLE. Both methods pick each row on its own, by a hash of its key and a seed, so shards can do the picking.
import type { RangeTableSample } from "@pgsql/types";
import { crc32 } from "node:zlib";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { scalar } from "../../../sql/core/function.js";
import type { Value } from "../../../sql/core/value.js";
import { bool } from "../../../sql/types/boolean.js";
import { float4, float8 } from "../../../sql/types/float.js";
import { any } from "../../../sql/types/pseudo.js";
import { fieldsOf, namesOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import { call, filtered } from "../build.js";
import { notAllowed } from "../errors.js";
import { callBuiltIn } from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import type { Scope } from "../scope.js";
import { coerceArgument } from "../typing/coerce.js";
import type { FromPlace, Source } from "./from.js";
import { resolveNamedSource } from "./tables.js";

/** A CRC alone is linear, so that neighbouring keys would be picked in a pattern. */
function scatter(hash: number): number {
  const mixed = Math.imul(hash ^ (hash >>> 16), 0x45d9f3b);
  return Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b) >>> 0;
}

const isSampled = scalar({
  schema: "internal",
  name: "is_sampled",
  args: [float4, float8, any],
  variadic: true,
  returns: bool,
  strict: false,
  bind: ({ argTypes: [, , ...keyTypes] }) => ({
    run(percent, seed, ...key: Value[]) {
      if (percent === null || !(percent >= 0 && percent <= 100)) {
        throw new SqlError(
          SqlState.invalidTablesampleArgument,
          "sample percentage must be between 0 and 100",
        );
      }
      if (seed === null)
        throw new SqlError(
          SqlState.invalidTablesampleRepeat,
          "TABLESAMPLE REPEATABLE parameter cannot be null",
        );
      const identity = key.map((part, index) => keyTypes[index].ordering!.encodeKey(part!)).join("");
      return scatter(crc32(`${seed} ${identity}`)) < (percent / 100) * 2 ** 32;
    },
  }),
});

export function resolveSample(
  { relation, method, args = [], repeatable, location }: RangeTableSample,
  place: FromPlace,
  outer: Scope,
): Source {
  const name = fieldsOf(relation, "RangeVar")!;
  const { tables } = outer.level;
  const count = tables.length;
  const { plan, range } = resolveNamedSource(name, place, outer);
  if (tables.length === count)
    throw notAllowed(
      "TABLESAMPLE clause can only be applied to tables and materialized views",
      name.location,
    );
  const methodName = namesOf(method).join(".");
  if (methodName !== "bernoulli" && methodName !== "system") {
    throw new SqlError(SqlState.undefinedObject, `tablesample method ${methodName} does not exist`, {
      location,
    });
  }
  if (args.length !== 1) {
    throw new SqlError(
      SqlState.invalidTablesampleArgument,
      `tablesample method ${methodName} requires 1 argument, not ${args.length}`,
      { location },
    );
  }

  const scope = outer.seeing(place.lateral).in("fromFunction");
  const percent = coerceArgument(resolveExpression(args[0], scope), float4, "TABLESAMPLE", scope);
  const seed: Expr = repeatable
    ? coerceArgument(resolveExpression(repeatable, scope), float8, "REPEATABLE", scope)
    : callBuiltIn("random", [], scope);
  const { table, stored } = tables[count];
  const key = table.layout.key.map(({ position }) => columnRef(stored[position]));
  return { plan: filtered(plan, call(isSampled, [percent, seed, ...key])), range };
}
