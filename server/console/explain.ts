// EXPLAIN for the page.
//
// Invariant: it leaves no change behind. The extended protocol takes only one statement, so none can commit.
import type { Explanation } from "./api.js";
import { HttpError } from "./http.js";
import type { Visitor } from "./visitors.js";

export async function explain(visitor: Visitor, sql: string, analyze: boolean): Promise<Explanation> {
  if (visitor.isExplaining) throw new HttpError(409, "Your last statement is still running.");
  const { explainer } = visitor;
  const query = {
    text: `EXPLAIN (FORMAT JSON, ANALYZE ${analyze}) ${sql}`,
    queryMode: "extended",
    rowMode: "array" as const,
  };
  visitor.isExplaining = true;
  try {
    await explainer.query("BEGIN");
    const [[[explanation]]] = (await explainer.query<[[Explanation]]>(query)).rows;
    return explanation;
  } finally {
    visitor.isExplaining = false;
    await explainer.query("ROLLBACK");
  }
}
