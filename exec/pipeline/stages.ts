// The stages that keep no state: filters, projections and Apply.
import { isRepeatable, isVolatile } from "../../planner/expressions/facts.js";
import { cannotFail } from "../../planner/expressions/failure.js";
import { type ColumnId, type Expr } from "../../planner/plan/expr.js";
import type { Apply, Assignment, FunctionScan, Plan } from "../../planner/plan/plan.js";
import { freeColumns, outerReferences, outputColumns } from "../../planner/plan/walk.js";
import { batchFromRows, vectorIndex, type Batch, type Stream } from "../../sql/data/batch.js";
import { valueAt } from "../../sql/data/vector.js";
import { Wait } from "../../sql/tasks/task.js";
import { anyIsNull, tagOf } from "../codegen/call.js";
import { commaList, js } from "../codegen/code.js";
import { anyValue } from "../codegen/emitter.js";
import { emitRequirement, emitValue } from "../codegen/expression.js";
import { isUnconditional, withoutRelabels } from "../codegen/traits.js";
import type { Compiler } from "../compiler.js";
import { rememberingRows, rememberingValues } from "../operators/correlated-cache.js";
import { atMostOneRow } from "../operators/subquery.js";
import { tableCallSite } from "../operators/values.js";
import { hasRows, type Operator } from "../run.js";
import type { Loop } from "./loop.js";
import type { Stage } from "./pipeline.js";

export function filterStage(predicate: Expr): Stage {
  return {
    recipe: { kind: "filter", predicate },
    isRowwise: !isVolatile(predicate),
    emit(loop, _state, emitRest) {
      loop.exitableBlock((reject) => {
        emitRequirement(loop, predicate, reject);
        emitRest();
      });
    },
  };
}

/** Plain calls are put off until their value is used, which a later filter or join may spare them. */
export function projectStage(assignments: readonly Assignment[]): Stage {
  const renames = new Map<ColumnId, ColumnId>();
  for (const { column, value } of assignments) {
    const expr = withoutRelabels(value);
    if (expr.kind === "Column") renames.set(column.id, expr.id);
  }
  const isRowwise = !assignments.some(({ value }) => isVolatile(value));
  // Beside a function with effects, what is wrong for every row must fail first.
  const mayWait = (expr: Expr): boolean => isRowwise || freeColumns(expr).size > 0 || cannotFail(expr);
  return {
    recipe: { kind: "project", assignments },
    isRowwise,
    renames,
    onlyRenames: renames.size === assignments.length,
    emit(loop, _state, emitRest) {
      for (const { column, value } of assignments) {
        const expr = withoutRelabels(value);

        if (expr.kind === "Column" && expr.id === column.id) continue;
        const binding = expr.kind === "Column" ? loop.bindingOf(expr.id) : undefined;
        if (binding) loop.bind(column.id, binding);
        else if (isRepeatable(expr) && isUnconditional(expr) && mayWait(expr))
          loop.bind(column.id, { load: () => emitValue(loop, expr) });
        else loop.bindOperand(column.id, emitValue(loop, expr));
      }
      emitRest();
    },
  };
}

/** Counts the rows that `plan` gives, for EXPLAIN ANALYZE. */
export function countingStage(plan: Plan): Stage {
  return {
    *open(run) {
      return run.profile!.open(plan);
    },
    emit(loop, counters, emitRest) {
      loop.line(js`${counters}.rows++;`);
      emitRest();
    },
  };
}

export function nullRow(width: number): Batch {
  return batchFromRows([new Array<null>(width).fill(null)], width);
}

function* orElse(stream: Stream, fallback: Batch): Stream {
  let isEmpty = true;
  for (const item of stream) {
    if (!(item instanceof Wait) && item.count > 0) isEmpty = false;
    yield item;
  }
  if (isEmpty) yield fallback;
}

function varyingReferences(loop: Loop, { map }: Apply): ColumnId[] {
  return [...outerReferences(map)].filter((id) => loop.bindingOf(id));
}

export function applyStage(compiler: Compiler, plan: Apply): Stage {
  const { type } = plan;
  if (type === "semi" || type === "anti" || type === "mark")
    return existenceStage(plan, compiler.operator(plan.map, [], true));
  const isOneCall =
    plan.map.kind === "FunctionScan" && plan.map.calls.length === 1 && !plan.map.calls[0].fn.streams;
  if (type === "inner" && isOneCall && !compiler.profiled) return tableCallStage(plan.map);
  const columns = outputColumns(plan.map);
  const map = compiler.operator(plan.map);
  const padding = nullRow(columns.length);
  const matches: Operator =
    type === "inner" ? map : (run) => orElse(type === "single" ? atMostOneRow(map(run)) : map(run), padding);
  return {
    emit(loop, _state, emitRest) {
      loop.exportColumns(outerReferences(plan.map));
      loop.emitInnerStep(true);
      const [item, match] = [loop.unit.freshName(), loop.unit.freshName()];
      const rows = loop.memoizes
        ? js`${loop.constant(rememberingRows(plan.map, varyingReferences(loop, plan), matches))}(frame)`
        : js`${loop.constant(matches)}(run)`;
      loop.block(js`for (const ${item} of ${rows})`, () => {
        loop.line(js`if (${item} instanceof ${loop.constant(Wait)}) { yield ${item}; continue; }`);
        loop.block(js`for (let ${match} = 0; ${match} < ${item}.count; ${match}++)`, () => {
          const index = loop.local(js`${loop.constant(vectorIndex)}(${item}, ${match})`);
          columns.forEach(({ id }, position) => {
            loop.bind(id, {
              load: () =>
                anyValue(loop.local(js`${loop.constant(valueAt)}(${item}.columns[${position}], ${index})`)),
            });
          });
          loop.emitInnerStep(true);
          emitRest();
        });
      });
    },
  };
}

/** An Apply over one table function, such as `unnest`, whose few rows for each input row would not repay a batch. */
function tableCallStage({ calls: [{ fn, args, columns }], ordinality }: FunctionScan): Stage {
  const { run } = fn.bind(tableCallSite({ fn, args, columns }));
  return {
    emit(loop, _state, emitRest) {
      const operands = args.map((arg) => emitValue(loop, arg));
      const call = js`${loop.constant(run)}${tagOf(fn)}.call(${commaList([js`environment`, ...operands.map(({ code }) => code)])})`;
      const isNull = (fn.strict ? anyIsNull(operands) : undefined) ?? js`false`;
      const [result, count] = [loop.unit.freshName(), loop.variable(js`0`)];
      loop.block(
        js`if (!(${isNull})) for (const ${result} of ${fn.waits ? loop.awaited(call) : call})`,
        () => {
          columns.forEach(({ id }, position) => {
            loop.bindOperand(
              id,
              anyValue(
                fn.columns ? loop.local(js`${result} === null ? null : ${result}[${position}]`) : result,
              ),
            );
          });
          if (ordinality)
            loop.bindOperand(ordinality.id, {
              code: loop.local(js`++${count}`),
              nullable: false,
              isNumber: true,
            });
          loop.emitInnerStep(true);
          emitRest();
        },
      );
    },
  };
}

function existenceStage(plan: Apply, map: Operator): Stage {
  return {
    emit(loop, _state, emitRest) {
      loop.exportColumns(outerReferences(plan.map));
      loop.emitInnerStep(true);
      const exists = rememberingValues(plan.map, varyingReferences(loop, plan), (run) => hasRows(map(run)));
      const found = loop.local(loop.awaited(js`${loop.constant(exists)}(frame)`));
      loop.emitByExistence(plan, found, emitRest);
    },
  };
}
