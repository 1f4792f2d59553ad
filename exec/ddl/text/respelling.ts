// PostgreSQL's text for an expression or a query that was written in GoogleSQL. The catalog holds no other, so
// every dialect, a rename and pg_dump all read a definition the same way.
import type { Node } from "@pgsql/types";
import { createRequire } from "node:module";
import { targetNode, selectOf } from "../../../planner/parser/googlesql/nodes.js";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";

function isOperation(node: Node): boolean {
  if ("A_Const" in node) return Number(node.A_Const.ival?.ival ?? node.A_Const.fval?.fval) < 0;
  return (
    ["A_Expr", "BoolExpr", "NullTest", "BooleanTest"].some((kind) => kind in node) ||
    fieldsOf(node, "SubLink")?.testexpr !== undefined
  );
}

export class Respelling {
  readonly #enclosed = new WeakSet<object>();
  readonly #plain = new Map<unknown, Node>();

  /** For `ResolveContext.respell`. A tree must have been resolved with it before its text is asked for. */
  readonly note = (written: object, plain: Node): void => void this.#plain.set(written, plain);

  query(node: Node): string {
    const { deparseSync } = createRequire(import.meta.url)(
      "pgsql-deparser",
    ) as typeof import("pgsql-deparser");
    const plain: unknown = JSON.parse(JSON.stringify(node, (_key, value: unknown) => this.#respelled(value)));
    return deparseSync(plain as Parameters<typeof deparseSync>[0], { pretty: false });
  }

  expression(node: Node): string {
    return this.query({ SelectStmt: selectOf({ targetList: [targetNode(node)] }) }).slice("SELECT ".length);
  }

  #respelled(value: unknown): unknown {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    // The deparser quotes every name but an argument's.
    const named = fieldsOf(value as Node, "NamedArgExpr");
    if (named) return { NamedArgExpr: { ...named, name: quoteIdentifier(named.name!) } };
    const [fields, ...others] = Object.values(value) as unknown[];
    if (others.length > 0 || this.#enclosed.has(value)) return value;
    const plain = this.#plain.get(fields);
    if (plain && Object.values(plain)[0] !== fields) return this.#respelled(plain);
    return isOperation(value as Node) ? this.#inParentheses(value as Node) : value;
  }

  /** The deparser leaves out some that precedence needs, as around a bound of BETWEEN. A row of one is just that. */
  #inParentheses(operation: Node): Node {
    const copy = { ...operation };
    this.#enclosed.add(copy);
    return { RowExpr: { args: [copy], row_format: "COERCE_IMPLICIT_CAST" } };
  }
}
