// Importing this declares the network address types with their casts, operators and functions.
import { defineExtremes } from "../aggregates/general.js";
import { defineCast } from "../core/cast.js";
import { defineComparisons } from "../core/comparison.js";
import { canonicalInteger, type Integer } from "../core/value.js";
import { operator, pure } from "../functions/declare.js";
import { bool } from "../types/boolean.js";
import { int4, int8 } from "../types/integer.js";
import { bpchar, text, varchar } from "../types/text.js";
import { invalidParameter, outOfRange } from "../types/value-errors.js";
import {
  allOnes,
  cidr,
  compressGroups,
  formatHost,
  formatInet,
  formatWithPrefix,
  groupsOf,
  hostMask,
  inet,
  networkOf,
  type Address,
} from "./address.js";
import "./mac.js";

defineComparisons("network_", bool, inet);
defineExtremes(inet);
defineCast({ from: cidr, to: inet, context: "implicit" });
defineCast({ from: inet, to: cidr, context: "assignment", run: networkOf });
for (const from of [inet, cidr]) {
  for (const to of [text, varchar, bpchar])
    defineCast({ from, to, context: "assignment", run: formatWithPrefix });
}

/** Whether the two agree on the shorter of their networks. */
function overlap(left: Address, right: Address): boolean {
  const hostBits = BigInt(left.width - Math.min(left.prefix, right.prefix));
  return left.width === right.width && (left.bits ^ right.bits) >> hostBits === 0n;
}

const pair = [inet, inet] as const;
operator("&&", "network_overlap", pair, bool, overlap);
operator(
  "<<",
  "network_sub",
  pair,
  bool,
  (left, right) => left.prefix > right.prefix && overlap(left, right),
);
operator(
  "<<=",
  "network_subeq",
  pair,
  bool,
  (left, right) => left.prefix >= right.prefix && overlap(left, right),
);
operator(
  ">>",
  "network_sup",
  pair,
  bool,
  (left, right) => left.prefix < right.prefix && overlap(left, right),
);
operator(
  ">>=",
  "network_supeq",
  pair,
  bool,
  (left, right) => left.prefix <= right.prefix && overlap(left, right),
);

function commonWidth(verb: string, left: Address, right: Address): number {
  if (left.width === right.width) return left.width;
  throw invalidParameter(`cannot ${verb} inet values of different sizes`);
}

function bitwise(verb: string, combine: (left: bigint, right: bigint) => bigint) {
  return (left: Address, right: Address): Address => ({
    width: commonWidth(verb, left, right),
    bits: combine(left.bits, right.bits),
    prefix: Math.max(left.prefix, right.prefix),
  });
}

function advance(address: Address, steps: Integer): Address {
  const bits = address.bits + BigInt(steps);
  if (bits < 0n || bits > allOnes(address.width)) throw outOfRange("result is out of range");
  return { ...address, bits };
}

operator("~", "inetnot", [inet], inet, (address) => ({
  ...address,
  bits: address.bits ^ allOnes(address.width),
}));
operator(
  "&",
  "inetand",
  pair,
  inet,
  bitwise("AND", (left, right) => left & right),
);
operator(
  "|",
  "inetor",
  pair,
  inet,
  bitwise("OR", (left, right) => left | right),
);
operator("+", "inetpl", [inet, int8], inet, advance);
operator("+", "int8pl_inet", [int8, inet], inet, (steps, address) => advance(address, steps));
operator("-", "inetmi_int8", [inet, int8], inet, (address, steps) => advance(address, -steps));
operator("-", "inetmi", pair, int8, (left, right) => {
  commonWidth("subtract", left, right);
  const distance = left.bits - right.bits;
  if (BigInt.asIntN(64, distance) !== distance) throw outOfRange("result is out of range");
  return canonicalInteger(distance);
});

function withPrefix(address: Address, prefix: number): Address {
  if (prefix < -1 || prefix > address.width) throw invalidParameter(`invalid mask length: ${prefix}`);
  return { ...address, prefix: prefix === -1 ? address.width : prefix };
}

const maskAddress = ({ width }: Address, bits: bigint): Address => ({ width, bits, prefix: width });

/** Leaves out the groups that the prefix does not reach. */
function abbreviateNetwork(address: Address): string {
  if (address.width === 32) {
    return `${groupsOf(address)
      .slice(0, Math.ceil(address.prefix / 8) || 1)
      .join(".")}/${address.prefix}`;
  }
  if (address.prefix > 112) return formatWithPrefix(address);
  const groups = groupsOf(address).slice(0, Math.max(2, Math.ceil(address.prefix / 16)));
  return `${compressGroups(groups).replace(/(?<!:):0$/, "::")}/${address.prefix}`;
}

pure("host", [inet], text, formatHost);
pure("text", [inet], text, formatWithPrefix);
pure("abbrev", [inet], text, formatInet);
pure("abbrev", [cidr], text, abbreviateNetwork);
pure("family", [inet], int4, ({ width }) => (width === 32 ? 4 : 6));
pure("masklen", [inet], int4, ({ prefix }) => prefix);
pure("set_masklen", [inet, int4], inet, withPrefix);
pure("set_masklen", [cidr, int4], cidr, (address, prefix) => networkOf(withPrefix(address, prefix)));
pure(["network", "cidr"], [inet], cidr, networkOf);
pure("broadcast", [inet], inet, (address) => ({ ...address, bits: address.bits | hostMask(address) }));
pure("hostmask", [inet], inet, (address) => maskAddress(address, hostMask(address)));
pure("netmask", [inet], inet, (address) => maskAddress(address, allOnes(address.width) ^ hostMask(address)));
pure("inet_same_family", pair, bool, (left, right) => left.width === right.width);
pure("inet_merge", pair, cidr, (left, right) => {
  const differing = left.bits === right.bits ? 0 : (left.bits ^ right.bits).toString(2).length;
  const prefix = Math.min(left.prefix, right.prefix, commonWidth("merge", left, right) - differing);
  return networkOf({ ...left, prefix });
});
