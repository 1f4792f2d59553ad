// tsquery: lexemes joined by AND, OR, NOT and FOLLOWED BY.
import { MemberReader, MemberWriter } from "../arrays/members.js";
import { SqlError, SqlState } from "../core/errors.js";
import { pushPiece } from "../core/heap.js";
import { defineType } from "../core/type.js";
import { invalidBinary, invalidParameter } from "../types/value-errors.js";
import { LexemeReader, quoteLexeme, receiveLexeme, WEIGHT_LETTERS } from "./lexeme-reader.js";
import { orderingOfBytes } from "./vector.js";

export interface Term {
  readonly kind: "term";
  readonly lexeme: string;
  readonly isPrefix: boolean;
  /** A bit for each weight that matches, or 0 for all. */
  readonly weights: number;
}

export interface Junction {
  readonly kind: "and" | "or" | "phrase";
  readonly left: QueryNode;
  readonly right: QueryNode;
  /** 0 unless it is a phrase. */
  readonly distance: number;
}

export type QueryNode = Term | Junction | { readonly kind: "not"; readonly operand: QueryNode };

/** A query of nothing but stop words has no root, and matches nothing. */
export interface TextQuery {
  readonly root: QueryNode | null;
}

const MAX_DISTANCE = 16_384;
/** Queries are walked recursively, and a chain of ORs is as deep as it is long. */
const MAX_TERMS = 2000;
const PRECEDENCE = { or: 1, and: 2, phrase: 3, not: 4, term: 5 } as const;

export function checkQuerySize(count: number): void {
  if (count > MAX_TERMS)
    throw new SqlError(SqlState.programLimitExceeded, `tsquery is too large (max ${MAX_TERMS} terms)`);
}

export function join(kind: Junction["kind"], left: QueryNode, right: QueryNode, distance = 1): Junction {
  if (distance < 0 || distance > MAX_DISTANCE) {
    throw invalidParameter(
      `distance in phrase operator must be an integer value between zero and ${MAX_DISTANCE} inclusive`,
    );
  }
  return { kind, left, right, distance: kind === "phrase" ? distance : 0 };
}

export function nodesOf(node: QueryNode | null, nodes: QueryNode[] = []): QueryNode[] {
  if (!node) return nodes;
  pushPiece(nodes, node);
  if (node.kind === "term") return nodes;
  return node.kind === "not" ? nodesOf(node.operand, nodes) : nodesOf(node.left, nodesOf(node.right, nodes));
}

export const termsOf = ({ root }: TextQuery): Term[] => nodesOf(root).filter((node) => node.kind === "term");

const BARE_PART = /[^\s:\\!&|()<]+|\\[^]/uy;
const OPERATORS = [
  ["or", /\s*\|/y],
  ["and", /\s*&/y],
  ["phrase", /\s*<(?:-|(\d+))>/y],
] as const;

class QueryParser {
  readonly #reader: LexemeReader;
  #size = 0;

  constructor(
    text: string,
    private readonly expand: (term: Term) => QueryNode,
  ) {
    this.#reader = new LexemeReader(text, "tsquery");
  }

