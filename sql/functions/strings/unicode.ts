// Unicode normalization and escapes.
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar } from "../../core/function.js";
import { bool } from "../../types/boolean.js";
import { text } from "../../types/text.js";
import { invalidParameter } from "../../types/value-errors.js";
import { pure } from "../declare.js";

function normalize(value: string, form: string): string {
  if (!/^NFK?[CD]$/i.test(form)) throw invalidParameter(`invalid normalization form: ${form}`);
  return value.normalize(form.toUpperCase());
}

scalar({ name: "normalize", args: [text, text], defaults: ["NFC"], returns: text, run: normalize });
scalar({
  name: "is_normalized",
  args: [text, text],
  defaults: ["NFC"],
  returns: bool,
  run: (value, form) => normalize(value, form) === value,
});
pure("unicode_assigned", [text], bool, (value) => !/\p{Unassigned}/u.test(value));
pure("unicode_version", [], text, () => process.versions.unicode!);

const ESCAPE = /\\(\\|u?\p{AHex}{4}|\+\p{AHex}{6}|U\p{AHex}{8})?/gu;

function unescape(_: string, escape: string | undefined): string {
  if (escape === "\\") return escape;
  if (!escape) {
    throw new SqlError(SqlState.syntaxError, "invalid Unicode escape", {
      hint: "Unicode escapes must be \\XXXX, \\+XXXXXX, \\uXXXX, or \\UXXXXXXXX.",
    });
  }
  const digits = escape.replace(/^[u+U]/, "");
  const code = Number.parseInt(digits, 16);
  if (code === 0 || code > 0x10ffff) throw invalidParameter(`invalid Unicode code point: ${digits}`);
  return String.fromCodePoint(code);
}

pure("unistr", [text], text, (value) => {
  const result = value.replace(ESCAPE, unescape);
  if (/\p{Surrogate}/u.test(result))
    throw new SqlError(SqlState.syntaxError, "invalid Unicode surrogate pair");
  return result;
});
