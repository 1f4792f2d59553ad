// An expression over a routine's variables that reads no table and calls no user's function.
// It needs no plan and no command of its own: generated code reads the variables where they are.
//
// Values are immutable, with one exception here. An array that only its variable has seen since it was made
// is changed in place, so that filling one in a loop takes linear time.
import type { Call, Expr } from "../../../planner/plan/expr.js";
import { operandsOf } from "../../../planner/plan/walk.js";
import { makeRow } from "../../../planner/resolver/expressions/rows.js";
import { replaceInExpression } from "../../../planner/resolver/trees.js";
import { assignElement } from "../../../sql/arrays/syntax.js";

import type { Value } from "../../../sql/core/value.js";
import type { SqlArray } from "../../../sql/types/array.js";
import { js } from "../../codegen/code.js";
import { Emitter } from "../../codegen/emitter.js";
import { emitValue } from "../../codegen/expression.js";
import { Frame } from "../../codegen/frame.js";
import { mayWait } from "../../codegen/traits.js";
import { Compiler } from "../../compiler.js";
import type { Run } from "../../run.js";

/** By slot: the array that the variable held when nothing else had seen it. */
type PrivateArrays = (SqlArray | undefined)[];

/** Its run's parameters are the variables. */
export class VariableFrame extends Frame {
  constructor(
    run: Run,
    readonly privateArrays: PrivateArrays,
  ) {
    super(run);
  }
}

export type Computation = (frame: VariableFrame) => Value;

/** These look into their first argument, and keep no hold on it. */
const INSPECTING = new Set(["array_subscript", "array_length", "array_lower", "array_upper", "cardinality"]);

const isInspection = (expr: Expr): expr is Call =>
  expr.kind === "Call" && !expr.fn.needsSession && INSPECTING.has(expr.fn.name);

function sharedArrays(expr: Expr): number[] {
  if (expr.kind === "Parameter") return expr.type.element ? [expr.index] : [];
  const operands =
    isInspection(expr) && expr.args[0].kind === "Parameter" ? expr.args.slice(1) : operandsOf(expr);
  return operands.flatMap(sharedArrays);
}

/** `a[i] := v`, or `a := a || v`. */
function isArrayUpdate(expr: Expr, slot: number | undefined): expr is Call {
  if (expr.kind !== "Call" || expr.args[0]?.kind !== "Parameter" || expr.args[0].index !== slot) return false;
  return expr.fn === assignElement
    ? expr.args.length === 3
    : expr.fn.signature.startsWith("pg_catalog.array_append(");
}

function updateInPlace(array: SqlArray, value: Value, subscript: Value | undefined): boolean {
  const { length } = array.elements;
  const position = subscript === undefined ? length : (subscript as number) - array.lowerBounds[0];
  if (subscript === null || array.dimensions.length !== 1 || position < 0 || position > length) return false;
  if (position === length && (length >= MAX_GROWTH || array.lowerBounds[0] > MAX_GROWTH)) return false;
  (array.elements as Value[])[position] = value;
  (array.dimensions as number[])[0] = array.elements.length;
  return true;
}

/** Beyond this the general functions take over, and apply the limits on an array's size and bounds. */
const MAX_GROWTH = 2 ** 24;

export class Formula {
  /** Whether `compute` gives a Task for the value. */
  readonly waits: boolean;
  readonly compute: Computation;
  readonly #generated: (frame: Frame) => Value;
  readonly #shared: readonly number[];
  readonly #update?: { readonly slot: number; readonly run: (...args: Value[]) => Value };

  /** Parameter n of `given` is the variable in `slots[n]`. `target` is the slot that the value is for, if any. */
  constructor(given: Expr, slots: readonly number[], target?: number) {
    const whole = replaceInExpression(given, {
      expression: (expr) => (expr.kind === "Parameter" ? { ...expr, index: slots[expr.index] } : undefined),
    });
    let expr = whole;
    if (isArrayUpdate(whole, target) && !operandsOf(whole).some(mayWait)) {
      const site = { argTypes: whole.args.map(({ type }) => type), returnType: whole.type, constants: [] };
      this.#update = { slot: target!, run: whole.fn.bind(site).run };
      expr = makeRow(whole.args.slice(1));
    }
    const emitter = new Emitter(new Compiler(false), false);
    emitter.line(js`return ${emitValue(emitter, expr).code};`);

    this.waits = emitter.suspends;
    this.#generated = emitter.link(js`frame`);
    this.#shared = sharedArrays(expr);
    const touchesArrays = this.#update !== undefined || this.#shared.length > 0;
    this.compute = touchesArrays ? (frame) => this.#computeWithArrays(frame) : this.#generated;
  }

  #computeWithArrays(frame: VariableFrame): Value {
    const { privateArrays } = frame;
    for (const slot of this.#shared) privateArrays[slot] = undefined;
    const result = this.#generated(frame);
    if (!this.#update) return result;

    const { slot, run } = this.#update;
    const operands = result as Value[];
    const array = frame.run.parameters[slot] as SqlArray | null;
    if (array === privateArrays[slot] && updateInPlace(array, operands[0], operands[1])) return array;
    const made = run.call(frame.run.environment, array, ...operands) as SqlArray;
    return (privateArrays[slot] = {
      ...made,
      dimensions: [...made.dimensions],
      elements: [...made.elements],
    });
  }
}
