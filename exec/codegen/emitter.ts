// Builds the body of one generated function, statement by statement.
// In it, `run` is the Run and `frame` the Frame. A column is loaded where it is first needed, once per scope.
import { isSame } from "../../planner/expressions/match.js";
import type { Call, ColumnId } from "../../planner/plan/expr.js";
import type { Compiler } from "../compiler.js";
import { joinCode, js, Unit, type Code } from "./code.js";
import type { VectorReader } from "./vector-reader.js";

/** A value that has been computed, so that mentioning `code` twice repeats no work. */
export interface Operand {
  readonly code: Code;
  readonly nullable: boolean;
  /** Known to be a JavaScript number, unless it is NULL. */
  readonly isNumber: boolean;
  /** The value if it is a number, and otherwise NaN. Asking `typeof` of a computed number makes V8 box it. */
  readonly number?: Code;
}

/** For an operand that is not NULL: its value if that is a number, and otherwise NaN. */
export function numberOrNaN({ code, isNumber, number }: Operand): Code {
  return isNumber ? code : (number ?? js`(typeof ${code} === "number" ? ${code} : NaN)`);
}

export const anyValue = (code: Code): Operand => ({ code, nullable: true, isNumber: false });
export const neverNull = (code: Code): Operand => ({ code, nullable: false, isNumber: false });

export interface Binding {
  load(): Operand;
  /** Set if the column is simply a row of a vector. */
  readonly reader?: VectorReader;
}

const MAX_SEARCHED_VALUES = 64;

export class Emitter {
  readonly unit = new Unit();
  /** Set once the code yields, which makes the function a generator. */
  suspends = false;
  /** Set once it calls a function whose effects a client could notice ahead of the rows that it asked for. */
  hasSideEffects = false;
  /** Set once it calls, for every row, a function whose cost is unknown. */
  callsOut = false;
  /** Whether the code may see more than one row, however few. */
  loops = false;
  /** Columns whose values come in runs, and are the same value exactly when `===`. */
  repeatingColumns: ReadonlySet<ColumnId> = new Set();

  readonly #prologue: Code[] = [];
  readonly #body: Code[] = [];
  readonly #bindings = new Map<ColumnId, Binding>();
  /** What has been loaded or computed in each open block. */
  readonly #scopes: Map<Binding | Call, Operand>[] = [new Map()];

  constructor(
    readonly compiler: Compiler,
    /** Whether the code will see enough rows for it to pay to remember results. */
    public memoizes: boolean,
  ) {}

  constant(value: unknown): Code {
    return this.unit.constant(value);
  }

  line(statement: Code): void {
    this.#body.push(statement);
  }

  local(value: Code): Code {
    return this.#declare(this.#body, js`const`, value);
  }

  variable(initial: Code): Code {
    return this.#declare(this.#body, js`let`, initial);
  }

  /** Computed once, before the first row. */
  hoisted(value: Code): Code {
    return this.#declare(this.#prologue, js`const`, value);
  }

  /** Keeps its value from row to row. */
  hoistedVariable(initial: Code): Code {
    return this.#declare(this.#prologue, js`let`, initial);
  }

  #declare(statements: Code[], keyword: Code, value: Code): Code {
    const name = this.unit.freshName();
    statements.push(js`${keyword} ${name} = ${value};`);
    return name;
  }

  block(header: Code, emitBody: () => void): void {
    this.line(js`${header} {`);
    this.#scopes.push(new Map());
    emitBody();
    this.#scopes.pop();
    this.line(js`}`);
  }

  /** A block that the statement `exit` leaves. */
  exitableBlock(emitBody: (exit: Code) => void): void {
    const label = this.unit.freshName();
    this.block(js`${label}:`, () => emitBody(js`break ${label};`));
  }

  withoutMemoizing<T>(emit: () => T): T {
    const { memoizes } = this;
    this.memoizes = false;
    const result = emit();
    this.memoizes = memoizes;
    return result;
  }

  /** The result of a Task. */
  awaited(task: Code): Code {
    this.suspends = true;
    return js`(yield* ${task})`;
  }

  bind(id: ColumnId, binding: Binding): void {
    this.#bindings.set(id, binding);
  }

  bindOperand(id: ColumnId, operand: Operand): void {
    this.bind(id, { load: () => operand });
  }

  /** Undefined for an outer reference. */
  bindingOf(id: ColumnId): Binding | undefined {
    return this.#bindings.get(id);
  }

  column(id: ColumnId): Operand {
    const binding = this.#bindings.get(id);
    if (!binding) return anyValue(this.hoisted(js`run.outer[${id}]`));
    for (const scope of this.#scopes) {
      const loaded = scope.get(binding);
      if (loaded) return loaded;
    }
    const operand = binding.load();
    this.#scopes.at(-1)!.set(binding, operand);
    return operand;
  }

  /** The value of an equal call that is still in scope, or else what `emit` computes. */
  shared(call: Call, emit: () => Operand): Operand {
    for (const scope of this.#scopes) {
      if (scope.size > MAX_SEARCHED_VALUES) continue;
      for (const [known, operand] of scope) if (isSame(known, call)) return operand;
    }
    const operand = emit();
    this.#scopes.at(-1)!.set(call, operand);
    return operand;
  }

  /** Makes the current row's values of these columns visible to a subplan. */
  exportColumns(ids: Iterable<ColumnId>): void {
    for (const id of ids) {
      if (this.#bindings.has(id)) this.line(js`run.outer[${id}] = ${this.column(id).code};`);
    }
  }

  /** `parameters` must include `frame`. */
  link<T>(parameters: Code): T {
    const statements = joinCode([...this.#prologue, ...this.#body], js`\n`);
    const keyword = this.suspends ? js`function*` : js`function`;
    return this.unit.link(js`${keyword} generated(${parameters}) {
const run = frame.run;
const environment = run.environment;
${statements}
}`);
  }
}
