// Ranges and multiranges are both sets of values, held as the sorted places where membership changes:
// it begins at each even cut and ends at the next. So one algebra serves both, and no bound is a special case.
//
// Invariant: cuts strictly ascend. A range has none (it is empty) or two.
import type { MemberOrdering } from "../arrays/members.js";
import type { Value } from "../core/value.js";

/** The place just below or just above a value. With a NULL value, that below or above all values. */
export interface Cut {
  readonly value: Value;
  readonly above: boolean;
}

export type Cuts = readonly Cut[];

export function compareCuts(ordering: MemberOrdering, left: Cut, right: Cut): number {
  if (left.value !== null && right.value !== null) {
    return ordering.compare(left.value, right.value) || Number(left.above) - Number(right.above);
  }
  const extreme = ({ value, above }: Cut): number => (value !== null ? 0 : above ? 1 : -1);
  return extreme(left) - extreme(right);
}

export function rangesOf(cuts: Cuts): Cuts[] {
  return Array.from({ length: cuts.length / 2 }, (_, index) => cuts.slice(2 * index, 2 * index + 2));
}

/** The smallest range that covers the set. */
export const hullOf = (cuts: Cuts): Cuts => (cuts.length <= 2 ? cuts : [cuts[0], cuts.at(-1)!]);

function combine(
  ordering: MemberOrdering,
  left: Cuts,
  right: Cuts,
  keeps: (inLeft: boolean, inRight: boolean) => boolean,
): Cuts {
  const cuts: Cut[] = [];
  for (let l = 0, r = 0; l < left.length || r < right.length;) {
    const order = l === left.length ? 1 : r === right.length ? -1 : compareCuts(ordering, left[l], right[r]);
    const cut = order <= 0 ? left[l] : right[r];
    if (order <= 0) l++;
    if (order >= 0) r++;
    if (keeps(l % 2 === 1, r % 2 === 1) !== (cuts.length % 2 === 1)) cuts.push(cut);
  }
  return cuts;
}

export type SetOperation<Result = Cuts> = (ordering: MemberOrdering, left: Cuts, right: Cuts) => Result;

export const union: SetOperation = (ordering, left, right) =>
  combine(ordering, left, right, (a, b) => a || b);
export const intersection: SetOperation = (ordering, left, right) =>
  combine(ordering, left, right, (a, b) => a && b);
export const difference: SetOperation = (ordering, left, right) =>
  combine(ordering, left, right, (a, b) => a && !b);

export function unionOfAll(ordering: MemberOrdering, sets: readonly Cuts[]): Cuts {
  if (sets.length <= 1) return sets[0] ?? [];
  const middle = sets.length >> 1;
  return union(
    ordering,
    unionOfAll(ordering, sets.slice(0, middle)),
    unionOfAll(ordering, sets.slice(middle)),
  );
}

export function containsValue(ordering: MemberOrdering, cuts: Cuts, value: Value): boolean {
  const place = { value, above: false };
  let passed = 0;
  while (passed < cuts.length && compareCuts(ordering, cuts[passed], place) <= 0) passed++;
  return passed % 2 === 1;
}
