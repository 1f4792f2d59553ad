// fuzzystrmatch: edit distance and Soundex.

import { declarationsIn } from "../functions/declare.js";
import { int4 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";

const { pure } = declarationsIn("fuzzystrmatch");

const MAX_CHARACTERS = 255;

function levenshtein(source: string, target: string, insertion = 1, deletion = 1, substitution = 1): number {
  const [from, to] = [Array.from(source), Array.from(target)];
  if (Math.max(from.length, to.length) > MAX_CHARACTERS)
    throw invalidParameter(`levenshtein argument exceeds maximum length of ${MAX_CHARACTERS} characters`);
  let above = Array.from({ length: to.length + 1 }, (_, column) => column * insertion);
  for (const character of from) {
    const row = [above[0] + deletion];
    for (let column = 0; column < to.length; column++) {
      const replaced = above[column] + (character === to[column] ? 0 : substitution);
      row.push(Math.min(replaced, above[column + 1] + deletion, row[column] + insertion));
    }
    above = row;
  }
  return above[to.length] | 0;
}

/** Beyond a limit that is not negative, any larger number will do. */
const capped = (distance: number, limit: number): number =>
  limit < 0 ? distance : Math.min(distance, limit + 1);

pure("levenshtein", [text, text], int4, levenshtein);
pure("levenshtein", [text, text, int4, int4, int4], int4, levenshtein);
pure("levenshtein_less_equal", [text, text, int4], int4, (source, target, limit) =>
  capped(levenshtein(source, target), limit),
);
pure(
  "levenshtein_less_equal",
  [text, text, int4, int4, int4, int4],
  int4,
  (source, target, insertion, deletion, substitution, limit) =>
    capped(levenshtein(source, target, insertion, deletion, substitution), limit),
);

const SOUNDS = ["BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"];
const CODE_LENGTH = 4;

function soundex(value: string): string {
  const characters = Array.from(
    value.replace(/^[^A-Za-z]+/, "").replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  );
  if (characters.length === 0) return "";
  const digits = characters.map(
    (character) => 1 + SOUNDS.findIndex((letters) => letters.includes(character)),
  );
  const heard = digits.filter(
    (digit, position) => position > 0 && digit > 0 && digit !== digits[position - 1],
  );
  return (characters[0] + heard.slice(0, CODE_LENGTH - 1).join("")).padEnd(CODE_LENGTH, "0");
}

pure("soundex", [text], text, soundex);
pure("difference", [text, text], int4, (left, right) => {
  const [one, other] = [soundex(left), soundex(right)];
  return Array.from({ length: CODE_LENGTH }).filter((_, position) => one[position] === other[position])
    .length;
});
