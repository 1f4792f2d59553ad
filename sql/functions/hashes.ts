// hashtext and its kin, which applications use for advisory lock keys and for sharding, so they must give
// PostgreSQL's numbers. That is Bob Jenkins's lookup3, with PostgreSQL's starting value and last block.
import type { SqlType } from "../core/type.js";
import { canonicalInteger, type Integer, type Value } from "../core/value.js";
import { int4, int8 } from "../types/integer.js";
import { text } from "../types/text.js";
import { pure } from "./declare.js";

const START = 0x9e3779b9 + 3923095;
const BLOCK_BYTES = 12;

const words = new Int32Array(3);

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

function mix(): void {
  for (const [round, bits] of [4, 6, 8, 16, 19, 4].entries()) {
    const [target, next, source] = [round % 3, (round + 1) % 3, (round + 2) % 3];
    words[target] = (words[target] - words[source]) ^ rotate(words[source], bits);
    words[source] += words[next];
  }
}

function finish(): void {
  for (const [round, bits] of [14, 11, 25, 16, 4, 14, 24].entries()) {
    const [source, target] = [(round + 1) % 3, (round + 2) % 3];
    words[target] = (words[target] ^ words[source]) - rotate(words[source], bits);
  }
}

/** A signed 64-bit number, whose low half is the 32-bit hash when the seed is zero. */
export function hashBytes(bytes: Uint8Array, seed: Integer): bigint {
  words.fill(START + bytes.length);
  if (seed !== 0) {
    words[0] += Number(BigInt(seed) >> 32n);
    words[1] += Number(BigInt.asIntN(32, BigInt(seed)));
    mix();
  }
  const tailStart = bytes.length - (bytes.length % BLOCK_BYTES);
  for (let index = 0; index < bytes.length; index++) {
    const offset = index % BLOCK_BYTES;
    // The last word of an incomplete block leaves its lowest byte free.
    const place = index >= tailStart && offset >= 8 ? offset + 1 : offset;
    words[place >> 2] += bytes[index] << (8 * (place & 3));
    if (offset === BLOCK_BYTES - 1) mix();
  }
  finish();
  return (BigInt(words[1]) << 32n) | BigInt(words[2] >>> 0);
}

/** The same four bytes for equal integers of any width. */
export function bytesOfInteger(value: Integer): Buffer {
  const high = BigInt(value) >> 32n;
  const folded = BigInt.asIntN(32, BigInt(value) ^ (value < 0 ? ~high : high));
  return int4.send(Number(folded)).reverse();
}

function defineHashes<T extends NonNullable<Value>>(type: SqlType<T>, bytesOf: (value: T) => Buffer): void {
  pure(`hash${type.name}`, [type], int4, (value) => Number(BigInt.asIntN(32, hashBytes(bytesOf(value), 0))));
  pure(`hash${type.name}extended`, [type, int8], int8, (value, seed) =>
    canonicalInteger(hashBytes(bytesOf(value), seed)),
  );
}

defineHashes(text, text.send);
defineHashes(int4, bytesOfInteger);
defineHashes(int8, bytesOfInteger);
