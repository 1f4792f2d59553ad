// Hands an expression to JavaScript's own matcher, which compiles it to machine code, where both must agree.
//
// They do if the next character settles every choice, and every part takes as much as it can. Then a text can be
// matched in only one way, the first match that backtracking finds is the longest, and a wrong choice fails at once.
import { isAscii } from "../types/characters.js";
import { Anchor, type CharacterTest, type RegexNode, type RegexTree, type Repeat } from "./tree.js";

/** JavaScript's matcher cannot be interrupted, and may read the rest of the text from each start. */
const MAX_TEXT_LENGTH = 1024;
/** A larger expression would cost more to translate than it is likely to save. */
const MAX_NODES = 200;
const ASCII_CODES = Array.from({ length: 128 }, (_, code) => code);

const ANCHOR_SOURCES = new Map<number, string>([
  [Anchor.textStart, "^"],
  [Anchor.textEnd, "$"],
  [Anchor.lineStart, "(?<![^\\n])"],
  [Anchor.lineEnd, "(?![^\\n])"],
  [Anchor.wordStart, "\\b(?=\\w)"],
  [Anchor.wordEnd, "\\b(?<=\\w)"],
  [Anchor.wordStart | Anchor.wordEnd, "\\b"],
]);

/** The characters that a match of some part can begin with, as a bit for each, and whether it can be empty. */
interface Beginning {
  readonly characters: bigint;
  readonly mayBeEmpty: boolean;
}

const EMPTY: Beginning = { characters: 0n, mayBeEmpty: true };

interface Translation extends Beginning {
  readonly source: string;
  /** The characters with which a match that could end could also go on. */
  readonly extensions: bigint;
}

class Translator {
  #nodeCount = 0;
  #groupCount = 0;

  /** Undefined if the two matchers might differ. */
  translate(node: RegexNode): Translation | undefined {
    if (++this.#nodeCount > MAX_NODES || node.preference === "shortest") return undefined;
    switch (node.kind) {
      case "Character":
        return characterOf(node.test);
      case "Assertion": {
        const source = ANCHOR_SOURCES.get(node.bits);
        if (source === undefined) return undefined;
        return { ...EMPTY, source: node.negated ? `(?!${source})` : source, extensions: 0n };
      }
      case "Group": {
        // A group that is repeated no times has a number and is not in the tree.
        const body = node.number === ++this.#groupCount ? this.translate(node.body) : undefined;
        return body && { ...body, source: `(${body.source})` };
      }
      case "Sequence":
        return this.#sequence(node.items);
      case "Alternatives":
        return this.#alternatives(node.branches);
      case "Repeat":
        return this.#repeat(node);
      case "BackReference":
        return undefined;
    }
  }

  #sequence(items: readonly RegexNode[]): Translation | undefined {
    let whole: Translation = { ...EMPTY, source: "", extensions: 0n };
    for (const item of items) {
      const next = this.translate(item);
      if (!next || whole.extensions & next.characters) return undefined;
      whole = {
        source: whole.source + next.source,
        characters: whole.characters | (whole.mayBeEmpty ? next.characters : 0n),
        mayBeEmpty: whole.mayBeEmpty && next.mayBeEmpty,
        extensions: next.extensions | (next.mayBeEmpty ? whole.extensions : 0n),
      };
    }
    return whole;
  }

  #alternatives(branches: readonly RegexNode[]): Translation | undefined {
    const sources: string[] = [];
    let characters = 0n;
    let extensions = 0n;
    for (const branch of branches) {
      const next = this.translate(branch);
      if (!next || next.mayBeEmpty || characters & next.characters) return undefined;
      sources.push(next.source);
      characters |= next.characters;
      extensions |= next.extensions;
    }
    return { source: `(?:${sources.join("|")})`, characters, mayBeEmpty: false, extensions };
  }

  #repeat({ body, min, max }: Repeat): Translation | undefined {
    const once = this.translate(body);
    if (!once || once.mayBeEmpty || (max > 1 && once.extensions & once.characters)) return undefined;
    return {
      source: `(?:${once.source}){${min},${max === Infinity ? "" : max}}`,
      characters: once.characters,
      mayBeEmpty: min === 0,
      extensions: once.extensions | (min < max ? once.characters : 0n),
    };
  }
}

function characterOf(test: CharacterTest): Translation {
  const codes = ASCII_CODES.filter((code) => test(code));
  const escaped = codes.map((code) => `\\x${code.toString(16).padStart(2, "0")}`);
  const characters = codes.reduce((bits, code) => bits | (1n << BigInt(code)), 0n);
  return { source: `[${escaped.join("")}]`, characters, mayBeEmpty: false, extensions: 0n };
}

export class NativeMatcher {
  readonly #plain: RegExp;
  readonly #withGroups: RegExp;

  private constructor(
    source: string,
    private readonly groupCount: number,
  ) {
    this.#plain = new RegExp(source, "g");
    this.#withGroups = new RegExp(source, "dg");
  }

  static of({ root, groupCount }: RegexTree): NativeMatcher | undefined {
    const translation = new Translator().translate(root);
    return translation && new NativeMatcher(translation.source, groupCount);
  }

  /** The translation knows only which ASCII characters pass each test. */
  takes(text: string): boolean {
    return text.length <= MAX_TEXT_LENGTH && isAscii(text);
  }

  /** The offsets of the first match from `from` on, as `Match` has them. */
  find(text: string, from: number, withGroups: boolean): number[] | undefined {
    const pattern = withGroups ? this.#withGroups : this.#plain;
    pattern.lastIndex = from;
    const found = pattern.exec(text);
    if (!found) return undefined;
    const offsets = [found.index, pattern.lastIndex];
    for (let group = 1; withGroups && group <= this.groupCount; group++) {
      const span = found.indices![group];
      offsets.push(span ? span[0] : -1, span ? span[1] : -1);
    }
    return offsets;
  }
}
