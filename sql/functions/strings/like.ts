// LIKE and ILIKE. A pattern is pieces of fixed length between % signs. Taking the first place where each
// piece fits is always right, so nothing is ever retried and the time is at most text × pattern.
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar } from "../../core/function.js";
import { bool } from "../../types/boolean.js";
import { bytea } from "../../types/bytea.js";
import { characterCount, isHighSurrogate, isLowSurrogate } from "../../types/characters.js";
import { bpchar, name, text } from "../../types/text.js";
import { pure, rememberLast } from "../declare.js";
import { lowerCase } from "./letter-case.js";

/** Runs of literal text, with one `_` between each and the next. */
type Piece = readonly string[];
type Matcher = (value: string) => boolean;

/** Undefined if the pattern ends in the middle of an escape. */
function parsePattern(pattern: string): Piece[] | undefined {
  const pieces = [[""]];
  for (let index = 0; index < pattern.length; index++) {
    const piece = pieces[pieces.length - 1];
    if (pattern[index] === "%") pieces.push([""]);
    else if (pattern[index] === "_") piece.push("");
    else if (pattern[index] === "\\" && ++index === pattern.length) return undefined;
    else piece[piece.length - 1] += pattern[index];
  }
  return pieces;
}

/** The texts between the % signs of a pattern that has no `_`. */
export function literalPieces(pattern: string): string[] | undefined {
  const pieces = parsePattern(pattern);
  return pieces?.every((piece) => piece.length === 1) ? pieces.flat() : undefined;
}

/** Where the piece ends if it fits at `start`, or -1. */
function matchForward(piece: Piece, value: string, start: number): number {
  let offset = start;
  for (let index = 0; index < piece.length; index++) {
    if (index > 0) offset += isHighSurrogate(value.charCodeAt(offset)) ? 2 : 1;
    if (offset > value.length || !value.startsWith(piece[index], offset)) return -1;
    offset += piece[index].length;
  }
  return offset;
}

/** Where the piece starts if it fits at the value's end, or -1. */
function matchAtEnd(piece: Piece, value: string): number {
  let offset = value.length;
  for (let index = piece.length - 1; index >= 0; index--) {
    if (offset < 0 || !value.endsWith(piece[index], offset)) return -1;
    offset -= piece[index].length;
    if (index > 0) offset -= isLowSurrogate(value.charCodeAt(offset - 1)) ? 2 : 1;
  }
  return offset;
}

/** Where the first fit at or after `from` ends, or -1. */
function search(piece: Piece, value: string, from: number): number {
  for (let start = from; start <= value.length; start++) {
    start = value.indexOf(piece[0], start);
    if (start < 0) break;
    if (piece.length === 1) return start + piece[0].length;
    const end = isLowSurrogate(value.charCodeAt(start)) ? -1 : matchForward(piece, value, start);
    if (end >= 0) return end;
  }
  return -1;
}

function generalMatcher(pieces: readonly Piece[]): Matcher {
  const last = pieces.length - 1;
  if (last === 0) return (value) => matchForward(pieces[0], value, 0) === value.length;
  return (value) => {
    let offset = matchForward(pieces[0], value, 0);
    for (let index = 1; index < last && offset >= 0; index++) offset = search(pieces[index], value, offset);
    return offset >= 0 && matchAtEnd(pieces[last], value) >= offset;
  };
}

/** As in PostgreSQL, a pattern that ends in an escape is an error only for text that gets that far. */
function unfinishedMatcher(pattern: string): Matcher {
  const reachesEscape = compileLike(`${pattern.slice(0, -1)}_%`);
  return (value) => {
    if (!reachesEscape(value)) return false;
    throw new SqlError(SqlState.invalidEscapeSequence, "LIKE pattern must not end with escape character");
  };
}

export function compileLike(pattern: string): Matcher {
  const pieces = parsePattern(pattern);
  if (!pieces) return unfinishedMatcher(pattern);
  const literals = literalPieces(pattern);
  if (literals) {
    const [first, second, third] = literals;
    if (pieces.length === 1) return (value) => value === first;
    if (pieces.length === 2 && second === "") return (value) => value.startsWith(first);
    if (pieces.length === 2 && first === "") return (value) => value.endsWith(second);
    if (pieces.length === 3 && first === "" && third === "") return (value) => value.includes(second);
  }
  return generalMatcher(pieces);
}

export function compileCaselessLike(pattern: string): Matcher {
  const matches = compileLike(lowerCase(pattern));
  return (value) => matches(lowerCase(value));
}

export const LIKE_OPERATORS = [
  { operator: "~~", suffix: "like", compile: compileLike, wanted: true },
  { operator: "!~~", suffix: "nlike", compile: compileLike, wanted: false },
  { operator: "~~*", suffix: "iclike", compile: compileCaselessLike, wanted: true },
  { operator: "!~~*", suffix: "icnlike", compile: compileCaselessLike, wanted: false },
];

export function bindLike({ compile, wanted }: (typeof LIKE_OPERATORS)[number]): {
  run(value: string, pattern: string): boolean;
} {
  const matcherFor = rememberLast(compile);
  return { run: (value, pattern) => matcherFor(pattern)(value) === wanted };
}

for (const kind of LIKE_OPERATORS) {
  const { operator, suffix } = kind;
  for (const type of [text, name, bpchar])
    scalar({
      name: type.name + suffix,
      operator,
      like: { wanted: kind.wanted, ignoresCase: kind.compile !== compileLike },
      args: [type, text],
      returns: bool,
      bind: () => bindLike(kind),
    });
  if (kind.compile !== compileLike) continue;
  scalar({
    name: kind.wanted ? "like" : "notlike",
    args: [text, text],
    returns: bool,
    bind: () => bindLike(kind),
  });
  scalar({
    name: `bytea${suffix}`,
    operator,
    args: [bytea, bytea],
    returns: bool,
    bind() {
      const { run } = bindLike(kind);
      return { run: (value, pattern) => run(value.toString("latin1"), pattern.toString("latin1")) };
    },
  });
}

export function checkEscapeString(escape: string): void {
  if (characterCount(escape) <= 1) return;
  throw new SqlError(SqlState.invalidEscapeSequence, "invalid escape string", {
    hint: "Escape string must be empty or one character.",
  });
}

/** Rewrites a pattern with its own ESCAPE character to use the backslash. */
function likeEscape(pattern: string, escape: string): string {
  checkEscapeString(escape);
  if (escape === "\\") return pattern;
  let rewritten = "";
  let escaped = false;
  for (const character of pattern) {
    if (escaped) rewritten += character;
    else rewritten += character === escape ? "\\" : character === "\\" ? "\\\\" : character;
    escaped = !escaped && character === escape;
  }
  return rewritten;
}

pure("like_escape", [text, text], text, likeEscape);
pure("like_escape", [bytea, bytea], bytea, (pattern, escape) =>
  Buffer.from(likeEscape(pattern.toString("latin1"), escape.toString("latin1")), "latin1"),
);
