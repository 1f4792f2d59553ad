// Importing this declares the range and multirange types, with their constructors, operators and aggregates.
import { folding } from "../aggregates/folding.js";
import type { MemberOrdering } from "../arrays/members.js";
import { defineCast } from "../core/cast.js";
import { defineComparisons, orderingOf } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { aggregate, scalar, tableFunction, type CallSite } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { pure } from "../functions/declare.js";
import { bool } from "../types/boolean.js";
import { anyelement, anymultirange, anyrange } from "../types/pseudo.js";
import { text } from "../types/text.js";
import {
  compareCuts,
  containsValue,
  difference,
  hullOf,
  intersection,
  rangesOf,
  union,
  unionOfAll,
  type Cuts,
  type SetOperation,
} from "./cuts.js";
import { BUILT_IN_RANGES, includesLower, includesUpper, makeRange } from "./types.js";

const range = anyrange as SqlType<Cuts>;
const multirange = anymultirange as SqlType<Cuts>;
const KINDS = [
  { kind: "range", type: range },
  { kind: "multirange", type: multirange },
];

/** The ordering of the values in the sets that are the argument at `index`. */
function elementOrdering(site: CallSite, declared: SqlType, index = 0): MemberOrdering {
  const subtype = site.argTypes[index].subtype!;
  return orderingOf(declared === multirange ? subtype.subtype! : subtype);
}

function defineSetOperator<Result extends Cuts | boolean>(
  name: string,
  operator: string | undefined,
  [left, right, returns]: readonly [SqlType<Cuts>, SqlType<Cuts>, SqlType<Result>],
  operation: SetOperation<Result>,
): void {
  scalar({
    name,
    operator,
    args: [left, right],
    returns: returns as SqlType,
    bind(site) {
      const ordering = elementOrdering(site, left);
      return { run: (a, b) => operation(ordering, a, b) };
    },
  });
}

/** A test of where two sets lie, which is false if either is empty. */
function placed(
  test: (order: (leftEnd: number, rightEnd: number) => number) => boolean,
): SetOperation<boolean> {
  return (ordering, left, right) =>
    left.length > 0 &&
    right.length > 0 &&
    test((leftEnd, rightEnd) => compareCuts(ordering, left.at(leftEnd)!, right.at(rightEnd)!));
}

const [FIRST, LAST] = [0, -1];

const TESTS: readonly (readonly [name: string, operator: string, SetOperation<boolean>])[] = [
  ["contains", "@>", (ordering, left, right) => difference(ordering, right, left).length === 0],
  ["contained_by", "<@", (ordering, left, right) => difference(ordering, left, right).length === 0],
  ["overlaps", "&&", (ordering, left, right) => intersection(ordering, left, right).length > 0],
  ["before", "<<", placed((order) => order(LAST, FIRST) <= 0)],
  ["after", ">>", placed((order) => order(FIRST, LAST) >= 0)],
  ["overleft", "&<", placed((order) => order(LAST, LAST) <= 0)],
  ["overright", "&>", placed((order) => order(FIRST, FIRST) >= 0)],
  ["adjacent", "-|-", placed((order) => order(LAST, FIRST) === 0 || order(FIRST, LAST) === 0)],
];

function contiguous(what: string, operation: SetOperation): SetOperation {
  return (ordering, left, right) => {
    const cuts = operation(ordering, left, right);
    if (cuts.length <= 2) return cuts;
    throw new SqlError(SqlState.dataException, `result of range ${what} would not be contiguous`);
  };
}

const ranges = [range, range, range] as const;
const multiranges = [multirange, multirange, multirange] as const;
defineSetOperator("range_union", "+", ranges, contiguous("union", union));
defineSetOperator("range_minus", "-", ranges, contiguous("difference", difference));
defineSetOperator("range_intersect", "*", ranges, intersection);
defineSetOperator("range_merge", undefined, ranges, (ordering, left, right) =>
  hullOf(union(ordering, left, right)),
);
defineSetOperator("multirange_union", "+", multiranges, union);
defineSetOperator("multirange_minus", "-", multiranges, difference);
defineSetOperator("multirange_intersect", "*", multiranges, intersection);
pure("range_merge", [multirange], range, hullOf);
tableFunction({ name: "unnest", args: [multirange], returns: range, run: rangesOf });

