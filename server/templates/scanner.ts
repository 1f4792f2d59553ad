// Finds a query's literals without parsing it, which takes longer than a point query may in all.
//
// Invariant: two texts with the same key differ only in their literals, and each literal has the same type in both.
// The scanner gives up on any spelling that it is not sure of, and the text is then simply parsed.
import { INT4_MAX } from "../../sql/types/integer.js";

/** Each stands in the key for a literal. SQL text cannot hold the zero that comes before it. */
export type LiteralKind = "int4" | "int8" | "numeric" | "string";

export interface Literal {
  readonly kind: LiteralKind;
  /** In UTF-16 units. */
  readonly start: number;
  /** Without quotes. */
  readonly value: string;
}

export interface ScannedText {
  readonly key: string;
  readonly literals: readonly Literal[];
}

const MAX_LITERALS = 2000;
/** Any more might not fit in int8. */
const MAX_INTEGER_DIGITS = 18;
const MARKERS: Record<LiteralKind, string> = { int4: "\0i", int8: "\0l", numeric: "\0n", string: "\0s" };

const SPACE = 0x20;
const DOUBLE_QUOTE = 0x22;
const DOLLAR = 0x24;
const AMPERSAND = 0x26;
const QUOTE = 0x27;
const STAR = 0x2a;
const MINUS = 0x2d;
const PERIOD = 0x2e;
const SLASH = 0x2f;
const GIVE_UP = -1;

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;
const isLetter = (code: number): boolean =>
  ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a) || code === 0x5f || code > 0x7f;
const continuesWord = (code: number): boolean => isLetter(code) || isDigit(code) || code === DOLLAR;

function digitsEnd(text: string, start: number): number {
  let at = start;
  while (isDigit(text.charCodeAt(at))) at++;
  return at;
}

/** For `digits` or `digits.digits`. An exponent, a radix or an underscore is given up on. */
function numberEnd(text: string, start: number): number {
  if (text.charCodeAt(start - 1) === PERIOD) return GIVE_UP;
  let end = digitsEnd(text, start);
  if (text.charCodeAt(end) === PERIOD && isDigit(text.charCodeAt(end + 1))) end = digitsEnd(text, end + 1);
  const next = text.charCodeAt(end);
  return continuesWord(next) || next === PERIOD || next === QUOTE ? GIVE_UP : end;
}

/** A cast binds tighter than a sign, and a comment may hide one. */
const MAY_BE_CAST = /\s*(::|--|\/\*)/y;

/** A minus that follows an operator, a comma or a parenthesis can only be a sign, and is not part of that operator. */
function hasSign(text: string, start: number, end: number): boolean {
  if (text.charCodeAt(start - 1) !== MINUS) return false;
  MAY_BE_CAST.lastIndex = end;
  if (MAY_BE_CAST.test(text)) return false;
  let at = start - 2;
  if (text[at] === "(" || text[at] === ",") return true;
  if (text.charCodeAt(at) !== SPACE) return false;
  while (text.charCodeAt(at) === SPACE) at--;
  return at >= 0 && "(,=<>+-*/".includes(text[at]);
}

function numberKind(value: string): LiteralKind | undefined {
  if (value.includes(".")) return "numeric";
  if (value.length > MAX_INTEGER_DIGITS) return undefined;
  const number = Number(value);
  return number <= INT4_MAX && number >= ~INT4_MAX ? "int4" : "int8";
}

/** A prefix, as in E'…' or U&'…', changes how the string is read. */
function stringEnd(text: string, start: number): number {
  const before = text.charCodeAt(start - 1);
  if (continuesWord(before) || before === AMPERSAND) return GIVE_UP;
  let close = text.indexOf("'", start + 1);
  while (close >= 0 && text.charCodeAt(close + 1) === QUOTE) close = text.indexOf("'", close + 2);
  return close < 0 ? GIVE_UP : close + 1;
}

/** Passes over a token that is not a literal. */
function otherEnd(text: string, start: number, code: number): number {
  let at = start + 1;
  if (isLetter(code)) {
    while (continuesWord(text.charCodeAt(at))) at++;
    return at;
  }
  if (code === DOUBLE_QUOTE) return text.indexOf('"', at) + 1 || GIVE_UP;
  if (code === MINUS && text.charCodeAt(at) === MINUS) {
    while (at < text.length && text[at] !== "\n" && text[at] !== "\r") at++;
    return at;
  }
  if (code === SLASH && text.charCodeAt(at) === STAR) {
    const close = text.indexOf("*/", at + 1);
    return close < 0 || text.lastIndexOf("/*", close) > start ? GIVE_UP : close + 2;
  }
  return code === DOLLAR ? GIVE_UP : at;
}

/** Undefined if there is no literal, or if the scanner gave up. */
export function scanLiterals(text: string): ScannedText | undefined {
  const literals: Literal[] = [];
  let key = "";
  let copied = 0;
  for (let at = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    const isLiteral = code === QUOTE || isDigit(code);
    const end = !isLiteral
      ? otherEnd(text, at, code)
      : code === QUOTE
        ? stringEnd(text, at)
        : numberEnd(text, at);
    if (end === GIVE_UP) return undefined;
    if (isLiteral) {
      const start = code !== QUOTE && hasSign(text, at, end) ? at - 1 : at;
      const value =
        code === QUOTE ? text.slice(at + 1, end - 1).replaceAll("''", "'") : text.slice(start, end);
      const kind = code === QUOTE ? "string" : numberKind(value);
      if (!kind || literals.push({ kind, start, value }) > MAX_LITERALS) return undefined;
      key += text.slice(copied, start) + MARKERS[kind];
      copied = end;
    }
    at = end;
  }
  return literals.length > 0 ? { key: key + text.slice(copied), literals } : undefined;
}
