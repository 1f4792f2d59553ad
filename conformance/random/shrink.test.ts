import { expect, test } from "@jest/globals";
import { Random, seeds } from "../simulation/random.js";
import { list, optional, render, sql } from "./fragment.js";
import { randomTrials } from "./run.js";
import { largeDatabase } from "./schema/large.js";
import { smallDatabase } from "./schema/small.js";
import { shrinkTree } from "./shrink.js";

const number = (part) => ({ parts: [part], role: "int", fallback: "1" });

test("shrinking drops what is optional and lifts what matters", async () => {
  const sum = number(sql`(${number("a.first")} + ${number(sql`abs(${number("b.culprit")})`)})`);
  const tree = sql`SELECT ${list([optional("x"), optional(sum), optional("y")])}${optional(" WHERE z")}`;
  const shrunk = await shrinkTree(tree, async (smaller) => render(smaller).includes("culprit"), 100);
  expect(render(shrunk)).toBe("SELECT b.culprit");
});

test.each([smallDatabase, largeDatabase])("a seed fixes the database and the queries of %p", (generate) => {
  function textOf(seed) {
    const random = new Random(seed);
    const database = generate(random);
    const trials = randomTrials(random, database, !database.isLarge);
    return render(list([...database.setup, ...random.times(20, 20, () => trials.next().value.select)]));
  }
  const texts = seeds(10).map(textOf);
  expect(seeds(10).map(textOf)).toEqual(texts);
  expect(new Set(texts).size).toBe(texts.length);
});
