// Named classes and names of characters, as PostgreSQL's C.UTF-8 locale has them.
import { lowerCharacter, upperCharacter } from "../functions/strings/letter-case.js";
import type { CharacterTest } from "./tree.js";

export const NEWLINE = 10;

function matching(pattern: RegExp): CharacterTest {
  return (code) => pattern.test(String.fromCodePoint(code));
}

const ASCII_WORD = Array.from({ length: 128 }, (_, code) => /\w/.test(String.fromCharCode(code)));
const isAlphabetic = matching(/\p{Alphabetic}/u);
export const isWordCharacter: CharacterTest = (code) => (code < 128 ? ASCII_WORD[code] : isAlphabetic(code));

export const CHARACTER_CLASSES: ReadonlyMap<string, CharacterTest> = new Map([
  ["alnum", matching(/[\p{Alphabetic}\d]/u)],
  ["alpha", isAlphabetic],
  ["ascii", (code: number) => code < 128],
  ["blank", matching(/[ \t]/)],
  ["cntrl", matching(/\p{Control}/u)],
  ["digit", matching(/\d/)],
  ["graph", matching(/[^\p{White_Space}\p{Control}\p{Unassigned}]/u)],
  ["lower", matching(/\p{Lowercase}/u)],
  ["print", matching(/[^\p{Control}\p{Unassigned}\p{Zl}\p{Zp}]/u)],
  ["punct", matching(/(?!\p{Alphabetic})[\p{Punctuation}\p{Symbol}]/u)],
  ["space", matching(/\p{White_Space}/u)],
  ["upper", matching(/\p{Uppercase}/u)],
  ["word", isWordCharacter],
  ["xdigit", matching(/\p{AHex}/u)],
]);

/** Also accepts a character whose other case passes the test. */
export function ignoringCase(test: CharacterTest): CharacterTest {
  return (code) => {
    const character = String.fromCodePoint(code);
    return [character, lowerCharacter(character), upperCharacter(character)].some((variant) =>
      test(variant.codePointAt(0)!),
    );
  };
}

/** POSIX's names for the ASCII characters that are not letters, from each run's first code on. */
const NAME_RUNS: readonly (readonly [number, string])[] = [
  [
    0,
    `NUL SOH STX ETX EOT ENQ ACK BEL|alert BS|backspace HT|tab LF|newline VT|vertical-tab FF|form-feed
    CR|carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4|FS IS3|GS IS2|RS IS1|US space
    exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis
    right-parenthesis asterisk plus-sign comma hyphen|hyphen-minus period|full-stop slash|solidus zero one two
    three four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign
    question-mark commercial-at`,
  ],
  [
    91,
    `left-square-bracket backslash|reverse-solidus right-square-bracket circumflex|circumflex-accent
    underscore|low-line grave-accent`,
  ],
  [123, "left-brace|left-curly-bracket vertical-line right-brace|right-curly-bracket tilde DEL"],
];

/** For `[[.name.]]`. A character is also its own name. */
export function characterNamed(name: string): number | undefined {
  if (Array.from(name).length === 1) return name.codePointAt(0);
  for (const [first, names] of NAME_RUNS) {
    const index = names.split(/\s+/).findIndex((spellings) => spellings.split("|").includes(name));
    if (index >= 0) return first + index;
  }
  return undefined;
}
