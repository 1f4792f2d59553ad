import type { ResolveContext } from "../../planner/resolve-context.js";
import type { Environment } from "../../sql/core/environment.js";
import { scalar } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { resolveContextOf, sessionOf } from "../session.js";

/** What the functions that read the session's catalog or settings declare. */
export const IN_SESSION = { volatility: "stable", needsSession: true } as const;

export function scopeOf(environment: Environment): ResolveContext {
  return resolveContextOf({ session: sessionOf(environment), environment });
}

type ValueOf<Type> = Type extends SqlType<infer T> ? T : never;
type Arguments<Types extends readonly SqlType[]> = { [I in keyof Types]: ValueOf<Types[I]> };

/** A strict function of the catalog as the session sees it. Undefined is NULL. */
export function catalogFunction<const Types extends readonly SqlType[], Returns extends SqlType>(
  name: string,
  args: Types,
  returns: Returns,
  run: (scope: ResolveContext, ...args: Arguments<Types>) => ValueOf<Returns> | undefined,
  defaults?: readonly Value[],
): void {
  scalar<Types, Returns>({
    ...IN_SESSION,
    name,
    args,
    returns,
    defaults,
    run(...values) {
      return run(scopeOf(this), ...(values as Arguments<Types>)) ?? null;
    },
  });
}
