// Calls of scalar functions. A function's declaration may let its common case run inline.
import type { CallSite, Comparison, ScalarFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import { commaList, joinCode, js, type Code } from "./code.js";
import { anyValue, numberOrNaN, type Emitter, type Operand } from "./emitter.js";

const OPERATORS: Readonly<Record<Comparison | "+" | "-" | "*", Code>> = {
  "=": js`===`,
  "<>": js`!==`,
  "<": js`<`,
  "<=": js`<=`,
  ">": js`>`,
  ">=": js`>=`,
  "+": js`+`,
  "-": js`-`,
  "*": js`*`,
};

/** V8 refuses a call that is written with 65,535 arguments. */
const MAX_WRITTEN_ARGUMENTS = 1000;

const tags = new WeakMap<object, number>();
let nextTag = 0;

/** A comment that keeps code which calls different functions from sharing source text, so that V8 inlines each. */
export function tagOf(callee: object): Code {
  if (!tags.has(callee)) tags.set(callee, nextTag++);
  return js`/* ${tags.get(callee)!} */`;
}

/** Undefined if none of them can be NULL. */
export function anyIsNull(operands: readonly Operand[]): Code | undefined {
  const tests = operands.filter(({ nullable }) => nullable).map(({ code }) => js`${code} === null`);
  return tests.length > 0 ? joinCode(tests, js` || `) : undefined;
}

/** For values that are not NULL, of a type that has an ordering. */
export function comparisonCode(
  emitter: Emitter,
  type: SqlType,
  comparison: Comparison,
  left: Code,
  right: Code,
): Code {
  const ordering = type.ordering!;
  const isEquality = comparison === "=" || comparison === "<>";
  const isNative =
    type.representation === "integer" ||
    type.representation === "boolean" ||
    (type.representation === "text" && isEquality && !ordering.hashKey);
  if (isNative) return js`${left} ${OPERATORS[comparison]} ${right}`;
  return js`${emitter.constant(ordering)}${tagOf(ordering)}.compare(${left}, ${right}) ${OPERATORS[comparison]} 0`;
}

export function emitCall(
  emitter: Emitter,
  fn: ScalarFunction,
  site: CallSite,
  args: readonly Operand[],
): Operand {
  const isNull = fn.strict ? anyIsNull(args) : undefined;
  if (!isNull) return emitInvocation(emitter, fn, site, args);
  const result = emitter.variable(js`null`);
  let isNumber = false;
  emitter.block(js`if (!(${isNull}))`, () => {
    const value = emitInvocation(emitter, fn, site, args);
    isNumber = value.isNumber;
    emitter.line(js`${result} = ${value.code};`);
  });
  return { code: result, nullable: true, isNumber };
}

function emitInvocation(
  emitter: Emitter,
  fn: ScalarFunction,
  site: CallSite,
  args: readonly Operand[],
): Operand {
  if (fn.comparison && site.argTypes[0].ordering) {
    const test = comparisonCode(emitter, site.argTypes[0], fn.comparison, args[0].code, args[1].code);
    return { code: emitter.local(test), nullable: false, isNumber: false };
  }
  const callee = js`${emitter.constant(fn.bind(site).run)}${tagOf(fn)}`;
  const values = args.map(({ code }) => code);
  const call =
    values.length > MAX_WRITTEN_ARGUMENTS
      ? js`${callee}.apply(environment, [${commaList(values)}])`
      : js`${callee}.call(${commaList([js`environment`, ...values])})`;
  if (fn.arithmetic) return emitArithmetic(emitter, fn.arithmetic, site.returnType, args, call);
  emitter.callsOut ||= emitter.memoizes;
  if (fn.waits && fn.volatility === "volatile") emitter.hasSideEffects = true;
  return anyValue(emitter.local(fn.waits ? emitter.awaited(call) : call));
}

function emitArithmetic(
  emitter: Emitter,
  { operator, limit }: NonNullable<ScalarFunction["arithmetic"]>,
  type: SqlType,
  [left, right]: readonly Operand[],
  slowPath: Code,
): Operand {
  // Adding 0 turns -0, which no integer is, into 0.
  const normalize = operator === "*" && type.representation === "integer" ? js` + 0` : js``;
  const number = emitter.variable(
    js`${numberOrNaN(left)} ${OPERATORS[operator]} ${numberOrNaN(right)}${normalize}`,
  );
  const isNumber = type.representation === "float" || fitsInt32(type);
  const result = isNumber ? number : emitter.variable(number);
  // A float product of 0 may be an underflow.
  const isNonZero = operator === "*" && type.representation === "float" ? js` && ${number} !== 0` : js``;
  emitter.block(js`if (!(Math.abs(${number}) <= ${limit}${isNonZero}))`, () => {
    emitter.line(js`${result} = ${slowPath};`);
    if (!isNumber) emitter.line(js`${number} = ${numberOrNaN(anyValue(result))};`);
  });
  return { code: result, nullable: false, isNumber, number };
}

export function fitsInt32(type: SqlType): boolean {
  return type.length > 0 && type.length <= 4;
}
