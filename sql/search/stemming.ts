// Dictionaries that drop a language's stop words and stem the rest.

import { createRequire } from "node:module";
import type { Stemmer } from "snowball-stemmers";
import { STOP_WORDS } from "./stop-words.js";

/** Gives a word's lexeme, or the empty string for a stop word. */
export type Dictionary = (word: string) => string;

const UMLAUTS = new Map(Object.entries({ ae: "ä", oe: "ö", ue: "ü" }));

/** The library predates these rules of Snowball's. */
const LATER_RULES: Readonly<Partial<Record<string, (word: string, stemmer: Stemmer) => string>>> = {
  english: (word, stemmer) =>
    /^([aeo]([bdfgmnprt])\2)(?:ed|ing)(?:ly|s)?$/.exec(word)?.[1] ?? stemmer.stem(word),
  german: (word, stemmer) =>
    stemmer.stem(
      word
        .replace(/ae|oe|(?<![qaeiouyäöü])ue/g, (pair) => UMLAUTS.get(pair)!)
        .replace(/system$/, "systeme")
        .replace(/(?<=[aeiouyäöü][^aeiouyäöü].*)(?:(er)in(?:nen)?|(l)ns?)$/, "$1$2"),
    ),
  russian: (word, stemmer) => stemmer.stem(word.replaceAll("ё", "е")),
};

const MAX_KNOWN_WORDS = 50_000;

function makeDictionary(language: string): Dictionary {
  const library = createRequire(import.meta.url)("snowball-stemmers") as typeof import("snowball-stemmers");
  const stemmer = library.newStemmer(language);
  const stem = (word: string): string => LATER_RULES[language]?.(word, stemmer) ?? stemmer.stem(word);
  const stopWords = new Set(STOP_WORDS[language].split(/\s+/));
  // Emptied when it is full, since keeping words in order of use would cost more than looking one up.
  const lexemes = new Map<string, string>();
  return (word) => {
    const known = lexemes.get(word);
    if (known !== undefined) return known;
    // A copy, since a slice would keep its whole document in memory.
    const kept = structuredClone(word);
    const lower = kept.toLowerCase();
    const lexeme = stopWords.has(lower) ? "" : stem(lower);
    if (lexemes.size === MAX_KNOWN_WORDS) lexemes.clear();
    lexemes.set(kept, lexeme);
    return lexeme;
  };
}

/** The library is large, and most servers never stem a word, so it is loaded on first use. */
export function stemmingDictionary(language: string): Dictionary {
  let dictionary: Dictionary | undefined;
  return (word) => (dictionary ??= makeDictionary(language))(word);
}
