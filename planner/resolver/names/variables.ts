// A routine's parameters and variables, as the SQL in its body sees them.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { record } from "../../../sql/types/record.js";
import type { Expr } from "../../plan/expr.js";
import { findField } from "../expressions/indirection.js";
import { messageIn, requireMessageField } from "../expressions/messages.js";
import type { Scope } from "../scope.js";
import { isRowType } from "../typing/kinds.js";

export interface Variables {
  /** The variable that a dotted name begins with, and how many of its parts name that. `$1` is a name too. */
  find(names: readonly string[]): { value: Expr; length: number } | undefined;
  /** A trigger's transition table, as an array of its rows. */
  table?(name: string): Expr | undefined;
  /** What a name means that is also a column's. */
  readonly conflicts: "error" | "useVariable" | "useColumn";
}

/** A variable, a field of one, or with a star the whole of it. */
export function variableValue(
  names: readonly string[],
  variables: Variables,
  scope: Scope,
): Expr | undefined {
  const found = variables.find(names);
  if (!found) return undefined;
  const { value, length } = found;
  if (length === names.length) return { ...value };
  if (messageIn(value.type))
    return names
      .slice(length)
      .reduce(
        (whole, name) =>
          messageIn(whole.type)
            ? requireMessageField(whole, name, scope)
            : variableField(whole, names[0], name, scope),
        value,
      );
  if (length < names.length - 1 || !isRowType(value.type)) return undefined;
  return names[length] === "*" ? { ...value } : variableField(value, names[length - 1], names[length], scope);
}

export function variableField(row: Expr, name: string, fieldName: string, scope: Scope): Expr {
  if (row.type === record)
    throw new SqlError(SqlState.objectNotInPrerequisiteState, `record "${name}" is not assigned yet`);
  const field = findField(row, fieldName, scope);
  if (!field) throw new SqlError(SqlState.undefinedColumn, `record "${name}" has no field "${fieldName}"`);
  return field;
}
