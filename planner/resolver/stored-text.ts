// SQL that the catalog keeps as text: defaults, checks, index expressions and views.
import type { Node } from "@pgsql/types";
import { LRUCache } from "lru-cache";
import type { StoredQuery } from "../../sql/catalog/definitions.js";
import { parseExpression, parseStatements } from "../parser/parse.js";
import type { Expr } from "../plan/expr.js";
import { resolveExpression } from "./expressions/expression.js";
import { resolveQuery, type QueryOptions, type ResolvedQuery } from "./query/query.js";
import { Scope, type Range } from "./scope.js";

function parseCache(parse: (sql: string) => Node): LRUCache<string, Node> {
  return new LRUCache({
    maxSize: 1 << 20,
    sizeCalculation: (_, sql) => sql.length + 100,
    memoMethod: (sql) => parse(sql),
  });
}

const expressions = parseCache(parseExpression);
const queries = parseCache((sql) => parseStatements(sql)[0].node);

export const parseStoredQuery = (sql: string): Node => queries.memo(sql);

/** The text sees `range` and nothing else. The result may be an untyped literal, so the caller must coerce it. */
export function resolveStoredExpression(sql: string, { state }: Scope, range?: Range): Expr {
  const ranges = range ? [{ ...range, qualifiedOnly: false }] : [];
  const scope = Scope.root(state).seeing(ranges).in("check");
  const expr = state.readingStoredText(() => resolveExpression(expressions.memo(sql), scope), {
    isStoredExpression: true,
  });
  state.sources.delete(expr);
  return expr;
}

export function resolveStoredQuery(
  query: StoredQuery,
  { state }: Scope,
  options?: QueryOptions,
): ResolvedQuery {
  return state.readingStoredText(
    () => resolveQuery(parseStoredQuery(query.sql), Scope.root(state).nested(), options),
    query,
  );
}
