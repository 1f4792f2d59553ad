// The text form of arrays: optional bounds, then nested braces, as in `[0:1][1:1]={{a},{"b c"}}`.
import { SqlError, SqlState } from "../core/errors.js";
import { pushPiece } from "../core/heap.js";
import type { Value } from "../core/value.js";
import { isSpace } from "../types/characters.js";
import { checkDimensionCount, formatBounds, shapedArray, type SqlArray } from "./value.js";

const SPACE = /[ \t\n\r\v\f]*/y;
const BOUND = /\[([+-]?\d+)(?::([+-]?\d+))?\]/y;
const PLAIN_ELEMENT = /[^{},"\\]*/y;
const PLAIN_QUOTED = /[^"\\]*/y;
const NEEDS_QUOTES = /[{},"\\ \t\n\r\v\f]|^(?:null)?$/i;

class ArrayReader {
  #position = 0;
  /** The extent that each level of braces has shown so far. */
  readonly #dimensions: number[] = [];
  /** The level that holds elements, once one has been seen. */
  #elementDepth: number | undefined;
  readonly #items: (string | null)[] = [];

  constructor(private readonly text: string) {}

  read(parseElement: (text: string) => Value): SqlArray {
    const { extents, lowerBounds } = this.#readBounds();
    if (extents.length > 0 && !this.#accept("="))
      throw this.#malformed('Missing "=" after array dimensions.');
    if (!this.#accept("{"))
      throw this.#malformed('Array value must start with "{" or dimension information.');
    this.#readLevel(0);
    this.#take(SPACE);
    if (this.#position < this.text.length) throw this.#malformed("Junk after closing right brace.");
    if (extents.length > 0 && extents.join() !== this.#dimensions.join()) {
      throw this.#malformed("Specified array dimensions do not match array contents.");
    }
    const elements: Value[] = [];
    for (const item of this.#items) pushPiece(elements, item === null ? null : parseElement(item));
    return shapedArray(
      this.#dimensions,
      extents.length > 0 ? lowerBounds : this.#dimensions.map(() => 1),
      elements,
    );
  }

  #readBounds(): { extents: number[]; lowerBounds: number[] } {
    const extents: number[] = [];
    const lowerBounds: number[] = [];
    for (this.#take(SPACE); this.text[this.#position] === "["; this.#take(SPACE)) {
      checkDimensionCount(extents.length + 1);
      const bound = this.#match(BOUND);
      if (!bound) throw this.#malformed('"[" must introduce explicitly-specified array dimensions.');
      const lower = bound[2] === undefined ? 1 : Number(bound[1]) + 0;
      const upper = Number(bound[2] ?? bound[1]);
      if ((lower | 0) !== lower || (upper | 0) !== upper || upper === 2 ** 31 - 1) {
        throw new SqlError(SqlState.programLimitExceeded, "array bound is out of integer range");
      }
      if (upper < lower) {
        throw new SqlError(SqlState.arraySubscriptError, "upper bound cannot be less than lower bound");
      }
      extents.push(upper - lower + 1);
      lowerBounds.push(lower | 0);
    }
    return { extents, lowerBounds };
  }

  /** Reads up to and including the brace that closes this level. */
  #readLevel(depth: number): void {
    checkDimensionCount(depth + 1);
    let count = 0;
    if (!this.#accept("}")) {
      do {
        this.#readMember(depth);
        count++;
      } while (this.#accept(","));
      if (!this.#accept("}")) throw this.#unexpected();
    }
    if ((this.#dimensions[depth] ??= count) !== count) throw this.#ragged();
  }

  #readMember(depth: number): void {
    if (this.#accept("{")) {
      if (depth === this.#elementDepth) throw this.#ragged();
      this.#readLevel(depth + 1);
      return;
    }
    if ((this.#elementDepth ??= depth) !== depth || this.#dimensions.length > depth + 1) throw this.#ragged();
    pushPiece(this.#items, this.#accept('"') ? this.#readQuoted() : this.#readUnquoted());
  }

  #readQuoted(): string {
    let item = this.#take(PLAIN_QUOTED);
    while (this.text[this.#position] === "\\") item += this.#readEscaped() + this.#take(PLAIN_QUOTED);
    if (!this.#accept('"')) throw this.#unexpected();
    return item;
  }

  #readUnquoted(): string | null {
    let item = this.#take(PLAIN_ELEMENT);
    let escapedLength = 0;
    while (this.text[this.#position] === "\\") {
      item += this.#readEscaped();
      escapedLength = item.length;
      item += this.#take(PLAIN_ELEMENT);
    }
    if (item === "") throw this.#unexpected();
    let length = item.length;
    while (length > escapedLength && isSpace(item.charCodeAt(length - 1))) length--;
    item = item.slice(0, length);
    return escapedLength === 0 && length === 4 && item.toUpperCase() === "NULL" ? null : item;
  }

  #readEscaped(): string {
    this.#position += 2;
    if (this.#position > this.text.length) throw this.#unexpected();
    return this.text[this.#position - 1];
  }

  #accept(symbol: string): boolean {
    while (isSpace(this.text.charCodeAt(this.#position))) this.#position++;
    if (this.text[this.#position] !== symbol) return false;
    this.#position++;
    return true;
  }

  /** For a pattern that always matches. It spares the array that `exec` makes. */
  #take(pattern: RegExp): string {
    const start = (pattern.lastIndex = this.#position);
    pattern.test(this.text);
    this.#position = pattern.lastIndex;
    return this.text.slice(start, this.#position);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#position;
    const match = pattern.exec(this.text);
    if (match) this.#position = pattern.lastIndex;
    return match;
  }

  #unexpected(): SqlError {
    const symbol = this.text.at(this.#position);
    return this.#malformed(symbol ? `Unexpected "${symbol}" character.` : "Unexpected end of input.");
  }

  #ragged(): SqlError {
    return this.#malformed("Multidimensional arrays must have sub-arrays with matching dimensions.");
  }

  #malformed(detail: string): SqlError {
    return new SqlError(SqlState.invalidTextRepresentation, `malformed array literal: "${this.text}"`, {
      detail,
    });
  }
}

export function parseArray(text: string, parseElement: (text: string) => Value): SqlArray {
  return new ArrayReader(text).read(parseElement);
}

const quoteElement = (text: string): string =>
  NEEDS_QUOTES.test(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : text;

/** Groups one text per element by the array's dimensions, innermost first. */
export function nestElements(
  array: SqlArray,
  items: readonly string[],
  enclose: (members: readonly string[]) => string,
): string {
  let members = items;
  for (let axis = array.dimensions.length - 1; axis > 0; axis--) {
    const extent = array.dimensions[axis];
    const groups: string[] = [];
    for (let start = 0; start < members.length; start += extent) {
      groups.push(enclose(members.slice(start, start + extent)));
    }
    members = groups;
  }
  return enclose(members);
}

export function formatArray(array: SqlArray, formatElement: (value: NonNullable<Value>) => string): string {
  const items = array.elements.map((value) => (value === null ? "NULL" : quoteElement(formatElement(value))));
  const body = nestElements(array, items, (members) => `{${members.join(",")}}`);
  return array.lowerBounds.every((lower) => lower === 1) ? body : `${formatBounds(array)}=${body}`;
}
