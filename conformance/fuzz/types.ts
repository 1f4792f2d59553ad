// Every type's input, in text and in binary. A value that is accepted must survive both formats, and make a key.
import assert from "node:assert/strict";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../sql/core/environment.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import "../../sql/library.js";
import "../../exec/system/index.js";
import { builtInTypeNamed } from "../../sql/types/lookup.js";
import { receiveValue } from "../../sql/types/receive.js";
import { REFUSED, shown, unlessRefused, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { mutateBytes, mutateText } from "./mutate.js";
import { TYPE_SAMPLES } from "./samples.js";

const ENVIRONMENTS: readonly Environment[] = [
  {},
  {
    timeZone: "America/Sao_Paulo",
    dateStyle: "ISO, DMY",
    intervalStyle: "sql_standard",
    byteaOutput: "escape",
  },
  { timeZone: "Asia/Kolkata", dateStyle: "ISO, YMD", intervalStyle: "iso_8601" },
].map((settings) => ({ ...DEFAULT_ENVIRONMENT, settings: { ...DEFAULT_ENVIRONMENT.settings, ...settings } }));

interface Subject {
  readonly type: SqlType;
  readonly texts: readonly string[];
  readonly binaries: readonly Buffer[];
}

function subjectOf([name, texts]: readonly [string, readonly string[]]): Subject {
  const type = builtInTypeNamed(name)!;
  const binaries = texts
    .map((text) => unlessRefused(() => type.send(type.parse(text, DEFAULT_ENVIRONMENT))))
    .filter((bytes) => bytes !== REFUSED);
  return { type, texts, binaries };
}

/** Storage keeps the binary form, and a dump keeps the text. */
function checkValue(type: SqlType, value: NonNullable<Value>, environment: Environment): void {
  const text = type.format(value, environment);
  const stored = type.receive(type.send(value));
  assert.equal(type.format(stored, environment), text, `${type.name} changes in its binary form`);
  assert.equal(
    type.ordering?.encodeKey(stored),
    type.ordering?.encodeKey(value),
    `${type.name} changes its key`,
  );
  const restored = unlessRefused(() => type.parse(text, environment));
  assert.notEqual(restored, REFUSED, `${type.name} refuses its own output`);
}

function nextCase({ random, trying }: Context, subjects: readonly Subject[]): Outcome {
  const { type, texts, binaries } = random.pick(subjects);
  const environment = random.pick(ENVIRONMENTS);
  const input = random.chance(0.6) ? mutateText(random, texts) : mutateBytes(random, random.pick(binaries));
  trying(`${type.name} ${shown(input)} in ${environment.settings.timeZone}`);
  const value = unlessRefused(() =>
    typeof input === "string" ? type.parse(input, environment) : receiveValue(type, input),
  );
  if (value === REFUSED) return "refused";
  try {
    checkValue(type, value, environment);
  } catch (error) {
    // A value may be nested deeply enough to be read, and too deeply to be written.
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
  }
  return "accepted";
}

export const fuzzer: Fuzzer = {
  prepare(context) {
    const subjects = Array.from(TYPE_SAMPLES, subjectOf);
    return () => nextCase(context, subjects);
  },
};
