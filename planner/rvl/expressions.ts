// RVL's expressions are syntax trees in which a name has been replaced by the column that it means.
import type { ColumnRef, Node } from "@pgsql/types";
import { functionsNamed } from "../../sql/core/function.js";
import { googleCall, googleName } from "../parser/googlesql/nodes.js";
import { tooDeeplyNested } from "../parser/limits.js";
import { fieldsOf, forEachNode, nameNode, namesOf } from "../parser/nodes.js";
import type { Column } from "./relation.js";

/** A step that uses a column twice doubles the expression that stands for it. */
const MAX_NODES = 100_000;

const VOLATILE_FORMS = new Set(["new_uuid", "get_next_sequence_value"]);

interface BoundColumn extends ColumnRef {
  column?: Column;
}

export const referenceTo = (column: Column): Node => ({ ColumnRef: { column } as BoundColumn });
export const columnOf = (node: Node | undefined): Column | undefined =>
  (fieldsOf(node, "ColumnRef") as BoundColumn | undefined)?.column;
export const sqlColumn = (...names: string[]): Node => ({ ColumnRef: { fields: names.map(nameNode) } });

export function columnsIn(nodes: readonly (Node | undefined)[]): Column[] {
  const columns = new Set<Column>();
  forEachNode(nodes, "ColumnRef", ({ column }: BoundColumn) => column && columns.add(column));
  return [...columns];
}

/** From the top down. What `replace` gives is not looked into. */
export function rewrite(node: Node, replace: (node: Node) => Node | undefined): Node {
  let count = 0;
  function copy(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (++count > MAX_NODES) throw tooDeeplyNested();
    if (Array.isArray(value)) return value.map(copy);
    if (columnOf(value as Node)) return replace(value as Node) ?? value;
    return (
      replace(value as Node) ??
      Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copy(field)]))
    );
  }
  return copy(node) as Node;
}

export function substitute(node: Node, valueOf: (column: Column) => Node): Node {
  const replaced = rewrite(node, (part) => {
    const column = columnOf(part);
    return column && valueOf(column);
  });
  return replaced === node || columnOf(node) ? replaced : rewrite(replaced, () => undefined);
}

export function conjunctsOf(node: Node | undefined): Node[] {
  const junction = fieldsOf(node, "BoolExpr");
  return junction?.boolop === "AND_EXPR" ? junction.args!.flatMap(conjunctsOf) : node ? [node] : [];
}

export const allOf = (args: readonly Node[]): Node | undefined =>
  args.length > 1 ? { BoolExpr: { boolop: "AND_EXPR", args: [...args] } } : args.at(0);

export const equality = (lexpr: Node, rexpr: Node): Node =>
  googleCall("$compare", [{ A_Expr: { kind: "AEXPR_OP", name: [nameNode("=")], lexpr, rexpr } }]);

/** What a comparison, BETWEEN or IN tests, and how. */
export function comparisonIn(node: Node): { subject?: Node; others?: Node; isEquality: boolean } | undefined {
  const call = fieldsOf(node, "FuncCall");
  const inner = googleName(call) === "$compare" ? call!.args![0] : node;
  const membership = fieldsOf(inner, "FuncCall");
  if (googleName(membership) === "$in_unnest")
    return { subject: membership!.args![0], others: membership!.args![1], isEquality: false };
  const test = fieldsOf(inner, "A_Expr");
  return (
    test && {
      subject: test.lexpr,
      others: test.rexpr,
      isEquality: test.kind === "AEXPR_OP" && namesOf(test.name)[0] === "=",
    }
  );
}

/** The two columns of `a = b`. */
export function equatedIn(node: Node): [Column, Column] | undefined {
  const test = comparisonIn(node);
  const [left, right] = [columnOf(test?.subject), columnOf(test?.others)];
  return test?.isEquality && left && right ? [left, right] : undefined;
}

export function isVolatile(node: Node): boolean {
  let found = false;
  forEachNode(node, "FuncCall", ({ funcname }) => {
    const name = namesOf(funcname).at(-1)!;
    found ||=
      VOLATILE_FORMS.has(name) || functionsNamed(name).some(({ volatility }) => volatility === "volatile");
  });
  return found;
}
