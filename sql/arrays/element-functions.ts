// Functions that compare, search, sort or print an array's elements.
import { defineComparisons, orderingOf } from "../core/comparison.js";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import { scalar, type CallSite } from "../core/function.js";
import type { Value } from "../core/value.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { int4 } from "../types/integer.js";
import { anycompatible } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { compareMembers, type MemberOrdering } from "./members.js";
import { anyArray, compatibleArray } from "./signature-types.js";
import { subscriptError } from "./subscripts.js";
import { itemsOf, makeArray, withElements, withItems, type SqlArray } from "./value.js";

defineComparisons("array_", bool, anyArray);

function elementOrdering(site: CallSite, operator = "="): MemberOrdering {
  const [type] = site.argTypes;
  return orderingOf(type.element ?? type, operator);
}

/** Whether each of `sought`, or any, is among `array`'s elements. NULL is never found. */
function finds(ordering: MemberOrdering, array: SqlArray, sought: SqlArray, how: "every" | "some"): boolean {
  if (Math.min(array.elements.length, sought.elements.length) <= 8) {
    return sought.elements[how](
      (value) => value !== null && array.elements.some((held) => compareMembers(ordering, held, value) === 0),
    );
  }
  const keyOf = (value: Value): unknown =>
    value !== null && ordering.hashKey ? ordering.hashKey(value) : value;
  const keys = new Set(array.elements.map(keyOf));
  return sought.elements[how]((value) => value !== null && keys.has(keyOf(value)));
}

function defineSetTest(
  name: string,
  operator: string,
  test: (ordering: MemberOrdering, left: SqlArray, right: SqlArray) => boolean,
): void {
  scalar({
    name,
    operator,
    args: [anyArray, anyArray],
    returns: bool,
    bind(site) {
      const ordering = elementOrdering(site);
      return { run: (left, right) => test(ordering, left, right) };
    },
  });
}

defineSetTest("arraycontains", "@>", (ordering, left, right) => finds(ordering, left, right, "every"));
defineSetTest("arraycontained", "<@", (ordering, left, right) => finds(ordering, right, left, "every"));
defineSetTest("arrayoverlap", "&&", (ordering, left, right) => finds(ordering, left, right, "some"));

/** The subscripts, from `start` on, at which the array holds `sought`. Here NULL finds NULL. */
function* positionsOf(ordering: MemberOrdering, array: SqlArray, sought: Value, start = -Infinity) {
  if (array.dimensions.length > 1) throw unsupported("searching for elements in multidimensional arrays");
  const [lowerBound] = array.lowerBounds;
  for (let index = Math.max(0, start - lowerBound); index < array.elements.length; index++) {
    if (compareMembers(ordering, array.elements[index], sought) === 0) yield lowerBound + index;
  }
}

function bindPosition(site: CallSite): {
  run(array: SqlArray | null, sought: Value, start?: number | null): number | null;
} {
  const ordering = elementOrdering(site);
  return {
    run(array, sought, start) {
      if (array === null) return null;
      if (start === null)
        throw new SqlError(SqlState.nullValueNotAllowed, "initial position must not be null");
      return positionsOf(ordering, array, sought, start).next().value ?? null;
    },
  };
}

const position = { name: "array_position", returns: int4, strict: false, bind: bindPosition } as const;
scalar({ ...position, args: [compatibleArray, anycompatible] });
scalar({ ...position, args: [compatibleArray, anycompatible, int4] });

scalar({
  name: "array_positions",
  args: [compatibleArray, anycompatible],
  returns: arrayOf(int4),
  strict: false,
  bind(site) {
    const ordering = elementOrdering(site);
    return { run: (array, sought) => array && makeArray([...positionsOf(ordering, array, sought)]) };
  },
});

scalar({
  name: "array_remove",
  args: [compatibleArray, anycompatible],
  returns: compatibleArray,
  strict: false,
  bind(site) {
    const ordering = elementOrdering(site);
    return {
      run(array, sought) {
        if (array === null) return null;
        if (array.dimensions.length > 1) throw unsupported("removing elements from multidimensional arrays");
        const kept = array.elements.filter((value) => compareMembers(ordering, value, sought) !== 0);
        return makeArray(kept, array.lowerBounds[0]);
      },
    };
  },
});

scalar({
  name: "array_replace",
  args: [compatibleArray, anycompatible, anycompatible],
  returns: compatibleArray,
  strict: false,
  bind(site) {
    const ordering = elementOrdering(site);
    return {
      run(array, sought, replacement) {
        const replace = (value: Value): Value =>
          compareMembers(ordering, value, sought) === 0 ? replacement : value;
        return array && withElements(array, array.elements.map(replace));
      },
    };
  },
});

function bindSort(site: CallSite): {
  run(array: SqlArray, descending?: boolean, nullsFirst?: boolean): SqlArray;
} {
  const ordering = elementOrdering(site, "<");
  function compareItems(left: readonly Value[], right: readonly Value[]): number {
    return left.reduce<number>(
      (order, value, index) => order || compareMembers(ordering, value, right[index]),
      0,
    );
  }
  return {
    run(array, descending = false, nullsFirst = descending) {
      const items = itemsOf(array).sort(descending ? (a, b) => compareItems(b, a) : compareItems);
      if (array.dimensions.length > 1 || nullsFirst === descending) return withItems(array, items);
      const nulls = items.filter(([value]) => value === null);
      const others = items.filter(([value]) => value !== null);
      return withItems(array, nullsFirst ? nulls.concat(others) : others.concat(nulls));
    },
  };
}

const sort = { name: "array_sort", returns: anyArray, bind: bindSort };
scalar({ ...sort, args: [anyArray] });
scalar({ ...sort, args: [anyArray, bool], argNames: ["array", "descending"] });
scalar({ ...sort, args: [anyArray, bool, bool], argNames: ["array", "descending", "nulls_first"] });

scalar({
  name: "width_bucket",
  args: [anycompatible, compatibleArray],
  returns: int4,
  bind(site) {
    const ordering = orderingOf(site.argTypes[0]);
    return {
      run(operand, { dimensions, elements }) {
        if (dimensions.length > 1) throw subscriptError("thresholds must be one-dimensional array");
        if (elements.includes(null)) {
          throw new SqlError(SqlState.nullValueNotAllowed, "thresholds array must not contain NULLs");
        }
        let low = 0;
        for (let high = elements.length; low < high;) {
          const middle = (low + high) >>> 1;
          if (compareMembers(ordering, operand, elements[middle]) < 0) high = middle;
          else low = middle + 1;
        }
        return low;
      },
    };
  },
});

function defineArrayToString(args: readonly [typeof anyArray, ...(typeof text)[]]): void {
  scalar({
    name: "array_to_string",
    args,
    returns: text,
    strict: false,
    volatility: "stable",
    bind({ argTypes: [{ element }] }) {
      return {
        run(array, separator, nullText = null) {
          if (array === null || separator === null) return null;
          const items = array.elements.map((value) =>
            value === null ? nullText : element!.format(value, this),
          );
          return items.filter((item) => item !== null).join(separator);
        },
      };
    },
  });
}

defineArrayToString([anyArray, text]);
defineArrayToString([anyArray, text, text]);
