// What CREATE FUNCTION can tell about a body without running it.
import { RVL_LANGUAGE } from "../../planner/parser/rvl/syntax.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { checkFunctionBody } from "../../planner/resolver/routines/body.js";
import { checkTemplate } from "../../planner/rvl/bind.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { ExecutionSession } from "../session.js";
import { checkPlpgsqlBody } from "./plpgsql/function.js";

/** Gives the OIDs of the objects that the body is known to use. */
export function checkRoutineBody(
  definition: FunctionDefinition,
  context: ResolveContext,
  session: ExecutionSession,
): number[] {
  if (definition.language === "sql") return checkFunctionBody(definition, context);
  if (definition.language === RVL_LANGUAGE) checkTemplate(definition);
  else checkPlpgsqlBody(definition, context, session);
  return [];
}
