// What the templates of to_char and its kin share: patterns among literal text, which may be in double quotes.
import { SqlError, SqlState } from "../core/errors.js";

export interface Literal {
  readonly kind: "literal";
  /** One character. */
  readonly text: string;
  readonly quoted: boolean;
}

/** `pattern` must be sticky. */
export function parseTemplate<Item>(
  template: string,
  pattern: RegExp,
  itemOf: (match: RegExpExecArray) => Item,
): (Item | Literal)[] {
  const items: (Item | Literal)[] = [];
  let quoted = false;
  for (let position = 0; position < template.length;) {
    pattern.lastIndex = position;
    const match = quoted ? null : pattern.exec(template);
    if (match) {
      items.push(itemOf(match));
      position = pattern.lastIndex;
    } else if (template[position] === '"') {
      quoted = !quoted;
      position++;
    } else {
      const next = template.at(position + 1);
      if (template[position] === "\\" && (quoted ? next !== undefined : next === '"')) position++;
      const text = String.fromCodePoint(template.codePointAt(position)!);
      items.push({ kind: "literal", text, quoted });
      position += text.length;
    }
  }
  return items;
}

/** A regular expression for any of the words, in upper or lower case, the longest first. */
export function anyOf(words: readonly string[], ...otherSpellings: string[]): string {
  return [...words, ...words.map((word) => word.toLowerCase()), ...otherSpellings]
    .sort((left, right) => right.length - left.length)
    .map((word) => word.replaceAll(".", "\\."))
    .join("|");
}

/** `text` in the case of the pattern that asked for it: `MON`, `mon` or `Mon`. */
export function inCaseOf(spelling: string, text: string): string {
  if (spelling === spelling.toUpperCase()) return text.toUpperCase();
  return spelling === spelling.toLowerCase() ? text.toLowerCase() : text;
}

export function ordinalSuffix(digits: string): string {
  if (!/\d$/.test(digits))
    throw new SqlError(SqlState.invalidTextRepresentation, `"${digits}" is not a number`);
  return digits.at(-2) === "1" ? "th" : (["th", "st", "nd", "rd"][Number(digits.at(-1))] ?? "th");
}

const NUMERALS = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});

export const MAX_ROMAN = 3999;

export function toRoman(value: number): string {
  let text = "";
  let rest = value;
  for (const [numeral, worth] of NUMERALS) {
    text += numeral.repeat(Math.floor(rest / worth));
    rest %= worth;
  }
  return text;
}

/** Undefined unless the text is a numeral in its standard form. */
export function fromRoman(text: string): number | undefined {
  let value = 0;
  let position = 0;
  for (const [numeral, worth] of NUMERALS) {
    for (; text.startsWith(numeral, position); position += numeral.length) value += worth;
  }
  return value >= 1 && value <= MAX_ROMAN && toRoman(value) === text ? value : undefined;
}
