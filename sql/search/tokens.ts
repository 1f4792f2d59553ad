// Cuts a document into tokens, as PostgreSQL's default parser does. The tokens' texts, leaving out the
// `whole` ones, add up to the document: a hyphenated word or a URL comes first whole, and then in its parts.
import { pushPiece } from "../core/heap.js";
import { isDigit } from "../types/characters.js";

export interface Token {
  /** A `word` has only letters, and is stemmed. A `name`, such as a host or `ipv6`, and a `number` are kept as they are. */
  readonly kind: "word" | "name" | "number" | "tag" | "other";
  readonly text: string;
  readonly isWhole?: boolean;
}

const WORD = String.raw`\d*\p{L}[\p{L}\p{M}\d]*`;
const LABELS = String.raw`[a-z\d]+(?:[._-][a-z\d]+){0,64}`;
const HOST = String.raw`${LABELS}\.[a-z]{2,}(?![a-z\d])(?::\d+)?`;
const FILE_PART = String.raw`\w[\w-]*`;
const FILE_REST = String.raw`(?:(?:/\.{0,2}/?|/~|\.)${FILE_PART})+`;

const PATTERNS = {
  tag: String.raw`<(?:script|style)\b[^<>]*>[^]*?(?=</(?:script|style)|$)|<!--[^]{0,4096}?-->|<[/!?]?[a-z_:][\w:.-]*(?:\s[^<>]*|/)?>`,
  other: String.raw`&(?:[a-z_:][\w:.-]{0,64}|#\d+|#x[\da-f]+);|[a-z]+://`,
  email: `${LABELS}@${HOST}`,
  url: String.raw`(?<host>${HOST})(?<path>/[!#-;=?-\[\]_a-z~]+)?`,
  number: String.raw`\d+(?:\.\d+){2,}|[+-]?\d+(?:\.\d+)?e[+-]?\d+|[+-]?\d+\.\d+|[+-]\d+`,
  file: String.raw`[a-z\d]*[a-z][a-z\d]*${FILE_REST}|(?:\d+|~|(?<=^|\s)\.\.?)?(?=/)${FILE_REST}`,
  compound: `${WORD}(?:-${WORD})+`,
  word: WORD,
  digits: String.raw`\d+`,
};

const ANY_TOKEN = new RegExp(
  Object.entries(PATTERNS)
    .map(([name, pattern]) => `(?<${name}>${pattern})`)
    .join("|"),
  "iuy",
);
/** A longer run is no word of any language, and would make the patterns slow. */
const OVERLONG = /[\p{L}\d]{2047,}/uy;

const wordToken = (text: string): Token => ({ kind: /\d/.test(text) ? "name" : "word", text });

function tokensOfMatch(text: string, groups: Record<string, string | undefined>): Token[] {
  if (groups.word) return [wordToken(text)];
  if (groups.compound) {
    const parts = text
      .split(/(-)/)
      .map((part): Token => (part === "-" ? { kind: "other", text: part } : wordToken(part)));
    return [{ ...wordToken(text), isWhole: true }, ...parts];
  }
  if (groups.path) {
    return [
      { kind: "name", text, isWhole: true },
      { kind: "name", text: groups.host! },
      { kind: "name", text: groups.path },
    ];
  }
  if (groups.number ?? groups.digits) return [{ kind: "number", text }];
  return [{ kind: groups.tag ? "tag" : groups.other ? "other" : "name", text }];
}

const isAsciiLetter = (unit: number): boolean => (unit | 32) >= 97 && (unit | 32) <= 122;
const [BLANK, PERIOD] = [" ", "."].map((character) => character.charCodeAt(0));
/** No token begins with one of these or goes on past it, unless it began with other punctuation. */
const SEPARATORS = Uint8Array.from({ length: 128 }, (_, unit) =>
  Number(" ,;!?\n".includes(String.fromCharCode(unit))),
);
const isSeparator = (unit: number): boolean => unit < 128 && SEPARATORS[unit] === 1;
const BEGINS_WITH_EXPONENT = /^\d+e\d/i;

function endsPlainToken(document: string, end: number): boolean {
  if (end === document.length) return true;
  const unit = document.charCodeAt(end);
  return unit === PERIOD
    ? end + 1 === document.length || document.charCodeAt(end + 1) === BLANK
    : isSeparator(unit);
}

/** Most tokens are ASCII letters or digits between separators, which need none of the patterns. */
function plainTokenAt(document: string, start: number): Token | undefined {
  let digits = 0;
  let end = start;
  for (; end < document.length; end++) {
    const unit = document.charCodeAt(end);
    if (isDigit(unit)) digits++;
    else if (!isAsciiLetter(unit)) break;
  }
  if (end === start || !endsPlainToken(document, end)) return undefined;
  const text = document.slice(start, end);
  if (digits === 0) return { kind: "word", text };
  if (digits === text.length) return { kind: "number", text };
  return BEGINS_WITH_EXPONENT.test(text) ? undefined : { kind: "name", text };
}

function tokensAt(document: string, position: number): Token[] | undefined {
  OVERLONG.lastIndex = ANY_TOKEN.lastIndex = position;
  const overlong = OVERLONG.exec(document);
  if (overlong) return [{ kind: "word", text: overlong[0] }];
  const match = ANY_TOKEN.exec(document);
  return match ? tokensOfMatch(match[0], match.groups!) : undefined;
}

/** Without `keepsGaps`, the blanks and punctuation between tokens are left out. */
export function tokenize(document: string, keepsGaps: boolean): Token[] {
  const tokens: Token[] = [];
  let gapStart = 0;
  for (let position = 0; position < document.length;) {
    if (isSeparator(document.charCodeAt(position))) {
      position++;
      continue;
    }
    const plain = plainTokenAt(document, position);
    const found = plain ? undefined : tokensAt(document, position);
    if (!plain && !found) {
      position += document.codePointAt(position)! > 0xffff ? 2 : 1;
      continue;
    }
    if (keepsGaps && gapStart < position)
      pushPiece(tokens, { kind: "other", text: document.slice(gapStart, position) });
    if (plain) pushPiece(tokens, plain);
    else for (const token of found!) pushPiece(tokens, token);
    gapStart = position += (plain ?? found![0]).text.length;
  }
  if (keepsGaps && gapStart < document.length)
    pushPiece(tokens, { kind: "other", text: document.slice(gapStart) });
  return tokens;
}
