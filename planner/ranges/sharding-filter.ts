// The sharding-key filter of a DistributedUnion: the part of a scan's filter tree that picks shards.
import type { Expr } from "../plan/expr.js";
import type { KeyFilter, KeyFilterNode } from "../plan/plan.js";

/** Undefined when every key is allowed. */
function trim(node: KeyFilterNode, length: number): KeyFilterNode | undefined {
  if ("part" in node) return node.part < length ? node : undefined;
  const children = node.children.flatMap((child) => trim(child, length) ?? []);
  if (node.kind === "or" && children.length < node.children.length) return undefined;
  return children.length > 1 ? { kind: node.kind, children } : children[0];
}

/** Appends the operands that `node` uses to `operands`, and points it at them. */
function renumber(node: KeyFilterNode, from: readonly Expr[], operands: Expr[]): KeyFilterNode {
  if ("children" in node)
    return { ...node, children: node.children.map((child) => renumber(child, from, operands)) };
  return "operand" in node ? { ...node, operand: operands.push(from[node.operand]) - 1 } : node;
}

/** What a filter says of its first `length` key columns. */
export function filterOnPrefix(filter: KeyFilter | undefined, length: number): KeyFilter | undefined {
  const tree = filter && trim(filter.tree, length);
  const operands: Expr[] = [];
  return tree && { tree: renumber(tree, filter.operands, operands), operands, names: filter.names };
}

export function intersectFilters(left: KeyFilter, right: KeyFilter): KeyFilter {
  const operands = [...left.operands];
  return {
    tree: { kind: "and", children: [left.tree, renumber(right.tree, right.operands, operands)] },
    operands,
    names: left.names,
  };
}

/** The expressions that the filter makes its first `length` key columns equal to, if it does so for them all. */
export function pinnedOperands(filter: KeyFilter | undefined, length: number): Expr[] | undefined {
  const pinned = new Map<number, Expr>();
  function visit(node: KeyFilterNode): void {
    if (node.kind === "and") node.children.forEach(visit);
    if (node.kind === "compare" && node.comparison === "=" && node.part < length && !pinned.has(node.part))
      pinned.set(node.part, filter!.operands[node.operand]);
  }
  if (filter) visit(filter.tree);
  return pinned.size === length ? Array.from({ length }, (_, part) => pinned.get(part)!) : undefined;
}
