// Runs functions in language SQL: each statement of the body in turn, within the calling statement.
import { lacksResult, resolveBodyStatement, statementsOf } from "../../planner/resolver/routines/body.js";
import { defineLanguage } from "../../planner/resolver/routines/user-functions.js";
import { commandOf } from "../../planner/resolver/statement.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { CallSite } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { voidType } from "../../sql/types/pseudo.js";
import { isDdl } from "../ddl/execute.js";
import { planQuery, type Program } from "../program.js";
import { resolveContextOf, statementOf, type StatementContext } from "../session.js";
import {
  addContext,
  enterRoutine,
  forEachRow,
  nextStatement,
  PlanningConditions,
  startQuery,
  startUtility,
  type Outcome,
} from "./nested.js";
import "./aggregate.js";
import "./plpgsql/trigger.js";

/** One function as called from one place, which fixes its types. */
class SqlFunctionCall {
  readonly #definition: FunctionDefinition;
  readonly #site: CallSite;
  readonly #planned: ({ conditions: PlanningConditions; program: Program } | undefined)[] = [];

  constructor(definition: FunctionDefinition, site: CallSite) {
    this.#definition = definition;
    this.#site = site;
  }

  *run(caller: StatementContext, args: readonly Value[]): Task<Value[]> {
    const { returnType } = this.#site;
    const routine = enterRoutine(caller);
    let outcome: Outcome | undefined;
    let results: Value[] = [];
    for (const index of statementsOf(this.#definition).keys()) {
      try {
        outcome = yield* this.#start(index, routine, args);
        results = [];
        yield* forEachRow(outcome, ([value]) => results.push(value));
      } catch (error) {
        addContext(error, `SQL function "${this.#definition.name}" statement ${index + 1}`);
        throw error;
      }
    }
    if (outcome?.fields?.length === 1 && outcome.fields[0].type.oid === returnType.oid) return results;
    if (returnType === voidType) return [];
    throw lacksResult(returnType);
  }

  *#start(index: number, routine: StatementContext, args: readonly Value[]): Task<Outcome> {
    const statement = statementsOf(this.#definition)[index];
    const isVolatile = this.#definition.volatility === "volatile";
    const context = yield* nextStatement(routine, isVolatile);
    if (!commandOf(statement.node) || isDdl(statement.node)) {
      return yield* startUtility(statement, context, isVolatile, {
        types: this.#site.argTypes,
        values: args,
      });
    }
    let planned = this.#planned[index];
    if (!planned?.conditions.holdFor(context.session)) {
      const conditions = new PlanningConditions(context.session);
      const query = resolveBodyStatement(this.#definition, index, this.#site, resolveContextOf(context));
      planned = this.#planned[index] = { conditions, program: yield* planQuery(query, context) };
    }
    return startQuery(planned.program, context, args, isVolatile);
  }
}

defineLanguage("sql", (definition, site) => {
  const call = new SqlFunctionCall(definition, site);
  return (environment, args) => call.run(statementOf(environment), args);
});
