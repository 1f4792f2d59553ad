// Runs functions in language SQL: each statement of the body in turn, within the calling statement.
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { kindOf } from "../../planner/parser/nodes.js";
import { lacksResult, resolveBodyStatement, statementsOf } from "../../planner/resolver/routines/body.js";
import { defineLanguage } from "../../planner/resolver/routines/user-functions.js";
import { commandOf } from "../../planner/resolver/statement.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import type { CallSite } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { rowsOf } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { decimalOfFixed } from "../../sql/types/fixed.js";
import { voidType } from "../../sql/types/pseudo.js";
import { executeDdl, isDdl } from "../ddl/execute.js";
import { planQuery, type Program } from "../program.js";
import { consume } from "../run.js";
import { resolveContextOf, statementOf, type StatementContext } from "../session.js";

/** Each level of calls takes a few dozen frames of JavaScript's stack. */
const MAX_CALL_DEPTH = 200;
const depths = new WeakMap<Environment, number>();

interface PlannedStatement {
  readonly catalog: Catalog;
  readonly searchPath: string;
  readonly program: Program;
}

/** One function as called from one place, which fixes its types. */
class SqlFunctionCall {
  readonly #definition: FunctionDefinition;
  readonly #site: CallSite;
  readonly #planned: (PlannedStatement | undefined)[] = [];

  constructor(definition: FunctionDefinition, site: CallSite) {
    this.#definition = definition;
    this.#site = site;
  }

  *run(caller: StatementContext, args: readonly Value[]): Task<Value[]> {
    const { returnType } = this.#site;
    const statements = statementsOf(this.#definition);
    let results: Value[] | undefined;
    for (const [index, statement] of statements.entries()) {
      try {
        results = yield* this.#runStatement(statement, index, yield* this.#nestedContext(caller), args);
      } catch (error) {
        if (error instanceof SqlError)
          error.fields.where ??= `SQL function "${this.#definition.name}" statement ${index + 1}`;
        throw error;
      }
    }
    if (returnType === voidType) return this.#definition.returnsSet ? [] : [""];
    if (!results) throw lacksResult(returnType);
    return results;
  }

  /** A volatile function sees what its caller has written so far. Others see what the caller sees. */
  *#nestedContext({ session, environment: outer, access }: StatementContext): Task<StatementContext> {
    const depth = (depths.get(outer) ?? 0) + 1;
    if (depth > MAX_CALL_DEPTH) {
      throw new SqlError(SqlState.statementTooComplex, "stack depth limit exceeded", {
        detail: `Function calls may be nested ${MAX_CALL_DEPTH} deep.`,
      });
    }
    const environment = { ...outer };
    depths.set(environment, depth);
    return {
      session,
      environment,
      access: this.#definition.volatility === "volatile" ? yield* access.nextCommand(false) : access,
    };
  }

  *#runStatement(
    statement: ParsedStatement,
    index: number,
    context: StatementContext,
    args: readonly Value[],
  ): Task<Value[] | undefined> {
    const { node } = statement;
    if (!commandOf(node)) {
      if (!isDdl(node)) throw unsupported(`${kindOf(node).replace(/Stmt$/, "")} in a SQL function`);
      this.#checkMayWrite("DDL");
      yield* executeDdl(statement, context);
      return undefined;
    }
    const program = yield* this.#program(index, context);
    const { command, writtenTables, results } = program.query;
    if (writtenTables.length > 0) this.#checkMayWrite(command === "SELECT" ? "SELECT FOR UPDATE" : command);
    const scale = results?.[0]?.column.type.scale;
    const values: Value[] = [];
    yield* consume(program.run(context, args), (batch) => {
      for (const [value] of rowsOf(batch)) {
        values.push(
          scale === undefined || value === null ? value : decimalOfFixed(value as number | bigint, scale),
        );
      }
    });
    return values;
  }

  #checkMayWrite(command: string): void {
    if (this.#definition.volatility === "volatile") return;
    throw new SqlError(SqlState.featureNotSupported, `${command} is not allowed in a non-volatile function`);
  }

  *#program(index: number, context: StatementContext): Task<Program> {
    const resolving = resolveContextOf(context);
    const { catalog } = resolving;
    const searchPath = resolving.searchPath.join();
    const planned = this.#planned[index];
    if (planned?.catalog === catalog && planned.searchPath === searchPath) return planned.program;
    const program = yield* planQuery(
      resolveBodyStatement(this.#definition, index, this.#site, resolving),
      context,
    );
    this.#planned[index] = { catalog, searchPath, program };
    return program;
  }
}

defineLanguage("sql", (definition, site) => {
  const call = new SqlFunctionCall(definition, site);
  return (environment, args) => call.run(statementOf(environment), args);
});
