// Random numbers. After setseed() a session's sequence repeats, though it is not PostgreSQL's sequence.
import { createHash } from "node:crypto";
import type { Environment } from "../../core/environment.js";
import { scalar } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import { canonicalInteger, type Integer } from "../../core/value.js";
import { atCommonScale, isFinite } from "../../numeric/decimal.js";
import { addExact, subtractExact } from "../../numeric/exact.js";
import { float8 } from "../../types/float.js";
import { int4, int8 } from "../../types/integer.js";
import { numeric } from "../../types/numeric.js";
import { voidType } from "../../types/pseudo.js";
import { invalidParameter } from "../../types/value-errors.js";

/** Uniform from 0 up to but not including 1. */
type Source = () => number;

/** Marsaglia's xorshift128. */
function seededSource(seed: number): Source {
  const digest = createHash("md5").update(String(seed)).digest();
  let [x, y, z, w] = [0, 4, 8, 12].map((offset) => digest.readInt32BE(offset));
  function next(): number {
    const mixed = x ^ (x << 11);
    [x, y, z] = [y, z, w];
    w ^= (w >>> 19) ^ mixed ^ (mixed >>> 8);
    return w >>> 0;
  }
  return () => ((next() >>> 11) * 2 ** 32 + next()) / 2 ** 53;
}

/** By process id. The oldest are dropped, since nothing here learns that a session has ended. */
const seededSources = new Map<number, Source>();
const MAX_SEEDED_SESSIONS = 10_000;

function sourceOf({ session }: Environment): Source {
  return (seededSources.size > 0 && session && seededSources.get(session.processId)) || Math.random;
}

function randomBetween(source: Source, min: Integer, max: Integer): Integer {
  if (min > max) throw invalidParameter("lower bound must be less than or equal to upper bound");
  const span = addExact(subtractExact(max, min), 1);
  if (span <= 2 ** 32) return addExact(min, Math.floor(source() * Number(span)));
  // Sixteen more hexadecimal digits than the span has leave no bias that could be measured.
  let digits = "0x";
  for (let missing = span.toString(16).length + 16; missing > 0; missing -= 8)
    digits += Math.floor(source() * 2 ** 32)
      .toString(16)
      .padStart(8, "0");
  return addExact(min, canonicalInteger(BigInt(digits) % BigInt(span)));
}

const random = { name: "random", volatility: "volatile" } as const;

scalar({
  ...random,
  args: [],
  returns: float8,
  run() {
    return sourceOf(this)();
  },
});

for (const type of [int4, int8] as SqlType<Integer>[]) {
  scalar({
    ...random,
    args: [type, type],
    argNames: ["min", "max"],
    returns: type,
    run(min, max) {
      return randomBetween(sourceOf(this), min, max);
    },
  });
}

scalar({
  ...random,
  args: [numeric, numeric],
  argNames: ["min", "max"],
  returns: numeric,
  run(min, max) {
    if (!isFinite(min) || !isFinite(max)) throw invalidParameter("bounds cannot be NaN or infinity");
    return atCommonScale(min, max, (low, high) => randomBetween(sourceOf(this), low, high));
  },
});

scalar({
  name: "random_normal",
  volatility: "volatile",
  args: [float8, float8],
  argNames: ["mean", "stddev"],
  defaults: [0, 1],
  returns: float8,
  run(mean, deviation) {
    const source = sourceOf(this);
    return mean + deviation * Math.sqrt(-2 * Math.log(1 - source())) * Math.sin(2 * Math.PI * source());
  },
});

scalar({
  name: "setseed",
  volatility: "volatile",
  needsSession: true,
  args: [float8],
  returns: voidType,
  run(seed) {
    if (!(Math.abs(seed) <= 1))
      throw invalidParameter(`setseed parameter ${seed} is out of allowed range [-1,1]`);
    seededSources.delete(this.session!.processId);
    seededSources.set(this.session!.processId, seededSource(seed));
    if (seededSources.size > MAX_SEEDED_SESSIONS) seededSources.delete(seededSources.keys().next().value!);
    return "";
  },
});
