// Protocol buffers: the text of a .proto, and messages in each of their forms.
//
// Fields are read by code of our own, so each is compared with what the library decodes.
import assert from "node:assert/strict";
import { fromBinary, type DescField } from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Row, Value } from "../../sql/core/value.js";
import type { Decimal } from "../../sql/numeric/decimal.js";
import { descriptorOf } from "../../sql/protobuf/descriptors.js";
import { fromText, fromWire, toJson } from "../../sql/protobuf/formats.js";
import { inspect } from "../../sql/protobuf/inspect.js";
import { Message, type MessageField } from "../../sql/protobuf/message.js";
import { ProtoFile } from "../../sql/protobuf/proto-file.js";
import { fieldReader, hasField } from "../../sql/protobuf/read-fields.js";
import { checkEvolution } from "../../sql/protobuf/rules.js";
import { schemaOf, type Declaration } from "../../sql/protobuf/schema.js";
import { WELL_KNOWN_FILES } from "../../sql/protobuf/well-known.js";
import { withFields } from "../../sql/protobuf/write-fields.js";
import type { SqlArray } from "../../sql/types/array.js";
import { REFUSED, shown, unlessRefused, type Context, type Fuzzer, type Outcome } from "./fuzzer.js";
import { mutateBytes, mutateText } from "./mutate.js";

const SAMPLES = [
  {
    proto: `syntax = "proto3"; package a.b; enum E { Z = 0; N = -1; }
      message M { int32 a = 1; sint32 b = 2; sfixed32 c = 3; uint32 d = 4; fixed32 e = 5; int64 f = 6; sint64 g = 7;
        sfixed64 h = 8; uint64 i = 9; fixed64 j = 10; float k = 11; double l = 12; bool m = 13; bytes n = 14;
        optional string o = 15 [json_name = "word"]; E p = 16; M q = 17; oneof r { string s = 18; M t = 19; } reserved 40 to 50; }`,
    values: [
      `{"a": -1, "b": -2147483648, "c": -3, "d": 4294967295, "e": 5, "f": -9007199254740993, "g": "9223372036854775807", "h": -8}`,
      `i: 18446744073709551615 j: 9007199254740992 k: 1.5 l: -0 m: true n: "\\377" o: "é" p: N q { a: 1 t { s: "x" } }`,
      `{"word": "", "q": {"q": {"__unknown_fields": "+AEH"}}, "s": "y"}`,
    ],
  },
  {
    proto: `message M { enum E { option allow_alias = true; A = 1; B = 1; C = 5; } message N { required int32 a = 1; }
      repeated sint64 a = 1 [packed = true]; repeated double b = 2; repeated N c = 3; repeated E d = 4; repeated string e = 5;
      map<string, N> f = 6; map<uint64, bytes> g = 7; map<bool, E> h = 8; optional int64 i = 9 [default = -0x7fffffffffffffff]; }`,
    values: [
      `a: [1, -300, 4503599627370496] b: [0.5, inf] c { a: 1 } c { a: 2 } d: [B, C] e: ["", "x"]`,
      `{"f": {"k": {"a": 1}, "": {"a": 0}}, "g": {"1": "AA==", "18446744073709551615": ""}, "h": {"true": "C"}, "i": 4}`,
    ],
  },
  {
    proto: `edition = "2023"; option features.field_presence = IMPLICIT; import "google/protobuf/struct.proto";
      message M { google.protobuf.Struct a = 1; google.protobuf.Timestamp b = 2; google.protobuf.Duration c = 3;
        google.protobuf.Any d = 4; google.protobuf.FieldMask e = 5; google.protobuf.UInt64Value f = 6;
        repeated google.protobuf.Value g = 7; google.protobuf.Value h = 8; }`,
    values: [
      `{"a": {"x": [1e17, null, {"y": true}]}, "b": "2020-01-02T03:04:05.678Z", "c": "-1.5s", "g": [null, "z"], "h": null}`,
      `d { type_url: "x/M" value: "\\010\\001" } e { paths: ["a.b_c", "d"] } f { value: 7 } h { number_value: 0 }`,
    ],
  },
];

const declarationsOf = (proto: string, imported: readonly Declaration[] = []): Declaration[] =>
  new ProtoFile(proto).declarations(new Map(imported.map((each) => [each.name, each])));

const WELL_KNOWN = [...WELL_KNOWN_FILES.values()].flatMap((proto) => declarationsOf(proto));

function messagesIn(own: readonly Declaration[]): Message[] {
  const all = new Map([...WELL_KNOWN, ...own].map((each) => [each.name, each]));
  return own.flatMap((each) =>
    each.kind === "message" && !each.isMapEntry ? Message.of(schemaOf(each, all)) : [],
  );
}

