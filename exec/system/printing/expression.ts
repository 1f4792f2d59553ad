import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { SqlType } from "../../../sql/core/type.js";

export function printExpression(_scope: ResolveContext, sql: string, _options: { target?: SqlType }): string {
  return sql;
}
