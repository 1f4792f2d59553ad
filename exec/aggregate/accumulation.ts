// How one aggregate call keeps its state for each group. Counts, and sums and extremes of integers, live in the group table's
// cells; any other state is the declaration's own, in a list by group.
import { isSame } from "../../planner/expressions/match.js";
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import type { AggregateCall } from "../../planner/plan/plan.js";
import { anyValue } from "../../sql/aggregates/general.js";
import { floatSum } from "../../sql/aggregates/sums.js";
import type { Environment } from "../../sql/core/environment.js";
import type { Accumulator } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { tagOf } from "../codegen/call.js";
import { commaList, js, type Code } from "../codegen/code.js";
import { numberOrNaN, type Emitter, type Operand } from "../codegen/emitter.js";
import { callSite } from "../codegen/expression.js";
import { rowComparator, valueComparator } from "../sort/comparator.js";
import { RankedNumbers } from "../sort/ranked-numbers.js";

/** The places in generated code that belong to one call and the current group. */
export interface Places {
  readonly cell: Code;
  readonly store: Code;
  readonly group: Code;
}

export interface Accumulation {
  readonly accumulator: Accumulator;
  /** What it is given for each row. */
  readonly inputs: readonly Expr[];
  /** What its cell starts as. Without this it has no cell, and `start` gives its entry in the store. */
  readonly initialCell?: number;
  /** Whether a cell is the whole state, and an integer, while the store is empty. */
  readonly isInteger?: boolean;
  /** Whether a cell that has not changed stands for NULL. */
  readonly startsAsNull?: boolean;
  start?(): unknown;
  emitStep(emitter: Emitter, places: Places, inputs: readonly Operand[]): void;
  /** The group's state, as the declaration has it. */
  stateOf(cell: number, stored: unknown, environment: Environment): unknown;
}

/** With `merges`, the rows are states from a local phase. */
export function accumulationFor(call: AggregateCall, merges: boolean): Accumulation {
  const accumulator = call.fn.bind(callSite([...(call.directArgs ?? []), ...call.args], resultTypeOf(call)));
  const inputs = merges ? [columnRef(call.column)] : call.args;
  if (call.fn.intrinsic === "count") return counting(accumulator, merges ? inputs : [], merges);
  if (call.fn.intrinsic === "exactSum") return summing(accumulator, inputs);
  if (call.fn === floatSum && !sortsItsInput(call)) return summingFloats(accumulator, inputs);
  const isExtreme = call.fn.intrinsic === "min" || call.fn.intrinsic === "max" || call.fn === anyValue;
  if (isExtreme && call.args[0].type.representation === "integer" && !sortsItsInput(call))
    return choosing(accumulator, inputs, call.fn.intrinsic);
  if (!merges && sortsItsInput(call)) return sortingValues(accumulator, call) ?? sorting(accumulator, call);
  const step = merges ? accumulator.merge! : accumulator.step;
  return {
    accumulator,
    inputs,
    start: () => accumulator.start(),
    emitStep(emitter, { store, group }, operands) {
      const args = commaList([js`environment`, js`${store}[${group}]`, ...operands.map(({ code }) => code)]);
      emitter.line(js`${store}[${group}] = ${emitter.constant(step)}${tagOf(call.fn)}.call(${args});`);
    },
    stateOf: (_cell, stored) => stored,
  };
}

/** A local phase's column has the type of a state, and `bind` must not depend on the result's. */
function resultTypeOf({ column, fn }: AggregateCall): AggregateCall["column"]["type"] {
  return column.type.name === "internal" ? fn.returns : column.type;
}

/** PostgreSQL sorts for DISTINCT too, and people rely on the order that gives to array_agg and string_agg. */
export function sortsItsInput(call: AggregateCall): boolean {
  return !call.fn.intrinsic && (Boolean(call.distinct) || Boolean(call.orderBy?.length));
}

function counting(accumulator: Accumulator, inputs: readonly Expr[], merges: boolean): Accumulation {
  return {
    accumulator,
    inputs,
    initialCell: 0,
    isInteger: true,
    emitStep: (emitter, { cell }, [count]) => emitter.line(js`${cell} += ${merges ? count.code : 1};`),
    stateOf: (cell) => cell,
  };
}

/** The cell is -0 until something is added. What would take it past 2^53 is carried into the store. */
function summing(accumulator: Accumulator, inputs: readonly Expr[]): Accumulation {
  function stateOf(cell: number, carried: unknown, environment: Environment): unknown {
    const partial = Object.is(cell, -0) ? null : cell;
    return carried === undefined ? partial : accumulator.merge!.call(environment, carried, partial);
  }
  function carry(cell: number, carried: unknown, environment: Environment, value: Value): unknown {
    return accumulator.merge!.call(environment, stateOf(cell, carried, environment), value);
  }
  return {
    accumulator,
    inputs,
    initialCell: -0,
    isInteger: true,
    startsAsNull: true,
    emitStep(emitter, { cell, store, group }, [addend]) {
      const { code, nullable } = addend;
      emitter.block(nullable ? js`if (${code} !== null)` : js``, () => {
        const sum = emitter.local(js`${cell} + ${numberOrNaN(addend)}`);
        emitter.line(js`if (Math.abs(${sum}) <= ${Number.MAX_SAFE_INTEGER}) ${cell} = ${sum};`);
        emitter.line(
          js`else { ${store}[${group}] = ${emitter.constant(carry)}(${cell}, ${store}[${group}], environment, ${code}); ${cell} = 0; }`,
        );
      });
    },
    stateOf,
  };
}

