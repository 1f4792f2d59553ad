// The operators and functions that take a regular expression.
import { collect } from "../aggregates/collecting.js";
import { waitingScalar, waitingTableFunction, scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { pure, rememberLast } from "../functions/declare.js";
import { TextBuilder } from "../functions/strings/building.js";
import type { Task } from "../tasks/task.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { characterCount, characterOffset } from "../types/characters.js";
import { int4 } from "../types/integer.js";
import { bpchar, name, text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { DEFAULT_OPTIONS, withLetters } from "./options.js";
import { compileRegex, groupText, type Match, type Regex } from "./regex.js";
import { similarToRegex } from "./similar-to.js";

type Compile = (pattern: string, flags?: string) => Regex;

/** For one call site. Only a function that `repeats` takes the flag g. */
function compilerFor(functionName: string, repeats = false): Compile {
  const withFlags = rememberLast((flags: string) => {
    const options = withLetters(DEFAULT_OPTIONS, flags.replaceAll("g", ""), (letter) =>
      invalidParameter(`invalid regular expression option: "${letter}"`),
    );
    if (!repeats && flags.includes("g"))
      throw invalidParameter(`${functionName}() does not support the "global" option`);
    return rememberLast((pattern: string) => compileRegex(pattern, options));
  });
  return (pattern, flags = "") => withFlags(flags)(pattern);
}

export const REGEX_OPERATORS = [
  { operator: "~", suffix: "regexeq", flags: "", wanted: true },
  { operator: "!~", suffix: "regexne", flags: "", wanted: false },
  { operator: "~*", suffix: "icregexeq", flags: "i", wanted: true },
  { operator: "!~*", suffix: "icregexne", flags: "i", wanted: false },
];

export function bindRegexTest(
  flags: string,
  wanted: boolean,
): { run(value: string, pattern: string): Task<boolean> } {
  const compile = compilerFor("~");
  return { run: (value, pattern) => compile(pattern, flags).test(value, wanted) };
}

for (const { operator, suffix, flags, wanted } of REGEX_OPERATORS) {
  for (const type of [text, name, bpchar]) {
    const bind = (): ReturnType<typeof bindRegexTest> => bindRegexTest(flags, wanted);
    waitingScalar({ name: type.name + suffix, operator, args: [type, text], returns: bool, bind });
  }
}

const PARAMETER_TYPES = new Map<string, SqlType>(
  ["start", "N", "endoption", "subexpr"].map((named) => [named, int4]),
);

/** Declares a function of `parameters`, and of each prefix of them that has the first `required`. */
function defineOverloads<Args extends (Value | undefined)[]>(
  declaration: {
    name: string;
    parameters: string;
    required: number;
    returns: SqlType;
    isTable?: true;
    repeats?: true;
  },
  run: (compile: Compile, ...args: Args) => Task<Value>,
): void {
  const parameters = declaration.parameters.split(" ");
  const define = (declaration.isTable ? waitingTableFunction : waitingScalar) as typeof waitingScalar;
  for (let count = declaration.required; count <= parameters.length; count++) {
    const argNames = parameters.slice(0, count);
    define({
      name: declaration.name,
      argNames,
      args: argNames.map((parameter) => PARAMETER_TYPES.get(parameter) ?? text),
      returns: declaration.returns,
      bind() {
        const compile = compilerFor(declaration.name, declaration.repeats);
        return { run: (...args) => run(compile, ...(args as Args)) };
      },
    });
  }
}

function checkParameter(parameter: string, value: number, min: number, max = Infinity): number {
  if (value < min || value > max)
    throw invalidParameter(`invalid value for parameter "${parameter}": ${value}`);
  return value;
}

/** The offset of the character at `start`; past the text's length if there is no such place. */
function startOffset(value: string, start: number): number {
  checkParameter("start", start, 1);
  if (start === 1) return 0;
  return start - 1 > characterCount(value) ? Infinity : characterOffset(value, start - 1);
}

/** The groups' texts, or the whole match's if there are none. */
function matchedTexts(value: string, match: Match): SqlArray {
  if (match.length === 2) return makeArray([groupText(value, match, 0)]);
  return makeArray(
    Array.from({ length: match.length / 2 - 1 }, (_, index) => groupText(value, match, index + 1)),
  );
}

const withFlags = { parameters: "string pattern flags", required: 2 };

defineOverloads(
  { name: "regexp_like", ...withFlags, returns: bool },
  (compile, value: string, pattern: string, flags?: string) => compile(pattern, flags).test(value),
);

defineOverloads(
  { name: "regexp_match", ...withFlags, returns: arrayOf(text) },
  function* (compile, value: string, pattern: string, flags: string = "") {
    const match = yield* compile(pattern, flags).first(value, { withGroups: true });
    return match ? matchedTexts(value, match) : null;
  },
);

defineOverloads(
  { name: "regexp_matches", ...withFlags, returns: arrayOf(text), isTable: true, repeats: true },
  function* (compile, value: string, pattern: string, flags: string = "") {
    const rows: SqlArray[] = [];
    yield* compile(pattern, flags).each(value, { withGroups: true }, (match) => {
      collect(rows, matchedTexts(value, match));
      return flags.includes("g");
    });
    return rows;
  },
);

defineOverloads(
  { name: "regexp_count", parameters: "string pattern start flags", required: 2, returns: int4 },
  function* (compile, value: string, pattern: string, start: number = 1, flags: string = "") {
    let count = 0;
    const from = startOffset(value, start);
    yield* compile(pattern, flags).each(value, { from }, () => ++count > 0);
    return count;
  },
);

/** The offsets of a group in the nth match. Without groups, group 1 is the whole match. */
function* locate(
  regex: Regex,
  value: string,
  start: number,
  nth: number,
  group: number,
): Task<Match | undefined> {
  const search = { from: startOffset(value, start), withGroups: checkParameter("subexpr", group, 0) > 0 };
  const match = yield* regex.first(value, search, checkParameter("n", nth, 1) - 1);
  const index = group === 1 && regex.groupCount === 0 ? 0 : group * 2;
  return match && match[index] >= 0 ? match.slice(index, index + 2) : undefined;
}

defineOverloads(
  {
    name: "regexp_instr",
    parameters: "string pattern start N endoption flags subexpr",
    required: 2,
    returns: int4,
  },
  function* (
    compile,
    value: string,
    pattern: string,
    ...rest: [number?, number?, number?, string?, number?]
  ) {
    const [start = 1, nth = 1, side = 0, flags, group = 0] = rest;
    checkParameter("endoption", side, 0, 1);
    const offsets = yield* locate(compile(pattern, flags), value, start, nth, group);
    return offsets ? characterCount(value, offsets[side]) + 1 : 0;
  },
);

defineOverloads(
  { name: "regexp_substr", parameters: "string pattern start N flags subexpr", required: 2, returns: text },
  function* (compile, value: string, pattern: string, ...rest: [number?, number?, string?, number?]) {
    const [start = 1, nth = 1, flags, group = 0] = rest;
    const offsets = yield* locate(compile(pattern, flags), value, start, nth, group);
    return offsets ? groupText(value, offsets, 0) : null;
  },
);

interface Replacement {
  /** Plain text, and the numbers of groups. */
  readonly parts: readonly (string | number)[];
  readonly usesGroups: boolean;
}

/** `\1` to `\9` and `\&` stand for matched text, and `\\` for a backslash. */
const parseReplacement = rememberLast((replacement: string): Replacement => {
  const parts = replacement
    .split(/\\([1-9&\\])/)
    .map((part, index) => (index % 2 === 0 || part === "\\" ? part : Number(part.replace("&", "0"))))
    .filter((part) => part !== "");
  return { parts, usesGroups: parts.some((part) => typeof part === "number" && part > 0) };
});

/** Replaces the nth match, or all of them if `nth` is 0. */
function* replace(
  compile: Compile,
  value: string,
  pattern: string,
  replacement: string,
  ...rest: [number?, number?, string?]
): Task<string> {
  const [start = 1, nth = 1, flags] = rest;
  const { parts, usesGroups } = parseReplacement(replacement);
  const search = { from: startOffset(value, start), withGroups: usesGroups };
  checkParameter("n", nth, 0);
  const result = new TextBuilder();
  let copied = 0;
  let count = 0;
  yield* compile(pattern, flags).each(value, search, (match) => {
    if (++count < nth) return true;
    result.add(value.slice(copied, match[0]));
    for (const part of parts)
      result.add(typeof part === "string" ? part : (groupText(value, match, part) ?? ""));
    copied = match[1];
    return nth === 0;
  });
  return result.finish() + value.slice(copied);
}

const replacing = { name: "regexp_replace", returns: text, repeats: true } as const;
defineOverloads(
  { ...replacing, parameters: "string pattern replacement start N flags", required: 4 },
  replace,
);
defineOverloads(
  { ...replacing, parameters: "string pattern replacement flags", required: 3 },
  (compile, value: string, pattern: string, replacement: string, flags: string = "") =>
    replace(compile, value, pattern, replacement, 1, flags.includes("g") ? 0 : 1, flags),
);

function* split(compile: Compile, value: string, pattern: string, flags?: string): Task<string[]> {
  const parts: string[] = [];
  let copied = 0;
  yield* compile(pattern, flags).each(value, {}, ([start, end]) => {
    // An empty match at either end of the text, or right after another match, does not split.
    if (start === value.length || end === copied) return true;
    collect(parts, value.slice(copied, start));
    copied = end;
    return true;
  });
  return collect(parts, value.slice(copied));
}

defineOverloads({ name: "regexp_split_to_table", ...withFlags, returns: text, isTable: true }, split);
defineOverloads(
  { name: "regexp_split_to_array", ...withFlags, returns: arrayOf(text) },
  function* (compile, value: string, pattern: string, flags: string = "") {
    return makeArray(yield* split(compile, value, pattern, flags));
  },
);

defineOverloads(
  { name: "substring", parameters: "string pattern escape", required: 2, returns: text },
  function* (compile, value: string, pattern: string, escape?: string) {
    const regex = compile(escape === undefined ? pattern : similarToRegex(pattern, escape));
    const match = yield* regex.first(value, { withGroups: true });
    return match ? groupText(value, match, Math.min(regex.groupCount, 1)) : null;
  },
);

pure("similar_to_escape", [text], text, similarToRegex);
pure("similar_to_escape", [text, text], text, similarToRegex);
scalar({
  name: "similar_escape",
  args: [text, text],
  returns: text,
  strict: false,
  run: (pattern, escape) => (pattern === null ? null : similarToRegex(pattern, escape ?? undefined)),
});
