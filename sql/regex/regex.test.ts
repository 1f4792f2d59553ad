import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Interrupter, runTaskAsync } from "../tasks/scheduler.js";
import { NativeMatcher } from "./native.js";
import { DEFAULT_OPTIONS } from "./options.js";
import { parseRegex } from "./parse.js";
import { compileRegex, Regex, SEARCHES_BEFORE_TRANSLATION } from "./regex.js";

const compile = (pattern) => compileRegex(pattern, DEFAULT_OPTIONS);

const { patterns } = fc.letrec((tie) => ({
  patterns: fc.array(tie("piece"), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join("")),
  piece: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom("a", "b*", "😀+", ".", "[^a]?", "a{1,2}?", "^", "$", "(?=a)", "(?<!b)"),
    fc
      .tuple(tie("patterns"), tie("patterns"), fc.constantFrom("", "*", "+?"))
      .map(([a, b, times]) => `(${String(a)}|${String(b)})${times}`),
  ),
}));

// The two differ only in where a match ends and what its groups hold.
test("a match starts where JavaScript's does", async () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "b", "😀"), maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(patterns, texts, async (pattern, text) => {
      const start = new RegExp(`^(.*?)${pattern}`, "u").exec(text)?.[1].length;
      const match = await runTaskAsync(compile(pattern).first(text, { withGroups: true }));
      expect(match?.[0]).toBe(start);
      expect(await runTaskAsync(compile(pattern).test(text))).toBe(start !== undefined);
    }),
    { seed: 1, numRuns: 500 },
  );
});

const { choices } = fc.letrec((tie) => ({
  choices: fc.array(tie("piece"), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join("")),
  times: fc.constantFrom("", "", "*", "+", "?", "{2}", "{1,2}", "{0}", "+?"),
  atom: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: fc.constantFrom("a", "b", "c", " ", "[ab]", "[^a]", ".", "\\s"), weight: 3 },
    tie("choices").map((body) => `(${String(body)})`),
    fc.tuple(tie("choices"), tie("choices")).map((branches) => `(${branches.join("|")})`),
  ),
  piece: fc.oneof(
    { arbitrary: fc.tuple(tie("atom"), tie("times")).map((parts) => parts.join("")), weight: 6 },
    fc.constantFrom("^", "$", "\\m", "\\M", "\\y", "\\Y"),
  ),
}));

async function allMatches(regex, text) {
  const matches = [];
  await runTaskAsync(regex.each(text, { withGroups: true }, (match) => matches.push(match) > 0));
  return matches;
}

test("an expression finds the same matches and groups once JavaScript's matcher has taken over", async () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "a", "b", "c", "A", " ", "\n"), maxLength: 10 });
  const patterns = fc.tuple(fc.constantFrom("", "", "(?n)", "(?i)"), choices).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(patterns, fc.array(texts, { minLength: 10 }), async (pattern, samples) => {
      const tree = parseRegex(pattern, DEFAULT_OPTIONS);
      fc.pre(NativeMatcher.of(tree) !== undefined);
      const used = new Regex(tree);
      for (let count = 0; count <= SEARCHES_BEFORE_TRANSLATION; count++)
        await runTaskAsync(used.each("", {}, () => false));
      for (const text of samples)
        expect(await allMatches(used, text)).toEqual(await allMatches(new Regex(tree), text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a runaway match can be interrupted", async () => {
  const interrupter = new Interrupter();
  const match = runTaskAsync(compile("^(a+)(a+)(a+)(a+)\\1\\2\\3\\4$").test("a".repeat(2001)), interrupter);
  interrupter.interrupt(new Error("cancelled"));
  await expect(match).rejects.toThrow("cancelled");
});

test("a pattern whose automaton would be huge is refused", () => {
  expect(() => compile("((a{200}){200}){200}")).toThrow("too complex");
  expect(() => compile("(".repeat(5000))).toThrow("too complex");
});
