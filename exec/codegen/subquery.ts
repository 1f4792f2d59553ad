// Subqueries that the planner left inside expressions. One runs again only if what it depends on may have changed.
import { factsOf, isVolatile } from "../../planner/expressions/facts.js";
import type { Expr, Subquery } from "../../planner/plan/expr.js";
import { freeColumns, outerReferences, outputColumns } from "../../planner/plan/walk.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Compiler } from "../compiler.js";
import { arraySubquery, scalarSubquery, anySubquery, setSubquery } from "../operators/subquery.js";
import { rememberingValues } from "../operators/correlated-cache.js";
import { hasRows, type Run } from "../run.js";
import { js, type Code } from "./code.js";
import { anyValue, type Emitter, type Operand } from "./emitter.js";
import { emitValue } from "./expression.js";
import { varyingColumns } from "./memoize.js";

type Evaluate = (run: Run) => Task<unknown>;

export function emitSubquery(emitter: Emitter, expr: Subquery): Operand {
  const { compiler } = emitter;
  const membership = asMembership(emitter, expr);
  if (!membership)
    return anyValue(
      emitEvaluation(
        emitter,
        expr,
        compiler.once(expr, () => compileSubquery(compiler, expr)),
      ),
    );
  const members = compiler.once(membership.member, () => ({ ...expr, value: membership.member }));
  const evaluate = compiler.once(members, () =>
    setSubquery(compiler.operator(expr.plan, [members.value]), members.value.type.ordering!),
  );
  const set = emitEvaluation(emitter, members, evaluate);
  return anyValue(emitter.local(js`${set}.contains(${emitValue(emitter, membership.candidate).code})`));
}

function compileSubquery(compiler: Compiler, expr: Subquery): (run: Run) => Task<Value> {
  const operator = compiler.operator(
    expr.plan,
    expr.mode === "exists" ? [] : [expr.value],
    expr.mode !== "array",
  );
  switch (expr.mode) {
    case "exists":
      return (run) => hasRows(operator(run));
    case "scalar":
      return scalarSubquery(operator);
    case "array":
      return arraySubquery(operator, expr.value.type);
    case "any":
      return anySubquery(operator);
  }
}

function emitEvaluation(emitter: Emitter, expr: Subquery, evaluate: Evaluate): Code {
  const { columns } = factsOf(expr);
  const varying = varyingColumns(emitter, expr);
  if (varying.length > 0) {
    emitter.exportColumns(varying);
    const remembers = emitter.memoizes && !isVolatile(expr);
    const call = remembers
      ? js`${emitter.constant(rememberingValues(expr.plan, varying, evaluate as (run: Run) => Task<Value>))}(frame)`
      : js`${emitter.constant(evaluate)}(run)`;
    return emitter.local(emitter.awaited(call));
  }
  const evaluation = emitter.awaited(js`${emitter.constant(evaluate)}(run)`);
  const kept =
    columns.size === 0 && emitter.compiler.isSelfContained(expr.plan) ? js`run.kept` : js`frame.kept`;
  const place = emitter.constant(expr);
  const result = emitter.hoistedVariable(js`${kept}.get(${place})`);
  emitter.line(js`if (${result} === undefined) ${kept}.set(${place}, ${result} = ${evaluation});`);
  return result;
}

/** `candidate IN (SELECT member …)`, where the members are the same for every row. */
function asMembership(
  emitter: Emitter,
  { mode, plan, value }: Subquery,
): { candidate: Expr; member: Expr } | undefined {
  if (mode !== "any" || value.kind !== "Call" || value.fn.comparison !== "=") return undefined;
  const [candidate, member] = value.args;
  const own = new Set(outputColumns(plan).map(({ id }) => id));
  const varies = [...outerReferences(plan), ...freeColumns(member)].some(
    (id) => !own.has(id) && emitter.bindingOf(id),
  );
  const usesRows = [...freeColumns(candidate)].some((id) => own.has(id));
  return varies || usesRows || !member.type.ordering ? undefined : { candidate, member };
}
