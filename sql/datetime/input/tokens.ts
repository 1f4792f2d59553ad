// The first step of reading any date, time or interval: cutting the text into tokens by their look alone.
import { SqlError, SqlState } from "../../core/errors.js";
import { MICROS_PER_SECOND, roundHalfEven } from "../instant.js";
import { keywordNamed } from "./keywords.js";

/**
 * - `number`: digits, perhaps with a fraction.
 * - `clock`: digits with colons.
 * - `compound`: parts joined by punctuation, such as `1999-01-08`, `jan-08-99` or `america/lima`.
 * - `signed`: a sign and digits, such as an offset.
 * - `word`: letters, perhaps with a sign.
 */
export interface Token {
  readonly kind: "number" | "clock" | "compound" | "signed" | "word";
  readonly text: string;
}

const MAX_TOKENS = 25;
const MAX_TOKEN_TEXT = 256;

const SEPARATORS = /[ \t\n\r\v\f!-*,/:-@[-`{-~]*/y;
const PATTERNS: readonly (readonly [Token["kind"], RegExp])[] = [
  ["clock", /\d+:[\d:.]*/y],
  ["compound", /\d+([-/.])\d+\1(?:\d|\1)*/y],
  ["number", /\d*\.\d+/y],
  ["compound", /\d+[-/]\d+|\d+([-/.])(?:[a-z\d]|\1)*/y],
  ["number", /\d+|\./y],
  ["signed", /[+-]\s*\d[\d:.-]*/y],
  ["word", /[+-]\s*[a-z]+/y],
];
const WORD = /[a-z]+/y;
const COMPOUND_WORD = /[a-z]+[-/.+\d][-+/_.:a-z\d]*/y;

/** Makes the errors for one input. */
export class Complaints {
  constructor(
    private readonly typeName: string,
    private readonly text: string,
  ) {}

  badFormat(): SqlError {
    const message = `invalid input syntax for type ${this.typeName}: "${this.text}"`;
    return new SqlError(SqlState.invalidDatetimeFormat, message);
  }

  fieldOverflow(hint?: string): SqlError {
    if (this.typeName === "interval") {
      return new SqlError(
        SqlState.intervalFieldOverflow,
        `interval field value out of range: "${this.text}"`,
      );
    }
    const message = `date/time field value out of range: "${this.text}"`;
    return new SqlError(SqlState.datetimeFieldOverflow, message, { hint });
  }

  offsetOverflow(): SqlError {
    const message = `time zone displacement out of range: "${this.text}"`;
    return new SqlError(SqlState.invalidTimeZoneDisplacementValue, message);
  }
}

export function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

function tokenAt(text: string, position: number): Token | undefined {
  const word = matchAt(WORD, text, position);
  if (word) {
    // In `j2451187` and `t040506` the keyword stands alone, while `est5edt` is one name.
    const standsAlone = /[+\d]/.test(text.charAt(position + word.length)) && keywordNamed(word);
    const compound = standsAlone ? undefined : matchAt(COMPOUND_WORD, text, position);
    return compound ? { kind: "compound", text: compound } : { kind: "word", text: word };
  }
  for (const [kind, pattern] of PATTERNS) {
    const match = matchAt(pattern, text, position);
    if (match) return { kind, text: match };
  }
  return undefined;
}

/** In lower case. Undefined for text that cannot be a date, time or interval in the traditional forms. */
export function tokenize(input: string): Token[] | undefined {
  const text = input.toLowerCase();
  const tokens: Token[] = [];
  let size = 0;
  for (let position = 0; ;) {
    position += matchAt(SEPARATORS, text, position)!.length;
    if (position === text.length) return tokens;
    const token = tokenAt(text, position);
    if (!token || tokens.length === MAX_TOKENS || (size += token.text.length + 1) > MAX_TOKEN_TEXT)
      return undefined;
    position += token.text.length;
    tokens.push({ kind: token.kind, text: token.text.replace(/\s+/, "") });
  }
}

export interface Clock {
  readonly hour: number;
  readonly minute: number;
  /** Within the minute. */
  readonly micros: number;
}

/** `h:m`, `h:m:s` or `m:s.f`. The hour is not checked, since an interval may have any. */
export function readClock(text: string, complaints: Complaints, twoPartsAreMinutes = false): Clock {
  const match = /^(\d+):(\d*)(?::(\d*))?(\.\d*)?$/.exec(text);
  if (!match) throw complaints.badFormat();
  const parts = [Number(match[1]), Number(match[2]), Number(match[3] ?? 0)];
  if (match[3] === undefined && (twoPartsAreMinutes || match[4] !== undefined)) parts.unshift(0);
  const [hour, minute, second] = parts;
  if (minute >= 60 || second > 60) throw complaints.fieldOverflow();
  return { hour, minute, micros: second * MICROS_PER_SECOND + microsOfFraction(match[4] ?? "") };
}

/** Of text such as `.25`, or none. */
export const microsOfFraction = (text: string): number =>
  roundHalfEven(Number(`0${text}`) * MICROS_PER_SECOND);
