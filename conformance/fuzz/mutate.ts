// Small changes to valid input. Most results are nearly valid, which is what takes a parser past its first checks.
import type { Random } from "../simulation/random.js";

const EDGE_NUMBERS =
  `0 -0 -1 1 2 7 12 13 24 31 32 60 61 64 99 128 255 256 366 1000 4713 9999 16383 32767 32768 65535 65536 294277
  5874898 2147483647 2147483648 -2147483648 4294967296 9007199254740993 9223372036854775807 -9223372036854775808
  18446744073709551616 0.5 .0000001 1e10 1e308 1e309 1e-400 1e131072 1e2147483648 0x7f 1_0 NaN Infinity`.split(
    /\s+/,
  );
const PUNCTUATION = Array.from(
  " \t\n\r!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\x01\x7f\u00a0éßİ\u2028\ufeff\uffff😀",
);
const WORDS = ["__proto__", "constructor", "null", "\\u0000", "\\ud800", "\\U00110000", "\\x", "\\777"];
const EDGE_INTEGERS = [
  0,
  1,
  2,
  7,
  -1,
  -2,
  0x7f,
  0x80,
  0xff,
  0x7fff,
  0x8000,
  0xffff,
  1e6,
  2 ** 31 - 1,
  -(2 ** 31),
];
const MAX_LENGTH = 200_000;

const tokensOf = (text: string): string[] => text.match(/\d+|[\p{L}_]\w*|\s+|[^]/gu) ?? [];

function howMany(random: Random): number {
  let count = 1;
  while (random.chance(0.4)) count++;
  return count;
}

/** Now and then enough to exhaust a stack, or to show a cost that grows too fast. */
const repeatCount = (random: Random): number =>
  random.chance(0.02) ? random.pick([300, 20_000]) : random.int(2, 9);

/** Puts a token in place of the first one of its kind at or after `at`. */
function replaceAlike(tokens: string[], at: number, token: string, kind: RegExp): void {
  const found = tokens.findIndex((candidate, index) => index >= at && kind.test(candidate));
  tokens[found < 0 ? at : found] = token;
}

function changeTokens(random: Random, tokens: string[], donor: readonly string[]): unknown {
  const at = random.int(0, tokens.length);
  const length = random.int(1, 4);
  const from = random.int(0, donor.length);
  switch (random.int(0, 11)) {
    case 0:
      return tokens.splice(at, length);
    case 1:
      return tokens.splice(at);
    case 2:
      return tokens.splice(at, random.int(0, 1), random.pick(PUNCTUATION));
    case 3:
      return tokens.splice(at, random.int(0, 1), random.pick(random.chance(0.5) ? WORDS : PUNCTUATION));
    case 4:
      return tokens.splice(
        at,
        0,
        tokens
          .slice(at, at + length)
          .join("")
          .slice(0, 40)
          .repeat(repeatCount(random)),
      );
    case 5:
    case 6:
      return replaceAlike(tokens, at, random.pick(EDGE_NUMBERS), /^\d/);
    case 7:
    case 8:
      return replaceAlike(tokens, at, donor.slice(from).find((token) => /^\w/.test(token)) ?? "", /^\w/);
    case 9:
      return tokens.splice(at, Infinity, donor.slice(from).join(""));
    default:
      return tokens.splice(at, random.int(0, length), donor.slice(from, from + random.int(1, 8)).join(""));
  }
}

/** `samples` lend their words. The result can be sent as UTF-8. */
export function mutateText(random: Random, samples: readonly string[], text = random.pick(samples)): string {
  const tokens = tokensOf(text);
  for (let count = howMany(random); count > 0; count--)
    changeTokens(random, tokens, tokensOf(random.pick(samples)));
  return Buffer.from(tokens.join("").slice(0, MAX_LENGTH)).toString();
}

function edgeInteger(random: Random): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(random.pick(EDGE_INTEGERS));
  const narrowed = bytes.subarray(random.pick([0, 0, 2, 3]));
  return random.chance(0.2) ? narrowed.reverse() : narrowed;
}

function changeBytes(random: Random, bytes: Buffer): Buffer {
  const at = random.int(0, Math.max(bytes.length - 1, 0));
  const splice = (length: number, inserted: Buffer): Buffer =>
    Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + length)]);
  const length = random.int(1, 8);
  switch (random.int(0, 9)) {
    case 0:
      return bytes.subarray(0, at);
    case 1:
      return splice(length, Buffer.alloc(0));
    case 2:
      return splice(
        0,
        Buffer.concat(Array<Buffer>(repeatCount(random)).fill(bytes.subarray(at, at + length))),
      );
    case 3:
    case 4:
      return splice(1, Buffer.of(bytes[at] ^ (1 << random.int(0, 7))));
    case 5:
    case 6:
      return splice(1, Buffer.of(random.int(0, 255)));
    default: {
      const integer = edgeInteger(random);
      return splice(integer.length, integer);
    }
  }
}

export function mutateBytes(random: Random, original: Buffer): Buffer {
  let bytes = original;
  for (let count = howMany(random); count > 0; count--) bytes = changeBytes(random, bytes);
  return bytes;
}

/** The same bytes, cut at random places. */
export function inPieces(random: Random, bytes: Buffer): Buffer[] {
  const cuts = Array.from({ length: random.int(0, 4) }, () => random.int(0, bytes.length)).sort(
    (a, b) => a - b,
  );
  return [0, ...cuts].map((start, index) => bytes.subarray(start, cuts[index]));
}
