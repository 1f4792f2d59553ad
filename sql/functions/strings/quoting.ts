// Functions that write SQL text: the quote_ family and format(), and parse_ident, which reads it.
import { quoteIdentifier, quoteString } from "../../catalog/identifiers.js";
import type { Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar, type CallSite } from "../../core/function.js";
import type { Value } from "../../core/value.js";
import { arrayOf, makeArray } from "../../types/array.js";
import { bool } from "../../types/boolean.js";
import { characterCount, trimSpace } from "../../types/characters.js";
import { int4, INT4_MAX } from "../../types/integer.js";
import { any, anyelement } from "../../types/pseudo.js";
import { text } from "../../types/text.js";
import { invalidParameter, outOfRange } from "../../types/value-errors.js";
import { pure, rememberLast } from "../declare.js";
import { castToText, pad, TextBuilder } from "./building.js";

/** Reads the same whatever `standard_conforming_strings` is. */
export function quoteNullable(value: string | null): string {
  if (value === null) return "NULL";
  return value.includes("\\") ? `E${quoteString(value.replaceAll("\\", "\\\\"))}` : quoteString(value);
}

pure("quote_ident", [text], text, quoteIdentifier);

for (const [name, strict] of Object.entries({ quote_literal: true, quote_nullable: false })) {
  scalar({ name, args: [text], returns: text, strict, run: quoteNullable });
  scalar({
    name,
    args: [anyelement],
    returns: text,
    strict,
    volatility: "stable",
    bind({ argTypes }) {
      const asText = castToText(argTypes[0]);
      return {
        run(value) {
          return quoteNullable(value === null ? null : asText(value, this));
        },
      };
    },
  });
}

/** `%[position$][-][width | * | *position$]type`, or `%%`. */
const SPECIFIER = /%(?:%|(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)(\$?))?)?(.?))/gsu;
const PERCENT_HINT = { hint: 'For a single "%" use "%%".' };

function checkedNumber(digits: string | number): number {
  if (Math.abs(Number(digits)) > INT4_MAX) throw outOfRange("number is out of range");
  return Number(digits);
}

/** Literal text, and what `SPECIFIER` matched. */
type Template = readonly (string | string[])[];

function parseTemplate(template: string): Template {
  const parts: (string | string[])[] = [];
  let copied = 0;
  for (const match of template.matchAll(SPECIFIER)) {
    parts.push(template.slice(copied, match.index), [...match]);
    copied = match.index + match[0].length;
  }
  return [...parts, template.slice(copied)];
}

function convert(type: string, value: string | null): string {
  if (type === "s") return value ?? "";
  if (type === "L") return quoteNullable(value);
  if (value !== null) return quoteIdentifier(value);
  throw new SqlError(SqlState.nullValueNotAllowed, "null values cannot be formatted as an SQL identifier");
}

function format(parts: Template, values: readonly (string | null)[], environment: Environment): string {
  let next = 0;
  function take(position: string | undefined): string | null {
    if (position !== undefined) next = checkedNumber(position) - 1;
    if (next < 0) throw invalidParameter("format specifies argument 0, but arguments are numbered from 1");
    if (next >= values.length) throw invalidParameter("too few arguments for format()");
    return values[next++];
  }
  function expand([whole, position, minus, digits, star, starPosition, dollar, type]: string[]): string {
    if (whole === "%%") return "%";
    if (starPosition && !dollar) throw invalidParameter('width argument position must be ended by "$"');
    if (type === "") throw invalidParameter("unterminated format() type specifier", PERCENT_HINT);
    if (!"sIL".includes(type))
      throw invalidParameter(`unrecognized format() type specifier "${type}"`, PERCENT_HINT);
    const width = checkedNumber(star ? int4.parse(take(starPosition) ?? "0", environment) : (digits ?? 0));
    const converted = convert(type, take(position));
    if (width === 0) return converted;
    return pad(converted, Math.max(Math.abs(width), characterCount(converted)), " ", !minus && width > 0);
  }
  const result = new TextBuilder();
  for (const part of parts) result.add(typeof part === "string" ? part : expand(part));
  return result.finish();
}

function bindFormat({ argTypes }: CallSite): {
  run(this: Environment, template: string | null, ...values: Value[]): string | null;
} {
  const parsed = rememberLast(parseTemplate);
  return {
    run(template, ...values) {
      if (template === null) return null;
      const texts = values.map((value, index) =>
        value === null ? null : argTypes[index + 1].format(value, this),
      );
      return format(parsed(template), texts, this);
    },
  };
}

const formatting = {
  name: "format",
  returns: text,
  strict: false,
  volatility: "stable",
  bind: bindFormat,
} as const;
scalar({ ...formatting, args: [text] });
scalar({ ...formatting, args: [text, any], variadic: true });

const NAME_PART =
  /[ \t\n\r\f\v]*(?:"((?:[^"]|"")+)"(?!")|([A-Za-z_\P{ASCII}][\w$\P{ASCII}]*))[ \t\n\r\f\v]*(\.?)/uy;

scalar({
  name: "parse_ident",
  args: [text, bool],
  argNames: ["str", "strict"],
  defaults: [true],
  returns: arrayOf(text),
  run(qualified, strict) {
    const parts: string[] = [];
    NAME_PART.lastIndex = 0;
    for (let match; (match = NAME_PART.exec(qualified));) {
      const [, quoted, bare, dot] = match;
      parts.push(
        quoted?.replaceAll('""', '"') ?? bare.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
      );
      if (dot) continue;
      if (strict && trimSpace(qualified.slice(NAME_PART.lastIndex)) !== "") break;
      return makeArray(parts);
    }
    throw invalidParameter(`string is not a valid identifier: "${qualified}"`);
  },
});
