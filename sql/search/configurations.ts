// Text search configurations, which turn tokens into lexemes: `simple` lowers their case, and a language's
// also drops stop words and stems the rest.
import { defineCast } from "../core/cast.js";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import { pushPiece } from "../core/heap.js";
import { defineType, type SqlType } from "../core/type.js";
import { oid } from "../types/integer.js";
import { MAX_LEXEME_BYTES } from "./lexeme-reader.js";
import { stemmingDictionary, type Dictionary } from "./stemming.js";
import { STOP_WORDS } from "./stop-words.js";
import { tokenize, type Token } from "./tokens.js";

export type { Dictionary };

const simple: Dictionary = (word) => word.toLowerCase();

export const DEFAULT_CONFIGURATION = 13_283;

/** English comes first, for the default's OID. */
const STEMMED = [...new Set(["english", ...Object.keys(STOP_WORDS)])];

export const LANGUAGES = [
  {
    configuration: { oid: 3748, name: "simple" },
    dictionary: { oid: 3765, name: "simple" },
    normalize: simple,
  },
  ...STEMMED.map((name, position) => ({
    configuration: { oid: DEFAULT_CONFIGURATION + 2 * position, name },
    dictionary: { oid: DEFAULT_CONFIGURATION + 2 * position - 1, name: `${name}_stem` },
    normalize: stemmingDictionary(name),
  })),
];

const OTHER_LANGUAGES =
  "arabic armenian basque catalan estonian greek hindi indonesian irish lithuanian nepali romanian serbian tamil yiddish".split(
    " ",
  );

type ObjectKind = "configuration" | "dictionary";

const undefinedObject = (kind: ObjectKind, name: string | number): SqlError =>
  new SqlError(SqlState.undefinedObject, `text search ${kind} "${name}" does not exist`);

/** Only the function of its extension takes it. */
export const UNACCENT_DICTIONARY = { oid: 13954, name: "unaccent" };

function defineObjectType(kind: ObjectKind, typeOid: number, name: string): SqlType<number> {
  const objects = [
    ...LANGUAGES.map((language) => language[kind]),
    ...(kind === "dictionary" ? [UNACCENT_DICTIONARY] : []),
  ];
  const type = defineType<number>({
    oid: typeOid,
    arrayOid: typeOid + 1,
    name,
    category: "N",
    length: 4,
    representation: "integer",
    parse(text, environment) {
      if (/^\d+$/.test(text)) return oid.parse(text, environment);
      const bare = text
        .trim()
        .toLowerCase()
        .replaceAll('"', "")
        .replace(/^pg_catalog\.|^\w+\.(?=unaccent$)/, "");
      const found = objects.find((object) => object.name === bare);
      if (found) return found.oid;
      if (OTHER_LANGUAGES.includes(bare.replace(/_stem$/, "")))
        throw unsupported(`text search ${kind} "${bare}"`);
      throw undefinedObject(kind, bare);
    },
    format: (value) => objects.find((object) => object.oid === value)?.name ?? String(value),
    receive: oid.receive,
    send: oid.send,
    ordering: oid.ordering,
  });
  defineCast({ from: type, to: oid, context: "implicit" });
  defineCast({ from: oid, to: type, context: "implicit" });
  return type;
}

export const regconfig = defineObjectType("configuration", 3734, "regconfig");
export const regdictionary = defineObjectType("dictionary", 3769, "regdictionary");

export function dictionaryOf(kind: ObjectKind, objectOid: number): Dictionary {
  const language = LANGUAGES.find((candidate) => candidate[kind].oid === objectOid);
  if (language) return language.normalize;
  throw undefinedObject(kind, objectOid);
}

export interface AnalyzedToken {
  readonly token: Token;
  /** Counts words from 1, stop words included. 0 for other tokens. */
  readonly position: number;
  /** Empty for all but the words that are searched. */
  readonly lexeme: string;
}

const isTooLong = (text: string): boolean =>
  text.length > MAX_LEXEME_BYTES / 3 && Buffer.byteLength(text) > MAX_LEXEME_BYTES;

export function analyze(document: string, dictionary: Dictionary, keepsGaps = false): AnalyzedToken[] {
  const analyzed: AnalyzedToken[] = [];
  let position = 0;
  for (const token of tokenize(document, keepsGaps)) {
    const { kind, text } = token;
    if (kind === "tag" || kind === "other" || isTooLong(text))
      pushPiece(analyzed, { token, position: 0, lexeme: "" });
    else
      pushPiece(analyzed, {
        token,
        position: ++position,
        lexeme: kind === "word" ? dictionary(text) : simple(text),
      });
  }
  return analyzed;
}
