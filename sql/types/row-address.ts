// tid, the type of `ctid`. Rows have no place in a file here, so a row's address is its key's bytes as one number,
// held in hexadecimal. Its low 16 bits are shown as the offset and the rest as the block, which may be very large.

import { defineExtremes } from "../aggregates/general.js";
import { defineComparisons } from "../core/comparison.js";
import { unsupported } from "../core/errors.js";
import { scalar } from "../core/function.js";
import { defineType } from "../core/type.js";
import { compareKeys } from "../data/key.js";
import { bool } from "./boolean.js";
import { any } from "./pseudo.js";
import { expectLength, invalidInput } from "./value-errors.js";

const BINARY_BYTES = 6;

const encodeKey = (address: string): string => address.length.toString(16).padStart(8, "0") + address;

export const tid = defineType<string>({
  oid: 27,
  arrayOid: 1010,
  name: "tid",
  category: "U",
  representation: "text",
  parse(text) {
    const [, block, offset] = /^\s*\((\d{1,20000}),(\d{1,5})\)\s*$/.exec(text) ?? [];
    if (block === undefined || Number(offset) > 0xffff) throw invalidInput("tid", text);
    return ((BigInt(block) << 16n) + BigInt(offset)).toString(16);
  },
  format: (address) => `(${BigInt(`0x${address}`) >> 16n},${parseInt(address.slice(-4), 16)})`,
  receive: (bytes) => expectLength(bytes, BINARY_BYTES).readUIntBE(0, BINARY_BYTES).toString(16),
  send(address) {
    if (address.length > 2 * BINARY_BYTES) throw unsupported("a row's ctid in binary format");
    return Buffer.from(address.padStart(2 * BINARY_BYTES, "0"), "hex");
  },
  ordering: { compare: (left, right) => left.length - right.length || compareKeys(left, right), encodeKey },
});

defineComparisons("tid", bool, tid);
defineExtremes(tid);

/** Takes the values of a row's key. */
export const rowAddress = scalar({
  schema: "internal",
  name: "row_address",
  args: [any],
  variadic: true,
  returns: tid,
  bind: ({ argTypes }) => ({
    run(...key) {
      const bytes = key.map((value, part) => argTypes[part].ordering!.encodeKey(value)).join("");
      return `1${Buffer.from(bytes, "latin1").toString("hex")}`;
    },
  }),
});
