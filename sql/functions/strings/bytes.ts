// The operators and functions of bytea.
import { SqlError, SqlState } from "../../core/errors.js";
import type { Integer } from "../../core/value.js";
import { bytea } from "../../types/bytea.js";
import { checkInt4, int4, int8 } from "../../types/integer.js";
import { checkValueLength, invalidParameter } from "../../types/value-errors.js";
import { operator, pure } from "../declare.js";
import { overlayEnd, substringEnd, TRIMS } from "./slicing.js";

function join(...parts: Buffer[]): Buffer {
  checkValueLength(parts.reduce((length, part) => length + part.length, 0));
  return Buffer.concat(parts);
}

function substring(bytes: Buffer, start: number, length = Infinity): Buffer {
  return bytes.subarray(Math.max(start - 1, 0), substringEnd(start, length));
}

function overlay(bytes: Buffer, placed: Buffer, start: number, length = placed.length): Buffer {
  const end = overlayEnd(start, length);
  return join(bytes.subarray(0, start - 1), placed, substring(bytes, end));
}

operator("||", "byteacat", [bytea, bytea], bytea, join);
pure(["length", "octet_length"], [bytea], int4, (bytes) => bytes.length);
pure("bit_length", [bytea], int4, (bytes) => checkInt4(bytes.length * 8));
pure(["substring", "substr"], [bytea, int4], bytea, substring);
pure(["substring", "substr"], [bytea, int4, int4], bytea, substring);
pure("overlay", [bytea, bytea, int4], bytea, overlay);
pure("overlay", [bytea, bytea, int4, int4], bytea, overlay);
pure("position", [bytea, bytea], int4, (bytes, part) => bytes.indexOf(part) + 1);
pure("reverse", [bytea], bytea, (bytes) => Buffer.from(bytes).reverse());

for (const [name, trim] of Object.entries(TRIMS)) {
  pure(name, [bytea, bytea], bytea, (bytes, trimmed) =>
    Buffer.from(trim(bytes.toString("latin1"), trimmed.toString("latin1")), "latin1"),
  );
}

pure("bit_count", [bytea], int8, (bytes) => {
  let count = 0;
  for (const byte of bytes) for (let rest = byte; rest !== 0; rest &= rest - 1) count++;
  return count;
});

function checkIndex(index: Integer, count: number): number {
  if (index >= 0 && index < count) return Number(index);
  throw new SqlError(SqlState.arraySubscriptError, `index ${index} out of valid range, 0..${count - 1}`);
}

function withByte(bytes: Buffer, index: number, byte: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[checkIndex(index, bytes.length)] = byte;
  return copy;
}

pure("get_byte", [bytea, int4], int4, (bytes, index) => bytes[checkIndex(index, bytes.length)]);
pure("set_byte", [bytea, int4, int4], bytea, withByte);
pure("get_bit", [bytea, int8], int4, (bytes, position) => {
  const index = checkIndex(position, bytes.length * 8);
  return (bytes[index >>> 3] >> (index & 7)) & 1;
});
pure("set_bit", [bytea, int8, int4], bytea, (bytes, position, bit) => {
  const index = checkIndex(position, bytes.length * 8);
  if (bit !== 0 && bit !== 1) throw invalidParameter("new bit must be 0 or 1");
  return withByte(bytes, index >>> 3, (bytes[index >>> 3] & ~(1 << (index & 7))) | (bit << (index & 7)));
});
