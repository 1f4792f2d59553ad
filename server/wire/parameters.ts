// The values and formats in a Bind message.
import type { Environment } from "../../sql/core/environment.js";
import { SqlError } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { receiveValue } from "../../sql/types/receive.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { protocolViolation, type Message } from "./message.js";
import { isBinary, type Formats } from "./replies.js";

function readFormat(message: Message): boolean {
  const code = message.uint16();
  if (code > 1) throw invalidParameter(`unsupported format code: ${code}`);
  return code === 1;
}

export function readFormats(message: Message): Formats {
  const count = message.uint16();
  if (count <= 1) return count === 1 && readFormat(message);
  return Array.from({ length: count }, () => readFormat(message));
}

function readValue(message: Message, type: SqlType, binary: boolean, environment: Environment): Value {
  const length = message.int32();
  if (length === -1) return null;
  return binary ? receiveValue(type, message.bytes(length)) : type.parse(message.text(length), environment);
}

export function readParameters(
  message: Message,
  types: readonly SqlType[],
  statementName: string,
  environment: Environment,
): Value[] {
  const formats = readFormats(message);
  const count = message.uint16();
  if (typeof formats !== "boolean" && formats.length !== count) {
    throw protocolViolation(`bind message has ${formats.length} parameter formats but ${count} parameters`);
  }
  if (count !== types.length) {
    throw protocolViolation(
      `bind message supplies ${count} parameters, but prepared statement "${statementName}" requires ${types.length}`,
    );
  }
  const values: Value[] = [];
  try {
    for (const type of types)
      values.push(readValue(message, type, isBinary(formats, values.length), environment));
  } catch (error) {
    if (error instanceof SqlError) error.fields.where ??= `parameter $${values.length + 1}`;
    throw error;
  }
  return values;
}
