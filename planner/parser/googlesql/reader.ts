// A place in GoogleSQL's tokens, with what the grammar must remember about the statement around it.
//
// Invariant: no tree that the grammar builds is deeper than `MAX_NESTING`, but for a chain of joins or set operations,
// and none stands for more than `MAX_EXPANDED_TOKENS` tokens beyond those of its text.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { truncateName } from "../../../sql/types/text.js";
import { tooDeeplyNested } from "../limits.js";
import { TokenCursor } from "../token-cursor.js";
import { Lexer, type Token } from "./lexer.js";

const MAX_NESTING = 500;
const MAX_EXPANDED_TOKENS = 1_000_000;

const RESERVED = new Set(
  `all and any array as asc assert_rows_modified at between by case cast collate contains create cross cube current
   default define desc distinct else end enum escape except exclude exists extract false fetch following for from full
   graph_table group grouping groups hash having if ignore in inner intersect interval into is join lateral left like
   limit lookup merge natural new no not null nulls of on or order outer over partition preceding proto range recursive
   respect right rollup rows select set some struct tablesample then to treat true unbounded union unnest using when
   where window with within`.split(/\s+/),
);

/** An item of a select list, which GROUP BY, HAVING and ORDER BY may name within any expression. */
export interface SelectAlias {
  /** Undefined if several items have the name. */
  readonly value: Node | undefined;
  readonly tokenCount: number;
  readonly hasAggregate: boolean;
  /** It is also the name of something in FROM, which `name.column` then means. */
  readonly namesRange: boolean;
}

export class Reader extends TokenCursor {
  readonly lexer: Lexer;
  /** In lower case, in the order in which they first appear. */
  readonly parameters = new Map<string, number>();
  hasNumberedParameters = false;
  aliases: ReadonlyMap<string, SelectAlias> | undefined;
  aggregateCount = 0;
  inAggregate = false;
  /** A view's columns are named as any table's are. Elsewhere an alias stays as it was written. */
  foldsAliases = false;
  /** Then `$name` is a template's parameter. */
  isRvl = false;
  readonly #tokens: Token[] = [];
  #nesting = 0;
  #expandedTokens = 0;

  /** Reads from the lexer's place on. */
  constructor(lexer: Lexer) {
    super();
    this.lexer = lexer;
  }

  token(offset = 0): Token {
    while (this.#tokens.length <= this.position + offset) this.#tokens.push(this.lexer.next());
    return this.#tokens[Math.max(0, this.position + offset)];
  }

  take(kind?: Token["kind"]): Token {
    const token = this.token();
    if (token.kind === "end" || (kind && token.kind !== kind)) throw this.syntaxError();
    this.position++;
    return token;
  }

  get location(): number {
    return this.token().location;
  }

  peek(offset = 0): string | undefined {
    return this.token(offset).key;
  }

  override peekWhole(): string {
    return this.token().text.toLowerCase();
  }

  atIdentifier(offset = 0): boolean {
    const { kind, key } = this.token(offset);
    return kind === "quoted" || (kind === "word" && !RESERVED.has(key!));
  }

  /** As it was written. */
  identifier(): string {
    if (!this.atIdentifier()) throw this.syntaxError();
    return truncateName(this.take().value);
  }

  /** After a dot or an `@`, where no word is reserved. */
  anyWord(): string {
    return this.take(this.token().kind === "quoted" ? "quoted" : "word").value;
  }

  name(): string {
    return truncateName(this.identifier().toLowerCase());
  }

  syntaxError(): SqlError {
    const { kind, text, location } = this.token();
    const place = kind === "end" ? "at end of input" : `at or near "${text}"`;
    return new SqlError(SqlState.syntaxError, `syntax error ${place}`, { location });
  }

  refusal(message: string, location = this.location): SqlError {
    return new SqlError(SqlState.syntaxError, message, { location });
  }

  /** Each `deepen` within counts until it returns. */
  nested<Result>(read: () => Result): Result {
    const nesting = this.#nesting;
    this.deepen();
    const result = read();
    this.#nesting = nesting;
    return result;
  }

  deepen(): void {
    if (++this.#nesting > MAX_NESTING) throw tooDeeplyNested();
  }

  /** How much has been read, with each use of an alias counted as what it stands for. */
  get tokenCount(): number {
    return this.position + this.#expandedTokens;
  }

  expand({ tokenCount }: SelectAlias): void {
    this.#expandedTokens += tokenCount;
    if (this.#expandedTokens > MAX_EXPANDED_TOKENS) throw tooDeeplyNested();
  }

  withAliases<Result>(aliases: Reader["aliases"], read: () => Result): Result {
    const outer = { aliases: this.aliases, inAggregate: this.inAggregate };
    [this.aliases, this.inAggregate] = [aliases, false];
    const result = read();
    Object.assign(this, outer);
    return result;
  }
}
