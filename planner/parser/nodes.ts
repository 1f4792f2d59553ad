// Reading the parser's tree. A node is an object with one key, its kind, that holds its fields.
import type { Node } from "@pgsql/types";

type KindOf<Union> = Union extends unknown ? keyof Union : never;
export type NodeKind = KindOf<Node>;
export type NodeFields<Kind extends NodeKind> = Extract<Node, Record<Kind, unknown>>[Kind];

export const kindOf = (node: Node): NodeKind => Object.keys(node)[0] as NodeKind;

/** The node's fields, if it is of that kind. */
export function fieldsOf<Kind extends NodeKind>(
  node: Node | undefined,
  kind: Kind,
): NodeFields<Kind> | undefined {
  return (node as Partial<Record<Kind, NodeFields<Kind>>> | undefined)?.[kind];
}

/** The fields of each node in a list that the grammar fills with one kind. */
export function listOf<Kind extends NodeKind>(
  nodes: readonly Node[] | undefined,
  kind: Kind,
): NodeFields<Kind>[] {
  return (nodes ?? []).map((node) => fieldsOf(node, kind)!);
}

export const namesOf = (nodes: readonly Node[] | undefined): string[] =>
  listOf(nodes, "String").map(({ sval }) => sval ?? "");

export const itemsOf = (node: Node | undefined): Node[] => fieldsOf(node, "List")?.items ?? [];

export const nameNode = (name: string): Node => ({ String: { sval: name } });

/** Visits every node of one kind, at any depth. */
export function forEachNode<Kind extends NodeKind>(
  tree: unknown,
  kind: Kind,
  visit: (fields: NodeFields<Kind>) => void,
): void {
  forEachObject(tree, (object) => {
    if (kind in object) visit(fieldsOf(object as Node, kind)!);
  });
}

/** Also reaches fields that hold a node's fields without its wrapper. Uses no stack, however deep the tree. */
export function forEachObject(tree: unknown, visit: (object: object) => void): void {
  const pending = [tree];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null) continue;
    visit(value);
    for (const child of Object.values(value)) pending.push(child);
  }
}

/** Where a node's text begins, which for an operator is at its left operand. */
export function startOf(node: Node | undefined): number | undefined {
  let start: number | undefined;
  forEachObject(node, (object) => {
    const { location } = object as { location?: number };
    if (location !== undefined && location >= 0 && (start === undefined || location < start))
      start = location;
  });
  return start;
}

/** Whether two trees say the same, wherever they stand in the text. */
export function sameSyntax(left: unknown, right: unknown): boolean {
  const withoutPlaces = (key: string, value: unknown): unknown =>
    /location$|list_(start|end)$/.test(key) ? undefined : value;
  return JSON.stringify(left, withoutPlaces) === JSON.stringify(right, withoutPlaces);
}
