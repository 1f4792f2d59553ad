// Functions that join, pad, repeat or rewrite text.
import { findCast } from "../../core/cast.js";
import type { Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import type { Value } from "../../core/value.js";
import { characterCount, characterOffset } from "../../types/characters.js";
import { int4 } from "../../types/integer.js";
import { any, anynonarray } from "../../types/pseudo.js";
import { text } from "../../types/text.js";
import { checkExpandedLength, checkValueLength, invalidParameter } from "../../types/value-errors.js";
import { operator, pure, rememberLast } from "../declare.js";

export function concatenate(left: string, right: string): string {
  checkValueLength(left.length + right.length);
  return left + right;
}

/** For so few, `+` is faster than `join`. For many, its tree of strings would take too much memory. */
const MAX_CONCATENATED_PARTS = 32;

/** Joins texts, unless the result would be too long. */
export function joinTexts(parts: readonly string[], separator: string): string {
  let length = 0;
  for (const part of parts) length += part.length + separator.length;
  checkValueLength(length);
  if (parts.length > MAX_CONCATENATED_PARTS) return parts.join(separator);
  let joined = parts[0] ?? "";
  for (let index = 1; index < parts.length; index++) joined += separator + parts[index];
  return joined;
}

operator("||", "textcat", [text, text], text, concatenate);

/** What `::text` gives, which for a few types, such as boolean, is not what they print as. */
export function castToText(type: SqlType): (value: NonNullable<Value>, environment: Environment) => string {
  const cast = findCast(type, text)?.fn?.bind({ argTypes: [type], returnType: text, constants: [undefined] });
  return cast ? (value, environment) => cast.run.call(environment, value) as string : type.format;
}

scalar({
  name: "textanycat",
  operator: "||",
  args: [text, anynonarray],
  returns: text,
  volatility: "stable",
  bind({ argTypes }) {
    const asText = castToText(argTypes[1]);
    return {
      run(left, right) {
        return concatenate(left, asText(right, this));
      },
    };
  },
});

scalar({
  name: "anytextcat",
  operator: "||",
  args: [anynonarray, text],
  returns: text,
  volatility: "stable",
  bind({ argTypes }) {
    const asText = castToText(argTypes[0]);
    return {
      run(left, right) {
        return concatenate(asText(left, this), right);
      },
    };
  },
});

/** Leaves NULLs out. */
function join(
  types: readonly SqlType[],
  values: Value[],
  separator: string,
  environment: Environment,
): string {
  let joined: string | undefined;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (value === null) continue;
    const part = types[index].format(value, environment);
    joined = joined === undefined ? part : concatenate(joined + separator, part);
  }
  return joined ?? "";
}

const takesAnything = { variadic: true, strict: false, volatility: "stable", returns: text } as const;

scalar({
  name: "concat",
  args: [any],
  ...takesAnything,
  bind: ({ argTypes }) => ({
    run(...values) {
      return join(argTypes, values, "", this);
    },
  }),
});

scalar({
  name: "concat_ws",
  args: [text, any],
  ...takesAnything,
  bind({ argTypes }) {
    const types = argTypes.slice(1);
    return {
      run(separator, ...values) {
        return separator === null ? null : join(types, values, separator, this);
      },
    };
  },
});

pure("repeat", [text, int4], text, (value, count) => {
  checkExpandedLength(value.length * count);
  return value.repeat(Math.max(count, 0));
});

export function pad(value: string, length: number, fill: string, onLeft: boolean): string {
  const missing = length - characterCount(value);
  if (missing <= 0 || fill === "") return value.slice(0, characterOffset(value, Math.max(length, 0)));
  checkExpandedLength(length);
  if (fill.length === 1) return onLeft ? fill.repeat(missing) + value : value + fill.repeat(missing);
  const repeated = fill.repeat(Math.ceil(missing / characterCount(fill)));
  const padding = repeated.slice(0, characterOffset(repeated, missing));
  return onLeft ? padding + value : value + padding;
}

for (const [name, onLeft] of Object.entries({ lpad: true, rpad: false })) {
  pure(name, [text, int4], text, (value, length) => pad(value, length, " ", onLeft));
  pure(name, [text, int4, text], text, (value, length, fill) => pad(value, length, fill, onLeft));
}

/** Joins many short parts without keeping a string node for each. */
export class TextBuilder {
  #text = "";
  readonly #pending: string[] = [];
  #length = 0;
  #count = 0;

  add(part: string): void {
    checkValueLength((this.#length += part.length));
    if (++this.#count <= MAX_CONCATENATED_PARTS) this.#text += part;
    else if (this.#pending.push(part) === 4096) this.#text += this.#pending.splice(0).join("");
  }

  finish(): string {
    return this.#pending.length === 0 ? this.#text : this.#text + this.#pending.join("");
  }
}

pure("replace", [text, text, text], text, (value, from, to) => {
  if (from === "" || !value.includes(from)) return value;
  const result = new TextBuilder();
  let copied = 0;
  for (let found; (found = value.indexOf(from, copied)) >= 0; copied = found + from.length)
    result.add(value.slice(copied, found) + to);
  result.add(value.slice(copied));
  return result.finish();
});

/** Each character's first position. */
function positionsOf(characters: string): Map<number, number> {
  return new Map(
    Array.from(characters, (character, index) => [character.codePointAt(0)!, index] as const).reverse(),
  );
}

scalar({
  name: "translate",
  args: [text, text, text],
  returns: text,
  bind() {
    const positionsIn = rememberLast(positionsOf);
    const charactersOf = rememberLast((characters: string) => Array.from(characters));
    return {
      run(value, from, to) {
        const positions = positionsIn(from);
        const replacements = charactersOf(to);
        const result = new TextBuilder();
        let copied = 0;
        for (let offset = 0; offset < value.length;) {
          const code = value.codePointAt(offset)!;
          const position = positions.get(code);
          if (position !== undefined)
            result.add(value.slice(copied, offset) + (replacements[position] ?? ""));
          offset += code > 0xffff ? 2 : 1;
          if (position !== undefined) copied = offset;
        }
        return result.finish() + value.slice(copied);
      },
    };
  },
});

pure("reverse", [text], text, (value) => {
  const units = Buffer.from(value, "utf16le").reverse().swap16().toString("utf16le");
  return units.replace(/([\udc00-\udfff])([\ud800-\udbff])/g, "$2$1");
});

pure("ascii", [text], int4, (value) => value.codePointAt(0) ?? 0);
pure("chr", [int4], text, (code) => {
  const refuse = (message: string): SqlError => new SqlError(SqlState.programLimitExceeded, message);
  if (code < 0) throw invalidParameter("character number must be positive");
  if (code === 0) throw refuse("null character not permitted");
  if (code > 0x10ffff) throw refuse(`requested character too large for encoding: ${code}`);
  if (code >= 0xd800 && code <= 0xdfff) throw refuse(`requested character not valid for encoding: ${code}`);
  return String.fromCodePoint(code);
});
