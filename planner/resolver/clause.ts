// The places where an expression can stand, and what each of them allows.

export interface Clause {
  /** Completes "… are not allowed in". */
  readonly name: string;
  readonly aggregates?: boolean;
  readonly windows?: boolean;
  /** Set-returning functions. */
  readonly sets?: boolean;
  /** Completes "cannot use subquery in", where they are refused. */
  readonly refusesSubqueries?: string;
  /** Completes "cannot use column reference in". */
  readonly refusesColumns?: string;
}

const everything = { aggregates: true, windows: true, sets: true };

export const CLAUSES = {
  select: { name: "SELECT", ...everything },
  orderBy: { name: "ORDER BY", ...everything },
  distinctOn: { name: "DISTINCT ON", ...everything },
  from: { name: "FROM clause of their own query level" },
  fromFunction: { name: "functions in FROM" },
  joinCondition: { name: "JOIN conditions" },
  where: { name: "WHERE" },
  groupBy: { name: "GROUP BY", sets: true },
  having: { name: "HAVING", aggregates: true },
  filter: { name: "FILTER" },
  windowDefinition: { name: "window definitions", aggregates: true, sets: true },
  windowFrame: { name: "window frames" },
  limit: { name: "LIMIT" },
  offset: { name: "OFFSET" },
  values: { name: "VALUES" },
  /** The only row of INSERT … VALUES. Its caller must use `expandSetCalls`. */
  singleValues: { name: "VALUES", sets: true },
  update: { name: "UPDATE" },
  returning: { name: "RETURNING" },
  mergeWhen: { name: "MERGE WHEN conditions" },
  copyWhere: { name: "COPY FROM WHERE conditions", refusesSubqueries: "COPY FROM WHERE condition" },
  check: { name: "check constraints", refusesSubqueries: "check constraint" },
  default: {
    name: "DEFAULT expressions",
    refusesSubqueries: "DEFAULT expression",
    refusesColumns: "DEFAULT expression",
  },
  generated: { name: "column generation expressions", refusesSubqueries: "column generation expression" },
  indexExpression: { name: "index expressions", refusesSubqueries: "index expression" },
  indexPredicate: { name: "index predicates", refusesSubqueries: "index predicate" },
  transform: { name: "transform expressions", refusesSubqueries: "transform expression" },
  lambda: { name: "a lambda or WITH expression" },
  callArgument: { name: "CALL arguments", refusesSubqueries: "CALL argument" },
  executeParameter: { name: "EXECUTE parameters", refusesSubqueries: "EXECUTE parameter" },
} as const satisfies Record<string, Clause>;

export type ClauseName = keyof typeof CLAUSES;
