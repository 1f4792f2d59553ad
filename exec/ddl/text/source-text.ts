// Cuts expressions and queries out of the statement that declares them, and replaces names in them.
//
// Invariant: a piece that is cut out parses to the very tree that it was cut for. The parser says where
// nodes begin but not where they end, so each possible end is tried until that holds.
import type { Node } from "@pgsql/types";
import { scanSync, type ScanToken } from "libpg-query";
import { forEachObject, sameSyntax } from "../../../planner/parser/nodes.js";
import { parseExpression, parseStatements } from "../../../planner/parser/parse.js";
import { SqlError, unsupported } from "../../../sql/core/errors.js";

/** Replaces a name of so many dotted parts, or a literal, which counts as one. */
export interface Edit {
  readonly location: number;
  readonly parts: number;
  readonly replacement: string;
}

const NESTING = new Map([
  ["(", 1],
  ["[", 1],
  [")", -1],
  ["]", -1],
]);
const nestingOf = (token: ScanToken): number => NESTING.get(token.text) ?? 0;

export const parseQuery = (sql: string): Node => parseStatements(sql)[0].node;

function parsesTo(sql: string, node: Node, parse: (sql: string) => Node): boolean {
  try {
    return sameSyntax(parse(sql), node);
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}

export class SourceText {
  readonly #bytes: Buffer;
  readonly #origin: number;
  #scanned: readonly ScanToken[] | undefined;

  /** `origin` is the location that the tree gives to the text's first byte. */
  constructor(text: string, origin = 0) {
    this.#bytes = Buffer.from(text);
    this.#origin = origin;
  }

  get #tokens(): readonly ScanToken[] {
    return (this.#scanned ??= scanSync(this.#bytes.toString()).tokens.filter(
      ({ tokenName }) => !tokenName.endsWith("_COMMENT"),
    ));
  }

  expression(node: Node): string {
    const [first, last] = this.#locatedSpan(node);
    return this.#cut(node, first, last, parseExpression);
  }

  /** The query that follows the first AS after `location`. `wrap` adds what the parser added to it. */
  query(node: Node, location: number, wrap = (sql: string): string => sql): string {
    const first = this.#keywordAfter("as", this.#tokenAt(location)) + 1;
    const last = Math.max(first, this.#locatedSpan(node)[1]);
    return wrap(this.#cut(node, first, last, (sql) => parseQuery(wrap(sql))));
  }

  /** The statements between BEGIN ATOMIC and END, with SELECT for RETURN. */
  atomicBody(): string {
    const first = this.#keywordAfter("atomic", 0) + 1;
    const last = this.#tokens.length - 2;
    const tokens = this.#tokens.slice(first, last + 1);
    const returns = tokens.filter(
      ({ text }, index) => text.toLowerCase() === "return" && (index === 0 || tokens[index - 1].text === ";"),
    );
    const edits = returns.map(({ start }) => ({
      location: start - tokens[0].start,
      parts: 1,
      replacement: "SELECT",
    }));
    return last < first ? "" : new SourceText(this.#slice(first, last)).edited(edits);
  }

  edited(edits: readonly Edit[]): string {
    let text = "";
    let copied = 0;
    for (const { location, parts, replacement } of edits.toSorted((a, b) => a.location - b.location)) {
      const first = this.#tokenAt(location);
      if (this.#tokens[first].start < copied) continue;
      text += this.#bytes.toString("utf8", copied, this.#tokens[first].start) + replacement;
      copied = this.#tokens[first + 2 * (parts - 1)].end;
    }
    return text + this.#bytes.toString("utf8", copied);
  }

  #slice(first: number, last: number): string {
    return this.#bytes.toString("utf8", this.#tokens[first].start, this.#tokens[last].end);
  }

  #tokenAt(location: number): number {
    return this.#tokens.findLastIndex(({ start }) => start <= location - this.#origin);
  }

  #keywordAfter(keyword: string, from: number): number {
    let depth = 0;
    return this.#tokens.findIndex((token, index) => {
      if (index <= from) return false;
      depth += nestingOf(token);
      return depth === 0 && token.text.toLowerCase() === keyword;
    });
  }

  #locatedSpan(node: Node): [first: number, last: number] {
    let low = Infinity;
    let high = -1;
    forEachObject(node, ({ location = -1 }: { location?: number }) => {
      if (location < 0) return;
      low = Math.min(low, location);
      high = Math.max(high, location);
    });
    return [this.#tokenAt(low), this.#tokenAt(high)];
  }

  /** A parenthesis that closes without having opened was opened just before `first`. */
  #cut(node: Node, first: number, earliestEnd: number, parse: (sql: string) => Node): string {
    let start = first;
    let depth = 0;
    for (let end = first; end < this.#tokens.length && start >= 0; end++) {
      depth += nestingOf(this.#tokens[end]);
      if (depth < 0) [start, depth] = [start - 1, 0];
      if (depth > 0 || end < earliestEnd) continue;
      const sql = this.#slice(start, end);
      if (parsesTo(sql, node, parse)) return sql;
    }
    throw unsupported("keeping this spelling of an expression in the catalog");
  }
}
