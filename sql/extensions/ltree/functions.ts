// The operators and functions of ltree.

import type { SqlArray } from "../../arrays/value.js";
import { defineComparisons } from "../../core/comparison.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar } from "../../core/function.js";
import { declarationsIn, rememberLast } from "../../functions/declare.js";
import { lowerCase } from "../../functions/strings/letter-case.js";
import { arrayOf } from "../../types/array.js";
import { bool } from "../../types/boolean.js";
import { int4 } from "../../types/integer.js";
import { text } from "../../types/text.js";
import { invalidParameter } from "../../types/value-errors.js";
import { labelsOf, levelsOf, lquery, ltree, parsePath, pathOf, type Level, type Variant } from "./types.js";

const schema = "ltree";
const { pure, operator } = declarationsIn(schema);
const paths = arrayOf(ltree);

function matchesVariant({ label: written, flags }: Variant, given: string): boolean {
  const [wanted, label] = flags.includes("@") ? [lowerCase(written), lowerCase(given)] : [written, given];
  const fits = (part: string, whole: string): boolean =>
    flags.includes("*") ? whole.startsWith(part) : whole === part;
  if (!flags.includes("%")) return fits(wanted, label);
  return wanted
    .split("_")
    .filter(Boolean)
    .every((part) => label.split("_").some((word) => fits(part, word)));
}

/** Follows all the ways to match at once, so it costs levels times labels. */
function matches(levels: readonly Level[], path: string): boolean {
  const labels = labelsOf(path);
  let reached = [0];
  for (const { variants, isNegated, min, max } of levels) {
    const accepts = (label: string): boolean =>
      !variants || variants.some((variant) => matchesVariant(variant, label)) !== isNegated;
    const next: number[] = [];
    let runEnd = 0;
    for (const start of reached) {
      runEnd = Math.max(runEnd, start);
      while (runEnd < labels.length && runEnd < start + max && accepts(labels[runEnd])) runEnd++;
      for (let end = Math.max(start + min, (next.at(-1) ?? -1) + 1); end <= runEnd; end++) next.push(end);
    }
    reached = next;
  }
  return reached.at(-1) === labels.length;
}

const compiled = rememberLast(levelsOf);
const fitsPattern = (path: string, pattern: string): boolean => matches(compiled(pattern), path);
const isAncestor = (above: string, below: string): boolean =>
  above === "" || below === above || below.startsWith(`${above}.`);
const joined = (left: string, right: string): string => pathOf([...labelsOf(left), ...labelsOf(right)]);

function itemsIn({ elements }: SqlArray): readonly string[] {
  if (elements.includes(null))
    throw new SqlError(SqlState.nullValueNotAllowed, "array must not contain nulls");
  return elements as string[];
}

defineComparisons("ltree_", bool, ltree);
operator("@>", "ltree_isparent", [ltree, ltree], bool, isAncestor);
operator("<@", "ltree_risparent", [ltree, ltree], bool, (below, above) => isAncestor(above, below));
operator("~", "ltq_regex", [ltree, lquery], bool, fitsPattern);
operator("~", "ltq_rregex", [lquery, ltree], bool, (pattern, path) => fitsPattern(path, pattern));
operator("?", "lt_q_regex", [ltree, arrayOf(lquery)], bool, (path, patterns) =>
  itemsIn(patterns).some((pattern) => fitsPattern(path, pattern)),
);
operator("||", "ltree_addltree", [ltree, ltree], ltree, joined);
operator("||", "ltree_addtext", [ltree, text], ltree, (left, right) => joined(left, parsePath(right)));
operator("||", "ltree_textadd", [text, ltree], ltree, (left, right) => joined(parsePath(left), right));

for (const [symbol, commuted, name, right, test] of [
  ["@>", "<@", "ltree_isparent", ltree, isAncestor],
  ["<@", "@>", "ltree_risparent", ltree, (below: string, above: string) => isAncestor(above, below)],
  ["~", "~", "ltq_regex", lquery, fitsPattern],
] as const) {
  const first = (array: SqlArray, other: string): string | null =>
    itemsIn(array).find((path) => test(path, other)) ?? null;
  operator(symbol, `_${name}`, [paths, right], bool, (array, other) => first(array, other) !== null);
  operator(
    commuted,
    `_${name}_commuted`,
    [right, paths],
    bool,
    (other, array) => first(array, other) !== null,
  );
  operator(`?${symbol}`, `_${name}_first`, [paths, right], ltree, first);
}

function slice(labels: readonly string[], start: number, end: number): string {
  if (start < 0 || start >= labels.length || start > end) throw invalidParameter("invalid positions");
  return pathOf(labels.slice(start, end));
}

/** A negative offset counts from the end, and a negative length leaves so many labels off it. */
function subpath(path: string, offset: number, length = Infinity): string {
  const labels = labelsOf(path);
  const start = offset < 0 ? labels.length + offset : offset;
  return slice(labels, start, length < 0 ? labels.length + length : start + length);
}

function index(path: string, part: string, offset = 0): number {
  const [labels, wanted] = [labelsOf(path), labelsOf(part)];
  const from = offset < 0 ? labels.length + offset : offset;
  return labels.findIndex(
    (_, start) =>
      start >= from && part !== "" && wanted.every((label, position) => labels[start + position] === label),
  );
}

/** The longest path that is above them all and is none of them. */
function commonAncestor(all: readonly string[]): string | null {
  if (all.length === 0 || all.includes("")) return null;
  const [first, ...others] = all.map((path) => labelsOf(path).slice(0, -1));
  const differing = first.findIndex((label, position) => others.some((other) => other[position] !== label));
  return pathOf(differing < 0 ? first : first.slice(0, differing));
}

pure("nlevel", [ltree], int4, (path) => labelsOf(path).length);
pure("subltree", [ltree, int4, int4], ltree, (path, start, end) => slice(labelsOf(path), start, end));
pure("subpath", [ltree, int4], ltree, subpath);
pure("subpath", [ltree, int4, int4], ltree, subpath);
pure("index", [ltree, ltree], int4, index);
pure("index", [ltree, ltree, int4], int4, index);
pure("text2ltree", [text], ltree, parsePath);
pure("ltree2text", [ltree], text, (path) => path);
pure("lca", [paths], ltree, (array) => commonAncestor(itemsIn(array)));
scalar({
  schema,
  name: "lca",
  args: [ltree, ltree],
  variadic: true,
  returns: ltree,
  run: (...all) => commonAncestor(all),
});
