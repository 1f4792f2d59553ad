import { parseStatements } from "../../planner/parser/parse.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { Ddl } from "./context.js";

export function checkBody(ddl: Ddl, fn: FunctionDefinition): FunctionDefinition {
  if (ddl.session.getSetting("check_function_bodies") !== "off") parseStatements(fn.body);
  return fn;
}
