// macaddr and macaddr8. A value is its canonical text, as in `08:00:2b:01:02:03`, which sorts as its bytes do.
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { defineType, type SqlType } from "../core/type.js";
import { operator, pure } from "../functions/declare.js";
import { bool } from "../types/boolean.js";
import { trimSpace } from "../types/characters.js";
import { textOrdering } from "../types/text.js";
import { expectLength, invalidInput, outOfRange } from "../types/value-errors.js";

const bytesOf = (address: string): Buffer => Buffer.from(address.replace(/[:.-]/g, ""), "hex");
const textOf = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(":");

/** Six bytes become eight by FF and FE in the middle. */
const widen = (address: string): string =>
  address.length > 17 ? address : `${address.slice(0, 9)}ff:fe${address.slice(8)}`;

function narrow(address: string): string {
  if (address.slice(9, 14) === "ff:fe") return address.slice(0, 8) + address.slice(14);
  throw outOfRange("macaddr8 data out of range to convert to macaddr", {
    hint: "Only addresses that have FF and FE as their 4th and 5th bytes can be converted.",
  });
}

const SIX_OCTETS = /^[\da-f]{1,2}([:-])[\da-f]{1,2}(?:\1[\da-f]{1,2}){4}$/i;
const SIX_GROUPED = /^(?:[\da-f]{6}[:-]?[\da-f]{6}|[\da-f]{4}([.-])[\da-f]{4}\1[\da-f]{4})$/i;
const SIX_OR_EIGHT = /^(?:[\da-f]{2}[:.-]?){6}(?:(?:[\da-f]{2}[:.-]?){2})?$/i;

const common = {
  category: "U",
  representation: "text",
  format: String,
  send: bytesOf,
  ordering: textOrdering,
} as const;

const macaddr = defineType<string>({
  ...common,
  oid: 829,
  arrayOid: 1040,
  name: "macaddr",
  length: 6,
  parse(text) {
    const address = trimSpace(text);
    if (SIX_GROUPED.test(address)) return textOf(bytesOf(address));
    if (!SIX_OCTETS.test(address)) throw invalidInput("macaddr", text);
    return textOf(Buffer.from(address.split(/[:-]/).map((octet) => parseInt(octet, 16))));
  },
  receive: (bytes) => textOf(expectLength(bytes, 6)),
});

const macaddr8 = defineType<string>({
  ...common,
  oid: 774,
  arrayOid: 775,
  name: "macaddr8",
  length: 8,
  parse(text) {
    const address = trimSpace(text);
    if (!SIX_OR_EIGHT.test(address) || new Set(address.match(/[:.-]/g)).size > 1)
      throw invalidInput("macaddr8", text);
    return widen(textOf(bytesOf(address)));
  },
  receive: (bytes) => widen(textOf(bytes.length === 6 ? bytes : expectLength(bytes, 8))),
});

defineCast({ from: macaddr, to: macaddr8, context: "implicit", run: widen });
defineCast({ from: macaddr8, to: macaddr, context: "implicit", run: narrow });
pure("macaddr8", [macaddr], macaddr8, widen);
pure("macaddr", [macaddr8], macaddr, narrow);

const mapBytes = (address: string, map: (byte: number, index: number) => number): string =>
  textOf(bytesOf(address).map(map));

function defineOperations(type: SqlType<string>): void {
  defineComparisons(`${type.name}_`, bool, type);
  operator("~", `${type.name}_not`, [type], type, (address) => mapBytes(address, (byte) => ~byte));
  operator("&", `${type.name}_and`, [type, type], type, (left, right) =>
    mapBytes(left, (byte, index) => byte & bytesOf(right)[index]),
  );
  operator("|", `${type.name}_or`, [type, type], type, (left, right) =>
    mapBytes(left, (byte, index) => byte | bytesOf(right)[index]),
  );
  pure("trunc", [type], type, (address) => mapBytes(address, (byte, index) => (index < 3 ? byte : 0)));
}

defineOperations(macaddr);
defineOperations(macaddr8);
pure("macaddr8_set7bit", [macaddr8], macaddr8, (address) =>
  mapBytes(address, (byte, index) => (index === 0 ? byte | 2 : byte)),
);
