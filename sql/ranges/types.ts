// Range and multirange types. A multirange's `subtype` is its range type.
import { END_OF_MEMBERS, MemberReader, MemberWriter, type MemberOrdering } from "../arrays/members.js";
import { orderingOf } from "../core/comparison.js";
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { pushPiece } from "../core/heap.js";
import {
  defineType,
  defineTypeConstructor,
  type Ordering,
  type SqlType,
  type TypeDeclaration,
} from "../core/type.js";
import type { Integer, Value } from "../core/value.js";
import { addDays } from "../datetime/arithmetic.js";
import { date, timestamp, timestamptz } from "../datetime/types.js";
import { addExact } from "../numeric/exact.js";
import { trimSpace } from "../types/characters.js";
import { checkInt4, checkInt8, int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { quoteDelimited, readDelimited } from "../types/record.js";
import { invalidBinary } from "../types/value-errors.js";
import { compareCuts, rangesOf, unionOfAll, type Cut, type Cuts } from "./cuts.js";

/** The built-in ranges of whole numbers and days keep every cut below a value: `[1,3]` is `[1,4)`. */
const SUCCESSORS = new Map<number, (value: Integer) => Integer>([
  [3904, (value) => checkInt4(addExact(value, 1))],
  [3926, (value) => checkInt8(addExact(value, 1))],
  [3912, (value) => addDays(Number(value), 1)],
]);

type RangeIdentity = Pick<TypeDeclaration<Cuts>, "oid" | "subtype">;

/** `brackets` is one of `[)`, `(]`, `[]` and `()`. A NULL bound is no bound. */
export function makeRange(
  { oid, subtype }: RangeIdentity,
  lower: Value,
  upper: Value,
  brackets: string,
): Cuts {
  const ordering = orderingOf(subtype!);
  if (lower !== null && upper !== null && ordering.compare(lower, upper) > 0) {
    throw new SqlError(
      SqlState.dataException,
      "range lower bound must be less than or equal to range upper bound",
    );
  }
  const unlessEmpty = (cuts: Cuts): Cuts =>
    cuts.length > 0 && compareCuts(ordering, cuts[0], cuts[1]) < 0 ? cuts : [];
  const cuts = unlessEmpty([
    { value: lower, above: lower !== null && brackets[0] === "(" },
    { value: upper, above: upper === null || brackets[1] === "]" },
  ]);
  const successor = SUCCESSORS.get(oid);
  if (!successor) return cuts;
  const isCanonical = ({ value, above }: Cut): boolean =>
    !above || value === null || value === Infinity || value === -Infinity;
  return unlessEmpty(
    cuts.map((cut) => (isCanonical(cut) ? cut : { value: successor(cut.value as Integer), above: false })),
  );
}

export const includesLower = ([lower]: Cuts): boolean => lower.value !== null && !lower.above;
export const includesUpper = ([, upper]: Cuts): boolean => upper.value !== null && upper.above;

function malformed(kind: string, text: string, detail: string): SqlError {
  return new SqlError(SqlState.invalidTextRepresentation, `malformed ${kind} literal: "${text}"`, { detail });
}

const EMPTY = /\s*empty/iy;
const OPENING = /\s*[[(]/y;

/** Reads a range from the middle of a text. */
function readRange(
  type: RangeIdentity,
  text: string,
  start: number,
  environment: Environment,
  complain: (detail: string) => SqlError,
): { cuts: Cuts; end: number } {
  EMPTY.lastIndex = OPENING.lastIndex = start;
  if (EMPTY.test(text)) return { cuts: [], end: EMPTY.lastIndex };
  if (!OPENING.test(text)) throw complain("Missing left parenthesis or bracket.");
  const opened = OPENING.lastIndex;
  const lower = readDelimited(text, opened, ",)]");
  if (lower && text[lower.end] !== ",") throw complain("Missing comma after lower bound.");
  const upper = lower && readDelimited(text, lower.end + 1, ",)]");
  if (!upper) throw complain("Unexpected end of input.");
  if (text[upper.end] === ",") throw complain("Too many commas.");
  const [first, last] = [lower.item, upper.item].map((item) =>
    item === null ? null : type.subtype!.parse(item, environment),
  );
  return { cuts: makeRange(type, first, last, text[opened - 1] + text[upper.end]), end: upper.end + 1 };
}

const SPECIAL_IN_BOUND = /["\\()[\], \t\n\r\v\f]/;

function formatRange(subtype: SqlType, cuts: Cuts, environment: Environment): string {
  if (cuts.length === 0) return "empty";
  const bounds = cuts.map(({ value }) =>
    value === null ? "" : quoteDelimited(subtype.format(value, environment), SPECIAL_IN_BOUND),
  );
  return `${includesLower(cuts) ? "[" : "("}${bounds.join(",")}${includesUpper(cuts) ? "]" : ")"}`;
}

const Flag = { empty: 1, includesLower: 2, includesUpper: 4, noLower: 8, noUpper: 16 } as const;

function receiveRange(type: RangeIdentity, bytes: Buffer): Cuts {
  const reader = new MemberReader(bytes);
  const [flags] = reader.take(1);
  const [lower, upper] = [Flag.noLower, Flag.noUpper].map((absent) =>
    flags & (absent | Flag.empty) ? null : type.subtype!.receive(reader.take(reader.int32())),
  );
  reader.finish();
  if (flags & Flag.empty) return [];
  return makeRange(
    type,
    lower,
    upper,
    (flags & Flag.includesLower ? "[" : "(") + (flags & Flag.includesUpper ? "]" : ")"),
  );
}

function sendRange(subtype: SqlType, cuts: Cuts): Buffer {
  if (cuts.length === 0) return Buffer.of(Flag.empty);
  const lower = cuts[0].value === null ? Flag.noLower : includesLower(cuts) ? Flag.includesLower : 0;
  const upper = cuts[1].value === null ? Flag.noUpper : includesUpper(cuts) ? Flag.includesUpper : 0;
  const writer = new MemberWriter();
  writer.bytes(Buffer.of(lower | upper));
  for (const { value } of cuts) if (value !== null) writer.member(subtype, value);
  return writer.finish();
}

function cutsOrdering(ordering: MemberOrdering): Ordering<Cuts> {
  function encodeCut({ value, above }: Cut): string {
    if (value === null) return above ? "\x04" : "\x02";
    return `\x03${ordering.encodeKey(value)}${above ? "\x01" : "\x00"}`;
  }
  function compare(left: Cuts, right: Cuts): number {
    for (let index = 0; index < left.length && index < right.length; index++) {
      const order = compareCuts(ordering, left[index], right[index]);
      if (order !== 0) return order;
    }
    return left.length - right.length;
  }
  const encodeKey = (cuts: Cuts): string => cuts.map(encodeCut).join("") + END_OF_MEMBERS;
  return { compare, encodeKey, hashKey: encodeKey };
}

function declareRange(oid: number, arrayOid: number, name: string, subtype: SqlType): TypeDeclaration<Cuts> {
  const type = { oid, subtype };
  return {
    ...type,
    arrayOid,
    name,
    category: "R",
    representation: "object",
    textIo: subtype.textIo,
    parse(text, environment) {
      const complain = (detail: string): SqlError => malformed("range", text, detail);
      const { cuts, end } = readRange(type, text, 0, environment, complain);
      if (trimSpace(text.slice(end)) !== "") throw complain("Junk after the range.");
      return cuts;
    },
    format: (cuts, environment) => formatRange(subtype, cuts, environment),
    receive: (bytes) => receiveRange(type, bytes),
    send: (cuts) => sendRange(subtype, cuts),
    ordering: cutsOrdering(orderingOf(subtype)),
  };
}

const AFTER_RANGE = /\s*(?:,|(\}\s*$))/y;

function parseMultirange(range: SqlType<Cuts>, text: string, environment: Environment): Cuts {
  const complain = (detail: string): SqlError => malformed("multirange", text, detail);
  if (/^\s*\{\s*\}\s*$/.test(text)) return [];
  if (!/^\s*\{/.test(text)) throw complain("Missing left brace.");
  const ranges: Cuts[] = [];
  for (let position = text.indexOf("{") + 1; ; position = AFTER_RANGE.lastIndex) {
    const { cuts, end } = readRange(range, text, position, environment, complain);
    pushPiece(ranges, cuts);
    AFTER_RANGE.lastIndex = end;
    const after = AFTER_RANGE.exec(text);
    if (!after) throw complain("Expected comma or end of multirange.");
    if (after[1]) return unionOfAll(orderingOf(range.subtype!), ranges);
  }
}

function declareMultirange(
  oid: number,
  arrayOid: number,
  name: string,
  range: SqlType<Cuts>,
): TypeDeclaration<Cuts> {
  return {
    oid,
    arrayOid,
    name,
    category: "R",
    representation: "object",
    textIo: range.textIo,
    subtype: range,
    parse: (text, environment) => parseMultirange(range, text, environment),
    format: (cuts, environment) =>
      `{${rangesOf(cuts)
        .map((part) => range.format(part, environment))
        .join(",")}}`,
    receive(bytes) {
      const reader = new MemberReader(bytes);
      const ranges: Cuts[] = [];
      const count = reader.int32();
      if (count < 0) throw invalidBinary(`invalid number of ranges: ${count}`);
      while (ranges.length < count) pushPiece(ranges, range.receive(reader.take(reader.int32())));
      reader.finish();
      return unionOfAll(orderingOf(range.subtype!), ranges);
    },
    send(cuts) {
      const writer = new MemberWriter();
      writer.int32(cuts.length / 2);
      for (const part of rangesOf(cuts)) writer.member(range, part);
      return writer.finish();
    },
    ordering: range.ordering,
  };
}

/** For CREATE TYPE … AS RANGE. */
export const rangeType = defineTypeConstructor("range", declareRange);

function builtIn(
  prefix: string,
  subtype: SqlType,
  oid: number,
  multirangeOid: number,
  multirangeArrayOid: number,
) {
  const range = defineType(declareRange(oid, oid + 1, `${prefix}range`, subtype));
  return {
    range,
    multirange: defineType(
      declareMultirange(multirangeOid, multirangeArrayOid, `${prefix}multirange`, range),
    ),
  };
}

export const BUILT_IN_RANGES = [
  builtIn("int4", int4, 3904, 4451, 6150),
  builtIn("num", numeric, 3906, 4532, 6151),
  builtIn("ts", timestamp, 3908, 4533, 6152),
  builtIn("tstz", timestamptz, 3910, 4534, 6153),
  builtIn("date", date, 3912, 4535, 6155),
  builtIn("int8", int8, 3926, 4536, 6157),
];
