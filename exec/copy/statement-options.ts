// Reads the `(name value, …)` options that COPY and EXPLAIN share the syntax of.
import type { DefElem } from "@pgsql/types";
import { fieldsOf } from "../../planner/parser/nodes.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";

export function optionText({ defname, arg, location }: DefElem): string {
  const [string, integer, float, boolean] = [
    fieldsOf(arg, "String"),
    fieldsOf(arg, "Integer"),
    fieldsOf(arg, "Float"),
    fieldsOf(arg, "Boolean"),
  ];
  if (string) return string.sval ?? "";
  if (integer) return String(integer.ival ?? 0);
  if (float) return float.fval!;
  if (boolean) return String(boolean.boolval ?? false);
  throw new SqlError(SqlState.syntaxError, `${defname} requires a parameter`, { location });
}

/** An option without a value is on. */
export function booleanOption(option: DefElem): boolean {
  const value = option.arg ? optionText(option).toLowerCase() : "on";
  if (["on", "true", "1"].includes(value)) return true;
  if (["off", "false", "0"].includes(value)) return false;
  throw new SqlError(SqlState.syntaxError, `${option.defname} requires a Boolean value`, {
    location: option.location,
  });
}
