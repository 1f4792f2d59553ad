// A pg_node_tree value holds what it takes to print stored expressions later, in the reader's search path.
import type { Typed } from "../../../sql/core/type.js";

export interface NodeTree {
  readonly expressions: readonly string[];
  /** The table or domain whose names they use. */
  readonly subjectOid: number;
  /** The type that the value is assigned to, which a bare literal takes. */
  readonly targetOid?: number;
  /** For what is no expression, such as a partition's bound: its finished text. */
  readonly printed?: string;
  readonly typmod?: number;
}

export function nodeTree(expressions: readonly string[], subjectOid: number, target?: Typed): string {
  return JSON.stringify({
    expressions,
    subjectOid,
    targetOid: target?.type.oid,
    typmod: target?.typmod,
  } satisfies NodeTree);
}

export const printedNodeTree = (printed: string): string =>
  JSON.stringify({ expressions: [], subjectOid: 0, printed } satisfies NodeTree);

export const readNodeTree = (value: string): NodeTree => JSON.parse(value) as NodeTree;
