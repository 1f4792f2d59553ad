// Generated JavaScript.
//
// Invariant: source text comes only from `js` templates in this repository and from numbers that describe
// a plan's structure. Names and values from SQL enter through constant slots.
import { LRUCache } from "lru-cache";

/** Exported as a type only, so no other file can wrap a string. */
class Code {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  /** Throws on a string, even one cast to Code. */
  static text(code: Code | number): string {
    if (typeof code !== "number") return code.#text;
    return Object.is(code, -0) ? "-0" : String(code);
  }
}

export type { Code };

export function js(parts: TemplateStringsArray, ...holes: (Code | number)[]): Code {
  let text = parts[0];
  for (let index = 0; index < holes.length; index++) text += Code.text(holes[index]) + parts[index + 1];
  return new Code(text);
}

export function joinCode(parts: readonly Code[], separator: Code): Code {
  return new Code(parts.map((part) => Code.text(part)).join(Code.text(separator)));
}

export const commaList = (parts: readonly Code[]): Code => joinCode(parts, js`, `);

type Factory = (slots: readonly unknown[]) => unknown;

/** Statements that differ only in their constants share source text, and with it V8's optimized code. */
const factories = new LRUCache<string, Factory>({
  maxSize: 8_000_000,
  sizeCalculation: (_factory, source) => source.length,
});

/** Past this many, slots are indexed where they are used: a function can have only so many variables. */
const MAX_NAMED_SLOTS = 500;

export class Unit {
  readonly #slots: unknown[] = [];
  #names = 0;

  constant(value: unknown): Code {
    const slot = this.#slots.push(value) - 1;
    return slot < MAX_NAMED_SLOTS ? js`k${slot}` : js`k[${slot}]`;
  }

  /** For a variable or a label. */
  freshName(): Code {
    return js`v${this.#names++}`;
  }

  link<T>(expression: Code): T {
    let source = `"use strict";`;
    for (let slot = 0; slot < Math.min(this.#slots.length, MAX_NAMED_SLOTS); slot++)
      source += `const k${slot} = k[${slot}];`;
    source += `\nreturn (${Code.text(expression)});`;
    let factory = factories.get(source);
    if (!factory) {
      // oxlint-disable-next-line typescript/no-implied-eval -- This is the one place that compiles code.
      factory = new Function("k", source) as Factory;
      factories.set(source, factory);
    }
    return factory(this.#slots) as T;
  }
}
