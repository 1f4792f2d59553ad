// One call of a PL/pgSQL routine: its variables, and the compiled forms of the SQL that uses them.
//
// A variable reaches SQL as a parameter. A compiled form is kept for as long as the catalog, the search path
// and the types of the variables that it uses stay the same; a record variable changes type when it is assigned.
import type { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type { Body, Variable } from "../../../planner/parser/plpgsql/syntax.js";
import type { Expr } from "../../../planner/plan/expr.js";
import type { Query } from "../../../planner/plan/query.js";
import { operandsOf } from "../../../planner/plan/walk.js";
import { ONE_ROW, plain } from "../../../planner/resolver/build.js";
import { userFunctionOf } from "../../../planner/resolver/routines/user-functions.js";
import type { Scope } from "../../../planner/resolver/scope.js";
import { finishQuery, newScope } from "../../../planner/resolver/statement.js";
import type { SqlError } from "../../../sql/core/errors.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { Evaluator } from "../../codegen/evaluator.js";
import { Compiler } from "../../compiler.js";
import { planQuery, type Program } from "../../program.js";
import { Run } from "../../run.js";
import { resolveContextOf, type StatementContext } from "../../session.js";
import { forEachRow, nextStatement, PlanningConditions, startQuery, type Outcome } from "../nested.js";

/** What all calls of a routine with the same types share. */
export interface Routine {
  /** For an error's CONTEXT. */
  readonly description: string;
  readonly oid: number;
  readonly body: Body;
  readonly isVolatile: boolean;
  /** Of the variables that its heading declares. FOUND comes next. */
  readonly headingTypes: readonly SqlType[];
  readonly returnType: SqlType;
  /** Those of its OUT parameters. */
  readonly outputSlots: readonly number[];
  readonly isProcedure?: boolean;
  /** By the piece of syntax that they were made for. */
  readonly compiled: Map<object, Compiled>;
}

interface Compiled {
  readonly conditions: PlanningConditions;
  /** The variables that are its parameters. */
  readonly slots: readonly number[];
  readonly slotTypes: readonly SqlType[];
  readonly type?: Typed;
  /** An expression that reads no table and calls no user's function needs no plan, and no command of its own. */
  readonly evaluator?: Evaluator;
  readonly program?: Program;
}

export interface TypedValue {
  readonly type: SqlType;
  readonly value: Value;
}

/** Where a piece of SQL is resolved. */
export interface Site {
  readonly scope: Scope;
  readonly valueOf: (slot: number) => Expr;
}

const needsPlan = (expr: Expr): boolean =>
  expr.kind === "Subquery" ||
  (expr.kind === "Call" && userFunctionOf(expr.fn) !== undefined) ||
  operandsOf(expr).some(needsPlan);

export class Activation {
  readonly values: Value[];
  /** As they are now. */
  readonly types: Typed[];
  /** The slots of the variables that were declared as `record`. */
  readonly records = new Set<number>();
  /** A slot beyond the variables', for a value or row on its way into them. */
  readonly incoming: number;
  readonly results: Value[] = [];
  rowCount = 0;
  line = 0;
  /** What the running exception handler caught. */
  caught: SqlError | undefined;
  readonly run: Run;
  /** The slots of a trigger's transition tables, by name. */
  readonly #tables = new Map<string, number>();

  constructor(
    readonly routine: Routine,
    readonly context: StatementContext,
    headingValues: readonly Value[],
  ) {
    this.values = [...headingValues, false];
    this.types = [...routine.headingTypes, bool].map(plain);
    this.incoming = routine.body.slotCount;
    this.run = new Run([], context.environment, context.access);
  }

  /** The first slot that nothing uses, for EXECUTE's parameters. */
  get spareSlot(): number {
    return this.incoming + 1 + this.#tables.size;
  }

  addTable(name: string, rows: TypedValue): void {
    const slot = this.spareSlot;
    this.set({ slot }, rows);
    this.#tables.set(name, slot);
  }

  setFound(found: boolean): void {
    this.values[this.routine.headingTypes.length] = found;
  }

  set({ slot }: Pick<Variable, "slot">, { type, value }: TypedValue): void {
    if (this.types[slot]?.type !== type) this.types[slot] = plain(type);
    this.values[slot] = value;
  }

  /** `key` stands for `build`, which is called only if what it built before no longer holds. */
  *evaluate(key: object, names: Namespace, build: (site: Site) => Expr): Task<TypedValue> {
    const compiled = this.#current(key) ?? (yield* this.#compileExpression(key, names, build));
    const { type } = compiled.type!;
    if (compiled.evaluator) {
      const { environment, access } = this.context;
      const run = new Run(this.#parameters(compiled), environment, access);
      run.statement = this.context;
      return {
        type,
        value: (compiled.evaluator.immediately(run) ?? (yield* compiled.evaluator.evaluate(run)))[0],
      };
    }
    let value: Value = null;
    yield* forEachRow(yield* this.#start(compiled), (row) => ([value] = row));
    return { type, value };
  }

  /** Without a key, the plan is not kept. */
  *startQuery(key: object | undefined, names: Namespace, build: (site: Site) => Query): Task<Outcome> {
    let compiled = key && this.#current(key);
    if (!compiled) {
      const { built, ...use } = this.resolve(names, build);
      compiled = {
        ...use,
        program: yield* planQuery({ ...built, parameterTypes: use.slotTypes }, this.context),
      };
      if (key) this.routine.compiled.set(key, compiled);
    }
    return yield* this.#start(compiled);
  }

  nextStatement(): Task<StatementContext> {
    return nextStatement(this.context, this.routine.isVolatile);
  }

  resolve<Built>(
    names: Namespace,
    build: (site: Site) => Built,
    observe?: Scope["context"]["observe"],
  ): Compiled & { built: Built } {
    const slots: number[] = [];
    const valueOf = (slot: number): Expr => {
      if (!slots.includes(slot)) slots.push(slot);
      const { type, typmod } = this.types[slot];
      return { kind: "Parameter", index: slots.indexOf(slot), type, typmod };
    };
    function find(parts: readonly string[]): { value: Expr; length: number } | undefined {
      const found = names.find(parts);
      return found && { value: valueOf(found.variable.slot), length: found.length };
    }
    const scope = newScope(resolveContextOf(this.context));
    const table = (name: string): Expr | undefined =>
      this.#tables.has(name) ? valueOf(this.#tables.get(name)!) : undefined;
    const variables = { find, table, conflicts: this.routine.body.conflicts };
    const built = scope.state.readingStoredText(() => build({ scope, valueOf }), { variables, observe });
    const slotTypes = slots.map((slot) => this.types[slot].type);
    return { built, slots, slotTypes, conditions: new PlanningConditions(this.context.session) };
  }

  #current(key: object): Compiled | undefined {
    const compiled = this.routine.compiled.get(key);
    if (!compiled?.conditions.holdFor(this.context.session)) return undefined;
    return compiled.slots.every((slot, index) => this.types[slot].type === compiled.slotTypes[index])
      ? compiled
      : undefined;
  }

  *#compileExpression(key: object, names: Namespace, build: (site: Site) => Expr): Task<Compiled> {
    const { built, ...use } = this.resolve(names, (site) => ({ value: build(site), scope: site.scope }));
    const { value, scope } = built;
    let compiled: Compiled;
    if (needsPlan(value)) {
      const column = scope.columnFor(value);
      const plan = { kind: "Project", input: ONE_ROW, assignments: [{ column, value }] } as const;
      const query = finishQuery("SELECT", { plan, outputs: [{ name: column.name, column }] }, scope);
      compiled = {
        ...use,
        type: value,
        program: yield* planQuery({ ...query, parameterTypes: use.slotTypes }, this.context),
      };
    } else compiled = { ...use, type: value, evaluator: new Evaluator(new Compiler(false), [value]) };
    this.routine.compiled.set(key, compiled);
    return compiled;
  }

  #parameters({ slots }: Compiled): Value[] {
    return slots.map((slot) => this.values[slot]);
  }

  *#start(compiled: Compiled): Task<Outcome> {
    return startQuery(
      compiled.program!,
      yield* this.nextStatement(),
      this.#parameters(compiled),
      this.routine.isVolatile,
    );
  }
}
