// Range extraction at run time: from a filter tree and its operands' values to key ranges, one key column at a time.
//
// Invariant: the ranges hold every key that can satisfy the tree. They may hold more, which the scan's filter removes.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row, Value } from "../../sql/core/value.js";
import {
  afterPrefix,
  ALL_KEYS,
  encodeKeyColumn,
  firstEndingAfter,
  intersectRanges,
  MAX_KEY,
  prefixRange,
  unionRanges,
  type Key,
  type KeyRange,
} from "../../sql/data/key.js";
import type { KeyFilterNode } from "../plan/plan.js";
import { leafRanges, type Leaf } from "./leaf-ranges.js";

/** An integer interval with no more values than this becomes points, so that the next column can be pinned in each. */
export const MAX_ENUMERATED_VALUES = 16;
/** Past so many leaves visited, ranges are no longer narrowed by later columns: IN lists multiply. */
const MAX_STEPS = 200_000;

const EVERYTHING: readonly KeyRange[] = [ALL_KEYS];

/** The last key column that the tree speaks of, or -1. */
export function lastPart(node: KeyFilterNode): number {
  if ("part" in node) return node.part;
  let last = -1;
  for (const child of node.children) last = Math.max(last, lastPart(child));
  return last;
}

function holdsKey(ranges: readonly KeyRange[], key: Key): boolean {
  const position = firstEndingAfter(ranges, key);
  return position < ranges.length && ranges[position].start <= key;
}

class Extraction {
  readonly #leaves = new Map<Leaf, readonly KeyRange[]>();
  /** For each key column, the values that its leaves name, by their bytes. */
  readonly #values: Map<Key, Value>[] = [];
  #found: KeyRange[] = [];
  #steps = 0;

  constructor(
    readonly index: IndexLayout,
    readonly operands: readonly Value[],
  ) {}

  /** The ranges that `tree` allows among the keys whose first columns are `pinned`. */
  run(tree: KeyFilterNode, pinned: readonly Key[]): KeyRange[] {
    this.#found = [];
    this.#steps = 0;
    this.#add(tree, pinned);
    return unionRanges(this.#found);
  }

  #add(tree: KeyFilterNode, pinned: readonly Key[]): void {
    // Taking the branches of an OR one by one keeps a long list of full keys linear.
    if (tree.kind === "or") for (const child of tree.children) this.#add(child, pinned);
    else this.#descend(tree, pinned, lastPart(tree));
  }

  #descend(tree: KeyFilterNode, pinned: readonly Key[], last: number): void {
    const prefix = pinned.join("");
    for (const range of this.#intervals(tree, pinned)) {
      const narrows = pinned.length < last && this.#steps < MAX_STEPS;
      const { points, rest } = narrows ? this.#split(range, pinned.length) : { points: [], rest: range };
      for (const point of points) this.#descend(tree, [...pinned, point], last);
      if (rest) this.#found.push({ start: prefix + rest.start, end: prefix + rest.end });
    }
  }

  /** What a node allows of the column after `pinned`. A leaf on a pinned column is decided: all or nothing. */
  #intervals(node: KeyFilterNode, pinned: readonly Key[]): readonly KeyRange[] {
    if ("part" in node) {
      this.#steps++;
      if (node.part > pinned.length) return EVERYTHING;
      const ranges = this.#rangesOf(node);
      if (node.part === pinned.length) return ranges;
      return holdsKey(ranges, pinned[node.part]) ? EVERYTHING : [];
    }
    if (node.kind === "or")
      return unionRanges(node.children.flatMap((child) => this.#intervals(child, pinned)));
    let ranges = EVERYTHING;
    for (const child of node.children) {
      ranges = intersectRanges(ranges, this.#intervals(child, pinned));
      if (ranges.length === 0) break;
    }
    return ranges;
  }

  #rangesOf(leaf: Leaf): readonly KeyRange[] {
    let ranges = this.#leaves.get(leaf);
    if (!ranges) {
      ranges = leafRanges(this.index, leaf, this.operands, (this.#values[leaf.part] ??= new Map()));
      this.#leaves.set(leaf, ranges);
    }
    return ranges;
  }

  /** Takes single values out of an interval: all of a small one, else its closed ends, as `(a, b) > (1, 2)` needs. */
  #split(range: KeyRange, part: number): { points: Key[]; rest?: KeyRange } {
    const values = this.#values[part];
    if (!values) return { points: [], rest: range };
    const enumerated = this.#enumerate(range, part, values);
    if (enumerated) return { points: enumerated };
    const points: Key[] = [];
    let { start, end } = range;
    if (values.has(start)) {
      points.push(start);
      start = afterPrefix(start);
    }
    if (start < end && end.endsWith(MAX_KEY) && values.has(end.slice(0, -1))) {
      end = end.slice(0, -1);
      points.push(end);
    }
    return { points, rest: start < end ? { start, end } : undefined };
  }

  #enumerate({ start, end }: KeyRange, part: number, values: ReadonlyMap<Key, Value>): Key[] | undefined {
    const column = this.index.key[part];
    const { type } = this.index.columns[column.position];
    if (type.representation !== "integer") return undefined;
    const [first, last] = [start, end].map((edge) => values.get(edge) ?? values.get(edge.slice(0, -1)));
    if (typeof first !== "number" || typeof last !== "number") return undefined;
    if (!(Math.abs(last - first) < MAX_ENUMERATED_VALUES)) return undefined;
    const points: Key[] = [];
    for (let value = Math.min(first, last); value <= Math.max(first, last); value++) {
      const key = encodeKeyColumn(column, type, value);
      if (start <= key && key < end) points.push(key);
    }
    return points;
  }
}

