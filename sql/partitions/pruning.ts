// Whether a partition can hold a row whose first key column compares so with a value. When in doubt, it can.
import { compareMembers } from "../arrays/members.js";
import { anyArray } from "../arrays/signature-types.js";
import type { RangeLimit } from "../catalog/partitions.js";
import { COMPARISONS, orderingOf } from "../core/comparison.js";
import { scalar, type Comparison } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { directoryType, partitionFinder, type Directory } from "./bounds.js";

type Test = (value: NonNullable<Value>) => boolean;

function rangeTest(
  type: SqlType,
  from: readonly RangeLimit[],
  to: readonly RangeLimit[],
  comparison: Comparison,
): Test {
  const order = ([{ rank, value: limit }]: readonly RangeLimit[], value: Value): number =>
    rank || compareMembers(orderingOf(type), limit, value);
  // With more columns, the upper limit's first value can itself be inside.
  const isBelowEnd: Test = (value) => (to.length > 1 ? order(to, value) >= 0 : order(to, value) > 0);
  if (comparison === "<") return (value) => order(from, value) < 0;
  if (comparison === "<=") return (value) => order(from, value) <= 0;
  return comparison === "=" ? (value) => order(from, value) <= 0 && isBelowEnd(value) : isBelowEnd;
}

/** The partition in question comes first. */
function testFor(directory: Directory, type: SqlType, comparison: Comparison): Test {
  const [{ oid, bound }] = directory;
  if (bound.kind === "list") {
    const { holds } = COMPARISONS[comparison];
    return (value) =>
      bound.values.some((held) => held !== null && holds(orderingOf(type).compare(held, value)));
  }
  if (bound.kind === "range" && comparison !== "<>") return rangeTest(type, bound.from, bound.to, comparison);
  if (comparison !== "=") return () => true;
  const find = partitionFinder([type], directory);
  return (value) => find([value]) === oid;
}

/** (directory, comparison, value). A default or hash partition's key must have one column. */
export const partitionMayHold = scalar({
  schema: "internal",
  name: "partition_may_hold",
  args: [directoryType, text, any],
  returns: bool,
  bind({ argTypes, constants }) {
    const test = testFor(constants[0] as Directory, argTypes[2], constants[1] as Comparison);
    return { run: (_directory, _comparison, value) => test(value) };
  },
});

/** The same for any element of an array. */
export const partitionMayHoldAny = scalar({
  schema: "internal",
  name: "partition_may_hold_any",
  args: [directoryType, text, anyArray],
  returns: bool,
  bind({ argTypes, constants }) {
    const test = testFor(constants[0] as Directory, argTypes[2].element!, constants[1] as Comparison);
    return {
      run: (_directory, _comparison, { elements }) => elements.some((value) => value !== null && test(value)),
    };
  },
});
