// Given the text that a whole expression matched, decides what each group matched, by PostgreSQL's rule:
// from left to right, each part takes as much or as little as it prefers, while the rest can still match.
// Only back-references can make a choice turn out wrong, so only they cause a search.
import { lowerCase } from "../functions/strings/letter-case.js";
import type { Task } from "../tasks/task.js";
import { Scan, type Subject } from "./automaton.js";
import { backward, finish, forward, perNode, refuel } from "./search.js";
import {
  sequence,
  type BackReference,
  type RegexNode,
  type RegexTree,
  type Repeat,
  type Sequence,
} from "./tree.js";

/** A sequence's first part and the rest. Neighbours without groups that agree in preference are one part. */
const splitSequence = perNode(({ items }: Sequence): readonly [RegexNode, RegexNode] => {
  let count = 0;
  for (let preference; count < items.length - 1 && !items[count].captures; count++) {
    preference ??= items[count].preference;
    if (preference !== (items[count].preference ?? preference)) break;
  }
  count ||= 1;
  return [sequence(items.slice(0, count)), sequence(items.slice(count))];
});

/** `x{m,n}` as `x{m-1,n-1} x`, for m > 0, since groups report only the last repetition. */
const peelLast = perNode((node: Repeat): readonly [RegexNode, RegexNode] => [
  { ...node, min: node.min - 1, max: node.max - 1, captures: false },
  node.body,
]);

const anyNumberOf = perNode((body): RegexNode => ({ kind: "Repeat", body, min: 0, max: Infinity }));

function partsOf(node: RegexNode): readonly RegexNode[] {
  if (node.kind === "Sequence") return node.items;
  if (node.kind === "Alternatives") return node.branches;
  return node.kind === "Group" || node.kind === "Repeat" ? [node.body] : [];
}

const groupsIn: (node: RegexNode) => number[] = perNode((node) => [
  ...(node.kind === "Group" ? [node.number] : []),
  ...partsOf(node).flatMap(groupsIn),
]);

const refersBack: (node: RegexNode) => boolean = perNode(
  (node) => node.kind === "BackReference" || partsOf(node).some(refersBack),
);

export class Dissection {
  /** The start and end of the whole match and then of each group; -1 for a group that took no part. */
  readonly offsets: number[];

  constructor(
    readonly tree: RegexTree,
    readonly subject: Subject,
    start: number,
    end: number,
  ) {
    this.offsets = new Array<number>(tree.groupCount * 2 + 2).fill(-1);
    this.offsets[0] = start;
    this.offsets[1] = end;
  }

  /** The node's automaton must accept that text. False if its back-references do not. */
  *dissect(node: RegexNode, start: number, end: number): Task<boolean> {
    if (!node.captures) return true;
    if (--this.subject.fuel <= 0) yield* refuel(this.subject);
    switch (node.kind) {
      case "Group":
        if (node.body.captures && !(yield* this.dissect(node.body, start, end))) return false;
        this.offsets[node.number * 2] = start;
        this.offsets[node.number * 2 + 1] = end;
        return true;
      case "Sequence":
        return yield* this.#pair(splitSequence(node), start, end);
      case "Alternatives":
        for (const branch of node.branches) if (yield* this.#attempt(branch, start, end)) return true;
        return false;
      case "Repeat":
        if (node.min > 0 && !refersBack(node)) return yield* this.#pair(peelLast(node), start, end);
        return yield* this.#repetitions(node, start, end);
      case "BackReference":
        return this.#repeatsGroup(node, start, end);
      default:
        return true;
    }
  }

  #forget(node: RegexNode): void {
    if (node.captures) for (const number of groupsIn(node)) this.offsets.fill(-1, number * 2, number * 2 + 2);
  }

  *#attempt(node: RegexNode, start: number, end: number): Task<boolean> {
    const [longest] = yield* finish(new Scan(forward(node), this.subject, start, end, "last"));
    if (longest === end && (yield* this.dissect(node, start, end))) return true;
    this.#forget(node);
    return false;
  }

  /** Where the node can end, with the choice that it prefers last. */
  *#ends(node: RegexNode, start: number, limit: number): Task<number[]> {
    const ends = yield* finish(new Scan(forward(node), this.subject, start, limit, "all"));
    return node.preference === "shortest" ? ends.reverse() : ends;
  }

  *#starts(node: RegexNode, end: number, limit: number): Task<Set<number>> {
    return new Set(yield* finish(new Scan(backward(node), this.subject, end, limit, "all")));
  }

  *#pair([left, right]: readonly [RegexNode, RegexNode], start: number, end: number): Task<boolean> {
    const rest = forward(right);
    const middles = (yield* this.#ends(left, start, end)).filter(
      (middle) => middle === end || rest.mayBeginAt(this.subject, middle),
    );
    const possible = middles.length > 1 ? yield* this.#starts(right, end, start) : undefined;
    for (let middle; (middle = middles.pop()) !== undefined;) {
      if (possible && !possible.has(middle)) continue;
      if ((yield* this.dissect(left, start, middle)) && (yield* this.dissect(right, middle, end)))
        return true;
      this.#forget(left);
      this.#forget(right);
    }
    return false;
  }

  *#repetitions({ body, min, max }: Repeat, start: number, end: number): Task<boolean> {
    if (start === end) {
      // One empty repetition sets the groups, which a part that prefers less would rather not do.
      if (min === 0 && body.preference === "shortest") return true;
      return (yield* this.#attempt(body, start, end)) || min === 0;
    }
    const possible = yield* this.#starts(anyNumberOf(body), end, start);
    const path = [{ from: start, untried: yield* this.#ends(body, start, end) }];
    while (path.length > 0) {
      const { from, untried } = path[path.length - 1];
      const to = untried.pop();
      if (to === undefined) {
        path.pop();
        continue;
      }
      const isLast = to === end && path.length >= min;
      // An empty repetition is taken only when too few characters are left to reach the minimum without.
      const needless = to === from && min - path.length < end - to;
      if (!possible.has(to) || (!isLast && (needless || path.length >= max))) continue;
      this.#forget(body);
      if ((isLast || refersBack(body)) && !(yield* this.dissect(body, from, to))) continue;
      if (isLast) return true;
      path.push({ from: to, untried: yield* this.#ends(body, to, end) });
    }
    return false;
  }

  #repeatsGroup({ group, min, max }: BackReference, start: number, end: number): boolean {
    const [groupStart, groupEnd] = this.offsets.slice(group.number * 2, group.number * 2 + 2);
    if (groupStart < 0) return false;
    if (groupStart === groupEnd) return start === end;
    const count = (end - start) / (groupEnd - groupStart);
    if (!Number.isInteger(count) || count < min || count > max) return false;
    const expected = this.subject.text.slice(groupStart, groupEnd).repeat(count);
    const actual = this.subject.text.slice(start, end);
    return this.tree.ignoreCase ? lowerCase(expected) === lowerCase(actual) : expected === actual;
  }
}
