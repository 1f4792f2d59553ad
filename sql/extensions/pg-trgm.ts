// pg_trgm: how alike two texts are, by the groups of three characters in their words.

import { crc32 } from "node:zlib";
import { makeArray } from "../arrays/value.js";
import type { Environment } from "../core/environment.js";
import { scalar } from "../core/function.js";
import { declarationsIn, rememberLast } from "../functions/declare.js";
import { lowerCase } from "../functions/strings/letter-case.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { float4 } from "../types/float.js";
import { compareText, text } from "../types/text.js";

const schema = "pg_trgm";
const { pure } = declarationsIn(schema);

/** In order. Each word has two spaces before it and one after. */
function trigramsOf(value: string): string[] {
  return (lowerCase(value).match(/[\p{Alphabetic}\p{Nd}]+/gu) ?? []).flatMap((word) => {
    const padded = [" ", " ", ...Array.from(word), " "];
    return padded.slice(2).map((last, start) => padded[start] + padded[start + 1] + last);
  });
}

const ratio = (shared: number, left: number, right: number): number =>
  shared === 0 ? 0 : Math.fround(shared / (left + right - shared));

type Measure = (wanted: ReadonlySet<string>, trigrams: readonly string[]) => number;

const ofWholes: Measure = (wanted, trigrams) => {
  const distinct = new Set(trigrams);
  return ratio([...distinct].filter((trigram) => wanted.has(trigram)).length, wanted.size, distinct.size);
};

/** A trigram's nearest occurrence from some start on, in a list that is in the order of those. */
interface Occurrence {
  readonly isWanted: boolean;
  readonly word: number;
  previous?: Occurrence;
  next?: Occurrence;
}

/** The best that a run from the list's start can do, or `best` if that is better. */
function bestFrom(first: Occurrence, wantedCount: number, best: number, wholeWords: boolean): number {
  let [shared, others, highest] = [0, 0, best];
  // With too many others in it, a run cannot win even by having all that are wanted.
  for (
    let each: Occurrence | undefined = first;
    each && wantedCount > highest * (wantedCount + others);
    each = each.next
  ) {
    if (each.isWanted) shared++;
    else others++;
    if (!wholeWords || each.next?.word !== each.word)
      highest = Math.max(highest, ratio(shared, wantedCount, shared + others));
  }
  return highest;
}

/** The best that any run of the trigrams does, or any run of whole words. Repeats within a run cost nothing. */
function ofBestExtent(wholeWords: boolean): Measure {
  return (wanted, trigrams) => {
    const nearest = new Map<string, Occurrence>();
    let first: Occurrence | undefined;
    let [best, word, wordIsWanted] = [0, 0, false];
    for (const trigram of trigrams.toReversed()) {
      const occurrence: Occurrence = { isWanted: wanted.has(trigram), word, next: first };
      if (first) first.previous = occurrence;
      const later = nearest.get(trigram);
      if (later) later.previous!.next = later.next;
      if (later?.next) later.next.previous = later.previous;
      nearest.set(trigram, (first = occurrence));

      wordIsWanted ||= occurrence.isWanted;
      const startsWord = trigram.startsWith("  ");
      if (wholeWords ? startsWord && wordIsWanted : occurrence.isWanted)
        best = bestFrom(first, wanted.size, best, wholeWords);
      if (startsWord) [word, wordIsWanted] = [word + 1, false];
    }
    return best;
  };
}

/** Either side is usually a constant. */
function comparer(measure: Measure): (left: string, right: string) => number {
  const [wantedOf, searchedOf] = [
    rememberLast((value: string) => new Set(trigramsOf(value))),
    rememberLast(trigramsOf),
  ];
  return (left, right) => measure(wantedOf(left), searchedOf(right));
}

const KINDS = [
  { name: "similarity", measure: ofWholes, threshold: 0.3, tests: ["%"], distances: ["<->"] },
  {
    name: "word_similarity",
    measure: ofBestExtent(false),
    threshold: 0.6,
    tests: ["<%", "%>"],
    distances: ["<<->", "<->>"],
  },
  {
    name: "strict_word_similarity",
    measure: ofBestExtent(true),
    threshold: 0.5,
    tests: ["<<%", "%>>"],
    distances: ["<<<->", "<->>>"],
  },
];

function thresholdOf({ name, threshold }: (typeof KINDS)[number], { session }: Environment): number {
  return Number(session!.getSetting(`pg_trgm.${name}_threshold`) || threshold);
}

for (const kind of KINDS) {
  const { name, measure, tests, distances } = kind;
  const signature = { schema, args: [text, text] } as const;
  scalar({ ...signature, name, returns: float4, bind: () => ({ run: comparer(measure) }) });
  for (const [isCommuted, test] of tests.entries()) {
    const suffix = isCommuted ? "commutator_op" : "op";
    function oriented(): (left: string, right: string) => number {
      const compare = comparer(measure);
      return isCommuted ? (left, right) => compare(right, left) : compare;
    }
    scalar({
      ...signature,
      name: `${name}_${suffix}`,
      operator: test,
      returns: bool,
      volatility: "stable",
      needsSession: true,
      bind() {
        const compare = oriented();
        return {
          run(left, right) {
            return compare(left, right) >= thresholdOf(kind, this);
          },
        };
      },
    });
    scalar({
      ...signature,
      name: `${name}_dist_${suffix}`,
      operator: distances[isCommuted],
      returns: float4,
      bind() {
        const compare = oriented();
        return { run: (left, right) => Math.fround(1 - compare(left, right)) };
      },
    });
  }
}

/** As in PostgreSQL, one that does not fit in three bytes is shown as a hash. */
const shown = (trigram: string): string =>
  Buffer.byteLength(trigram) === 3 ? trigram : `0x${(crc32(trigram) >>> 8).toString(16).padStart(6, "0")}`;

pure("show_trgm", [text], arrayOf(text), (value) =>
  makeArray([...new Set(trigramsOf(value))].map(shown).sort(compareText)),
);

const limiting = { schema, returns: float4, volatility: "volatile", needsSession: true } as const;

scalar({
  ...limiting,
  name: "show_limit",
  args: [],
  run() {
    return Math.fround(thresholdOf(KINDS[0], this));
  },
});

scalar({
  ...limiting,
  name: "set_limit",
  args: [float4],
  run(limit) {
    this.session!.setSetting("pg_trgm.similarity_threshold", float4.format(limit, this), false);
    return limit;
  },
});