for (const { kind, type } of KINDS) {
  defineComparisons(`${kind}_`, bool, type);
  for (const other of KINDS) {
    const suffix = type === range && other.type === range ? "" : `_${other.kind}`;
    for (const [name, operator, test] of TESTS) {
      defineSetOperator(`${kind}_${name}${suffix}`, operator, [type, other.type, bool], test);
    }
  }
  scalar({
    name: `${kind}_contains_elem`,
    operator: "@>",
    args: [type, anyelement],
    returns: bool,
    bind(site) {
      const ordering = elementOrdering(site, type);
      return { run: (cuts, value) => containsValue(ordering, cuts, value) };
    },
  });
  scalar({
    name: `elem_contained_by_${kind}`,
    operator: "<@",
    args: [anyelement, type],
    returns: bool,
    bind(site) {
      const ordering = elementOrdering(site, type, 1);
      return { run: (value, cuts) => containsValue(ordering, cuts, value) };
    },
  });
  aggregate({
    name: "range_intersect_agg",
    args: [type],
    returns: type,
    bind(site) {
      const ordering = elementOrdering(site, type);
      return folding<Cuts>((state, cuts) => intersection(ordering, state, cuts));
    },
  });
  pure("isempty", [type], bool, (cuts) => cuts.length === 0);
  pure("lower", [type], anyelement, (cuts) => cuts.at(FIRST)?.value ?? null);
  pure("upper", [type], anyelement, (cuts) => cuts.at(LAST)?.value ?? null);
  pure("lower_inf", [type], bool, (cuts) => cuts.at(FIRST)?.value === null);
  pure("upper_inf", [type], bool, (cuts) => cuts.at(LAST)?.value === null);
  pure("lower_inc", [type], bool, (cuts) => cuts.length > 0 && includesLower(cuts));
  pure("upper_inc", [type], bool, (cuts) => cuts.length > 0 && includesUpper(hullOf(cuts)));
}

function bindConstructor({ returnType }: CallSite): {
  run(lower: Value, upper: Value, brackets?: string | null): Cuts;
} {
  return {
    run(lower, upper, brackets = "[)") {
      if (brackets === null) {
        throw new SqlError(SqlState.dataException, "range constructor flags argument must not be null");
      }
      if (/^[[(][\])]$/.test(brackets)) return makeRange(returnType, lower, upper, brackets);
      throw new SqlError(SqlState.syntaxError, "invalid range bound flags", {
        hint: 'Valid values are "[]", "[)", "(]", and "()".',
      });
    },
  };
}

/** Makes a value of the call's type, for range types that users define: (lower, upper, brackets). */
export const rangeConstructor = scalar({
  schema: "internal",
  name: "range",
  args: [anyelement, anyelement, text],
  returns: range,
  strict: false,
  bind: bindConstructor,
});

for (const types of BUILT_IN_RANGES) {
  const subtype = types.range.subtype!;
  const ordering = orderingOf(subtype);
  const constructor = {
    name: types.range.name,
    returns: types.range,
    strict: false,
    bind: bindConstructor,
  } as const;
  scalar({ ...constructor, args: [subtype, subtype] });
  scalar({ ...constructor, args: [subtype, subtype, text] });
  defineCast({ from: types.range, to: types.multirange, context: "explicit" });
  pure("multirange", [types.range], types.multirange, (cuts) => cuts);
  pure(types.multirange.name, [], types.multirange, () => []);
  scalar({
    name: types.multirange.name,
    args: [types.range],
    variadic: true,
    returns: types.multirange,
    strict: false,
    run(...members: (Cuts | null)[]) {
      if (members.every((member) => member !== null)) return unionOfAll(ordering, members);
      if (members.length === 1) return null;
      throw new SqlError(SqlState.nullValueNotAllowed, "multirange values cannot contain null members");
    },
  });
  for (const type of [types.range, types.multirange]) {
    aggregate({
      name: "range_agg",
      args: [type],
      returns: types.multirange,
      start: (): Cuts[] => [],
      step(sets, cuts) {
        sets.push(cuts);
        return sets;
      },
      merge: (sets, others) => sets.concat(others),
      finish: (sets) => (sets.length === 0 ? null : unionOfAll(ordering, sets)),
    });
  }
}
