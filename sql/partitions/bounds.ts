// Which partition takes a key, and whether two bounds would take the same one.
import { compareMembers } from "../arrays/members.js";
import type { PartitionBound, RangeLimit } from "../catalog/partitions.js";
import { orderingOf } from "../core/comparison.js";
import { scalar } from "../core/function.js";
import { defineTypeConstructor, type SqlType } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { oid } from "../types/integer.js";
import { any, internal } from "../types/pseudo.js";
import { hashOfKey } from "./hash.js";

/** Some of one table's partitions. */
export type Directory = readonly { readonly oid: number; readonly bound: PartitionBound }[];

type Finder = (key: Row) => number | undefined;

export function compareLimits(
  types: readonly SqlType[],
  left: readonly RangeLimit[],
  right: readonly RangeLimit[],
): number {
  for (const [part, type] of types.entries()) {
    if (left[part].rank !== 0 || right[part].rank !== 0) return left[part].rank - right[part].rank;
    const order = compareMembers(orderingOf(type), left[part].value, right[part].value);
    if (order !== 0) return order;
  }
  return 0;
}

function identityOf(type: SqlType, value: Value): unknown {
  const ordering = orderingOf(type);
  return value !== null && ordering.hashKey ? ordering.hashKey(value) : value;
}

export function boundsOverlap(
  types: readonly SqlType[],
  left: PartitionBound,
  right: PartitionBound,
): boolean {
  if (left.kind === "list" && right.kind === "list") {
    const taken = new Set(left.values.map((value) => identityOf(types[0], value)));
    return right.values.some((value) => taken.has(identityOf(types[0], value)));
  }
  if (left.kind === "range" && right.kind === "range") {
    return compareLimits(types, left.from, right.to) < 0 && compareLimits(types, right.from, left.to) < 0;
  }
  if (left.kind === "hash" && right.kind === "hash") {
    return (left.remainder - right.remainder) % Math.min(left.modulus, right.modulus) === 0;
  }
  return left.kind === right.kind;
}

function listFinder([type]: readonly SqlType[], directory: Directory): Finder {
  const owners = new Map<unknown, number>();
  for (const { oid: partition, bound } of directory) {
    if (bound.kind === "list")
      for (const value of bound.values) owners.set(identityOf(type, value), partition);
  }
  return ([value]) => owners.get(identityOf(type, value));
}

function rangeFinder(types: readonly SqlType[], directory: Directory): Finder {
  const orderings = types.map((type) => orderingOf(type));
  const ranges = directory
    .flatMap(({ oid: partition, bound }) => (bound.kind === "range" ? { partition, ...bound } : []))
    .sort((left, right) => compareLimits(types, left.from, right.from));
  function isBelow(key: Row, limits: readonly RangeLimit[]): boolean {
    for (let part = 0; part < limits.length; part++) {
      const order = limits[part].rank || orderings[part].compare(limits[part].value!, key[part]!);
      if (order !== 0) return order > 0;
    }
    return false;
  }
  return (key) => {
    if (key.includes(null)) return undefined;
    for (let low = 0, high = ranges.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (isBelow(key, ranges[middle].from)) high = middle;
      else if (isBelow(key, ranges[middle].to)) return ranges[middle].partition;
      else low = middle + 1;
    }
    return undefined;
  };
}

function hashFinder(types: readonly SqlType[], directory: Directory): Finder {
  const classes = directory.flatMap(({ oid: partition, bound }) =>
    bound.kind === "hash" ? { partition, ...bound } : [],
  );
  // Each modulus divides the next larger one.
  const largest = BigInt(classes.reduce((most, { modulus }) => Math.max(most, modulus), 1));
  return (key) => {
    const residue = Number(hashOfKey(types, key) % largest);
    return classes.find(({ modulus, remainder }) => residue % modulus === remainder)?.partition;
  };
}

const FINDERS = {
  list: listFinder,
  range: rangeFinder,
  hash: hashFinder,
  default: (): Finder => () => undefined,
};

export function partitionFinder(types: readonly SqlType[], directory: Directory): Finder {
  const fallback = directory.find(({ bound }) => bound.kind === "default")?.oid;
  const kind = directory.find(({ bound }) => bound.kind !== "default")?.bound.kind ?? "default";
  const find = FINDERS[kind](types, directory);
  return (key) => find(key) ?? fallback;
}

/** Lets a plan carry a directory as a constant. */
export const directoryType = defineTypeConstructor<[], Directory>("partition_directory", () => ({
  oid: internal.oid,
  arrayOid: 0,
  name: internal.name,
  category: "P",
  representation: "object",
  parse: internal.parse as () => never,
  receive: internal.receive as () => never,
  send: internal.send,
  format: (directory) => `${directory.length} bounds`,
}))();

/** (directory, key…) gives the partition's OID, or NULL. */
export const choosePartition = scalar({
  schema: "internal",
  name: "choose_partition",
  args: [directoryType, any],
  variadic: true,
  returns: oid,
  strict: false,
  bind({ argTypes, constants }) {
    const find = partitionFinder(argTypes.slice(1), constants[0] as Directory);
    return { run: (_directory, ...key: Value[]) => find(key) ?? null };
  },
});
