// Text search configurations, which turn tokens into lexemes: `simple` lowers their case, and `english`
// also drops stop words and stems the rest.
import { createRequire } from "node:module";
import type { Stemmer } from "snowball-stemmers";
import { defineCast } from "../core/cast.js";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import { defineType, type SqlType } from "../core/type.js";
import { oid } from "../types/integer.js";
import { MAX_LEXEME_BYTES } from "./lexeme-reader.js";
import { tokenize, type Token } from "./tokens.js";

/** The Snowball project's list. */
const ENGLISH_STOP_WORDS = new Set(
  `a about above after again against all am an and any are as at be because been before being below between both
  but by can did do does doing don down during each few for from further had has have having he her here hers
  herself him himself his how i if in into is it its itself just me more most my myself no nor not now of off on
  once only or other our ours ourselves out over own s same she should so some such t than that the their theirs
  them themselves then there these they this those through to too under until up very was we were what when where
  which while who whom why will with you your yours yourself yourselves`.split(/\s+/),
);

/** The library predates Snowball's rule that keeps `added` from becoming `ad`. */
const SHORT_DOUBLE = /^([aeo]([bdfgmnprt])\2)(?:ed|ing)(?:ly|s)?$/;

let stemmer: Stemmer | undefined;

/** The library is large, and most servers never stem a word. */
function stem(word: string): string {
  stemmer ??= (
    createRequire(import.meta.url)("snowball-stemmers") as typeof import("snowball-stemmers")
  ).newStemmer("english");
  return SHORT_DOUBLE.exec(word)?.[1] ?? stemmer.stem(word);
}

const MAX_KNOWN_WORDS = 50_000;
/** Emptied when it is full, since keeping words in order of use would cost more than looking one up. */
const englishLexemes = new Map<string, string>();

/** Gives a word's lexeme, or the empty string for a stop word. */
export type Dictionary = (word: string) => string;

const simple: Dictionary = (word) => word.toLowerCase();

function english(word: string): string {
  const known = englishLexemes.get(word);
  if (known !== undefined) return known;
  // A copy, since a slice would keep its whole document in memory.
  const kept = structuredClone(word);
  const lexeme = ENGLISH_STOP_WORDS.has(simple(kept)) ? "" : stem(simple(kept));
  if (englishLexemes.size === MAX_KNOWN_WORDS) englishLexemes.clear();
  englishLexemes.set(kept, lexeme);
  return lexeme;
}

export const DEFAULT_CONFIGURATION = 13_283;

const LANGUAGES = [
  {
    configuration: { oid: 3748, name: "simple" },
    dictionary: { oid: 3765, name: "simple" },
    normalize: simple,
  },
  {
    configuration: { oid: DEFAULT_CONFIGURATION, name: "english" },
    dictionary: { oid: 13_282, name: "english_stem" },
    normalize: english,
  },
];

const OTHER_LANGUAGES =
  `arabic armenian basque catalan danish dutch estonian finnish french german greek hindi hungarian indonesian irish
  italian lithuanian nepali norwegian portuguese romanian russian serbian spanish swedish tamil turkish yiddish`.split(
    /\s+/,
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
      analyzed.push({ token, position: 0, lexeme: "" });
    else
      analyzed.push({
        token,
        position: ++position,
        lexeme: kind === "word" ? dictionary(text) : simple(text),
      });
  }
  return analyzed;
}
