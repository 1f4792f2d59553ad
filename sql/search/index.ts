// Importing this declares full-text search: tsvector, tsquery, and the functions that make, match and rank them.
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { operator, pure } from "../functions/declare.js";
import { CANONICAL } from "../json/canonical.js";
import { asText, elementsOf, kindOf } from "../json/navigate.js";
import { decodeString, parseJson, type JsonBuilder } from "../json/parse.js";
import { json, jsonb } from "../json/types.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4 } from "../types/float.js";
import { int4 } from "../types/integer.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import {
  DEFAULT_CONFIGURATION,
  dictionaryOf,
  regconfig,
  regdictionary,
  type Dictionary,
} from "./configurations.js";
import "./editing.js";
import { queryOfPhrase, queryOfSearch, queryOfSyntax, queryOfWords, vectorOfTexts } from "./from-text.js";
import { headline, parseHeadlineOptions } from "./headline.js";
import { matches } from "./match.js";
import { tsquery, type TextQuery } from "./query.js";
import { DEFAULT_WEIGHTS, rankByCoverDensity, rankByFrequency } from "./rank.js";
import { tsvector, type TextVector } from "./vector.js";

const defaultDictionary = dictionaryOf("configuration", DEFAULT_CONFIGURATION);

/** Declares a function both with a configuration as its first argument and without. */
function defineConfigured<Args extends unknown[]>(
  name: string,
  args: readonly SqlType[],
  returns: SqlType,
  run: (dictionary: Dictionary, ...values: Args) => Value,
): void {
  scalar({
    name,
    args,
    returns,
    volatility: "stable",
    run: (...values) => run(defaultDictionary, ...(values as Args)),
  });
  scalar({
    name,
    args: [regconfig, ...args],
    returns,
    run: (configuration, ...values) => run(dictionaryOf("configuration", configuration), ...(values as Args)),
  });
}

const QUERY_MAKERS = {
  to_tsquery: queryOfSyntax,
  plainto_tsquery: queryOfWords,
  phraseto_tsquery: queryOfPhrase,
  websearch_to_tsquery: queryOfSearch,
};

for (const [name, make] of Object.entries(QUERY_MAKERS)) {
  defineConfigured(name, [text], tsquery, (dictionary, source: string) => make(source, dictionary));
}

defineConfigured("to_tsvector", [text], tsvector, (dictionary, document: string) =>
  vectorOfTexts([document], dictionary),
);
scalar({
  name: "get_current_ts_config",
  args: [],
  returns: regconfig,
  volatility: "stable",
  run: () => DEFAULT_CONFIGURATION,
});

pure("ts_lexize", [regdictionary, text], arrayOf(text), (dictionary, word) =>
  makeArray([dictionaryOf("dictionary", dictionary)(word)].filter(Boolean)),
);

const textMatches = (document: string, query: TextQuery): boolean =>
  matches(vectorOfTexts([document], defaultDictionary), query);
const matchesText = { operator: "@@", returns: bool, volatility: "stable" } as const;

operator("@@", "ts_match_vq", [tsvector, tsquery], bool, matches);
operator("@@", "ts_match_qv", [tsquery, tsvector], bool, (query, vector) => matches(vector, query));
scalar({ ...matchesText, name: "ts_match_tq", args: [text, tsquery], run: textMatches });
scalar({
  ...matchesText,
  name: "ts_match_tt",
  args: [text, text],
  run: (document, words) => textMatches(document, queryOfWords(words, defaultDictionary)),
});

/** A negative weight asks for the default. */
function weightsOf({ dimensions, elements }: SqlArray): number[] {
  if (dimensions.length !== 1 || elements.length < DEFAULT_WEIGHTS.length) {
    throw new SqlError(
      SqlState.arraySubscriptError,
      "array of weight must be one-dimensional, with four elements",
    );
  }
  if (elements.includes(null))
    throw new SqlError(SqlState.nullValueNotAllowed, "array of weight must not contain nulls");
  return DEFAULT_WEIGHTS.map((fallback, index) => {
    const weight = elements[index] as number;
    if (weight > 1) throw invalidParameter("weight out of range");
    return weight >= 0 ? weight : fallback;
  });
}

for (const [name, rank] of Object.entries({ ts_rank: rankByFrequency, ts_rank_cd: rankByCoverDensity })) {
  const plain = (vector: TextVector, query: TextQuery, divisors = 0): number =>
    rank(DEFAULT_WEIGHTS, vector, query, divisors);
  const weighted = (weights: SqlArray, vector: TextVector, query: TextQuery, divisors = 0): number =>
    rank(weightsOf(weights), vector, query, divisors);
  pure(name, [tsvector, tsquery], float4, plain);
  pure(name, [tsvector, tsquery, int4], float4, plain);
  pure(name, [arrayOf(float4), tsvector, tsquery], float4, weighted);
  pure(name, [arrayOf(float4), tsvector, tsquery, int4], float4, weighted);
}

/** `rewrite` applies a change to each text in a document. */
function defineHeadline(
  type: SqlType,
  rewrite: (document: string, change: (text: string) => string) => string,
): void {
  function run(dictionary: Dictionary, document: string, query: TextQuery, optionText = ""): string {
    const options = parseHeadlineOptions(optionText);
    return rewrite(document, (part) => headline(part, dictionary, query, options));
  }
  defineConfigured("ts_headline", [type, tsquery], type, run);
  defineConfigured("ts_headline", [type, tsquery, text], type, run);
}

const COMPACT: JsonBuilder<string> = {
  literal: String,
  number: String,
  string: String,
  array: (items) => `[${items.join(",")}]`,
  object: (keys, values) => `{${keys.map((key, index) => `${key}:${values[index]}`).join(",")}}`,
};

const JSON_PARTS = ["string", "numeric", "boolean", "key", "all"];

function chosenParts(filter: string): string[] {
  const hint = `Possible values are: ${JSON_PARTS.map((part) => `"${part}"`).join(", ")}.`;
  return (kindOf(filter) === "array" ? elementsOf(filter) : [filter]).map((item) => {
    const part = kindOf(item) === "string" ? asText(item)!.toLowerCase() : "";
    if (!JSON_PARTS.includes(part)) throw invalidParameter(`wrong flag in flag array: ${item}`, { hint });
    return part;
  });
}

function vectorOfJson(dictionary: Dictionary, document: string, filter = '"string"'): TextVector {
  const parts = chosenParts(filter);
  const ifChosen = (part: string, value: string): string[] =>
    parts.includes(part) || parts.includes("all") ? [value] : [];
  const texts = parseJson<string[]>(document, {
    literal: (written) => (written === "null" ? [] : ifChosen("boolean", written)),
    number: (written) => ifChosen("numeric", written),
    string: (written) => ifChosen("string", decodeString(written)),
    array: (items) => items.flat(),
    object: (keys, values) =>
      keys.flatMap((key, index) => ifChosen("key", decodeString(key)).concat(values[index])),
  });
  return vectorOfTexts(texts, dictionary);
}

defineHeadline(text, (document, change) => change(document));

for (const [type, builder] of [
  [json, COMPACT],
  [jsonb, CANONICAL],
] as const) {
  defineConfigured("to_tsvector", [type], tsvector, vectorOfJson);
  defineConfigured(`${type.name}_to_tsvector`, [type, jsonb], tsvector, vectorOfJson);
  defineHeadline(type, (document, change) =>
    parseJson(document, { ...builder, string: (written) => JSON.stringify(change(decodeString(written))) }),
  );
}
