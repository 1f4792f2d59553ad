// Whether one jsonb value contains another. The contained one is usually a constant, so it becomes a test once.
import { scalar } from "../core/function.js";
import { rememberLast } from "../functions/declare.js";
import { bool } from "../types/boolean.js";
import { elementsOf, isScalar, kindOf, memberFinder, partsOf } from "./navigate.js";
import { jsonb, withShortestNumbers } from "./types.js";

type Test = (whole: string) => boolean;

/** From so many on, scalars are looked up in a set of the array's elements. */
const MANY_SCALARS = 8;

function arrayTest(wanted: readonly string[]): Test {
  const scalars = wanted.filter(isScalar).map(withShortestNumbers);
  const inSet = scalars.length >= MANY_SCALARS ? scalars : [];
  const tests = wanted.filter((part) => inSet.length === 0 || !isScalar(part)).map(testFor);
  return (whole) => {
    if (kindOf(whole) !== "array") return false;
    const elements = elementsOf(whole);
    const present = inSet.length === 0 ? undefined : new Set(elements.map(withShortestNumbers));
    return inSet.every((part) => present!.has(part)) && tests.every((test) => elements.some(test));
  };
}

/** A member that holds one of these is written the same way in every document that contains it. */
const hasOneSpelling = (value: string): boolean => isScalar(value) && kindOf(value) !== "number";

function objectTest(part: string): Test {
  const { keys, values } = partsOf(part);
  const tests = keys.map((key, position): Test => {
    const value = values[position];
    const [find, test] = [memberFinder(key), testFor(value)];
    const needed = hasOneSpelling(value) ? `${key.slice(1)}: ${value}` : undefined;
    return (whole) => {
      const member = needed === undefined || whole.includes(needed) ? find(whole) : null;
      return member !== null && test(member);
    };
  });
  if (tests.length === 1) return tests[0];
  return (whole) => kindOf(whole) === "object" && tests.every((test) => test(whole));
}

export function testFor(part: string): Test {
  if (kindOf(part) === "object") return objectTest(part);
  if (kindOf(part) === "array") return arrayTest(elementsOf(part));
  if (kindOf(part) !== "number") return (whole) => whole === part;
  const shortest = withShortestNumbers(part);
  return (whole) => kindOf(whole) === "number" && withShortestNumbers(whole) === shortest;
}

/** At the top only, an array also contains each of its scalars. */
function topTestFor(part: string): Test {
  const test = testFor(part);
  if (!isScalar(part)) return test;
  return (whole) => (kindOf(whole) === "array" ? elementsOf(whole).some(test) : test(whole));
}

for (const [name, operator] of Object.entries({ jsonb_contains: "@>", jsonb_contained: "<@" })) {
  scalar({
    name,
    operator,
    args: [jsonb, jsonb],
    returns: bool,
    bind() {
      const testOf = rememberLast(topTestFor);
      if (operator === "@>") return { run: (whole, part) => testOf(part)(whole) };
      return { run: (part, whole) => testOf(part)(whole) };
    },
  });
}
