// The casts that pg_cast lists. Casts through text, between arrays and of domains follow from the types.
import type { Environment } from "./environment.js";
import { scalar, type ScalarFunction, type Volatility } from "./function.js";
import type { SqlType } from "./type.js";
import type { Value } from "./value.js";

export type CastContext = "implicit" | "assignment" | "explicit";

export interface Cast {
  readonly from: SqlType;
  readonly to: SqlType;
  readonly context: CastContext;
  /** Absent when the value stays as it is, as from int4 to int8 or from varchar to text. */
  readonly fn?: ScalarFunction;
}

interface CastDeclaration<From, To> {
  readonly from: SqlType<From>;
  readonly to: SqlType<To>;
  readonly context: CastContext;
  readonly volatility?: Volatility;
  readonly needsSession?: boolean;
  run?(this: Environment, value: From): To | null;
}

const casts = new Map<SqlType, Map<SqlType, Cast>>();

export function defineCast<From extends NonNullable<Value>, To extends NonNullable<Value>>(
  declaration: CastDeclaration<From, To>,
): Cast {
  const {
    from,
    to,
    context,
    run,
    volatility = "immutable",
    needsSession,
  }: CastDeclaration<NonNullable<Value>, NonNullable<Value>> = declaration;
  const fn =
    run &&
    scalar({
      schema: "internal",
      name: `to_${to.name}`,
      args: [from],
      returns: to,
      volatility,
      needsSession,
      run,
    });
  const cast = { from, to, context, fn };
  casts.set(from, (casts.get(from) ?? new Map<SqlType, Cast>()).set(to, cast));
  return cast;
}

export const findCast = (from: SqlType, to: SqlType): Cast | undefined => casts.get(from)?.get(to);
export const allCasts = (): Cast[] => [...casts.values()].flatMap((targets) => [...targets.values()]);
