// Expressions as statements of generated code. Whatever SQL evaluates lazily stays lazy here.
import { isRepeatable } from "../../planner/expressions/facts.js";
import type { Call, Expr } from "../../planner/plan/expr.js";
import type { CallSite } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import { unreachable } from "../../sql/core/errors.js";
import { anyIsNull, comparisonCode, emitCall } from "./call.js";
import { js, type Code } from "./code.js";
import { anyValue, neverNull, type Emitter, type Operand } from "./emitter.js";
import { emitMemoized } from "./memoize.js";
import { emitQuantified } from "./quantified.js";
import { emitSubquery } from "./subquery.js";
import { withoutRelabels } from "./traits.js";

export function emitValue(emitter: Emitter, expr: Expr): Operand {
  switch (expr.kind) {
    case "Column":
      return emitter.column(expr.id);
    case "Constant":
      return {
        code: emitter.constant(expr.value),
        nullable: expr.value === null,
        isNumber: typeof expr.value === "number",
      };
    case "Parameter":
      return anyValue(emitter.hoisted(js`run.parameters[${expr.index}]`));
    case "Relabel":
      return emitValue(emitter, expr.arg);
    default: {
      const compute = (): Operand => emitComputation(emitter, expr);
      const emit = (): Operand => emitMemoized(emitter, expr, compute) ?? compute();
      return emitter.memoizes && expr.kind === "Call" && isRepeatable(expr)
        ? emitter.shared(expr, emit)
        : emit();
    }
  }
}

export function callSite(args: readonly Expr[], returnType: SqlType): CallSite {
  const constants = args.map(withoutRelabels).map((arg) => (arg.kind === "Constant" ? arg.value : undefined));
  return { argTypes: args.map(({ type }) => type), returnType, constants };
}

function emitComputation(
  emitter: Emitter,
  expr: Exclude<Expr, { kind: "Column" | "Constant" | "Parameter" | "Relabel" }>,
): Operand {
  switch (expr.kind) {
    case "Call":
      return emitCall(emitter, expr.fn, callSite(expr.args, expr.type), emitArguments(emitter, expr));
    case "And":
    case "Or":
      return emitConnective(emitter, expr.args, expr.kind === "Or");
    case "Not": {
      const { code, nullable } = emitValue(emitter, expr.arg);
      return { code: emitter.local(js`${code} === null ? null : !${code}`), nullable, isNumber: false };
    }
    case "IsNull":
      return neverNull(emitter.local(emitNullTest(emitter, expr.arg) ?? js`false`));
    case "Same":
      return emitSame(emitter, expr.left.type, emitValue(emitter, expr.left), emitValue(emitter, expr.right));
    case "Case":
      return emitChoice(emitter, (choose) => {
        for (const { when, result } of expr.branches) {
          emitter.exitableBlock((tryNext) => {
            emitRequirement(emitter, when, tryNext);
            emitter.line(choose(emitValue(emitter, result)));
          });
        }
        emitter.line(choose(emitValue(emitter, expr.otherwise)));
      });
    case "Coalesce":
      return emitChoice(emitter, (choose) => {
        for (const arg of expr.args.slice(0, -1)) {
          const value = emitValue(emitter, arg);
          emitter.line(js`if (${value.code} !== null) ${choose({ ...value, nullable: false })}`);
        }
        emitter.line(choose(emitValue(emitter, expr.args.at(-1)!)));
      });
    case "Let":
      emitter.bindOperand(expr.column.id, emitValue(emitter, expr.value));
      return emitValue(emitter, expr.body);
    case "MapArray":
      return emitMapArray(emitter, expr);
    case "Quantified":
      return emitQuantified(emitter, expr);
    case "Subquery":
      return emitSubquery(emitter, expr);
    default:
      return unreachable(expr);
  }
}

function emitArguments(emitter: Emitter, call: Call): Operand[] {
  return call.args.map((arg) => emitValue(emitter, arg));
}