function encodePart(index: IndexLayout, part: number, value: Value): Key {
  const column = index.key[part];
  return encodeKeyColumn(column, index.columns[column.position].type, value);
}

/** The bytes of the value that `node` makes key column `part` equal to, if that is all it does. */
function pointOf(
  index: IndexLayout,
  node: KeyFilterNode,
  part: number,
  operands: readonly Value[],
): Key | undefined {
  if (node.kind !== "compare" || node.comparison !== "=" || node.part !== part) return undefined;
  const value = operands[node.operand];
  return value === null ? undefined : encodePart(index, part, value);
}

/** The key prefix, if the tree is only equalities on the first key columns in order, as a lookup's is. */
function pinnedPrefix(index: IndexLayout, tree: KeyFilterNode, operands: readonly Value[]): Key | undefined {
  if (tree.kind !== "and") return pointOf(index, tree, 0, operands);
  let prefix = "";
  for (let part = 0; part < tree.children.length; part++) {
    const point = pointOf(index, tree.children[part], part, operands);
    if (point === undefined) return undefined;
    prefix += point;
  }
  return prefix;
}

/** For a tree that speaks of no other column, so that nothing has to be pinned. */
function firstColumnRanges(index: IndexLayout, node: KeyFilterNode, operands: readonly Value[]): KeyRange[] {
  if ("part" in node) return leafRanges(index, node, operands);
  if (node.kind === "or")
    return unionRanges(node.children.flatMap((child) => firstColumnRanges(index, child, operands)));
  let ranges: KeyRange[] | undefined;
  for (const child of node.children) {
    const own = firstColumnRanges(index, child, operands);
    ranges = ranges ? intersectRanges(ranges, own) : own;
  }
  return ranges ?? [ALL_KEYS];
}

export function extractRanges(
  index: IndexLayout,
  tree: KeyFilterNode,
  operands: readonly Value[],
): KeyRange[] {
  const prefix = pinnedPrefix(index, tree, operands);
  if (prefix !== undefined) return [prefixRange(prefix)];
  return lastPart(tree) === 0
    ? firstColumnRanges(index, tree, operands)
    : rangeExtractor(index, tree, operands)([]);
}

/** For a skip scan: gives the ranges among the keys whose first columns have the values that it found there. */
export function rangeExtractor(
  index: IndexLayout,
  tree: KeyFilterNode,
  operands: readonly Value[],
): (prefix: Row) => KeyRange[] {
  const extraction = new Extraction(index, operands);
  return (prefix) =>
    extraction.run(
      tree,
      prefix.map((value, part) => encodePart(index, part, value)),
    );
}
