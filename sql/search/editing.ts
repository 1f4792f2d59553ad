// Functions that take vectors and queries apart and put them together.
import { defineComparisons } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { tableFunction } from "../core/function.js";
import { operator, pure } from "../functions/declare.js";
import { arrayOf, makeArray, type SqlArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { int2, int4 } from "../types/integer.js";
import { record } from "../types/record.js";
import { char, text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { WEIGHT_LETTERS } from "./lexeme-reader.js";
import {
  checkQuerySize,
  formatNode,
  join,
  nodesOf,
  termsOf,
  tsquery,
  type Junction,
  type QueryNode,
  type TextQuery,
} from "./query.js";
import {
  makeVector,
  occurrenceAt,
  positionOf,
  tsvector,
  weightOf,
  type Entry,
  type TextVector,
} from "./vector.js";

const texts = arrayOf(text);

defineComparisons("tsvector_", bool, tsvector);
defineComparisons("tsquery_", bool, tsquery);

function weightNamed(letter: string): number {
  const weight = WEIGHT_LETTERS.split("").indexOf(letter.toUpperCase());
  if (weight < 0) throw invalidParameter(`unrecognized weight: "${letter}"`);
  return weight;
}

function withoutNulls(array: SqlArray, what: string): readonly string[] {
  if (!array.elements.includes(null)) return array.elements as readonly string[];
  throw new SqlError(SqlState.nullValueNotAllowed, `${what} array may not contain nulls`);
}

const mapOccurrences = ({ lexeme, occurrences }: Entry, map: (occurrence: number) => number): Entry => ({
  lexeme,
  occurrences: occurrences.map(map),
});

function setWeight(vector: TextVector, letter: string, only?: SqlArray): TextVector {
  const weight = weightNamed(letter);
  const chosen = only && new Set(only.elements);
  return vector.map((entry) =>
    chosen?.has(entry.lexeme) === false
      ? entry
      : mapOccurrences(entry, (item) => occurrenceAt(positionOf(item), weight)),
  );
}

pure("length", [tsvector], int4, (vector) => vector.length);
pure("strip", [tsvector], tsvector, (vector) => vector.map(({ lexeme }) => ({ lexeme, occurrences: [] })));
pure("setweight", [tsvector, char], tsvector, setWeight);
pure("setweight", [tsvector, char, texts], tsvector, setWeight);
pure("tsvector_to_array", [tsvector], texts, (vector) => makeArray(vector.map(({ lexeme }) => lexeme)));
pure("ts_delete", [tsvector, text], tsvector, (vector, unwanted) =>
  vector.filter(({ lexeme }) => lexeme !== unwanted),
);

pure("ts_delete", [tsvector, texts], tsvector, (vector, { elements }) => {
  const unwanted = new Set(elements);
  return vector.filter(({ lexeme }) => !unwanted.has(lexeme));
});

pure("ts_filter", [tsvector, arrayOf(char)], tsvector, (vector, letters) => {
  const weights = withoutNulls(letters, "weight").map(weightNamed);
  return vector
    .map(({ lexeme, occurrences }) => ({
      lexeme,
      occurrences: occurrences.filter((item) => weights.includes(weightOf(item))),
    }))
    .filter(({ occurrences }) => occurrences.length > 0);
});

pure("array_to_tsvector", [texts], tsvector, (array) => {
  const lexemes = withoutNulls(array, "lexeme");
  if (lexemes.includes(""))
    throw new SqlError(SqlState.zeroLengthCharacterString, "lexeme array may not contain empty strings");
  return makeVector(lexemes.map((lexeme) => ({ lexeme, occurrences: [] })));
});

operator("||", "tsvector_concat", [tsvector, tsvector], tsvector, (left, right) => {
  const end = left.reduce((last, { occurrences }) => Math.max(last, positionOf(occurrences.at(-1) ?? 0)), 0);
  const moved = right.map((entry) =>
    mapOccurrences(entry, (item) => occurrenceAt(positionOf(item) + end, weightOf(item))),
  );
  return makeVector(left.concat(moved));
});

tableFunction({
  name: "unnest",
  args: [tsvector],
  returns: record,
  columns: [
    { name: "lexeme", type: text, typmod: -1 },
    { name: "positions", type: arrayOf(int2), typmod: -1 },
    { name: "weights", type: texts, typmod: -1 },
  ],
  run: (vector) =>
    vector.map(({ lexeme, occurrences }) => {
      if (occurrences.length === 0) return [lexeme, null, null];
      return [
        lexeme,
        makeArray(occurrences.map(positionOf)),
        makeArray(occurrences.map((item) => WEIGHT_LETTERS[weightOf(item)])),
      ];
    }),
});

function joining(kind: Junction["kind"]) {
  return (left: TextQuery, right: TextQuery, distance?: number): TextQuery => {
    const root =
      left.root && right.root ? join(kind, left.root, right.root, distance) : (left.root ?? right.root);
    checkQuerySize(nodesOf(root).length / 2);
    return { root };
  };
}

function hasTermsOf(query: TextQuery, other: TextQuery): boolean {
  const lexemes = new Set(termsOf(query).map(({ lexeme }) => lexeme));
  return termsOf(other).every(({ lexeme }) => lexemes.has(lexeme));
}

/** The part of a query that names what a match must have. */
function positivePart(node: QueryNode): QueryNode | null {
  if (node.kind === "term" || node.kind === "not") return node.kind === "term" ? node : null;
  const [left, right] = [positivePart(node.left), positivePart(node.right)];
  if (left && right) return { ...node, left, right };
  return node.kind === "or" ? null : (left ?? right);
}

const queries = [tsquery, tsquery] as const;
operator("&&", "tsquery_and", queries, tsquery, joining("and"));
operator("||", "tsquery_or", queries, tsquery, joining("or"));
operator("<->", "tsquery_phrase", queries, tsquery, joining("phrase"));
pure("tsquery_phrase", [...queries, int4], tsquery, joining("phrase"));
operator("!!", "tsquery_not", [tsquery], tsquery, ({ root }): TextQuery => ({
  root: root && { kind: "not", operand: root },
}));
operator("@>", "tsq_mcontains", queries, bool, hasTermsOf);
operator("<@", "tsq_mcontained", queries, bool, (left, right) => hasTermsOf(right, left));
pure("numnode", [tsquery], int4, ({ root }) => nodesOf(root).length);

pure("querytree", [tsquery], text, ({ root }) => {
  const part = root && positivePart(root);
  return part ? formatNode(part) : root ? "T" : "";
});
