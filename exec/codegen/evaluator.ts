// Evaluates expressions that depend on no row: VALUES, LIMIT, key ranges, the arguments of table functions.
import type { Expr } from "../../planner/plan/expr.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import type { Run } from "../run.js";
import { js } from "./code.js";
import { Emitter } from "./emitter.js";
import { callSite, emitValue } from "./expression.js";
import { Frame } from "./frame.js";
import { withoutRelabels } from "./traits.js";

type Generated = (frame: Frame, values: Value[]) => Task | undefined;

/** Keeps each generated function within what V8 compiles quickly. */
const EXPRESSIONS_PER_FUNCTION = 200;

type Direct = (run: Run) => Value;

/**
 * For constants, parameters and outer references, and calls of nothing else whose order cannot matter. Generating
 * code would cost far more than the one run that most of these get, as the cells of a long VALUES do.
 */
function directFormOf(given: Expr): Direct | undefined {
  const expr = withoutRelabels(given);
  if (expr.kind === "Constant") return () => expr.value;
  if (expr.kind === "Parameter") return (run) => run.parameters[expr.index];
  if (expr.kind === "Column") return (run) => run.outer[expr.id];
  if (expr.kind !== "Call" || expr.fn.waits || expr.fn.needsSession || expr.fn.volatility === "volatile")
    return undefined;
  const args = expr.args.map(directFormOf);
  if (!args.every((arg) => arg !== undefined)) return undefined;
  const { strict } = expr.fn;
  const { run: call } = expr.fn.bind(callSite(expr.args, expr.type));
  return (run) => {
    const values = args.map((arg) => arg(run));
    return strict && values.includes(null) ? null : call.apply(run.environment, values);
  };
}

export class Evaluator {
  readonly #direct: readonly (Direct | undefined)[];
  /** For the other expressions. */
  readonly #functions: Generated[] = [];

  constructor(compiler: Compiler, exprs: readonly Expr[]) {
    this.#direct = exprs.map(directFormOf);
    const computed = [...exprs.entries()].filter(([position]) => !this.#direct[position]);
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
    return this.#functions.length === 0 ? this.#directValues(run) : undefined;
  }

  *evaluate(run: Run): Task<Value[]> {
    const values = this.#directValues(run);
    const frame = new Frame(run);
    for (const generated of this.#functions) {
      const task = generated(frame, values);
      if (task) yield* task;
    }
    return values;
  }

  #directValues(run: Run): Value[] {
    const values: Value[] = [];
    for (const direct of this.#direct) values.push(direct ? direct(run) : null);
    return values;
  }
}
