// ltree, a path of labels, and lquery, a pattern for such paths. Both are held as their text.

import { SqlError, SqlState } from "../../core/errors.js";
import { defineType, type SqlType } from "../../core/type.js";
import { versionedText } from "../../json/types.js";
import { compareText, plainText, textOrdering } from "../../types/text.js";

const LABEL = String.raw`[\p{Alphabetic}\p{Nd}_-]+`;
const IS_LABEL = new RegExp(`^${LABEL}$`, "u");
const VARIANT = new RegExp(`^(${LABEL})([*@%]*)$`, "u");
const MAX_LABELS = 65_535;
const MAX_LABEL_LENGTH = 1000;

export const labelsOf = (path: string): string[] => (path === "" ? [] : path.split("."));

const malformed = (typeName: string, text: string): SqlError =>
  new SqlError(SqlState.syntaxError, `${typeName} syntax error in "${text}"`);

export function pathOf(labels: readonly string[]): string {
  if (labels.length <= MAX_LABELS) return labels.join(".");
  throw new SqlError(
    SqlState.programLimitExceeded,
    `number of ltree labels (${labels.length}) exceeds the maximum allowed (${MAX_LABELS})`,
  );
}

export function parsePath(text: string): string {
  const labels = labelsOf(text);
  if (!labels.every((label) => IS_LABEL.test(label))) throw malformed("ltree", text);
  if (labels.some((label) => Array.from(label).length > MAX_LABEL_LENGTH))
    throw new SqlError(SqlState.nameTooLong, "label string is too long");
  return pathOf(labels);
}

export interface Variant {
  readonly label: string;
  /** `*` matches by prefix, `@` without case, and `%` word by word. */
  readonly flags: string;
}

/** Matches from `min` to `max` labels. Without variants it is `*`, and any label will do. */
export interface Level {
  readonly variants?: readonly Variant[];
  readonly isNegated: boolean;
  readonly min: number;
  readonly max: number;
  /** As it is printed. */
  readonly text: string;
}

function parseLevel(written: string, whole: string): Level {
  const [, negation, body, count] = /^(!?)([^{]+)(?:\{(\d*,?\d*)\})?$/.exec(written) ?? [];
  if (body === undefined || count === "" || (negation && body === "*")) throw malformed("lquery", whole);
  const [low, high = low] = (count ?? (body === "*" ? "," : "1")).split(",");
  const [min, max] = [Number(low), high === "" ? MAX_LABELS : Number(high)];
  if (max > MAX_LABELS)
    throw new SqlError(
      SqlState.programLimitExceeded,
      `lquery's limit exceeds the maximum allowed (${MAX_LABELS})`,
    );
  if (min > max) throw malformed("lquery", whole);
  const bounds = min === max ? `{${min}}` : `{${min || ""},${max === MAX_LABELS ? "" : max}}`;
  if (body === "*") return { isNegated: false, min, max, text: bounds === "{,}" ? body : body + bounds };

  const variants = body.split("|").map((variant) => {
    const [, label, flags] = VARIANT.exec(variant) ?? [];
    if (label === undefined) throw malformed("lquery", whole);
    return { label, flags: ["%", "@", "*"].filter((flag) => flags.includes(flag)).join("") };
  });
  const text =
    negation +
    variants.map(({ label, flags }) => label + flags).join("|") +
    (count === undefined ? "" : bounds);
  return { variants, isNegated: negation !== "", min, max, text };
}

export const levelsOf = (pattern: string): Level[] =>
  pattern.split(".").map((level) => parseLevel(level, pattern));

function defineTextual(
  name: string,
  oid: number,
  parse: (text: string) => string,
  ordering?: SqlType<string>["ordering"],
): SqlType<string> {
  return defineType<string>({
    ...plainText,
    ...versionedText(name, parse),
    oid,
    arrayOid: oid + 1,
    name,
    extension: "ltree",
    category: "U",
    parse,
    ordering,
  });
}

/** Paths sort label by label, so the dot must come before every character of a label. */
const sortable = (path: string): string => path.replaceAll(".", " ");

export const ltree = defineTextual("ltree", 13956, parsePath, {
  compare: (left, right) => compareText(sortable(left), sortable(right)),
  encodeKey: (path) => textOrdering.encodeKey(sortable(path)),
});

export const lquery = defineTextual("lquery", 13958, (pattern) =>
  levelsOf(pattern)
    .map(({ text }) => text)
    .join("."),
);
