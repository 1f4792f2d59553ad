// LIMIT and OFFSET as a stage, so that nothing is evaluated for a row past the last one wanted.
import type { Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import type { Stream } from "../../sql/data/batch.js";
import { int8 } from "../../sql/types/integer.js";
import { js } from "../codegen/code.js";
import { anyValue } from "../codegen/emitter.js";
import { Evaluator } from "../codegen/evaluator.js";
import { emitSame } from "../codegen/expression.js";
import type { Compiler } from "../compiler.js";
import type { Operator } from "../run.js";
import type { Stage } from "./pipeline.js";

interface LimitState {
  toSkip: number;
  remaining: number;
  /** Under WITH TIES, the sort key of the last row given. */
  readonly last: Value[];
}

const ABSENT: Expr = { kind: "Constant", value: null, type: int8, typmod: -1 };

export function rowLimit(count: Value): number {
  if (count === null) return Infinity;
  if (Number(count) < 0)
    throw new SqlError(SqlState.invalidRowCountInLimitClause, "LIMIT must not be negative");
  return Number(count);
}

/** All of the input's rows or none, so it need not count them. */
export function gateOperator(
  compiler: Compiler,
  plan: Extract<Plan, { kind: "Limit" }>,
  lazy: boolean,
): Operator {
  const count = new Evaluator(compiler, [plan.count!]);
  const input = compiler.operator(plan.input, undefined, lazy);
  return function* (run): Stream {
    const [limit] = count.immediately(run) ?? (yield* count.evaluate(run));
    if (limit === null) yield* input(run);
  };
}

export function limitStage(compiler: Compiler, plan: Extract<Plan, { kind: "Limit" }>): Stage<LimitState> {
  const bounds = new Evaluator(compiler, [plan.offset ?? ABSENT, plan.count ?? ABSENT]);
  const { ties } = plan;
  return {
    *open(run) {
      const [offset, count] = yield* bounds.evaluate(run);
      if (Number(offset) < 0)
        throw new SqlError(SqlState.invalidRowCountInResultOffsetClause, "OFFSET must not be negative");
      return { toSkip: Number(offset), remaining: rowLimit(count), last: [] };
    },
    blocksAll: (state) => state.remaining === 0,
    emit(loop, state, emitRest) {
      loop.line(js`if (${state}.toSkip > 0) ${state}.toSkip--;`);
      loop.block(js`else`, () => {
        ties?.forEach((column, position) => {
          const value = loop.column(column.id);
          const last = js`${state}.last[${position}]`;
          loop.block(js`if (${state}.remaining <= 0)`, () => {
            loop.line(js`if (!${emitSame(loop, column.type, value, anyValue(last)).code}) ${loop.finish}`);
          });
          loop.line(js`${last} = ${value.code};`);
        });
        loop.line(js`${state}.remaining--;`);
        emitRest();
        if (!ties) loop.line(js`if (${state}.remaining === 0) ${loop.finish}`);
      });
    },
  };
}
