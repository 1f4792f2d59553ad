// Evaluates expressions that depend on no row: VALUES, LIMIT, key ranges, the arguments of table functions.
import type { Expr } from "../../planner/plan/expr.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Run } from "../run.js";
import { js } from "./code.js";
import { Emitter } from "./emitter.js";
import { emitValue } from "./expression.js";
import { Frame } from "./frame.js";
import { withoutRelabels } from "./traits.js";

type Generated = (frame: Frame, values: Value[]) => Task | undefined;

/** Keeps each generated function within what V8 compiles quickly. */
const EXPRESSIONS_PER_FUNCTION = 200;

export class Evaluator {
  readonly #exprs: readonly Expr[];
  /** For the expressions that are more than a constant, a parameter or an outer reference. */
  readonly #functions: Generated[] = [];

  constructor(compiler: Compiler, exprs: readonly Expr[]) {
    this.#exprs = exprs.map(withoutRelabels);
    const computed = [...this.#exprs.entries()].filter(
      ([, { kind }]) => kind !== "Constant" && kind !== "Parameter" && kind !== "Column",
    );
    for (let start = 0; start < computed.length; start += EXPRESSIONS_PER_FUNCTION) {
      const emitter = new Emitter(compiler, false);
      for (const [position, expr] of computed.slice(start, start + EXPRESSIONS_PER_FUNCTION)) {
        emitter.line(js`values[${position}] = ${emitValue(emitter, expr).code};`);
      }
      this.#functions.push(emitter.link(js`frame, values`));
    }
  }

  /** Undefined if it takes `evaluate`. Hot paths try this first, to save setting up a generator. */
  immediately(run: Run): Value[] | undefined {
    return this.#functions.length === 0 ? this.#lookUp(run) : undefined;
  }

  *evaluate(run: Run): Task<Value[]> {
    const values = this.#lookUp(run);
    const frame = new Frame(run);
    for (const generated of this.#functions) {
      const task = generated(frame, values);
      if (task) yield* task;
    }
    return values;
  }

  #lookUp(run: Run): Value[] {
    const values = new Array<Value>(this.#exprs.length);
    for (let position = 0; position < values.length; position++) {
      const expr = this.#exprs[position];
      if (expr.kind === "Constant") values[position] = expr.value;
      else if (expr.kind === "Parameter") values[position] = run.parameters[expr.index];
      else values[position] = expr.kind === "Column" ? run.outer[expr.id] : null;
    }
    return values;
  }
}