/** `choose` gives a statement that makes its operand the result, and skips the rest of `emitOptions`. */
function emitChoice(emitter: Emitter, emitOptions: (choose: (option: Operand) => Code) => void): Operand {
  const result = emitter.variable(js`0`);
  const options: Operand[] = [];
  emitter.exitableBlock((exit) => {
    emitOptions((option) => {
      options.push(option);
      return js`{ ${result} = ${option.code}; ${exit} }`;
    });
  });
  return {
    code: result,
    nullable: options.some(({ nullable }) => nullable),
    isNumber: options.every(({ isNumber }) => isNumber),
  };
}

/** AND is decided by the first false, and OR by the first true. */
function emitConnective(emitter: Emitter, args: readonly Expr[], decisive: boolean): Operand {
  const result = emitter.variable(booleanCode(!decisive));
  let nullable = false;
  emitter.exitableBlock((exit) => {
    for (const arg of args) {
      const value = emitValue(emitter, arg);
      nullable ||= value.nullable;
      emitter.line(
        js`if (${value.code} === ${booleanCode(decisive)}) { ${result} = ${value.code}; ${exit} }`,
      );
      if (value.nullable) emitter.line(js`if (${value.code} === null) ${result} = null;`);
    }
  });
  return { code: result, nullable, isNumber: false };
}

export const booleanCode = (value: boolean): Code => (value ? js`true` : js`false`);

export function emitSame(emitter: Emitter, type: SqlType, left: Operand, right: Operand): Operand {
  const isNull = anyIsNull([left, right]);
  const equal = comparisonCode(emitter, type, "=", left.code, right.code);
  return neverNull(emitter.local(isNull ? js`${isNull} ? ${left.code} === ${right.code} : ${equal}` : equal));
}

function emitMapArray(emitter: Emitter, expr: Extract<Expr, { kind: "MapArray" }>): Operand {
  const array = emitValue(emitter, expr.array).code;
  const result = emitter.variable(js`null`);
  emitter.block(js`if (${array} !== null)`, () => {
    const elements = emitter.local(js`[]`);
    const element = emitter.unit.freshName();
    emitter.block(js`for (const ${element} of ${array}.elements)`, () => {
      emitter.bindOperand(expr.element.id, anyValue(element));
      emitter.line(js`${elements}.push(${emitValue(emitter, expr.body).code});`);
    });
    emitter.line(js`${result} = { ...${array}, elements: ${elements} };`);
  });
  return anyValue(result);
}

/** Runs the statement `otherwise`, which must jump away, unless `expr` is `wanted`. NULL is never wanted. */
export function emitRequirement(emitter: Emitter, expr: Expr, otherwise: Code, wanted = true): void {
  if (expr.kind === "Not") return emitRequirement(emitter, expr.arg, otherwise, !wanted);
  if (expr.kind !== "And" && expr.kind !== "Or") {
    return emitter.line(js`if (${emitValue(emitter, expr).code} !== ${booleanCode(wanted)}) ${otherwise}`);
  }
  const needsAll = (expr.kind === "And") === wanted;
  if (needsAll) {
    for (const arg of expr.args) emitRequirement(emitter, arg, otherwise, wanted);
    return;
  }
  emitter.exitableBlock((satisfied) => {
    for (const arg of expr.args) {
      emitter.exitableBlock((tryNext) => {
        emitRequirement(emitter, arg, tryNext, wanted);
        emitter.line(satisfied);
      });
    }
    emitter.line(otherwise);
  });
}

/** Undefined if it is never NULL. A column of stored text is not decoded for this. */
export function emitNullTest(emitter: Emitter, expr: Expr): Code | undefined {
  const text = expr.kind === "Column" ? emitter.bindingOf(expr.id)?.reader?.text() : undefined;
  return text ? text.isNull : anyIsNull([emitValue(emitter, expr)]);
}
