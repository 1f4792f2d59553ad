// What the functions of schema `spandrel` have in common.
import { sessionOf } from "../../exec/session.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field, SqlType } from "../../sql/core/type.js";
import { record } from "../../sql/types/record.js";

export function requireSuperuser(environment: Environment, action: string): void {
  if (!sessionOf(environment).authority.superuser)
    throw new SqlError(SqlState.insufficientPrivilege, `must be superuser to ${action}`);
}

/** For a table function with these columns. */
export function returning(types: Readonly<Record<string, SqlType>>) {
  const columns = Object.entries(types).map(([name, type]): Field => ({ name, type, typmod: -1 }));
  return {
    schema: "spandrel",
    returns: record,
    columns,
    volatility: "volatile",
    needsSession: true,
  } as const;
}
