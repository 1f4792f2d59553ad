// The server's messages, apart from rows. Those that every query needs are made once or written in place.
import { Writer } from "pg-protocol/dist/buffer-writer.js";
import type { Notice } from "../../sql/core/environment.js";
import type { SqlError } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Result, ResultField } from "../session/result.js";
import type { Output } from "./output.js";

const writer = new Writer();
const message = (type: string, body: Writer = writer): Buffer => body.flush(type.charCodeAt(0));

export const PARSE_COMPLETE = message("1");
export const BIND_COMPLETE = message("2");
export const CLOSE_COMPLETE = message("3");
export const NO_DATA = message("n");
export const PORTAL_SUSPENDED = message("s");
export const EMPTY_QUERY = message("I");
export const COPY_DONE = message("c");
export const READY_FOR_QUERY = {
  idle: message("Z", writer.addString("I")),
  inTransaction: message("Z", writer.addString("T")),
  failed: message("Z", writer.addString("E")),
};

export const AUTHENTICATION_OK = message("R", writer.addInt32(0));
export const saslMechanisms = (names: readonly string[]): Buffer =>
  message("R", writer.addInt32(10).addCString(names.join("\0")).addCString(""));
export const saslContinue = (text: string): Buffer => message("R", writer.addInt32(11).addString(text));
export const saslFinal = (text: string): Buffer => message("R", writer.addInt32(12).addString(text));

export function negotiateProtocolVersion(version: number, unknownOptions: readonly string[]): Buffer {
  writer.addInt32(version).addInt32(unknownOptions.length);
  for (const option of unknownOptions) writer.addCString(option);
  return message("v");
}

export const backendKeyData = (processId: number, secret: number): Buffer =>
  message("K", writer.addInt32(processId).addInt32(secret));

export const parameterStatus = (name: string, value: string): Buffer =>
  message("S", writer.addCString(name).addCString(value));

export const notification = (processId: number, channel: string, payload: string): Buffer =>
  message("A", writer.addInt32(processId).addCString(channel).addCString(payload));

export function parameterDescription(types: readonly SqlType[]): Buffer {
  writer.addInt16(types.length);
  for (const type of types) writer.addInt32(type.oid);
  return message("t");
}

/** Whether each value is in binary: one answer for all of them, or one each. */
export type Formats = boolean | readonly boolean[];

export const isBinary = (formats: Formats, index: number): boolean =>
  typeof formats === "boolean" ? formats : formats[index];

function describeFields(fields: readonly ResultField[], formats: Formats): Buffer {
  writer.addInt16(fields.length);
  for (const [index, field] of fields.entries()) {
    let { type, typmod } = field;
    while (type.base) ({ type, typmod } = type.base); // Clients are told what a domain is made of.
    writer
      .addCString(field.name)
      .addInt32(field.origin?.table ?? 0)
      .addInt16(field.origin?.columnId ?? 0);
    writer
      .addInt32(type.oid)
      .addInt16(type.length)
      .addInt32(typmod)
      .addInt16(Number(isBinary(formats, index)));
  }
  return message("T");
}

const textDescriptions = new WeakMap<readonly ResultField[], Buffer>();

export function rowDescription(fields: readonly ResultField[], formats: Formats): Buffer {
  if (formats !== false) return describeFields(fields, formats);
  let description = textDescriptions.get(fields);
  if (!description) textDescriptions.set(fields, (description = describeFields(fields, false)));
  return description;
}

export function copyResponse(direction: "in" | "out", binary: boolean, columnCount: number): Buffer {
  writer.add(Buffer.of(Number(binary))).addInt16(columnCount);
  for (let column = 0; column < columnCount; column++) writer.addInt16(Number(binary));
  return message(direction === "in" ? "G" : "H");
}

const COMMAND_COMPLETE = "C".charCodeAt(0);

export function writeCommandComplete(output: Output, { tag, count }: Result, rowsSent: number): void {
  output.begin(COMMAND_COMPLETE);
  output.string(tag);
  if (count !== undefined) {
    output.byte(0x20);
    output.integer(count + rowsSent);
  }
  output.byte(0);
  output.finish();
}

/** The protocol counts characters from 1, where the parser counts bytes from 0. */
function characterPosition(text: string, location: number): number {
  let position = 1;
  for (const byte of Buffer.from(text).subarray(0, location)) if ((byte & 0xc0) !== 0x80) position++;
  return position;
}

function report(type: string, severity: string, fields: Omit<Notice, "severity">, text: string): Buffer {
  const { location = -1 } = fields;
  const values = {
    S: severity,
    V: severity,
    C: fields.code,
    M: fields.message,
    D: fields.detail,
    H: fields.hint,
    P: location >= 0 && text !== "" ? String(characterPosition(text, location)) : undefined,
    W: fields.where,
    s: fields.schema,
    t: fields.table,
    c: fields.column,
    d: fields.dataType,
    n: fields.constraint,
    R: fields.routine,
  };
  for (const [letter, value] of Object.entries(values)) {
    if (value !== undefined) writer.addString(letter).addCString(value.replaceAll("\0", "\\0"));
  }
  return message(type, writer.addCString(""));
}

/** `text` is the query that the error's location is in. */
export const errorResponse = (severity: "ERROR" | "FATAL", error: SqlError, text: string): Buffer =>
  report("E", severity, { ...error.fields, code: error.code, message: error.message }, text);

export const noticeResponse = (notice: Notice, text: string): Buffer =>
  report("N", notice.severity, notice, text);
