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
import type { Task, Wait } from "../../../sql/tasks/task.js";

import { planQuery, type Program } from "../../program.js";
import { Run } from "../../run.js";
import { resolveContextOf, type StatementContext } from "../../session.js";
import { forEachRow, nextStatement, PlanningConditions, startQuery, type Outcome } from "../nested.js";
import { Formula, VariableFrame, type Computation } from "./formula.js";

/** What all calls of a routine with the same types share. */
export interface Routine {
  /** For an error's CONTEXT. */
  readonly description: string;
  readonly oid: number;
  readonly body: Body;
  readonly isVolatile: boolean;
  /** Of the variables that its heading declares, and then of FOUND. */
  readonly initialTypes: readonly Typed[];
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
  readonly formula: Formula | undefined;
  readonly program: Program | undefined;
  /** Of an expression. */
  readonly type: SqlType | undefined;
}

/** A place in compiled code that remembers what its key last stood for. */
export class FormulaSite {
  cache: Cache | undefined = undefined;
  compiled: Compiled | undefined = undefined;

  constructor(readonly key: object) {}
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

const ROUNDS_BETWEEN_CLOCK_READINGS = 64;

const needsPlan = (expr: Expr): boolean =>
  expr.kind === "Subquery" ||
  (expr.kind === "Call" && userFunctionOf(expr.fn) !== undefined) ||
  operandsOf(expr).some(needsPlan);

/** All have one shape, since compiled code looks into one for each expression that it evaluates. */
function compiledForm(
  { slots, slotTypes }: Uses,
  form: Formula | Program,
  type: SqlType | undefined,
): Compiled {
  return form instanceof Formula
    ? { slots, slotTypes, type, formula: form, program: undefined }
    : { slots, slotTypes, type, formula: undefined, program: form };
}

const directForm = (compiled: Compiled | undefined): Computation | undefined =>
  compiled?.formula?.waits === false ? compiled.formula.compute : undefined;

/** The variables' types as a call begins. */
export const initialTypes = (headingTypes: readonly SqlType[]): Typed[] => [
  ...headingTypes.map(plain),
  BOOLEAN,
];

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
  /** To be yielded once, before it first does more than compute. See `TriggerCall.beforeEffects`. */
  beforeEffects: Wait | undefined;
  /** The slots of a trigger's transition tables, by name. */
  #tables: Map<string, number> | undefined;
  readonly #privateArrays: VariableFrame["privateArrays"] = [];
  /** Both are unset by `mayHaveChanged`. */
  #cache: Cache | undefined;
  #frame: VariableFrame | undefined;
  #work = 0;

  /** It takes `headingValues` for its own. */
  constructor(
    readonly routine: Routine,
    readonly context: StatementContext,
    headingValues: Value[],
  ) {
    this.values = headingValues;
    this.values.push(false);
    this.types = routine.initialTypes.slice();
    this.incoming = routine.body.slotCount;
  }

  /** To be called after anything that could have changed the catalog, a setting or the transaction. */
  mayHaveChanged(): void {
    this.#cache = this.#frame = undefined;
  }

  /** To be called before variables' values are handed to anything but a formula. */
  shareValues(): void {
    if (this.#privateArrays.length > 0) this.#privateArrays.length = 0;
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
    this.values[this.routine.initialTypes.length - 1] = found;
  }

  set({ slot }: Pick<Variable, "slot">, { type, value }: TypedValue): void {
    if (this.types[slot]?.type !== type) this.types[slot] = plain(type);
    this.values[slot] = value;
  }

  /** What computes the expression that was compiled for `key`, if that still holds and takes no waiting. */
  formulaFor(key: object): Computation | undefined {
    return directForm(this.#current(key));
  }

  /** The same, with no search. */
  formulaAt(site: FormulaSite): Computation | undefined {
    const { cache } = this;
    if (site.cache !== cache || !site.compiled || !this.#suitsTypes(site.compiled)) {
      site.cache = cache;
      site.compiled = this.#current(site.key);
    }
    return directForm(site.compiled);
  }

  *announceEffects(): Task {
    const announcement = this.beforeEffects!;
    this.beforeEffects = undefined;
    yield announcement;
    this.mayHaveChanged();
  }

  /** `key` stands for `build`, which is called only if what it built before no longer holds. `target` is the slot that the value is for. */
  *evaluate(key: object, names: Namespace, build: (site: Site) => Expr, target?: number): Task<TypedValue> {
    const compiled = this.#current(key) ?? (yield* this.#compileExpression(key, names, build, target));
    const { formula } = compiled;
    let value: Value = formula ? formula.compute(this.frame) : null;
    if (formula?.waits) value = yield* value as Task<Value>;
    if (!formula) {
      yield* forEachRow(yield* this.#start(compiled), (row) => ([value] = row));
      this.mayHaveChanged();
    }
    return { type: compiled.type!, value };
  }

  get frame(): VariableFrame {
    return (this.#frame ??= this.#newFrame());
  }

  #newFrame(): VariableFrame {
    const { session, access, environment } = this.context;
    const { settings, transactionStart } = session.nested;
    const isCurrent = settings === environment.settings && transactionStart === environment.transactionStart;
    const current = isCurrent ? environment : { ...environment, settings, transactionStart };
    return new VariableFrame(new Run(this.values, current, access), this.#privateArrays);
  }

  /** Without a key, the plan is not kept. */
  *startQuery(key: object | undefined, names: Namespace, build: (site: Site) => Query): Task<Outcome> {
    const { cache } = this;
    let compiled = key && this.#current(key);
    if (!compiled) {
      const { built, ...use } = this.resolve(names, build);
      const program = yield* planQuery({ ...built, parameterTypes: use.slotTypes }, this.context);
      compiled = compiledForm(use, program, undefined);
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
    return compiled && this.#suitsTypes(compiled) ? compiled : undefined;
  }

  #suitsTypes({ slots, slotTypes }: Uses): boolean {
    for (let index = 0; index < slots.length; index++)
      if (this.types[slots[index]].type !== slotTypes[index]) return false;
    return true;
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
      const program = yield* planQuery({ ...query, parameterTypes: uses.slotTypes }, this.context);
      compiled = compiledForm(uses, program, value.type);
    } else compiled = compiledForm(uses, new Formula(value, uses.slots, target), value.type);
    cache.compiled.set(key, compiled);
    return compiled;
  }

  *#start({ program, slots }: Compiled): Task<Outcome> {
    if (this.beforeEffects) yield* this.announceEffects();
    for (const slot of slots) if (this.#privateArrays[slot]) this.#privateArrays[slot] = undefined;
    const parameters = slots.map((slot) => this.values[slot]);
    const { isVolatile } = this.routine;
    return startQuery(
      program!,
      isVolatile ? yield* this.nextStatement() : this.context,
      parameters,
      isVolatile,
    );
  }
}