const decoded = (message: Message, bytes: string): ReflectMessage =>
  reflect(
    descriptorOf(message),
    fromBinary(descriptorOf(message), new Uint8Array(Buffer.from(bytes, "latin1"))),
  );

function checkElement(field: MessageField, ours: Value, theirs: unknown): void {
  if (field.message) return checkFields(field.message, ours as string, theirs as ReflectMessage);
  if (theirs instanceof Uint8Array) return assert.deepEqual(ours, Buffer.from(theirs));
  const integer = typeof ours === "object" ? (ours as Decimal).unscaled : ours;
  assert.equal(
    typeof theirs === "bigint" ? BigInt(integer) : ours,
    theirs,
    `${field.name} is read as something else`,
  );
  if (typeof theirs === "bigint")
    assert.equal(typeof integer === "number", Number.isSafeInteger(Number(theirs)));
}

function checkField(field: MessageField, value: Value, expected: unknown): void {
  if (field.label !== "repeated") return checkElement(field, value, expected);
  const { elements } = value as SqlArray;
  const entry = field.message?.isMapEntry ? field.message : undefined;
  const items = [...(expected as Iterable<unknown>)];
  assert.equal(elements.length, items.length);
  for (const [position, element] of elements.entries()) {
    if (!entry) checkElement(field, element, items[position]);
    else {
      const [key, part] = element as Row;
      const sought = entry.fields[0].kind === "uint64" ? BigInt((key as Decimal).unscaled) : key;
      checkElement(entry.fields[1], part, (expected as Map<unknown, unknown>).get(sought));
    }
  }
}

function checkFields(message: Message, bytes: string, expected: ReflectMessage): void {
  for (const [position, field] of message.fields.entries()) {
    const described: DescField = expected.fields[position];
    const isSet = expected.isSet(described);
    if (field.label === "optional") assert.equal(hasField(bytes, field.number), isSet);
    const value = unlessRefused(() => fieldReader(field)(bytes));
    if (value !== REFUSED && (isSet || field.label !== "optional"))
      checkField(field, value, expected.get(described));
  }
}

function checkValue({ random }: Context, message: Message, bytes: string): void {
  assert.equal(inspect(message, bytes), "sound");
  const expected = decoded(message, bytes);
  checkFields(message, bytes, expected);
  assert.deepEqual(
    decoded(message, fromText(message, toJson(message, bytes))).message,
    expected.message,
    "JSON loses something",
  );
  const field = random.pick(message.fields);
  const value = hasField(bytes, field.number) ? unlessRefused(() => fieldReader(field)(bytes)) : REFUSED;
  if (value === REFUSED) return;
  const rewritten = withFields(message, bytes, [field], [value]);
  assert.deepEqual(decoded(message, rewritten).message, expected.message, "assignment changes something");
}

function protoCase({ random, trying }: Context): Outcome {
  const { proto } = random.pick(SAMPLES);
  const mutant = mutateText(
    random,
    SAMPLES.map((sample) => sample.proto),
    proto,
  );
  trying(shown(mutant));
  const own = unlessRefused(() => declarationsOf(mutant, WELL_KNOWN));
  if (own === REFUSED) return "refused";
  checkEvolution(own, own);
  unlessRefused(() => checkEvolution(declarationsOf(proto, WELL_KNOWN), own));
  for (const message of messagesIn(own)) {
    descriptorOf(message);
    for (const field of message.fields) unlessRefused(() => fieldReader(field)(""));
  }
  return "accepted";
}

function valueCase(context: Context, message: Message, values: readonly string[]): Outcome {
  const { random, trying } = context;
  // Messages one after another are a message too, in which fields come twice.
  const joined = (): string => random.times(1, 3, () => fromText(message, random.pick(values))).join("");
  const input = random.chance(0.3)
    ? mutateText(random, values)
    : mutateBytes(random, Buffer.from(joined(), "latin1"));
  trying(`${message.fields.length} fields: ${shown(input)}`);
  const bytes = unlessRefused(() =>
    typeof input === "string" ? fromText(message, input) : fromWire(message, input.toString("latin1")),
  );
  if (bytes === REFUSED) return "refused";
  checkValue(context, message, bytes);
  return "accepted";
}

export const fuzzer: Fuzzer = {
  prepare(context) {
    const subjects = SAMPLES.map(
      ({ proto, values }) => [messagesIn(declarationsOf(proto, WELL_KNOWN))[0], values] as const,
    );
    return () =>
      context.random.chance(0.2) ? protoCase(context) : valueCase(context, ...context.random.pick(subjects));
  },
};
