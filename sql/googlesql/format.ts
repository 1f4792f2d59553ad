// FORMAT, which is printf with `%t` for a value as text and `%T` for it as a literal.
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Integer, Row, Value } from "../core/value.js";
import type { Timestamp } from "../datetime/instant.js";
import { date, interval, timestamptz, type Interval } from "../datetime/types.js";
import { jsonb } from "../json/types.js";
import { round, trimScale } from "../numeric/decimal.js";
import { decimalToNumber, formatDecimal } from "../numeric/formats.js";
import type { SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { characterCount, characterOffset } from "../types/characters.js";
import { numeric, type Decimal } from "../types/numeric.js";
import { any } from "../types/pseudo.js";
import { text } from "../types/text.js";
import { checkValueLength, invalidParameter } from "../types/value-errors.js";
import { formatFloat } from "./casts.js";
import { isFloat } from "./comparisons.js";
import { inGoogleSql } from "./declare.js";
import { formatInterval } from "./intervals.js";
import { toJson } from "./json.js";
import { formatTimestamp } from "./time.js";

const SPECIFIER = /%([-+ #0']*)(\d+|\*)?(?:\.(\d*|\*))?(.?)/gsu;
const MAX_FLOAT_DIGITS = 100;
const ESCAPES = new Map(Object.entries({ "\n": "n", "\r": "r", "\t": "t" }));

function escaped(value: string, special: RegExp): string {
  return value.replace(special, (character) => {
    const hex = `x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
    return `\\${"\\\"'".includes(character) ? character : (ESCAPES.get(character) ?? hex)}`;
  });
}

function quoted(value: string, isBytes = false): string {
  const quote = value.includes('"') && !value.includes("'") ? "'" : '"';
  return (
    quote + escaped(value, new RegExp(`[\\\\${quote}]|[^ -~${isBytes ? "" : "\\x80-\\uffff"}]`, "g")) + quote
  );
}

function shown(value: Value, type: SqlType, asLiteral: boolean): string {
  if (value === null) return "NULL";
  const labelled = (label: string, spelling: string): string =>
    asLiteral ? `${label} ${quoted(spelling)}` : spelling;
  if (type.element)
    return `[${(value as SqlArray).elements.map((item) => shown(item, type.element!, asLiteral)).join(", ")}]`;
  if (type.fields) {
    const fields = type.fields.map((field, index) => shown((value as Row)[index], field.type, asLiteral));
    return `${asLiteral && fields.length < 2 ? "STRUCT" : ""}(${fields.join(", ")})`;
  }
  if (isFloat(type)) {
    const spelling = formatFloat(value as number, type as SqlType<number>).replace(/^-?\d+$/, "$&.0");
    return asLiteral && !Number.isFinite(value) ? `CAST("${spelling}" AS FLOAT64)` : spelling;
  }
  if (type === bytea) {
    const bytes = (value as Buffer).toString("latin1");
    return asLiteral ? `b${quoted(bytes, true)}` : escaped(bytes, /\\|[^ -~]/g);
  }
  if (type === bool) return value ? "true" : "false";
  if (type === numeric) return labelled("NUMERIC", formatDecimal(trimScale(value as Decimal)));
  if (type === timestamptz)
    return labelled("TIMESTAMP", formatTimestamp(value as Timestamp, asLiteral ? "UTC" : undefined));
  if (type === jsonb) return labelled("JSON", toJson(value, type));
  if (type === interval)
    return labelled("INTERVAL", formatInterval(value as Interval)) + (asLiteral ? " YEAR TO SECOND" : "");
  const spelling = type.format(value, DEFAULT_ENVIRONMENT);
  if (type === date) return labelled("DATE", spelling);
  return asLiteral && type.category !== "N" ? quoted(spelling) : spelling;
}

/** JavaScript's `toFixed` rounds a tie up and gives up at 1e21, where C rounds the exact value to even. */
function fixedDigits(value: number, places: number): string {
  const exact =
    value < 1e21 ? value.toFixed(MAX_FLOAT_DIGITS) : `${BigInt(value)}.${"0".repeat(MAX_FLOAT_DIGITS)}`;
  const end = exact.indexOf(".") + 1 + places;
  const kept = exact.slice(0, end).replace(/\.$/, "");
  return value >= 1e21 || (/^50*$/.test(exact.slice(end)) && /[02468]$/.test(kept))
    ? kept
    : value.toFixed(places);
}

function floatDigits(value: number, conversion: string, places: number, keepsZeros: boolean): string {
  if (!Number.isFinite(value)) return formatFloat(value);
  if (places > MAX_FLOAT_DIGITS) throw invalidParameter(`a precision must be at most ${MAX_FLOAT_DIGITS}`);
  if (conversion === "f") return fixedDigits(value, places);
  if (conversion === "e") return value.toExponential(places).replace(/(?<=e[-+])\d$/, "0$&");
  const significant = places || 1;
  const exponent = Number(value.toExponential(significant - 1).split("e")[1]);
  const isFixed = exponent >= -4 && exponent < significant;
  const digits = floatDigits(
    value,
    isFixed ? "f" : "e",
    significant - 1 - (isFixed ? exponent : 0),
    keepsZeros,
  );
  return keepsZeros ? digits : digits.replace(/(?:\.0*|(\.\d*?)0+)(?=e|$)/, "$1");
}

/** The sign or prefix, and the digits. */
function numberParts(
  value: Value,
  type: SqlType,
  conversion: string,
  flags: string,
  precision?: number,
): [string, string] {
  const radix = conversion === "x" ? 16 : conversion === "o" ? 8 : "di".includes(conversion) ? 10 : undefined;
  const isInteger = type.category === "N" && type.representation === "integer";
  if (radix ? !isInteger : !isFloat(type) && type !== numeric)
    throw invalidParameter(`invalid type ${type.displayName} for the format specifier %${conversion}`);
  const approximate = type === numeric ? decimalToNumber(value as Decimal) : Number(value);
  let digits: string;
  if (radix)
    digits = (value as Integer)
      .toString(radix)
      .replace("-", "")
      .padStart(precision ?? 0, "0");
  else if (type === numeric && conversion === "f")
    digits = formatDecimal(round(value as Decimal, precision ?? 6)).replace("-", "");
  else digits = floatDigits(Math.abs(approximate), conversion, precision ?? 6, flags.includes("#"));
  if (flags.includes("'")) {
    const group = new RegExp(`\\B(?=(\\w{${(radix ?? 10) === 10 ? 3 : 4}})+$)`, "g");
    digits = digits.replace(radix ? /^\w{1,100}/ : /^\d+/, (whole) =>
      whole.replace(group, radix === 16 ? ":" : ","),
    );
  }
  const isNegative = approximate < 0 || Object.is(approximate, -0);
  const sign = isNegative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
  const prefix =
    flags.includes("#") && approximate !== 0 ? (radix === 16 ? "0x" : radix === 8 ? "0" : "") : "";
  return [sign + prefix, digits];
}

function formatted(
  value: Value,
  type: SqlType,
  conversion: string,
  flags: string,
  width: number,
  precision?: number,
): string {
  checkValueLength(Math.max(Math.abs(width), precision ?? 0));
  let result: string;
  const padsRight = flags.includes("-") || width < 0;
  if ("tTspP".includes(conversion)) {
    if (
      conversion === "s"
        ? typeof value !== "string" || type === jsonb
        : /p/i.test(conversion) && type !== jsonb
    )
      throw invalidParameter(`invalid type ${type.displayName} for the format specifier %${conversion}`);
    result = shown(value, type, conversion === "T");
    result = result.slice(0, characterOffset(result, precision ?? Infinity));
  } else {
    const [sign, digits] = numberParts(value, type, conversion.toLowerCase(), flags, precision);
    result = sign + (flags.includes("0") && !padsRight ? digits.padStart(width - sign.length, "0") : digits);
    if (/[XEFG]/.test(conversion)) result = result.toUpperCase();
  }
  const padding = " ".repeat(Math.max(0, Math.abs(width) - characterCount(result)));
  return padsRight ? result + padding : padding + result;
}

function format(template: string, values: readonly Value[], types: readonly SqlType[]): string | null {
  let used = 0;
  let isNull = false;
  function next(): number {
    if (used === values.length) throw invalidParameter("too few arguments to FORMAT");
    return used++;
  }
  function amount(written: string | undefined): number | undefined {
    if (written !== "*") return written === undefined ? undefined : Number(written);
    const index = next();
    if (types[index].representation !== "integer")
      throw invalidParameter("a width or precision must be an INT64");
    isNull ||= values[index] === null;
    return Number(values[index]);
  }
  const result = template.replace(SPECIFIER, (written, flags: string, ...rest: (string | undefined)[]) => {
    const conversion = rest[2]!;
    if (written === "%%") return "%";
    if (!/^[dioxXfFeEgGstTpP]$/.test(conversion))
      throw invalidParameter(`invalid format specifier "${written}"`);
    const [width = 0, precision] = [amount(rest[0]), amount(rest[1])];
    const index = next();
    isNull ||= values[index] === null && conversion.toLowerCase() !== "t";
    return isNull
      ? ""
      : formatted(
          values[index],
          types[index],
          conversion,
          flags,
          width,
          precision! < 0 ? undefined : precision,
        );
  });
  if (used < values.length) throw invalidParameter("too many arguments to FORMAT");
  return isNull ? null : result;
}

for (const args of [[text], [text, any]]) {
  scalar({
    ...inGoogleSql,
    name: "format",
    args,
    variadic: args.length > 1,
    strict: false,
    returns: text,
    bind: ({ argTypes }) => ({
      run: (template: Value, ...values: Value[]) =>
        template === null ? null : format(template as string, values, argTypes.slice(1)),
    }),
  });
}
