// Whether a query can be split among parallel consumers: its root must be a DistributedUnion, so that any set of
// key ranges gives a part of the result by itself.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { DistributedUnion, Plan } from "../plan/plan.js";
import type { Query } from "../plan/query.js";
import { inputsOf } from "../plan/walk.js";

function obstacleOf(plan: Plan): string {
  switch (plan.kind) {
    case "DistributedUnion":
    case "Sort":
      return "Its rows are ordered across shards.";
    case "Top":
    case "Limit":
      return "Its LIMIT counts the rows of all shards.";
    case "Aggregate":
    case "Distinct":
    case "Window":
      return "It has groups that may span shards, as they are not keyed by the whole sharding key.";
    case "Join":
    case "Apply":
    case "DistributedApply":
      return "It has a join or subquery whose rows are not in the same shard.";
    case "Filter":
    case "Project":
      return plan.input.kind === "DistributedUnion"
        ? "It has an expression that a shard cannot evaluate."
        : obstacleOf(plan.input);
    case "Modify":
    case "LockRows":
      return "It writes or locks rows.";
    default:
      return inputsOf(plan).length === 0 ? "It does not read a table." : "It combines several queries.";
  }
}

/** The root of an optimized query, or an error that says why the query is not root-partitionable. */
export function partitionableRoot({ plan }: Query): DistributedUnion {
  if (plan.kind === "DistributedUnion" && plan.order === "any") return plan;
  throw new SqlError(SqlState.featureNotSupported, "the query is not root-partitionable", {
    detail: obstacleOf(plan),
    hint: "EXPLAIN must show a DistributedUnion on its first line.",
  });
}
