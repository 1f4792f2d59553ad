// ts_headline: an excerpt of a document, with the words that a query names marked.
import { SqlError, SqlState } from "../core/errors.js";
import { invalidInput, invalidParameter } from "../types/value-errors.js";
import { analyze, type AnalyzedToken, type Dictionary } from "./configurations.js";
import { vectorOfTokens } from "./from-text.js";
import { coversOf, hitsOf } from "./match.js";
import { termsOf, type TextQuery } from "./query.js";

const DEFAULT_OPTIONS = {
  maxwords: 35,
  minwords: 15,
  shortword: 3,
  maxfragments: 0,
  highlightall: false,
  startsel: "<b>",
  stopsel: "</b>",
  fragmentdelimiter: " ... ",
};

type Options = typeof DEFAULT_OPTIONS;

const OPTION = /[\s,]*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|([^\s,]+))/gy;

export function parseHeadlineOptions(text: string): Options {
  if (/[^\s,]/.test(text.replace(OPTION, "")))
    throw new SqlError(SqlState.syntaxError, `invalid parameter list format: "${text}"`);
  const options = { ...DEFAULT_OPTIONS };
  for (const [, spelling, doubleQuoted, singleQuoted, bare] of text.matchAll(OPTION)) {
    const name = (Object.keys(options) as (keyof Options)[]).find((key) => key === spelling.toLowerCase());
    const value = bare ?? doubleQuoted?.replaceAll('""', '"') ?? singleQuoted.replaceAll("''", "'");
    if (!name) throw invalidParameter(`unrecognized headline parameter: "${spelling}"`);
    if (name === "highlightall") options[name] = /^(?:1|on|t|true|y|yes)$/i.test(value);
    else if (name === "startsel" || name === "stopsel" || name === "fragmentdelimiter") options[name] = value;
    else if (/^[+-]?\d+$/.test(value)) options[name] = Number(value);
    else throw invalidInput("integer", value);
  }
  if (options.highlightall) return options;
  if (options.minwords >= options.maxwords) throw invalidParameter("MinWords must be less than MaxWords");
  if (options.minwords <= 0) throw invalidParameter("MinWords must be positive");
  if (options.shortword < 0 || options.maxfragments < 0)
    throw invalidParameter("ShortWord and MaxFragments must be >= 0");
  return options;
}

/** Indexes of tokens, both included. */
type Span = readonly [first: number, last: number];

class Headline {
  readonly #tokens: readonly AnalyzedToken[];
  readonly #isMarked: readonly boolean[];
  /** How many words, and how many marked ones, come before each token. */
  readonly #wordsBefore = [0];
  readonly #marksBefore = [0];

