// Applies a table's policies: as a filter on the rows that a statement sees, and as checks on those it writes.
import { denied, type Authority } from "../../sql/access/authority.js";
import {
  isBoundByPolicies,
  policiesFor,
  requirePolicy,
  type Policy,
  type PolicyCommand,
} from "../../sql/access/policies.js";
import type { StoredQuery, TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";
import { text } from "../../sql/types/text.js";
import { fieldsOf, forEachNode } from "../parser/nodes.js";
import type { Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { and, call, choose, constant, filtered, or } from "./build.js";
import { resolveCondition } from "./expressions/expression.js";
import { asBound } from "./from/tables.js";
import type { Actor } from "./requirements.js";
import { Scope, type Range, type RangeColumn } from "./scope.js";
import { parseStoredQuery } from "./stored-text.js";

/** Nothing that might give a row away, such as a function's error or notice, may run below it. */
export const barrier = (input: Plan): Plan => ({ kind: "Limit", input, isBarrier: true });

export class Policies {
  private constructor(
    readonly table: TableDefinition,
    readonly authority: Authority,
    readonly actor: Actor,
    readonly scope: Scope,
  ) {}

  /** Undefined if the table has none that bind the actor. */
  static of(table: TableDefinition, actor: Actor, scope: Scope): Policies | undefined {
    const { viewer, isInternal } = scope.context;
    if (!table.rowSecurity?.enabled || isInternal) return undefined;
    scope.state.dependsOnViewer = true;
    const authority = actor.role === undefined ? viewer?.authority : viewer?.authority.as(actor.role);
    if (!authority || !isBoundByPolicies(authority, table)) return undefined;
    if (!viewer!.acceptsRowSecurity)
      throw denied(`query would be affected by row-level security policy for table "${table.name}"`);
    return new Policies(table, authority, actor, scope);
  }

  /** The rows of `input` that every one of the commands may see. */
  filter(input: Plan, row: Range, commands: readonly PolicyCommand[]): Plan {
    const conditions = commands.flatMap((command) => this.#conditions(command, row, ({ using }) => using));
    return barrier(filtered(input, and(conditions.map(({ test }) => test))));
  }

  /** True, unless it fails because the row is one that the command may not write. */
  checkNew(command: PolicyCommand, row: Range): Expr {
    return this.#checked(command, row, "new row", "", ({ check, using }) =>
      command === "select" ? using : (check ?? using),
    );
  }

  /** The same for a row that the statement has come upon and may not skip. */
  checkExisting(command: PolicyCommand, row: Range): Expr {
    return this.#checked(command, row, "target row", " (USING expression)", ({ using }) => using);
  }

  #checked(
    command: PolicyCommand,
    row: Range,
    noun: string,
    note: string,
    pick: (policy: Policy) => StoredQuery | undefined,
  ): Expr {
    return inTurn(
      this.#conditions(command, row, pick).map(({ test, name }) => {
        const policy = name === undefined ? "policy" : `policy "${name}"`;
        const message = `${noun} violates row-level security ${policy}${note} for table "${this.table.name}"`;
        return call(requirePolicy, [test, constant(text, message)]);
      }),
    );
  }

  /** The permissive policies as one condition, and then each restrictive one under its name. */
  #conditions(
    command: PolicyCommand,
    row: Range,
    pick: (policy: Policy) => StoredQuery | undefined,
  ): { test: Expr; name?: string }[] {
    const policies = policiesFor(this.authority, this.table, command).filter(pick);
    const testOf = (policy: Policy): Expr => this.#resolve(pick(policy)!, row);
    const permissive = policies.filter((policy) => policy.permissive);
    if (permissive.length === 0) return [{ test: constant(bool, false) }];
    const restrictive = policies.filter((policy) => !policy.permissive);
    return [
      { test: or(permissive.map(testOf)) },
      ...restrictive.map((policy) => ({ test: testOf(policy), name: policy.name })),
    ];
  }

  #resolve({ sql, searchPath, bindings, rowTypes }: StoredQuery, row: Range): Expr {
    const { state } = this.scope;
    const { oid, name } = this.table;
    const condition = fieldsOf(parseStoredQuery(sql), "SelectStmt")!.whereClause!;
    forEachNode(condition, "SubLink", () => {
      if (!state.openDefinitions.includes(oid)) return;
      throw new SqlError(
        SqlState.invalidObjectDefinition,
        `infinite recursion detected in policy for relation "${name}"`,
      );
    });
    // Without their origins, the policy reads the row's columns without any privilege.
    const withoutOrigin = (column: RangeColumn): RangeColumn => ({ name: column.name, value: column.value });
    const bound = asBound(
      { ...row, aliased: false },
      bindings.find((binding) => binding.oid === oid)!,
    );
    const range = {
      ...bound,
      usage: { count: 0 },
      columns: bound.columns.map(withoutOrigin),
      rowColumns: row.columns.map(withoutOrigin),
    };
    const scope = Scope.root(state).seeing([range]).in("where");
    state.openDefinitions.push(oid);
    const test = state.readingStoredText(() => resolveCondition(condition, "POLICY", scope), {
      searchPath,
      bindings,
      rowTypes,
      owner: this.actor.role,
    });
    state.openDefinitions.pop();
    return test;
  }
}

/** Like AND, but sure to evaluate them in order. */
export function inTurn(tests: readonly Expr[]): Expr {
  return tests.reduceRight((rest, test) => choose(test, rest, constant(bool, false)));
}
