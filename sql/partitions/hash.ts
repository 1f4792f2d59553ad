// The hash that chooses a hash partition. It is PostgreSQL's (Bob Jenkins's lookup3) for integers, numerics, dates, text and
// uuids, so that a dump, which loads each partition directly, restores in either direction.
import type { SqlType } from "../core/type.js";
import type { Integer, Row, Value } from "../core/value.js";
import { bytesOfInteger, hashBytes as hashWithSeed } from "../functions/hashes.js";
import { trimPadding } from "../types/characters.js";

const SEED = 0x7a5b22367996dcfdn;
const COMBINING_CONSTANT = 0x49a0f4dd15e5a8e3n;

const hashBytes = (bytes: Uint8Array): bigint => BigInt.asUintN(64, hashWithSeed(bytes, SEED));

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
  return SEED - (isZero ? 1n : 0n);
}

function hashValue(type: SqlType, value: NonNullable<Value>): bigint {
  if (type.base) return hashValue(type.base.type, value);
  return type.name === "numeric" ? hashNumeric(type.send(value)) : hashBytes(bytesOf(type, value));
}

/** NULLs add nothing. */
export function hashOfKey(types: readonly SqlType[], key: Row): bigint {
  return key.reduce<bigint>((hash, value, part) => {
    if (value === null) return hash;
    const addition = hashValue(types[part], value) + COMBINING_CONSTANT + (hash << 54n) + (hash >> 7n);
    return BigInt.asUintN(64, hash ^ addition);
  }, 0n);
}
