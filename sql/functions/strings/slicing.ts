// Functions that measure text, find a part of it or take a part out. Positions count characters, from 1.
import { checkedElementCount, MAX_ELEMENTS } from "../../arrays/value.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar, tableFunction } from "../../core/function.js";
import { arrayOf, makeArray } from "../../types/array.js";
import { bool } from "../../types/boolean.js";
import { characterCount, characterOffset, trimPadding } from "../../types/characters.js";
import { checkInt4, int4 } from "../../types/integer.js";
import { bpchar, text } from "../../types/text.js";
import { invalidParameter } from "../../types/value-errors.js";
import { operator, pure } from "../declare.js";

const LENGTH_NAMES = ["length", "char_length", "character_length"];
pure([...LENGTH_NAMES, "textlen"], [text], int4, characterCount);
pure(LENGTH_NAMES, [bpchar], int4, (value) => characterCount(trimPadding(value)));
for (const type of [text, bpchar]) pure("octet_length", [type], int4, (value) => Buffer.byteLength(value));
pure("bit_length", [text], int4, (value) => checkInt4(Buffer.byteLength(value) * 8));

const negativeLength = (): SqlError =>
  new SqlError(SqlState.substringError, "negative substring length not allowed");

/** How many characters or bytes come before the end of `substring(… FROM start FOR length)`. */
export function substringEnd(start: number, length: number): number {
  if (length < 0) throw negativeLength();
  return Math.max(start - 1 + length, 0);
}

/** Where the text after `overlay(… FROM start FOR length)` resumes, counting from 1. */
export function overlayEnd(start: number, length: number): number {
  if (start <= 0) throw negativeLength();
  return checkInt4(start + length);
}

function substring(value: string, start: number, length = Infinity): string {
  const end = substringEnd(start, length);
  return value.slice(start > 1 ? characterOffset(value, start - 1) : 0, characterOffset(value, end));
}

function overlay(value: string, placed: string, start: number, length = characterCount(placed)): string {
  const end = overlayEnd(start, length);
  return substring(value, 1, start - 1) + placed + substring(value, end);
}

pure(["substring", "substr"], [text, int4], text, substring);
pure(["substring", "substr"], [text, int4, int4], text, substring);
pure("overlay", [text, text, int4], text, overlay);
pure("overlay", [text, text, int4, int4], text, overlay);

const offsetFromEnd = (value: string, count: number): number =>
  characterOffset(value, Math.max(characterCount(value) - count, 0));

pure("left", [text, int4], text, (value, count) =>
  value.slice(0, count >= 0 ? characterOffset(value, count) : offsetFromEnd(value, -count)),
);
pure("right", [text, int4], text, (value, count) =>
  value.slice(count >= 0 ? offsetFromEnd(value, count) : characterOffset(value, -count)),
);

export function position(value: string, part: string): number {
  const offset = value.indexOf(part);
  return offset < 0 ? 0 : characterCount(value, offset) + 1;
}

pure(["strpos", "position"], [text, text], int4, position);
operator("^@", "starts_with", [text, text], bool, (value, prefix) => value.startsWith(prefix));

function trimStart(value: string, characters = " "): string {
  let start = 0;
  for (const character of value) {
    if (!characters.includes(character)) break;
    start += character.length;
  }
  return value.slice(start);
}

function trimEnd(value: string, characters = " "): string {
  let end = value.length;
  while (end > 0) {
    const start = end - (end > 1 && value.codePointAt(end - 2)! > 0xffff ? 2 : 1);
    if (!characters.includes(value.slice(start, end))) break;
    end = start;
  }
  return value.slice(0, end);
}

export const TRIMS = {
  ltrim: trimStart,
  rtrim: trimEnd,
  btrim: (value: string, characters = " "): string => trimEnd(trimStart(value, characters), characters),
};

for (const [name, trim] of Object.entries(TRIMS)) {
  pure(name, [text], text, trim);
  pure(name, [text, text], text, trim);
}

pure("split_part", [text, text, int4], text, (value, delimiter, field) => {
  if (field === 0) throw invalidParameter("field position must not be zero");
  if (delimiter === "") return Math.abs(field) === 1 ? value : "";
  if (field < 0) return value.split(delimiter).at(field) ?? "";
  let start = 0;
  for (let skipped = 1; skipped < field; skipped++) {
    const found = value.indexOf(delimiter, start);
    if (found < 0) return "";
    start = found + delimiter.length;
  }
  const end = value.indexOf(delimiter, start);
  return value.slice(start, end < 0 ? value.length : end);
});

/** A NULL delimiter splits between characters. A part that equals `nullText` becomes NULL. */
function splitText(value: string, delimiter: string | null, nullText: string | null): (string | null)[] {
  if (value === "") return [];
  const limit = MAX_ELEMENTS + 1;
  let parts = [value];
  if (delimiter === null) parts = Array.from(value.slice(0, characterOffset(value, limit)));
  else if (delimiter !== "") parts = value.split(delimiter, limit);
  checkedElementCount([parts.length], [1]);
  return nullText === null ? parts : parts.map((part) => (part === nullText ? null : part));
}

for (const args of [
  [text, text],
  [text, text, text],
]) {
  scalar({
    name: "string_to_array",
    args,
    returns: arrayOf(text),
    strict: false,
    run: (value, delimiter, nullText = null) =>
      value === null ? null : makeArray(splitText(value, delimiter, nullText)),
  });
  tableFunction({
    name: "string_to_table",
    args,
    returns: text,
    strict: false,
    run: (value, delimiter, nullText = null) => splitText(value ?? "", delimiter, nullText),
  });
}