  constructor(
    document: string,
    dictionary: Dictionary,
    private readonly query: TextQuery,
    private readonly options: Options,
  ) {
    const terms = termsOf(query);
    this.#tokens = analyze(document, dictionary, true);
    this.#isMarked = this.#tokens.map(
      ({ lexeme }) =>
        lexeme !== "" &&
        terms.some((term) => (term.isPrefix ? lexeme.startsWith(term.lexeme) : lexeme === term.lexeme)),
    );
    for (const [index, { token, position }] of this.#tokens.entries()) {
      this.#wordsBefore.push(this.#wordsBefore[index] + Number(position > 0 && !token.isWhole));
      this.#marksBefore.push(this.#marksBefore[index] + Number(this.#isMarked[index]));
    }
  }

  #words(first: number, last: number): number {
    return this.#wordsBefore[last + 1] - this.#wordsBefore[first];
  }

  #marks([first, last]: Span): number {
    return this.#marksBefore[last + 1] - this.#marksBefore[first];
  }

  /** An excerpt should not begin or end with punctuation, a number or a short word. */
  #isGoodEnd(index: number): boolean {
    const { kind, text } = this.#tokens[index].token;
    const isLongWord =
      this.#words(index, index) === 1 &&
      kind !== "number" &&
      Buffer.byteLength(text) > this.options.shortword;
    return isLongWord || this.#isMarked[index];
  }

  #covers(): Span[] {
    const indexes = new Map(this.#tokens.map(({ position }, index) => [position, index]));
    const covers = [...coversOf(hitsOf(vectorOfTokens(this.#tokens), this.query), this.query)];
    return covers.map((hits) => [indexes.get(hits[0].position)!, indexes.get(hits.at(-1)!.position)!]);
  }

  #opening(): Span {
    const end = this.#wordsBefore.indexOf(this.options.minwords);
    return [0, (end < 0 ? this.#tokens.length : end) - 1];
  }

  /** Cuts a long cover short, or lengthens a short one: to the right, and then if need be to the left. */
  #fitted([start, end]: Span): Span {
    const { minwords, maxwords } = this.options;
    let [first, last] = [start, start];
    const words = (): number => this.#words(first, last);
    const isDone = (index: number): boolean =>
      words() >= maxwords || (words() >= minwords && this.#isGoodEnd(index));
    while (last < end && words() < maxwords) last++;
    if (words() >= maxwords) {
      while (words() > minwords && !this.#isGoodEnd(last)) last--;
      return [first, last];
    }
    while (last + 1 < this.#tokens.length && !isDone(last)) last++;
    if (words() < minwords) while (first > 0 && !isDone(first)) first--;
    return [first, last];
  }

  /** The best holds its whole cover, then has the most marks, then ends well. */
  #bestExcerpt(): Span {
    let best = { span: this.#opening(), score: -1 };
    for (const cover of this.#covers()) {
      const span = this.#fitted(cover);
      const score =
        Number(span[1] >= cover[1]) * 2 ** 32 + 2 * this.#marks(span) + Number(this.#isGoodEnd(span[1]));
      if (score > best.score) best = { span, score };
    }
    return best.span;
  }

  /** Pieces of a cover that begin and end with a mark, and are no longer than an excerpt may be. */
  *#pieces([start, end]: Span): Iterable<Span> {
    for (let first = start; first <= end; first++) {
      if (!this.#isMarked[first]) continue;
      let last = first;
      while (last < end && this.#words(first, last) < this.options.maxwords) last++;
      while (!this.#isMarked[last]) last--;
      yield [first, last];
      first = last;
    }
  }

  /** Adds context on both sides, up to the fragments already chosen. */
  #stretched([start, end]: Span, chosen: readonly Span[]): Span {
    const { maxwords } = this.options;
    const isFree = (index: number): boolean =>
      index >= 0 && index < this.#tokens.length && !chosen.some(([from, to]) => from <= index && index <= to);
    const leftWords = (maxwords - this.#words(start, end)) >> 1;
    let [first, last] = [start, end];
    while (isFree(first - 1) && this.#words(first, start - 1) < leftWords) first--;
    while (first < start && !this.#isGoodEnd(first)) first++;
    while (isFree(last + 1) && this.#words(first, last) < maxwords) last++;
    while (last > end && !this.#isGoodEnd(last)) last--;
    return [first, last];
  }

  #bestFragments(): Span[] {
    const pieces = this.#covers().flatMap((cover) => [...this.#pieces(cover)]);
    pieces.sort(
      (left, right) => this.#marks(right) - this.#marks(left) || this.#words(...left) - this.#words(...right),
    );
    const chosen: Span[] = [];
    for (const piece of pieces) {
      const overlaps = chosen.some(([first, last]) => first <= piece[1] && piece[0] <= last);
      if (!overlaps && chosen.length < this.options.maxfragments) chosen.push(this.#stretched(piece, chosen));
    }
    return chosen.length > 0 ? chosen.sort(([left], [right]) => left - right) : [this.#opening()];
  }

  #render([first, last]: Span): string {
    const { highlightall, startsel, stopsel } = this.options;
    const texts = this.#tokens.slice(first, last + 1).map(({ token }, offset) => {
      if (token.isWhole) return "";
      if (token.kind === "tag" && !highlightall) return " ";
      return this.#isMarked[first + offset] ? startsel + token.text + stopsel : token.text;
    });
    return texts.join("");
  }

  toString(): string {
    const { highlightall, maxfragments, fragmentdelimiter } = this.options;
    if (maxfragments === 0)
      return this.#render(highlightall ? [0, this.#tokens.length - 1] : this.#bestExcerpt());
    const spans = this.#bestFragments();
    const separator = (index: number): string =>
      index === 0 || spans[index - 1][1] + 1 === spans[index][0] ? "" : fragmentdelimiter;
    return spans.map((span, index) => separator(index) + this.#render(span)).join("");
  }
}

export function headline(
  document: string,
  dictionary: Dictionary,
  query: TextQuery,
  options: Options,
): string {
  return new Headline(document, dictionary, query, options).toString();
}
