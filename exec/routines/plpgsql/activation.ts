// One call of a PL/pgSQL routine: its variables, and the compiled forms of the SQL that uses them.
//
// A variable reaches SQL as a parameter. A compiled form is kept for as long as the catalog, the search path
// and the types of the variables that it uses stay the same; a record variable changes type when it is assigned.
import type { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type { Body, Variable } from "../../../planner/parser/plpgsql/syntax.js";
import type { Expr } from "../../../planner/plan/expr.js";
import type { Query } from "../../../planner/plan/query.js";
import { operandsOf } from "../../../planner/plan/walk.js";
import { BOOLEAN, ONE_ROW, plain } from "../../../planner/resolver/build.js";
import { userFunctionOf } from "../../../planner/resolver/routines/user-functions.js";
import type { Scope } from "../../../planner/resolver/scope.js";
import { finishQuery, newScope } from "../../../planner/resolver/statement.js";
import type { SqlError } from "../../../sql/core/errors.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import type { Task } from "../../../sql/tasks/task.js";

import { Frame } from "../../codegen/frame.js";

import { planQuery, type Program } from "../../program.js";
import { Run } from "../../run.js";
import { resolveContextOf, type StatementContext } from "../../session.js";
import { forEachRow, nextStatement, PlanningConditions, startQuery, type Outcome } from "../nested.js";
import { Formula, type PrivateArrays } from "./formula.js";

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
  /** Replaced when the catalog or the search path changes. */
  cache?: Cache;
}

/** Keyed by the pieces of syntax that things were made for. */
interface Cache {
  readonly conditions: PlanningConditions;
  readonly compiled: Map<object, Compiled>;
  readonly declaredTypes: Map<object, Typed>;
}

interface Uses {
  /** The variables that are its parameters. */
  readonly slots: readonly number[];
  readonly slotTypes: readonly SqlType[];
}

interface Compiled extends Uses {
  readonly formula?: Formula;
  readonly program?: Program;
  /** Of an expression. */
  readonly type?: SqlType;
}

/** What `computeNow` gives when it takes `evaluate`. */
export const LATER = Symbol("later");

export interface TypedValue {
  readonly type: SqlType;
  readonly value: Value;
}

/** Where a piece of SQL is resolved. */
export interface Site {
  readonly scope: Scope;
  readonly valueOf: (slot: number) => Expr;
}

const ROUNDS_BETWEEN_CLOCK_READINGS = 64;

const needsPlan = (expr: Expr): boolean =>
  expr.kind === "Subquery" ||
  (expr.kind === "Call" && userFunctionOf(expr.fn) !== undefined) ||
  operandsOf(expr).some(needsPlan);

export class Activation {
  readonly values: Value[];
  /** As they are now. */
  readonly types: Typed[];
  /** By slot: whether the variable was declared as `record`. */
  readonly isRecord: boolean[] = [];
  /** A slot beyond the variables', for a value or row on its way into them. */
  readonly incoming: number;
  readonly results: Value[] = [];
  rowCount = 0;
  line = 0;
  /** How many running loops are over the rows of a statement that writes. */
  writingLoops = 0;
  /** What the running exception handler caught. */
  caught: SqlError | undefined;
  /** The slots of a trigger's transition tables, by name. */
  #tables: Map<string, number> | undefined;
  #privateArrays: PrivateArrays = [];
  /** Both are unset by `mayHaveChanged`. */
  #cache: Cache | undefined;
  #frame: Frame | undefined;
  #work = 0;

  constructor(
    readonly routine: Routine,
    readonly context: StatementContext,
    headingValues: readonly Value[],
  ) {
    this.values = [...headingValues, false];
    this.types = routine.headingTypes.map(plain);
    this.types.push(BOOLEAN);
    this.incoming = routine.body.slotCount;
  }

  /** To be called after anything that could have changed the catalog, a setting or the transaction. */
  mayHaveChanged(): void {
    this.#cache = this.#frame = undefined;
  }