/** For fewer, a typed array costs more to make than it saves. */
const MIN_NUMBERS_FOR_TYPED_SORT = 32;

/** For a call whose one argument is also all that it is sorted by. */
function sortingValues(
  accumulator: Accumulator,
  { fn, args, orderBy = [] }: AggregateCall,
): Accumulation | undefined {
  const [key] = orderBy;
  if (args.length !== 1 || orderBy.length > 1) return undefined;
  const isOrderedSet = fn.directArgCount !== undefined;
  if (key && !isOrderedSet && !isSame(args[0], columnRef(key.column))) return undefined;
  // Text under a collation is the same string in another order.
  const { type } = key?.column.type.category === "S" ? key.column : args[0];
  const descending = key?.descending ?? false;
  const compare = valueComparator({ type, descending, nullsFirst: key?.nullsFirst ?? false });
  const sortsAsNumbers = type.representation === "integer" || type.representation === "float";
  const areNumbers = (values: Value[]): values is number[] =>
    sortsAsNumbers &&
    values.length >= MIN_NUMBERS_FOR_TYPED_SORT &&
    values.every((value) => typeof value === "number" && !Number.isNaN(value));
  function sortNumbers(values: readonly number[]): Iterable<Value> {
    const numbers = new Float64Array(values).sort();
    return descending ? numbers.reverse() : numbers;
  }
  return {
    accumulator,
    inputs: args,
    start: () => [],
    emitStep: (emitter, { store, group }, [{ code }]) => emitter.line(js`${store}[${group}].push(${code});`),
    stateOf(_cell, stored, environment) {
      const values = stored as Value[];
      const numbers = areNumbers(values) ? values : undefined;
      if (accumulator.ofSorted && numbers)
        return accumulator.ofSorted(new RankedNumbers(numbers, descending));
      let state = accumulator.start();
      for (const value of numbers ? sortNumbers(numbers) : values.sort(compare))
        state = accumulator.step.call(environment, state, value);
      return state;
    },
  };
}

/** The cell is NaN until it has had a value. Once the sum is not finite, the store has it. */
function summingFloats(accumulator: Accumulator, inputs: readonly Expr[]): Accumulation {
  function stateOf(cell: number, stored: unknown, environment: Environment): unknown {
    return accumulator.merge!.call(environment, stored ?? null, Number.isNaN(cell) ? null : cell);
  }
  function carry(cell: number, stored: unknown, environment: Environment, value: Value): unknown {
    return accumulator.merge!.call(environment, stateOf(cell, stored, environment), value);
  }
  return {
    accumulator,
    inputs,
    initialCell: NaN,
    emitStep(emitter, { cell, store, group }, [{ code, nullable }]) {
      emitter.block(nullable ? js`if (${code} !== null)` : js``, () => {
        const sum = emitter.local(js`${cell} === ${cell} ? ${cell} + ${code} : +${code}`);
        emitter.line(js`if (Math.abs(${sum}) < Infinity) ${cell} = ${sum};`);
        emitter.line(
          js`else { ${store}[${group}] = ${emitter.constant(carry)}(${cell}, ${store}[${group}], environment, ${code}); ${cell} = NaN; }`,
        );
      });
    },
    stateOf,
  };
}

/** min, max or any_value of integers. The cell is NaN until it has had a number, and bigints compete in the store. */
function choosing(
  accumulator: Accumulator,
  inputs: readonly Expr[],
  extreme: string | undefined,
): Accumulation {
  function merge(stored: unknown, environment: Environment, value: Value): unknown {
    return accumulator.merge!.call(environment, stored ?? null, value);
  }
  return {
    accumulator,
    inputs,
    initialCell: NaN,
    isInteger: true,
    startsAsNull: true,
    emitStep(emitter, { cell, store, group }, [value]) {
      emitter.block(value.nullable ? js`if (${value.code} !== null)` : js``, () => {
        const number = emitter.local(numberOrNaN(value));
        const stays = { min: js`${cell} <= ${number}`, max: js`${cell} >= ${number}` }[extreme ?? ""];
        emitter.line(
          js`if (${number} !== ${number}) ${store}[${group}] = ${emitter.constant(merge)}(${store}[${group}], environment, ${value.code});`,
        );
        emitter.line(js`else if (!(${stays ?? js`${cell} === ${cell}`})) ${cell} = ${number};`);
      });
    },
    stateOf: (cell, stored, environment) => merge(stored, environment, Number.isNaN(cell) ? null : cell),
  };
}

/** Keeps each group's rows, as arguments followed by sort keys, and steps through them in order at the end. */
function sorting(accumulator: Accumulator, { args, orderBy = [], distinct }: AggregateCall): Accumulation {
  const declared = orderBy.map((key, index) => ({
    ...key,
    type: key.column.type,
    position: args.length + index,
  }));
  const byArguments = args.map(({ type }, position) => ({
    type,
    position,
    descending: false,
    nullsFirst: false,
  }));
  const compare = rowComparator(distinct ? [...declared, ...byArguments] : declared);
  return {
    accumulator,
    inputs: [...args, ...orderBy.map(({ column }) => columnRef(column))],
    start: () => [],
    emitStep(emitter, { store, group }, operands) {
      emitter.line(js`${store}[${group}].push([${commaList(operands.map(({ code }) => code))}]);`);
    },
    stateOf(_cell, stored, environment) {
      let state = accumulator.start();
      for (const row of (stored as Value[][]).sort(compare))
        state = accumulator.step.call(environment, state, ...row.slice(0, args.length));
      return state;
    },
  };
}
