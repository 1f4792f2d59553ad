// One plan for all the texts that differ only in lifted literals.
//
// Invariant: the shared plan is used only after a text was planned for its own values, turned out cheap, and got a
// plan of the same shape. So a partial index is still found, and an expensive query is planned for its actual values.
// Whatever is unusual about a text, such as a literal that its type refuses, is left to that text's own statement.
import { operatorsIn } from "../../exec/profile.js";
import type { StatementContext } from "../../exec/session.js";
import type { Dialect } from "../../planner/parser/dialects.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Plan } from "../../planner/plan/plan.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { interval } from "../../sql/datetime/types.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { numeric } from "../../sql/types/numeric.js";
import {
  compile,
  currentProgram,
  resolveCached,
  type CachedPlan,
  type Compiled,
} from "../session/plan-cache.js";
import { sameFields } from "../session/prepared.js";
import type { Result } from "../session/result.js";
import type { Session } from "../session/session.js";
import { Statement, type Handler } from "../session/statement.js";
import { query, runAttempts, runCompiled } from "../statements/query.js";
import type { LiftedStatement } from "./lift.js";
import type { Literal, LiteralKind } from "./scanner.js";

/** A string has no type of its own: its place gives it one, as it does to a parameter. */
const TYPES: Record<LiteralKind, SqlType | undefined> = { int4, int8, numeric, string: undefined };
/** Up to here, planning a statement costs more than any better plan could save. */
const MAX_CHEAP_ROWS = 5000;

function shapeOf(plan: Plan): string {
  function describe(operator: Plan): string {
    if (operator.kind === "FunctionScan") return operator.calls[0].fn.name;
    return operator.kind === "Scan" ? `${operator.index.id}${operator.keyFilter ? "?" : ""}` : operator.kind;
  }
  return operatorsIn(plan).map(describe).join();
}

function isCheap(plan: Plan, session: Session): boolean {
  return operatorsIn(plan).every((operator) => {
    // No plan reads less of a system table than all of it.
    if (operator.kind === "FunctionScan" && operator.calls[0].fn.keepsRows) return true;
    const readsAll = operator.kind === "Scan" && !operator.keyFilter;
    const rows = readsAll
      ? session.engine.statistics.ofIndex(operator.index.id)?.rows
      : operator.estimatedRows;
    return (rows ?? 0) <= MAX_CHEAP_ROWS;
  });
}

/** A domain's checks and an interval's fields apply while a literal is read, which they do not to a parameter. */
const readsLikeLiteral = (type: SqlType): boolean =>
  !type.base && type !== interval && (!type.element || readsLikeLiteral(type.element));

function unlessRefused<Outcome>(work: () => Outcome): Outcome | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

interface SharedPlan {
  readonly plan: CachedPlan;
  readonly parameters: readonly Value[];
}

export class Template {
  readonly #shared: Statement;
  /** Among the statements of a text. */
  readonly #position: number;
  readonly #lifted: readonly number[];
  readonly #declared: readonly (SqlType | undefined)[];
  readonly #approved = new WeakSet<Compiled>();
  #lastUncommitted: Catalog | undefined;

  constructor(
    parsed: ParsedStatement,
    position: number,
    { node, lifted }: LiftedStatement,
    literals: readonly Literal[],
    readonly dialect: Dialect,
  ) {
    this.#shared = new Statement({ ...parsed, node }, query);
    this.#position = position;
    this.#lifted = lifted;
    this.#declared = lifted.map((index) => TYPES[literals[index].kind]);
  }

  /** Stands for `text` in a simple query, without parsing it. */
  statementFor(text: string, literals: readonly Literal[]): Statement {
    const handler: Handler = {
      run: (session) => runAttempts(session, (context) => this.#attempt(session, text, literals, context)),
    };
    return new Statement(this.#shared.parsed, handler);
  }

  #attempt(
    session: Session,
    text: string,
    literals: readonly Literal[],
    context: StatementContext,
  ): Task<Result> {
    // A plan that has seen uncommitted DDL lasts no longer than its transaction, so only a second use repays making it.
    if (session.block.hasChangedCatalog && this.#lastUncommitted !== session.catalog) {
      this.#lastUncommitted = session.catalog;
      return this.#planAndRun(session, text, undefined, context);
    }
    const plan = unlessRefused(() => resolveCached(session, this.#shared, this.#declared));
    const parameters = plan && unlessRefused(() => this.#parameters(plan, literals, context.environment));
    const shared = parameters && { plan, parameters };
    const approved =
      shared && session.engine.refreshStatistics() === FINISHED && this.#approvedFor(session, shared);
    return approved
      ? runCompiled(session, shared.plan, approved, shared.parameters, context)
      : this.#planAndRun(session, text, shared, context);
  }

  #approvedFor({ engine }: Session, { plan, parameters }: SharedPlan): Compiled | undefined {
    const compiled = currentProgram(plan, engine.statistics, parameters);
    return compiled && this.#approved.has(compiled) ? compiled : undefined;
  }

  *#planAndRun(
    session: Session,
    text: string,
    shared: SharedPlan | undefined,
    context: StatementContext,
  ): Task<Result> {
    yield* session.engine.refreshStatistics();
    const approved = shared && this.#approvedFor(session, shared);
    if (approved) return yield* runCompiled(session, shared.plan, approved, shared.parameters, context);
    const statement = session.instance.statements.of(this.dialect).parse(text)[this.#position];
    const ownPlan = resolveCached(session, statement, null);
    const own =
      currentProgram(ownPlan, session.engine.statistics, []) ?? (yield* compile(ownPlan, context, []));
    if (
      shared &&
      shared.plan.parameterTypes.every(readsLikeLiteral) &&
      sameFields(shared.plan.fields, ownPlan.fields) &&
      isCheap(own.program.query.plan, session)
    ) {
      const { plan, parameters } = shared;
      const compiled =
        currentProgram(plan, session.engine.statistics, parameters) ??
        (yield* compile(plan, context, parameters));
      if (shapeOf(compiled.program.query.plan) === shapeOf(own.program.query.plan))
        this.#approved.add(compiled);
    }
    return yield* runCompiled(session, ownPlan, own, [], context);
  }

  #parameters(
    { parameterTypes }: CachedPlan,
    literals: readonly Literal[],
    environment: Environment,
  ): Value[] {
    return this.#lifted.map((index, parameter) =>
      parameterTypes[parameter].parse(literals[index].value, environment),
    );
  }
}
