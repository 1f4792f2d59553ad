// What crosses a channel. One side asks and the other answers. Large immutable objects, such as fragments and
// layouts, are defined once and named by a number after that.
import { SqlError } from "../../sql/core/errors.js";
import { packerKnowing } from "../../sql/core/portable.js";
import type { Value } from "../../sql/core/value.js";
import { Unavailable } from "../errors.js";
import { messageOf } from "../runtime.js";

export type Fields = Record<string, unknown>;

/** The id of a request that gets no answer. */
export const ONE_WAY = 0;

/** `FragmentArguments`, with its large objects named by the numbers that they were defined under. */
export type ShippedArguments = readonly [
  parameters: readonly Value[],
  outerValues: readonly Value[],
  broadcast: number | undefined,
  settings: number,
  transactionStart: number,
  statementStart: number,
  profiled: boolean,
];

/** The fields of the objects in the most frequent messages, in order. Any other object is sent with its fields' names. */
const COMMON_SHAPES = [
  "transaction timestamp command readMode lockTimeoutMs",
  "start end",
  "columns count offset selection",
  "kind values",
  "view mapVersion fragment arguments ranges order chunkRows rows rowRanges",
  "batches token profile",
  "view mapVersion fragment arguments key",
  "view mapVersion fragment arguments key command mode",
  "row lock",
  "transaction command index operation key row",
  "view command index operation rows",
  "contention duplicate",
  "view command index keys mode waitPolicy wantsRows isRepeatableRead",
  "contention locked rows",
  "transaction command rerunThrough",
  "transaction timestamp beforeCommand retiredIndexIds exemptions outcomeSlot",
  "transaction timestamp",
];

export const { pack: packMessage, unpack: unpackMessage } = packerKnowing(
  COMMON_SHAPES.map((shape) => shape.split(" ")),
);

export type ClientMessage =
  | readonly [kind: "request", id: number, method: string, fields: Fields | undefined]
  | readonly [kind: "cancel", id: number]
  | readonly [kind: "define", name: number, packed: Uint8Array]
  | readonly [kind: "forget", name: number];

export type PackedError =
  SqlError | readonly [isUnavailable: boolean, message: string, stack: string | undefined];

export type ServerMessage =
  | readonly [kind: "reply", id: number, value: unknown]
  | readonly [kind: "error", id: number, error: PackedError]
  /** What the server says unasked. A group says only that someone has waited long for a lock. */
  | readonly [kind: "notice", notice?: unknown]
  /** The node cannot open or write its store, and is about to exit. */
  | readonly [kind: "failed", error: PackedError];

export function packError(error: unknown): PackedError {
  if (error instanceof SqlError) return error;
  return [error instanceof Unavailable, messageOf(error), (error as Partial<Error>).stack];
}

export function unpackError(packed: PackedError): Error {
  if (packed instanceof SqlError) return packed;
  const [isUnavailable, message, stack] = packed;
  return Object.assign(isUnavailable ? new Unavailable(message) : new Error(message), { stack });
}
