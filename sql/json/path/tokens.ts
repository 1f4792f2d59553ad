// Splits a path into tokens.
import { SqlError, SqlState } from "../../core/errors.js";
import { pushPiece } from "../../core/heap.js";
import { checkRepresentable } from "../parse.js";
import { pathSyntaxError } from "./tree.js";

export interface Token {
  /** A word is any unquoted name; it may be a keyword. */
  readonly kind: "symbol" | "word" | "string" | "variable" | "integer" | "number" | "end";
  /** With escapes resolved. */
  readonly text: string;
}

const DIGITS = String.raw`\d(?:_?\d)*`;
const WHOLE = String.raw`(?:0|[1-9](?:_?\d)*)`;
const NAME_CHARACTER = String.raw`[^?%$.[\]{}()|&!=<>@#,*:\-+/\\" \t\n\r\f]`;

const SPACE = /(?:[ \t\n\r\f]+|\/\*.*?\*\/)*/sy;
const PATTERNS: readonly (readonly [Token["kind"], RegExp])[] = [
  ["integer", /(0[xX][\da-fA-F](?:_?[\da-fA-F])*|0[oO][0-7](?:_?[0-7])*|0[bB][01](?:_?[01])*)/y],
  ["integer", new RegExp(`(${WHOLE})(?![\\d_.eE])`, "y")],
  ["number", new RegExp(`((?:${WHOLE}(?:\\.(?:${DIGITS})?)?|\\.${DIGITS})(?:[eE][+-]?${DIGITS})?)`, "y")],
  ["string", /"((?:[^"\\]+(?=["\\])|\\.)*)"/sy],
  ["variable", /\$"((?:[^"\\]+(?=["\\])|\\.)*)"/sy],
  ["variable", new RegExp(`\\$(${NAME_CHARACTER}+)`, "y")],
  ["word", new RegExp(`((?:${NAME_CHARACTER}|\\\\u\\{\\w*\\}|\\\\.)+)`, "y")],
  ["symbol", /(&&|\|\||\*\*|[<>=!]=|<>|[^"\\])/y],
];
const JUNK = new RegExp(NAME_CHARACTER, "y");

const ESCAPE = /\\(?:u([\da-fA-F]{4})|u\{([\da-fA-F]{1,6})\}|x([\da-fA-F]{2})|(.))/gs;
const CONTROL_ESCAPES = new Map(Object.entries({ b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }));

function unescape(written: string): string {
  const text = written.replace(
    ESCAPE,
    (_, short?: string, braced?: string, byte?: string, other?: string) => {
      if (other === "u" || other === "x")
        throw pathSyntaxError(`invalid escape sequence \\${other} in jsonpath input`);
      if (other !== undefined) return CONTROL_ESCAPES.get(other) ?? other;
      const code = Number.parseInt((short ?? braced ?? byte)!, 16);
      if (code > 0x10ffff) throw new SqlError(SqlState.syntaxError, "invalid Unicode code point");
      return String.fromCodePoint(code);
    },
  );
  return checkRepresentable(text);
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function tokenAt(path: string, offset: number): Token & { end: number } {
  for (const [kind, pattern] of PATTERNS) {
    const match = matchAt(pattern, path, offset);
    if (!match) continue;
    const end = pattern.lastIndex;
    if ((kind === "integer" || kind === "number") && matchAt(JUNK, path, end))
      throw pathSyntaxError(`trailing junk after numeric literal at or near "${match[0]}" of jsonpath input`);
    return { kind, text: unescape(match[1]), end };
  }
  throw pathSyntaxError("unterminated quoted string at end of jsonpath input");
}

export function tokenize(path: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; ;) {
    offset += matchAt(SPACE, path, offset)![0].length;
    if (offset === path.length) return [...tokens, { kind: "end", text: "" }];
    const token = tokenAt(path, offset);
    pushPiece(tokens, token);
    offset = token.end;
  }
}