  /** To be called before variables' values are handed to anything but a formula. */
  shareValues(): void {
    if (this.#privateArrays.length > 0) this.#privateArrays = [];
  }

  /** Called for each round of a loop. */
  shouldPause(): boolean {
    return ++this.#work % ROUNDS_BETWEEN_CLOCK_READINGS === 0 && sliceIsOver();
  }

  get cache(): Cache {
    if (this.#cache) return this.#cache;
    const { routine, context } = this;
    if (!routine.cache?.conditions.holdFor(context.session)) {
      routine.cache = {
        conditions: new PlanningConditions(context.session),
        compiled: new Map(),
        declaredTypes: new Map(),
      };
    }
    return (this.#cache = routine.cache);
  }

  /** The first slot that nothing uses, for EXECUTE's parameters. */
  get spareSlot(): number {
    return this.incoming + 1 + (this.#tables?.size ?? 0);
  }

  addTable(name: string, rows: TypedValue): void {
    const slot = this.spareSlot;
    this.set({ slot }, rows);
    (this.#tables ??= new Map()).set(name, slot);
  }

  setFound(found: boolean): void {
    this.values[this.routine.headingTypes.length] = found;
  }

  set({ slot }: Pick<Variable, "slot">, { type, value }: TypedValue): void {
    if (this.types[slot]?.type !== type) this.types[slot] = plain(type);
    this.values[slot] = value;
  }

  /** The value of what was compiled for `key`, if that takes no waiting. */
  computeNow(key: object): Value | typeof LATER {
    const formula = this.#current(key)?.formula;
    return formula && !formula.waits ? this.#compute(formula) : LATER;
  }

  /** `key` stands for `build`, which is called only if what it built before no longer holds. `target` is the slot that the value is for. */
  *evaluate(key: object, names: Namespace, build: (site: Site) => Expr, target?: number): Task<TypedValue> {
    const compiled = this.#current(key) ?? (yield* this.#compileExpression(key, names, build, target));
    const { formula } = compiled;
    let value: Value = formula ? this.#compute(formula) : null;
    if (formula?.waits) value = yield* value as Task<Value>;
    if (!formula) {
      yield* forEachRow(yield* this.#start(compiled), (row) => ([value] = row));
      this.mayHaveChanged();
    }
    return { type: compiled.type!, value };
  }

  #compute(formula: Formula): Value {
    if (!this.#frame) {
      const { session, access, environment } = this.context;
      const { settings, transactionStart } = session.nested;
      const isCurrent =
        settings === environment.settings && transactionStart === environment.transactionStart;
      this.#frame = new Frame(
        new Run(
          this.values,
          isCurrent ? environment : { ...environment, settings, transactionStart },
          access,
        ),
      );
    }
    return formula.compute(this.#frame, this.#privateArrays);
  }

  /** Without a key, the plan is not kept. */
  *startQuery(key: object | undefined, names: Namespace, build: (site: Site) => Query): Task<Outcome> {
    const { cache } = this;
    let compiled = key && this.#current(key);
    if (!compiled) {
      const { built, ...use } = this.resolve(names, build);
      compiled = {
        ...use,
        program: yield* planQuery({ ...built, parameterTypes: use.slotTypes }, this.context),
      };
      if (key) cache.compiled.set(key, compiled);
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
  ): Uses & { built: Built } {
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
      this.#tables?.has(name) ? valueOf(this.#tables.get(name)!) : undefined;
    const variables = { find, table, conflicts: this.routine.body.conflicts };
    const built = scope.state.readingStoredText(() => build({ scope, valueOf }), { variables, observe });
    const slotTypes = slots.map((slot) => this.types[slot].type);
    return { built, slots, slotTypes };
  }

  #current(key: object): Compiled | undefined {
    const compiled = this.cache.compiled.get(key);
    if (!compiled) return undefined;
    const { slots, slotTypes } = compiled;
    for (let index = 0; index < slots.length; index++)
      if (this.types[slots[index]].type !== slotTypes[index]) return undefined;
    return compiled;
  }

  *#compileExpression(
    key: object,
    names: Namespace,
    build: (site: Site) => Expr,
    target: number | undefined,
  ): Task<Compiled> {
    const { cache } = this;
    const { built, ...uses } = this.resolve(names, (site) => ({ value: build(site), scope: site.scope }));
    const { value, scope } = built;
    let compiled: Compiled;
    // A user's function that was inlined still needs its caller's privilege checked, which a program does.
    const { catalog } = scope.context;
    if (
      needsPlan(value) ||
      [...scope.state.dependencies].some((oid) => catalog.get(oid)?.kind === "function")
    ) {
      const column = scope.columnFor(value);
      const plan = { kind: "Project", input: ONE_ROW, assignments: [{ column, value }] } as const;
      const query = finishQuery("SELECT", { plan, outputs: [{ name: column.name, column }] }, scope);
      compiled = {
        ...uses,
        type: value.type,
        program: yield* planQuery({ ...query, parameterTypes: uses.slotTypes }, this.context),
      };
    } else compiled = { ...uses, type: value.type, formula: new Formula(value, uses.slots, target) };
    cache.compiled.set(key, compiled);
    return compiled;
  }

  *#start({ program, slots }: Compiled): Task<Outcome> {
    for (const slot of slots) if (this.#privateArrays[slot]) this.#privateArrays[slot] = undefined;
    const parameters = slots.map((slot) => this.values[slot]);
    return startQuery(program!, yield* this.nextStatement(), parameters, this.routine.isVolatile);
  }
}
