// SQL values as JavaScript holds them.
//
// Invariant: a value is immutable plain data (primitives, arrays, Buffers and objects with fixed field
// names), so it can cross to another node as it is. User text is never an object's key.

/** What a value means depends on its `SqlType`; see `Representation`. `null` is SQL's NULL. */
export type Value = null | boolean | number | bigint | string | object;
export type Row = readonly Value[];

/** A `number` while that is safe and a `bigint` beyond, so that `===`, `<` and Map keys all work. Never -0. */
export type Integer = number | bigint;

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

export function canonicalInteger(value: bigint): Integer {
  return value <= MAX_SAFE && value >= -MAX_SAFE ? Number(value) : value;
}
