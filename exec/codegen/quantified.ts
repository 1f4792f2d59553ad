// `x op ANY (array)` and `x op ALL (array)`. IN and NOT IN against the same array for every row use a set.
import type { Expr } from "../../planner/plan/expr.js";
import type { Ordering, SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { emitCall } from "./call.js";
import { js } from "./code.js";
import { anyValue, type Emitter, type Operand } from "./emitter.js";
import { booleanCode, emitValue } from "./expression.js";
import { varyingColumns } from "./memoize.js";

type Quantified = Extract<Expr, { kind: "Quantified" }>;
type AnyOrdering = Ordering<NonNullable<Value>>;

export class ValueSet {
  readonly #keys = new Set<unknown>();
  #hasNull = false;

  constructor(readonly ordering: AnyOrdering) {}

  #keyOf(value: NonNullable<Value>): unknown {
    return this.ordering.hashKey ? this.ordering.hashKey(value) : value;
  }

  add(value: Value): void {
    if (value === null) this.#hasNull = true;
    else this.#keys.add(this.#keyOf(value));
  }

  /** SQL's IN. */
  contains(value: Value): boolean | null {
    if (value === null) return this.#hasNull || this.#keys.size > 0 ? null : false;
    return this.#keys.has(this.#keyOf(value)) || (this.#hasNull ? null : false);
  }
}

const sets = new WeakMap<object, ValueSet>();

function setOf(array: { readonly elements: readonly Value[] }, ordering: AnyOrdering): ValueSet {
  let set = sets.get(array);
  if (set?.ordering !== ordering) {
    sets.set(array, (set = new ValueSet(ordering)));
    for (const element of array.elements) set.add(element);
  }
  return set;
}

function elementTypeOf(type: SqlType): SqlType {
  return type.element ?? elementTypeOf(type.base!.type);
}

export function emitQuantified(emitter: Emitter, expr: Quantified): Operand {
  const left = emitValue(emitter, expr.left);
  const array = emitValue(emitter, expr.array).code;
  const isAny = expr.quantifier === "any";
  const ordering = expr.left.type.ordering;
  const isMembership = expr.fn.comparison === (isAny ? "=" : "<>");
  const result = emitter.variable(js`null`);
  emitter.block(js`if (${array} !== null)`, () => {
    if (isMembership && ordering && varyingColumns(emitter, expr.array).length === 0) {
      const [lastArray, set] = [emitter.hoistedVariable(js`null`), emitter.hoistedVariable(js`null`)];
      emitter.line(
        js`if (${lastArray} !== ${array}) ${set} = ${emitter.constant(setOf)}(${lastArray} = ${array}, ${emitter.constant(ordering)});`,
      );
      const found = emitter.local(js`${set}.contains(${left.code})`);
      emitter.line(isAny ? js`${result} = ${found};` : js`${result} = ${found} === null ? null : !${found};`);
      return;
    }
    const site = {
      argTypes: [expr.left.type, elementTypeOf(expr.array.type)],
      returnType: expr.type,
      constants: [undefined, undefined],
    };
    const element = emitter.unit.freshName();
    emitter.line(js`${result} = ${booleanCode(!isAny)};`);
    emitter.block(js`for (const ${element} of ${array}.elements)`, () => {
      const test = emitCall(emitter, expr.fn, site, [left, anyValue(element)]).code;
      emitter.line(js`if (${test} !== ${booleanCode(!isAny)}) ${result} = ${test};`);
      emitter.line(js`if (${test} === ${booleanCode(isAny)}) break;`);
    });
  });
  return anyValue(result);
}
