// The checks that the settings plpgsql.extra_errors and plpgsql.extra_warnings turn on.
import { SqlError } from "../../../sql/core/errors.js";
import type { ExecutionSession } from "../../session.js";

type Check = "shadowed_variables" | "strict_multi_assignment" | "too_many_rows";

function isOn(session: ExecutionSession, setting: string, check: Check): boolean {
  const checks = session.getSetting(`plpgsql.${setting}`)?.toLowerCase().split(",") ?? [];
  return checks.some((each) => each.trim() === check || each.trim() === "all");
}

export const isChecked = (session: ExecutionSession, check: Check): boolean =>
  isOn(session, "extra_errors", check) || isOn(session, "extra_warnings", check);

export function reportExtraCheck(
  session: ExecutionSession,
  check: Check,
  code: string,
  message: string,
): void {
  if (isOn(session, "extra_errors", check)) throw new SqlError(code, message);
  if (isOn(session, "extra_warnings", check)) session.notice({ severity: "WARNING", code, message });
}
