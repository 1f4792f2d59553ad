// Text that compares without regard to case.
import { defineExtremes } from "../aggregates/general.js";
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { functionWithSignature, scalar, waitingScalar, waitingTableFunction } from "../core/function.js";
import { defineType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { joinTexts } from "../functions/strings/building.js";
import { lowerCase } from "../functions/strings/letter-case.js";
import { bindLike, compileCaselessLike, LIKE_OPERATORS } from "../functions/strings/like.js";
import { position } from "../functions/strings/slicing.js";
import { bindRegexTest, REGEX_OPERATORS } from "../regex/functions.js";
import { bool } from "../types/boolean.js";
import { trimPadding } from "../types/characters.js";
import { int4 } from "../types/integer.js";
import { bpchar, compareText, plainText, text, textOrdering, varchar } from "../types/text.js";

const schema = "citext";

export const citext = defineType<string>({
  ...plainText,
  oid: 13950,
  arrayOid: 13951,
  name: "citext",
  extension: schema,
  ordering: {
    compare: (left, right) => (left === right ? 0 : compareText(lowerCase(left), lowerCase(right))),
    encodeKey: (value) => textOrdering.encodeKey(lowerCase(value)),
    hashKey: lowerCase,
  },
});

const unchanged = (value: string): string => value;

for (const type of [text, varchar, bpchar]) {
  defineCast({
    from: citext,
    to: type,
    context: type === bpchar ? "assignment" : "implicit",
    run: unchanged,
  });
  defineCast({
    from: type,
    to: citext,
    context: "assignment",
    run: type === bpchar ? trimPadding : unchanged,
  });
}
defineCast({ from: bool, to: citext, context: "assignment", run: (value) => String(value) });

defineComparisons("citext_", bool, citext);
defineExtremes(citext);

for (const pattern of [citext, text]) {
  const signature = { schema, args: [citext, pattern], returns: bool } as const;
  for (const kind of LIKE_OPERATORS) {
    const bind = (): ReturnType<typeof bindLike> => bindLike({ ...kind, compile: compileCaselessLike });
    scalar({ ...signature, name: `citext${kind.suffix}`, operator: kind.operator, bind });
  }
  for (const { operator, suffix, wanted } of REGEX_OPERATORS)
    waitingScalar({
      ...signature,
      name: `citext${suffix}`,
      operator,
      bind: () => bindRegexTest("i", wanted),
    });
}

/** Lowering a character never changes its length, so offsets in the lowered text hold for the original. */
function splitCaselessly(value: string, delimiter: string): string[] {
  if (delimiter === "") return [value];
  let offset = 0;
  return lowerCase(value)
    .split(lowerCase(delimiter))
    .map(({ length }) => value.slice(offset, (offset += length + delimiter.length) - delimiter.length));
}

scalar({
  schema,
  name: "strpos",
  args: [citext, citext],
  returns: int4,
  run: (value, part) => position(lowerCase(value), lowerCase(part)),
});
scalar({
  schema,
  name: "replace",
  args: [citext, citext, citext],
  returns: text,
  run: (value, from, to) => joinTexts(splitCaselessly(value, from), to),
});
scalar({
  schema,
  name: "split_part",
  args: [citext, citext, int4],
  returns: text,
  run: (value, delimiter, field) => splitCaselessly(value, delimiter).at(field > 0 ? field - 1 : field) ?? "",
});

/** Declares a regexp_ function for citext as the one for text, with the flag i before any that are given. */
function defineCaseless(name: string, ...otherArgs: (typeof text)[]): void {
  const args = [citext, citext, ...otherArgs];
  const original = functionWithSignature(`pg_catalog.${name}(${"text,".repeat(args.length)}text)`)!;
  const define = (original.kind === "table" ? waitingTableFunction : waitingScalar) as typeof waitingScalar;
  for (const flags of [[], [text]]) {
    define({
      schema,
      name,
      args: [...args, ...flags],
      returns: original.returns,
      bind(site) {
        const { run } = original.bind(site) as { run(...args: Value[]): never };
        return { run: (...values) => run(...values.slice(0, args.length), `i${values[args.length] ?? ""}`) };
      },
    });
  }
}

for (const name of ["regexp_match", "regexp_matches", "regexp_split_to_array", "regexp_split_to_table"])
  defineCaseless(name);
defineCaseless("regexp_replace", text);
