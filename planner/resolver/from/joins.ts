// JOIN with ON, USING or NATURAL.
import type { JoinExpr } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { GoogleSqlJoin } from "../../parser/googlesql/nodes.js";
import { namesOf } from "../../parser/nodes.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { and, filtered, mayCopy, Projection, relabel } from "../build.js";
import { resolveCondition } from "../expressions/expression.js";
import { applyOperator } from "../expressions/operators.js";
import { sameName } from "../googlesql/structs.js";
import { newRange, type Range, type RangeColumn, type Scope } from "../scope.js";
import { unify } from "../typing/common-type.js";
import {
  checkDistinctNames,
  resolveFromItem,
  usageOf,
  withAlias,
  type FromItem,
  type FromPlace,
} from "./from.js";

type JoinKind = "inner" | "left" | "right" | "full";

/** The columns of a join: those merged by USING come first. */
interface JoinColumns {
  readonly merged: readonly RangeColumn[];
  readonly others: readonly RangeColumn[];
  readonly condition?: Expr;
}

export function resolveJoin(join: JoinExpr, place: FromPlace, scope: Scope): FromItem {
  const type = join.jointype!.replace("JOIN_", "").toLowerCase() as JoinKind;
  const keepsRight = type === "right" || type === "full";
  const keepsLeft = type === "left" || type === "full";
  scope.state.descend();
  const left = resolveFromItem(join.larg!, { ...place, nullable: place.nullable || keepsRight }, scope);
  const usageBefore = usageOf(left.ranges);
  const lateral = [
    ...place.lateral,
    ...left.ranges.map((range) => (keepsRight ? { ...range, forbidden: true } : range)),
  ];
  const right = resolveFromItem(
    join.rarg!,
    { ...place, lateral, nullable: place.nullable || keepsLeft },
    scope,
  );
  const isLateral = usageOf(left.ranges) > usageBefore;
  scope.state.ascend();
  checkDistinctNames(left.ranges, right.ranges);

  const members = [...left.ranges, ...right.ranges];
  const columns = joinColumns(join, type, left, right, scope);
  const condition = join.quals
    ? resolveCondition(join.quals, "JOIN/ON", scope.seeing(members).in("joinCondition"))
    : columns.condition;
  const plan: Plan = isLateral
    ? {
        kind: "Apply",
        type: keepsLeft ? "left" : "inner",
        input: left.plan,
        map: filtered(right.plan, condition),
      }
    : { kind: "Join", type, left: left.plan, right: right.plan, keys: [], condition };
  if (columns.merged.length === 0 && !join.alias) return { plan, ranges: members };
  const named = withMergedColumns(plan, columns.merged, scope);
  return { plan: named.plan, ranges: joinRanges(join, members, { ...columns, merged: named.merged }, scope) };
}

/** A merged column is copied into each use, so one that is too much for that is computed at the join. */
function withMergedColumns(
  join: Plan,
  columns: readonly RangeColumn[],
  scope: Scope,
): { plan: Plan; merged: RangeColumn[] } {
  const projection = new Projection(join, scope);
  const merged = columns.map(({ name, value, origin }): RangeColumn => {
    return { name, value: mayCopy(value) ? value : columnRef(projection.column(value, name)), origin };
  });
  return { plan: projection.extendedPlan(), merged };
}

function joinRanges(
  join: JoinExpr,
  members: readonly Range[],
  { merged, others }: JoinColumns,
  scope: Scope,
): Range[] {
  const whole = withAlias(newRange({ columns: [...merged, ...others] }), join.alias, "join expression");
  scope.level.ranges.push(whole);
  if (join.alias) return [whole];
  const using = join.join_using_alias
    ? [newRange({ name: join.join_using_alias.aliasname, columns: merged, qualifiedOnly: true })]
    : [];
  checkDistinctNames(members, using);
  const qualified = members
    .filter(({ name }) => name !== undefined)
    .map((range) => ({ ...range, qualifiedOnly: true }));
  return [...qualified, ...using, whole];
}

const visibleColumns = ({ ranges }: FromItem): RangeColumn[] =>
  ranges.flatMap((range) => (range.qualifiedOnly ? [] : range.columns));

function joinColumns(
  join: GoogleSqlJoin,
  type: JoinKind,
  left: FromItem,
  right: FromItem,
  scope: Scope,
): JoinColumns {
  const leftColumns = visibleColumns(left);
  const rightColumns = visibleColumns(right);
  const names = join.isNatural
    ? leftColumns
        .map(({ name }) => name)
        .filter((name) => rightColumns.some((column) => column.name === name))
    : namesOf(join.usingClause);

  const pairs = names.map((name, index) => {
    if (!join.isNatural && names.indexOf(name) < index) {
      throw new SqlError(
        SqlState.duplicateColumn,
        `column name "${name}" appears more than once in USING clause`,
      );
    }
    const isIt = (column: RangeColumn): boolean =>
      join.caseless ? sameName(column.name, name) : column.name === name;
    return [
      usingColumn(name, leftColumns.filter(isIt), "left"),
      usingColumn(name, rightColumns.filter(isIt), "right"),
    ];
  });
  for (const column of pairs.flat()) scope.state.requirements.read(column);
  const merged = pairs.map(([a, b]) => mergeColumns(a, b, type, scope));
  const equalities = pairs.map(([a, b]) => applyOperator(["="], a.value, b.value, scope));
  const others = [...leftColumns, ...rightColumns].filter((column) => !pairs.flat().includes(column));
  return { merged, others, condition: equalities.length > 0 ? and(equalities) : undefined };
}

function usingColumn(name: string, matches: readonly RangeColumn[], side: string): RangeColumn {
  if (matches.length === 1) return matches[0];
  throw matches.length === 0
    ? new SqlError(
        SqlState.undefinedColumn,
        `column "${name}" specified in USING clause does not exist in ${side} table`,
      )
    : new SqlError(
        SqlState.ambiguousColumn,
        `common column name "${name}" appears more than once in ${side} table`,
      );
}

function mergeColumns(left: RangeColumn, right: RangeColumn, join: JoinKind, scope: Scope): RangeColumn {
  const { name } = left;
  const { type, typmod, values: cast } = unify([left.value, right.value], "JOIN/USING", scope);
  const values = cast.map((value) => relabel(value, { type, typmod }));
  if (join === "full") return { name, value: { kind: "Coalesce", args: values, type, typmod } };
  const usesRight =
    join === "right" || (join === "inner" && values[0] !== left.value && values[1] === right.value);
  const [column, value] = usesRight ? [right, values[1]] : [left, values[0]];
  return value === column.value ? column : { name, value };
}
