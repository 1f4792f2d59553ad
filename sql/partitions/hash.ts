// The hash that chooses a hash partition. It is PostgreSQL's (Bob Jenkins's lookup3) for integers, numerics, dates, text and
// uuids, so that a dump, which loads each partition directly, restores in either direction.
import type { SqlType } from "../core/type.js";
import type { Integer, Row, Value } from "../core/value.js";
import { trimPadding } from "../types/characters.js";

const SEED = [0x7a5b2236, 0x7996dcfd];
const ARBITRARY = 0x9e3779b9 + 3_923_095;
const COMBINING_CONSTANT = 0x49a0f4dd15e5a8e3n;
const BLOCK_BYTES = 12;

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

function mix(state: Int32Array): void {
  for (const [step, bits] of [4, 6, 8, 16, 19, 4].entries()) {
    const [own, next, last] = [step % 3, (step + 1) % 3, (step + 2) % 3];
    state[own] = (state[own] - state[last]) ^ rotate(state[last], bits);
    state[last] += state[next];
  }
}

function finish(state: Int32Array): void {
  for (const [step, bits] of [14, 11, 25, 16, 4, 14, 24].entries()) {
    const [own, last] = [(step + 2) % 3, (step + 1) % 3];
    state[own] = (state[own] ^ state[last]) - rotate(state[last], bits);
  }
}

const state = new Int32Array(3);

function hashBytes(bytes: Uint8Array): bigint {
  state.fill(ARBITRARY + bytes.length);
  state[0] += SEED[0];
  state[1] += SEED[1];
  mix(state);
  const tailStart = bytes.length - (bytes.length % BLOCK_BYTES);
  for (let index = 0; index < bytes.length; index++) {
    const offset = index % BLOCK_BYTES;
    // The last word of an incomplete block leaves its lowest byte free.
    const place = index >= tailStart && offset >= 8 ? offset + 1 : offset;
    state[place >> 2] += bytes[index] << (8 * (place & 3));
    if (offset === BLOCK_BYTES - 1) mix(state);
  }
  finish(state);
  return (BigInt(state[1] >>> 0) << 32n) | BigInt(state[2] >>> 0);
}

/** A wide integer folds to the word that a narrow one of the same value has. */
function bytesOfInteger(value: Integer): Buffer {
  const wide = BigInt(value);
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(Number(BigInt.asUintN(32, wide ^ (wide < 0n ? ~(wide >> 32n) : wide >> 32n))));
  return bytes;
}

function bytesOf(type: SqlType, value: NonNullable<Value>): Uint8Array {
  
  if (type.representation === "boolean") return bytesOfInteger(Number(value));
  if (type.representation === "integer" && Math.abs(Number(value)) < Infinity)
    return bytesOfInteger(value as Integer);
  if (type.name === "bpchar") return Buffer.from(trimPadding(value as string));
  if (["text", "varchar", "name", "uuid", "bytea"].includes(type.name)) return type.send(value);
  return Buffer.from(type.ordering!.encodeKey(value), "latin1");
}

/** Of its digits in base 10,000 and their weight, as the binary format has them. */
function hashNumeric(sent: Buffer): bigint {
  const digits = Buffer.from(sent.subarray(8)).swap16();
  if (digits.length > 0) return BigInt.asUintN(64, hashBytes(digits) ^ BigInt(sent.readInt16BE(2)));
  const isZero = sent.readUInt16BE(4) === 0;
  return ((BigInt(SEED[0]) << 32n) | BigInt(SEED[1])) - (isZero ? 1n : 0n);
}

function hashValue(type: SqlType, value: NonNullable<Value>): bigint {
  if (type.base) return hashValue(type.base.type, value);
  return type.name === "numeric" ? hashNumeric(type.send(value)) : hashBytes(bytesOf(type, value));
}

/** NULLs add nothing. */
export function hashOfKey(types: readonly SqlType[], key: Row): bigint {
  return key.reduce<bigint>((hash, value, part) => {
    if (value === null) return hash;
    const addition =
      hashValue(types[part], value) + COMBINING_CONSTANT + (hash << 54n) + (hash >> 7n);
    return BigInt.asUintN(64, hash ^ addition);
  }, 0n);
}
