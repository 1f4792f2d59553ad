// Making uuids and reading their versions and times.
import { randomBytes, randomUUID } from "node:crypto";
import { scalar } from "../core/function.js";
import type { Integer } from "../core/value.js";
import { addInterval } from "../datetime/arithmetic.js";
import { currentTimestamp } from "../datetime/clock.js";
import { overflow, UNIX_EPOCH } from "../datetime/instant.js";
import { interval, timestamptz } from "../datetime/types.js";
import { sessionZone } from "../datetime/zones.js";
import { addExact, divideTruncating, multiplyExact } from "../numeric/exact.js";
import { int2 } from "../types/integer.js";
import { bytesOfUuid, uuid, uuidOfBytes } from "../types/uuid.js";
import { pure } from "./declare.js";

/** Marks 16 bytes as a uuid of the standard variant. */
export function stamped(bytes: Buffer, version: number): string {
  bytes[6] = (bytes[6] & 0x0f) | (version << 4);
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return uuidOfBytes(bytes);
}

export const randomUuid = {
  args: [],
  returns: uuid,
  volatility: "volatile",
  run: (): string => randomUUID(),
} as const;

for (const name of ["gen_random_uuid", "uuidv4"]) scalar({ name, ...randomUuid });

let lastTimestamp = -Infinity;

/** The clock, but never the same microsecond twice, so that uuids made from it ascend. */
export const nextTimestamp = (): number => (lastTimestamp = Math.max(currentTimestamp(), lastTimestamp + 1));

/** Milliseconds since 1970, then twelve bits of the fraction, then chance. */
function version7(timestamp: Integer): string {
  const micros = Number(timestamp) - UNIX_EPOCH;
  if (!(micros >= 0 && micros < 2 ** 48 * 1000)) throw overflow("timestamp out of range for UUID version 7");
  const bytes = bytesOfUuid(randomUUID());
  bytes.writeUIntBE(Math.floor(micros / 1000), 0, 6);
  bytes.writeUInt16BE(Math.floor(((micros % 1000) * 4096) / 1000), 6);
  return stamped(bytes, 7);
}

scalar({ name: "uuidv7", ...randomUuid, run: () => version7(nextTimestamp()) });
scalar({
  name: "uuidv7",
  args: [interval],
  argNames: ["shift"],
  returns: uuid,
  volatility: "volatile",
  run(shift) {
    return version7(addInterval(nextTimestamp(), shift, sessionZone(this)));
  },
});

/** Version 1 counts tenths of microseconds from 15 October 1582, which is so many microseconds before 2000. */
const GREGORIAN_EPOCH = -13_165_977_600_000_000n;

/** With a random node, marked as no real network address. */
export function version1(): string {
  const ticks = (BigInt(nextTimestamp()) - GREGORIAN_EPOCH) * 10n;
  const bytes = randomBytes(16);
  bytes.writeUInt32BE(Number(ticks & 0xffffffffn), 0);
  bytes.writeUInt16BE(Number((ticks >> 32n) & 0xffffn), 4);
  bytes.writeUInt16BE(Number(ticks >> 48n), 6);
  bytes[10] |= 3;
  return stamped(bytes, 1);
}

const versionOf = (value: string): number | null =>
  "89ab".includes(value[19]) ? Number.parseInt(value[14], 16) : null;

pure("uuid_extract_version", [uuid], int2, versionOf);
pure("uuid_extract_timestamp", [uuid], timestamptz, (value) => {
  const [low, middle, high] = value.split("-");
  if (versionOf(value) === 7) return addExact(multiplyExact(Number(`0x${low}${middle}`), 1000), UNIX_EPOCH);
  if (versionOf(value) !== 1) return null;
  return addExact(divideTruncating(BigInt(`0x${high.slice(1)}${middle}${low}`), 10), GREGORIAN_EPOCH);
});
