// Collations. Text is stored, hashed and keyed by code point whatever its collation, which is sound for
// equality because every collation here is deterministic. Only ordering goes through a locale.
import { scalar } from "../core/function.js";
import { baseType, defineTypeConstructor, type SqlType, type TypeDeclaration } from "../core/type.js";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import { int4 } from "./integer.js";
import { any, anyelement } from "./pseudo.js";
import { compareText, plainText, text } from "./text.js";

const ASCII_COLLATIONS = new Set(["C", "POSIX", "ucs_basic"]);
const CODE_POINT_COLLATIONS = new Set([
  ...ASCII_COLLATIONS,
  "default",
  "pg_c_utf8",
  "pg_unicode_fast",
  "C.utf8",
]);

/** The locale of a collation such as `de-DE-x-icu` or `de_DE.utf8`. Undefined for one that sorts by code point. */
export function localeOf(collation: string): string | undefined {
  if (CODE_POINT_COLLATIONS.has(collation)) return undefined;
  // Intl would take the root locale to mean the machine's. English adds nothing to the root's rules.
  if (collation === "unicode" || collation === "und-x-icu") return "en";
  const locale = (/^([a-z]{2,3}(?:-[A-Z][a-z]{3})?(?:-[A-Z]{2})?)-x-icu$/.exec(collation) ??
    /^([a-z]{2,3}_[A-Z]{2})(?:\.utf8)?$/.exec(collation))?.[1].replace("_", "-");
  if (locale && Intl.Collator.supportedLocalesOf(locale).length > 0) return locale;
  throw new SqlError(SqlState.undefinedObject, `collation "${collation}" for encoding "UTF8" does not exist`);
}

/** What counts of a value of a textual type: not a `char`'s padding, nor a `citext`'s case. */
function significantPart(type: SqlType): (value: string) => string {
  const hashKey = baseType(type).ordering?.hashKey;
  return (value) => (hashKey ? (hashKey(value) as string) : value);
}

/** A textual type as a sort key under a locale. It counts as an `object`, so that nothing compares it as plain text. */
export const collatedText = defineTypeConstructor(
  "collated",
  (locale: string, type: SqlType): TypeDeclaration<string> => {
    const collator = new Intl.Collator(locale);
    const significant = significantPart(type);
    const compare = (left: string, right: string): number =>
      collator.compare(left, right) || compareText(left, right);
    return {
      ...plainText,
      oid: text.oid,
      arrayOid: 0,
      name: "text",
      category: "S",
      representation: "object",
      ordering: {
        compare: (left, right) => compare(significant(left), significant(right)),
        hashKey: significant,
        encodeKey() {
          throw unsupported("a key in a locale's order");
        },
      },
    };
  },
);

/** Gives its argument under the call's type, which is `collatedText` or, on the way back, text. */
export const retype = scalar({
  schema: "internal",
  name: "retype",
  args: [any],
  returns: any,
  run: (value) => value,
});

/** `value COLLATE name`. It changes no value, and only marks the expression. */
export const collate = scalar({
  schema: "internal",
  name: "collate",
  args: [anyelement, text],
  returns: anyelement,
  run: (value) => value,
});

export const compareCollated = scalar({
  schema: "internal",
  name: "compare_collated",
  args: [any, any, text],
  returns: int4,
  bind({ argTypes, constants }) {
    const ordering = collatedText(constants[2] as string, argTypes[0]).ordering!;
    return { run: (left, right) => ordering.compare(left as string, right as string) };
  },
});

/** `upper` or `lower` under a collation, which is the last argument. */
export const changeCase = scalar({
  schema: "internal",
  name: "change_case",
  args: [text, text, text],
  returns: text,
  bind({ constants: [, direction, collation] }) {
    const locale = localeOf(collation as string) ?? "en";
    const change = (value: string): string =>
      direction === "upper" ? value.toLocaleUpperCase(locale) : value.toLocaleLowerCase(locale);
    return {
      run: ASCII_COLLATIONS.has(collation as string)
        ? (value) => value.replace(/[a-zA-Z]+/g, change)
        : change,
    };
  },
});

/** Whether `upper` and `lower` differ under it from what they do by default. */
export const hasOwnCaseRules = (collation: string): boolean =>
  ASCII_COLLATIONS.has(collation) || collation === "pg_unicode_fast" || localeOf(collation) !== undefined;
