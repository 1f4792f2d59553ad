// Row-level security for the table that a statement writes.
import type { Node, UpdateStmt } from "@pgsql/types";
import type { PolicyCommand } from "../../sql/access/policies.js";
import { bool } from "../../sql/types/boolean.js";
import { int4 } from "../../sql/types/integer.js";
import { fieldsOf, forEachNode } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import { Action } from "../plan/modify.js";
import type { Plan } from "../plan/plan.js";
import { choose, constant, filtered } from "../resolver/build.js";
import { applyOperator, type Scope } from "../resolver/index.js";
import { inTurn } from "../resolver/row-security.js";
import type { Branch } from "./branches.js";
import type { ComputedRow } from "./new-row.js";
import type { Write } from "./returning.js";
import { rowRange } from "./stored-row.js";
import type { Target } from "./target.js";

/**
 * Whether the statement may read the rows that it writes, which makes SELECT's policies apply too. This is needed
 * before any name is resolved, so a reference to another table's column counts as well.
 */
export function readsItsTarget(node: Node): boolean {
  const insert = fieldsOf(node, "InsertStmt");
  const change: UpdateStmt = fieldsOf(node, "UpdateStmt") ?? fieldsOf(node, "DeleteStmt") ?? {};
  const { targetList, whereClause, returningClause } = change;
  let reads = "MergeStmt" in node || insert?.onConflictClause?.infer !== undefined;
  forEachNode(
    [targetList, whereClause, returningClause, insert?.returningClause],
    "ColumnRef",
    () => (reads = true),
  );
  return reads;
}

const withSelect = (command: PolicyCommand, { level }: Scope): PolicyCommand[] =>
  level.readsTarget ? [command, "select"] : [command];

/** MERGE finds every row that it may read, and fails on one that it may not change. */
export function visibleRows(
  plan: Plan,
  { policies, relation, events }: Target,
  stored: readonly Expr[],
  scope: Scope,
): Plan {
  if (!policies) return plan;
  const commands = scope.level.isMerge ? (["select"] as const) : withSelect(events[0], scope);
  return policies.filter(plan, rowRange(relation, stored), commands);
}

/** For MERGE and ON CONFLICT. The check comes before any of the branch's values is computed from the row. */
export function checkedBranch(branch: Branch, { policies, relation }: Target, old: readonly Expr[]): Branch {
  if (!policies || (branch.action !== "update" && branch.action !== "delete")) return branch;
  const checks = ([branch.action, "select"] as const).map((command) =>
    policies.checkExisting(command, rowRange(relation, old)),
  );
  return { ...branch, when: inTurn([branch.when, ...checks]) };
}

function checkOfNewRow(
  { policies, relation }: Target,
  row: readonly Expr[],
  commands: readonly PolicyCommand[],
): Expr {
  return inTurn(commands.map((command) => policies!.checkNew(command, rowRange(relation, row))));
}

/** ON CONFLICT checks the proposed row whether or not it comes to be inserted. */
export function checkedProposal({ plan, row }: ComputedRow, target: Target, scope: Scope): Plan {
  return target.policies
    ? filtered(plan, checkOfNewRow(target, row.map(columnRef), withSelect("insert", scope)))
    : plan;
}

export function withPolicyChecks(input: Plan, { target, modify }: Write, scope: Scope): Plan {
  const { newRow, action, operation } = modify;
  if (!target.policies || !newRow) return input;
  const row = newRow.map(columnRef);
  const checkFor = (command: "insert" | "update"): Expr =>
    checkOfNewRow(
      target,
      row,
      scope.level.isMerge && command === "insert" ? [command] : withSelect(command, scope),
    );
  if (!action) return filtered(input, checkFor(operation === "insert" ? "insert" : "update"));
  const check = (["insert", "update"] as const).reduce<Expr>(
    (otherwise, command) => {
      const isTaken = applyOperator(
        ["pg_catalog", "="],
        columnRef(action),
        constant(int4, Action[command]),
        scope,
        undefined,
      );
      return choose(isTaken, checkFor(command), otherwise);
    },
    constant(bool, true),
  );
  return filtered(input, check);
}