  parse(): QueryNode | null {
    const root = this.#reader.atEnd() ? null : this.#chain(0);
    if (!this.#reader.atEnd()) throw this.#reader.syntaxError();
    return root;
  }

  #chain(level: number): QueryNode {
    if (level === OPERATORS.length) return this.#operand();
    const [kind, pattern] = OPERATORS[level];
    let node = this.#chain(level + 1);
    for (let match; (match = this.#reader.accept(pattern));)
      node = join(kind, node, this.#chain(level + 1), Number(match[1] ?? 1));
    return node;
  }

  #operand(): QueryNode {
    const reader = this.#reader;
    checkQuerySize(++this.#size);
    if (reader.atEnd()) throw reader.syntaxError();
    if (reader.accept(/!/y)) return { kind: "not", operand: this.#operand() };
    if (reader.accept(/\(/y)) {
      const node = this.#chain(0);
      if (!reader.accept(/\s*\)/y)) throw reader.syntaxError();
      return node;
    }
    const lexeme = reader.lexeme(BARE_PART);
    const marks = reader.accept(/:[a-d*]*/iy)?.[0].toUpperCase() ?? "";
    const weights = WEIGHT_LETTERS.split("").reduce(
      (mask, letter, weight) => mask | (Number(marks.includes(letter)) << weight),
      0,
    );
    return this.expand({ kind: "term", lexeme, isPrefix: marks.includes("*"), weights });
  }
}

/** `expand` may replace each term, as to_tsquery does. */
export function parseQuery(text: string, expand = (term: Term): QueryNode => term): QueryNode | null {
  return new QueryParser(text, expand).parse();
}

function formatTerm({ lexeme, isPrefix, weights }: Term): string {
  const letters = WEIGHT_LETTERS.split("").filter((_, weight) => weights & (1 << weight));
  const marks = (isPrefix ? "*" : "") + letters.reverse().join("");
  return quoteLexeme(lexeme) + (marks && `:${marks}`);
}

export function formatNode(node: QueryNode, enclosingPrecedence = 0): string {
  const precedence = PRECEDENCE[node.kind];
  if (node.kind === "term") return formatTerm(node);
  if (node.kind === "not") return `!${formatNode(node.operand, precedence)}`;
  const symbol =
    node.kind === "and" ? "&" : node.kind === "or" ? "|" : `<${node.distance === 1 ? "-" : node.distance}>`;
  const right = formatNode(node.right, node.kind === "phrase" ? precedence + 1 : precedence);
  const text = `${formatNode(node.left, precedence)} ${symbol} ${right}`;
  return precedence < enclosingPrecedence ? `( ${text} )` : text;
}

/** On the wire each operator comes before its operands, the right one first. */
const TERM_TAG = 1;
const OPERATOR_TAG = 2;
const OPERATOR_CODES = [undefined, "not", "and", "or", "phrase"] as const;

function sendNode(node: QueryNode): Buffer {
  if (node.kind === "term") {
    return Buffer.concat([
      Buffer.of(TERM_TAG, node.weights, Number(node.isPrefix)),
      Buffer.from(`${node.lexeme}\0`),
    ]);
  }
  const distance = node.kind === "phrase" ? [node.distance >> 8, node.distance & 255] : [];
  return Buffer.of(OPERATOR_TAG, OPERATOR_CODES.indexOf(node.kind), ...distance);
}

function sendQuery({ root }: TextQuery): Buffer {
  const writer = new MemberWriter();
  const nodes = nodesOf(root);
  writer.int32(nodes.length);
  for (const node of nodes) writer.bytes(sendNode(node));
  return writer.finish();
}

function receiveQuery(bytes: Buffer): TextQuery {
  const reader = new MemberReader(bytes);
  let remaining = reader.int32();
  checkQuerySize(remaining / 2);
  function receiveNode(): QueryNode {
    if (remaining-- <= 0) throw invalidBinary("malformed tsquery: operand not found");
    const [tag, code] = reader.take(2);
    if (tag === TERM_TAG)
      return {
        kind: "term",
        weights: code & 15,
        isPrefix: reader.take(1)[0] !== 0,
        lexeme: receiveLexeme(reader),
      };
    const kind = tag === OPERATOR_TAG ? OPERATOR_CODES.at(code) : undefined;
    if (!kind) throw invalidBinary("invalid tsquery: unrecognized operator");
    if (kind === "not") return { kind, operand: receiveNode() };
    const distance = kind === "phrase" ? reader.take(2).readInt16BE() : 0;
    const right = receiveNode();
    return join(kind, receiveNode(), right, distance);
  }
  const root = remaining === 0 ? null : receiveNode();
  reader.finish();
  return { root };
}

export const tsquery = defineType<TextQuery>({
  oid: 3615,
  arrayOid: 3645,
  name: "tsquery",
  category: "U",
  representation: "object",
  parse: (text) => ({ root: parseQuery(text) }),
  format: ({ root }) => (root ? formatNode(root) : ""),
  receive: receiveQuery,
  send: sendQuery,
  ordering: orderingOfBytes(sendQuery),
});
