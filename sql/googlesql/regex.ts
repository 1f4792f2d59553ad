// GoogleSQL's regular expressions are RE2's: the first alternative that matches wins, and time is linear in the text.
import { LRUCache } from "lru-cache";
import { createRequire } from "node:module";
import type { Matcher, RE2JS } from "re2js";
import { SqlError, SqlState } from "../core/errors.js";
import type { Integer } from "../core/value.js";
import { TextBuilder } from "../functions/strings/building.js";
import { arrayOf, makeArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { characterCount, characterOffset } from "../types/characters.js";
import { int8 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { defineForBytesToo } from "./declare.js";
import { atLeast } from "./strings.js";

/** A match cannot be interrupted, and its time also grows with the pattern. */
const MAX_PROGRAM_SIZE = 20_000;

const invalidPattern = (reason: string): SqlError =>
  new SqlError(SqlState.invalidRegularExpression, `invalid regular expression: ${reason}`);

const compiled = new LRUCache<string, RE2JS>({
  max: 64,
  memoMethod(pattern) {
    const library = createRequire(import.meta.url)("re2js") as typeof import("re2js");
    try {
      const regex = pattern.length <= MAX_PROGRAM_SIZE ? library.RE2JS.compile(pattern) : undefined;
      if (!regex || regex.programSize() > MAX_PROGRAM_SIZE) throw invalidPattern("it is too large");
      return regex;
    } catch (error) {
      throw error instanceof library.RE2JSException ? invalidPattern(error.message) : error;
    }
  },
});

/** The matches that do not overlap. An empty one just after another does not count. */
function* matchesOf(value: string, pattern: string): Generator<Matcher> {
  const matcher = compiled.memo(pattern).matcher(value);
  for (let previousEnd = -1; matcher.find(); previousEnd = matcher.end())
    if (matcher.end() > previousEnd) yield matcher;
}

/** The group that is extracted: the pattern's only one, or else the whole match. */
function extractedGroup(pattern: string): number {
  const count = compiled.memo(pattern).groupCount();
  if (count > 1) throw invalidParameter("the regular expression must not have more than one capturing group");
  return count;
}

function findMatch(value: string, pattern: string, from: Integer, occurrence: Integer): Matcher | undefined {
  const skipped = atLeast(1, from, "the position") - 1;
  let left = atLeast(1, occurrence, "the occurrence");
  if (skipped > 0 && skipped >= characterCount(value)) return undefined;
  for (const match of matchesOf(value.slice(characterOffset(value, skipped)), pattern))
    if (--left === 0) return match;
  return undefined;
}

defineForBytesToo("regexp_contains", [text, text], bool, (value, pattern) =>
  compiled.memo(pattern).test(value),
);
defineForBytesToo("regexp_match", [text, text], bool, (value, pattern) =>
  compiled.memo(pattern).matches(value),
);

defineForBytesToo(
  "regexp_extract regexp_substr",
  [text, text, int8, int8],
  text,
  (value, pattern, from, occurrence) => {
    const group = extractedGroup(pattern);
    return findMatch(value, pattern, from, occurrence)?.group(group) ?? null;
  },
  { defaults: [1, 1] },
);

defineForBytesToo("regexp_extract_all", [text, text], arrayOf(text), (value, pattern) => {
  const group = extractedGroup(pattern);
  return makeArray(Array.from(matchesOf(value, pattern), (match) => match.group(group) ?? ""));
});

defineForBytesToo(
  "regexp_instr",
  [text, text, int8, int8, int8],
  int8,
  (value, pattern, from, occurrence, isEnd) => {
    if (isEnd !== 0 && isEnd !== 1) throw invalidParameter("the occurrence position must be 0 or 1");
    const group = extractedGroup(pattern);
    const match = pattern === "" ? undefined : findMatch(value, pattern, from, occurrence);
    const offset = (isEnd ? match?.end(group) : match?.start(group)) ?? -1;
    return offset < 0 ? 0 : characterCount(value, characterOffset(value, Number(from) - 1) + offset) + 1;
  },
  { defaults: [1, 1, 0] },
);

defineForBytesToo("regexp_replace", [text, text, text], text, (value, pattern, replacement) => {
  const pieces = replacement.split(/\\(.?)/s);
  const groupCount = compiled.memo(pattern).groupCount();
  const isEscape = (piece: string): boolean =>
    piece === "\\" || (/\d/.test(piece) && Number(piece) <= groupCount);
  if (pieces.some((piece, index) => index % 2 === 1 && !isEscape(piece)))
    throw invalidParameter(
      "in a replacement, a backslash must come before another, or before a group's number",
    );
  const result = new TextBuilder();
  let copied = 0;
  for (const match of matchesOf(value, pattern)) {
    result.add(value.slice(copied, match.start()));
    for (const [index, piece] of pieces.entries())
      result.add(index % 2 === 0 || piece === "\\" ? piece : (match.group(Number(piece)) ?? ""));
    copied = match.end();
  }
  result.add(value.slice(copied));
  return result.finish();
});
