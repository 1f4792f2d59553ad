// Reads the parts of a pattern that stand for one character: literals, escapes and bracket expressions.
import { CHARACTER_CLASSES, characterNamed, ignoringCase, NEWLINE } from "./character-classes.js";
import type { RegexOptions } from "./options.js";
import { invalidRegex, type CharacterTest, type RegexNode } from "./tree.js";

const MAX_CODE = 0x7ffffffe;

const LITERAL_ESCAPES = new Map(
  Object.entries({ a: 7, b: 8, B: 92, e: 27, f: 12, n: 10, r: 13, t: 9, v: 11 }),
);
const CLASS_ESCAPES = new Map(Object.entries({ d: "digit", s: "space", w: "word" }));
const HEX_ESCAPE = /u\p{AHex}{4}|U\p{AHex}{8}|x\p{AHex}+/uy;
const OCTAL_ESCAPE = /[0-3][0-7]{2}|[0-7]{1,2}/y;

export const invalidEscape = (): Error => invalidRegex("invalid escape \\ sequence");
const unbalancedBrackets = (): Error => invalidRegex("brackets [] not balanced");
const invalidRange = (): Error => invalidRegex("invalid character range");

/** One character's code, or a class of them. */
type Member = number | CharacterTest;

const classNode = (test: CharacterTest): RegexNode => ({ kind: "Character", test, literal: undefined });

export class PatternReader {
  offset = 0;

  constructor(
    readonly pattern: string,
    readonly options: RegexOptions,
  ) {}

  get atEnd(): boolean {
    return this.offset >= this.pattern.length;
  }

  sees(text: string): boolean {
    return this.pattern.startsWith(text, this.offset);
  }

  take(text: string): boolean {
    if (!this.sees(text)) return false;
    this.offset += text.length;
    return true;
  }

  /** `token` must be sticky. */
  match(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.pattern);
    if (match) this.offset = token.lastIndex;
    return match;
  }

  takeCharacter(): number {
    const code = this.pattern.codePointAt(this.offset)!;
    this.offset += code > 0xffff ? 2 : 1;
    return code;
  }

  /** Reads whatever stands for a character next. */
  character(): RegexNode {
    const { stopAtNewline, syntax, ignoreCase } = this.options;
    let member: Member;
    if (syntax === "literal") member = this.takeCharacter();
    else if (this.take(".")) return classNode((code) => !stopAtNewline || code !== NEWLINE);
    else if (this.take("[")) return classNode(this.#bracket());
    else member = this.take("\\") ? this.#escape() : this.takeCharacter();
    const literal =
      typeof member === "number" && member < 128 && !ignoreCase ? String.fromCharCode(member) : undefined;
    return { kind: "Character", test: this.#testOf([member]), literal };
  }

  #testOf(members: readonly Member[]): CharacterTest {
    const test: CharacterTest = (code) =>
      members.some((member) => (typeof member === "number" ? member === code : member(code)));
    return this.options.ignoreCase ? ignoringCase(test) : test;
  }

  #escape(): Member {
    if (this.atEnd) throw invalidEscape();
    const letter = this.pattern[this.offset];
    if (this.options.syntax !== "advanced" || !/[a-z\d]/i.test(letter)) return this.takeCharacter();
    const digits = this.match(HEX_ESCAPE) ?? this.match(OCTAL_ESCAPE);
    if (digits) {
      const code = /\d/.test(letter)
        ? Number.parseInt(digits[0], 8)
        : Number.parseInt(digits[0].slice(1), 16);
      if (code > MAX_CODE) throw invalidEscape();
      return code;
    }
    this.offset++;
    if (letter === "c" && !this.atEnd) return this.takeCharacter() & 31;
    if (LITERAL_ESCAPES.has(letter)) return LITERAL_ESCAPES.get(letter)!;
    const test = CHARACTER_CLASSES.get(CLASS_ESCAPES.get(letter.toLowerCase()) ?? "");
    if (!test) throw invalidEscape();
    return CLASS_ESCAPES.has(letter) ? test : (code) => !test(code);
  }

  #bracket(): CharacterTest {
    const negated = this.take("^");
    const members: Member[] = [];
    do {
      if (members.length > 0 && this.#seesRangeDash()) throw invalidRange();
      members.push(this.#rangeOrMember());
    } while (!this.take("]"));
    const test = this.#testOf(members);
    if (!negated) return test;
    return (code) => !test(code) && !(this.options.stopAtNewline && code === NEWLINE);
  }

  #seesRangeDash(): boolean {
    return this.sees("-") && !this.sees("-]");
  }

  #rangeOrMember(): Member {
    const first = this.#member();
    if (!this.#seesRangeDash()) return first;
    this.offset++;
    const last = this.#member();
    if (typeof first !== "number" || typeof last !== "number" || first > last) throw invalidRange();
    return (code) => code >= first && code <= last;
  }

  #member(): Member {
    if (this.atEnd) throw unbalancedBrackets();
    if (this.options.syntax === "advanced" && this.take("\\")) return this.#escape();
    const delimiter = this.match(/\[([:.=])/y)?.[1];
    if (!delimiter) return this.takeCharacter();
    const end = this.pattern.indexOf(`${delimiter}]`, this.offset);
    if (end < 0) throw unbalancedBrackets();
    const name = this.pattern.slice(this.offset, end);
    this.offset = end + 2;
    if (delimiter === ":") {
      const caseless = this.options.ignoreCase && (name === "upper" || name === "lower");
      const test = CHARACTER_CLASSES.get(caseless ? "alpha" : name);
      if (!test) throw invalidRegex("invalid character class");
      return test;
    }
    const code = characterNamed(name);
    if (code === undefined) throw invalidRegex("invalid collating element");
    return delimiter === "." ? code : (other) => other === code;
  }
}
