// Any query, at any level: SELECT, VALUES, a set operation, or DML, with its WITH clause.
import type { Node, SelectStmt, WithClause } from "@pgsql/types";
import { resolveModification } from "../../dml/index.js";
import { fieldsOf } from "../../parser/nodes.js";
import type { RvlSelect } from "../../parser/rvl/syntax.js";
import { columnRef, type Column, type Expr } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import type { ResultColumn } from "../../plan/query.js";
import { resolveRvl } from "../../rvl/resolve.js";
import { syntaxError } from "../errors.js";
import type { Scope } from "../scope.js";
import { withCommonTables } from "./common-tables.js";
import type { Lock } from "./locking.js";
import { resolveSimpleSelect } from "./select.js";
import { resolveSetOperation } from "./set-operations.js";
import { resolveValues } from "./values.js";

export interface Output {
  readonly name: string;
  /** No two outputs share one. */
  readonly column: Column;
  readonly origin?: ResultColumn["origin"];
  /** With `keepUntyped`: the literal or parameter that stood here. The column is then only a placeholder. */
  readonly untyped?: Expr;
}

export interface ResolvedQuery {
  /** May give more columns than `outputs`, and in another order. */
  readonly plan: Plan;
  /** Empty for DML without RETURNING. */
  readonly outputs: readonly Output[];
}

export interface QueryOptions {
  /** Leaves it to the caller to give a type to literals and parameters in the select list, as INSERT … SELECT does. */
  readonly keepUntyped?: boolean;
  /** From a FOR UPDATE on the query around it. */
  readonly lock?: Lock;
}

export const outputValue = ({ column, untyped }: Output): Expr => untyped ?? columnRef(column);

/** `scope` must be the query's own, fresh from `Scope.root` or `nested`. */
export function resolveQuery(node: Node, scope: Scope, options: QueryOptions = {}): ResolvedQuery {
  const select = fieldsOf(node, "SelectStmt");
  if (select) return resolveSelect(select, scope, options);
  const [{ withClause }] = Object.values(node) as { withClause?: WithClause }[];
  return withCommonTables(withClause, scope, (inner) => resolveModification(node, inner));
}

/** What one level of query adds to a plan's depth, roughly. */
const QUERY_DEPTH = 4;

export function resolveSelect(select: SelectStmt, scope: Scope, options: QueryOptions = {}): ResolvedQuery {
  if ((select as RvlSelect).rvl) return resolveRvl(select, scope, options);
  if (select.intoClause)
    throw syntaxError("SELECT ... INTO is not allowed here", select.intoClause.rel?.location);
  scope.state.descend(QUERY_DEPTH);
  const query = withCommonTables(select.withClause, scope, (inner) => {
    if (select.valuesLists) return resolveValues(select, inner);
    return select.larg
      ? resolveSetOperation(select, inner, options)
      : resolveSimpleSelect(select, inner, options);
  });
  scope.state.ascend(QUERY_DEPTH);
  return query;
}
