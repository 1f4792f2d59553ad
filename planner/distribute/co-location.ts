// What is known about where rows live: which columns hold the sharding key, and which scans stay on one shard.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { isSame, unconverted } from "../expressions/match.js";
import type { Column, ColumnId, Expr } from "../plan/expr.js";
import type { DistributedUnion, JoinType, Plan, Scan } from "../plan/plan.js";
import { inputsOf } from "../plan/walk.js";
import { outputIds } from "../properties/columns.js";
import { pinnedOperands } from "../ranges/sharding-filter.js";

/** For each column of the sharding key, the columns that are equal to it in every row. */
export type ShardingColumns = readonly (readonly ColumnId[])[];

function ofScan({ index, columns }: Scan, part: number): ColumnId[] {
  return columns
    .filter(({ position }) => position === index.key[part].position)
    .map(({ column }) => column.id);
}

/** Within a fragment, scans are joined only on the sharding key. Those below another union are elsewhere. */
function columnsHolding(plan: Plan, part: number): ColumnId[] {
  const of = (input: Plan): ColumnId[] => columnsHolding(input, part);
  function ofJoin(type: JoinType, left: Plan, right: Plan): ColumnId[] {
    if (type === "inner") return [...of(left), ...of(right)];
    return type === "full" ? [] : of(type === "right" ? right : left);
  }
  switch (plan.kind) {
    case "Scan":
      return ofScan(plan, part);
    case "Project": {
      const below = of(plan.input);
      const holds = (value: Expr): boolean => value.kind === "Column" && below.includes(value.id);
      return plan.assignments.filter(({ value }) => holds(unconverted(value))).map(({ column }) => column.id);
    }
    case "Join":
      return ofJoin(plan.type, plan.left, plan.right);
    case "Apply":
    case "DistributedApply":
      return ofJoin(plan.type, plan.input, plan.map);
    case "DistributedUnion":
    case "Broadcast":
      return [];
    default:
      return "input" in plan ? of(plan.input).filter((id) => outputIds(plan).has(id)) : [];
  }
}

export function shardingColumns({ index, input }: DistributedUnion): ShardingColumns {
  return Array.from({ length: index.shardingKeyLength }, (_, part) => columnsHolding(input, part));
}

/** The values that a key filter fixes the whole sharding key to. All its rows are then in one shard. */
export const pinnedShardingKey = ({ index, keyFilter }: Scan | DistributedUnion): Expr[] | undefined =>
  pinnedOperands(keyFilter, index.shardingKeyLength);

/** Whether rows that agree on `columns` are always in the same shard. */
export function keepsGroupsTogether(union: DistributedUnion, columns: readonly Column[]): boolean {
  if (pinnedShardingKey(union)) return true;
  return shardingColumns(union).every((holders) => columns.some(({ id }) => holders.includes(id)));
}

export const sharesShards = (left: IndexLayout, right: IndexLayout): boolean =>
  left.keyspace === right.keyspace && left.shardingKeyLength === right.shardingKeyLength;

const scansOf = (plan: Plan): Scan[] => (plan.kind === "Scan" ? [plan] : inputsOf(plan).flatMap(scansOf));

/** Whether an Apply's map reads only from the shard that has its input row. */
export function staysOnShard(map: Plan, input: DistributedUnion): boolean {
  const holders = shardingColumns(input).map((ids) => [...ids]);
  const inputKey = pinnedShardingKey(input);
  return scansOf(map).every((scan) => {
    const key = sharesShards(scan.index, input.index) ? pinnedShardingKey(scan) : undefined;
    const isInputKey = (value: Expr, part: number): boolean =>
      (value.kind === "Column" && holders[part].includes(value.id)) || isSame(value, inputKey?.[part]);
    if (!key?.every(isInputKey)) return false;
    holders.forEach((ids, part) => ids.push(...ofScan(scan, part)));
    return true;
  });
}
