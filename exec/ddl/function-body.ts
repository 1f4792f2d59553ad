import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import { checkRoutineBody } from "../routines/check.js";
import type { Ddl } from "./context.js";
import { objectsUsed } from "./expressions.js";
import { withFixedNames } from "./text/stored-names.js";

/** A body in a string is looked at anew on each call, so only one that is part of the statement has dependencies. */
export function checkBody(ddl: Ddl, fn: FunctionDefinition): FunctionDefinition {
  if (!fn.bodyForm && ddl.session.getSetting("check_function_bodies") === "off") return fn;
  const used = objectsUsed(ddl, checkRoutineBody(fn, ddl.scope, ddl.session));
  if (!fn.bodyForm) return fn;
  return {
    ...fn,
    body: withFixedNames(ddl, fn.body, "statements", used),
    dependencies: [...fn.dependencies, ...used],
  };
}
