// The types inet and cidr: an IPv4 or IPv6 address, and how many of its leading bits name the network.
import { isIPv6 } from "node:net";
import { SqlError, SqlState } from "../core/errors.js";
import { defineType } from "../core/type.js";
import { compareKeys } from "../data/key.js";
import { invalidBinary, invalidInput } from "../types/value-errors.js";

export interface Address {
  /** 32 or 128. */
  readonly width: number;
  readonly bits: bigint;
  readonly prefix: number;
}

export const allOnes = (count: number): bigint => (1n << BigInt(count)) - 1n;
export const hostMask = ({ width, prefix }: Address): bigint => allOnes(width - prefix);
export const networkOf = (address: Address): Address => ({
  ...address,
  bits: address.bits & ~hostMask(address),
});

const bytesOf = (width: number, bits: bigint): Buffer =>
  Buffer.from(bits.toString(16).padStart(width / 4, "0"), "hex");
const bitsOf = (bytes: Buffer): bigint => BigInt(`0x${bytes.toString("hex")}`);

/** Without a prefix length, a cidr has that of its address class, or more if it has more octets. */
function classfulPrefix(octets: readonly number[]): number {
  const [first] = octets;
  const prefix = first >= 240 ? 32 : first >= 224 ? 4 : first >= 192 ? 24 : first >= 128 ? 16 : 8;
  return prefix === 4 && octets.length === 1 ? prefix : Math.max(prefix, octets.length * 8);
}

function parseVersion4(text: string, prefix: number | undefined, isNetwork: boolean): Address | undefined {
  if (!/^\d+(?:\.\d+){0,3}$/.test(text)) return undefined;
  const octets = text.split(".").map(Number);
  if (octets.some((octet) => octet > 255)) return undefined;
  if (!isNetwork && Math.floor((prefix ?? 32) / 8) > octets.length) return undefined;
  const bits = bitsOf(Buffer.from([...octets, 0, 0, 0].slice(0, 4)));
  return { width: 32, bits, prefix: prefix ?? (isNetwork ? classfulPrefix(octets) : 32) };
}

function parseVersion6(text: string, prefix = 128): Address | undefined {
  if (!isIPv6(text) || text.includes("%")) return undefined;
  const hexOf = (group: string): string =>
    group.includes(".") ? Buffer.from(group.split(".").map(Number)).toString("hex") : group.padStart(4, "0");
  const [head, tail = ""] = text
    .split("::")
    .map((part) => part.split(":").filter(Boolean).map(hexOf).join(""));
  return { width: 128, bits: BigInt(`0x${head}${tail.padStart(32 - head.length, "0")}`), prefix };
}

function parseAddress(text: string, typeName: "inet" | "cidr"): Address {
  const [, host = "", digits] = /^([^/]*)(?:\/(\d+))?$/.exec(text) ?? [];
  const prefix = digits === undefined ? undefined : Number(digits);
  const address = host.includes(":")
    ? parseVersion6(host, prefix)
    : parseVersion4(host, prefix, typeName === "cidr");
  if (!address || address.prefix > address.width) throw invalidInput(typeName, text);
  if (typeName === "cidr" && (address.bits & hostMask(address)) !== 0n) {
    throw new SqlError(SqlState.invalidTextRepresentation, `invalid cidr value: "${text}"`, {
      detail: "Value has bits set to right of mask.",
    });
  }
  return address;
}

/** The longest run of two or more zero groups becomes `::`. */
export function compressGroups(groups: readonly string[]): string {
  const text = groups.join(":");
  const [longest] = [...text.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)].sort(
    ([left], [right]) => right.replaceAll(":", "").length - left.replaceAll(":", "").length,
  );
  return longest ? `${text.slice(0, longest.index)}::${text.slice(longest.index + longest[0].length)}` : text;
}

export function groupsOf({ width, bits }: Address): string[] {
  const bytes = bytesOf(width, bits);
  if (width === 32) return Array.from(bytes, String);
  return Array.from({ length: 8 }, (_, index) => bytes.readUInt16BE(2 * index).toString(16));
}

export function formatHost(address: Address): string {
  if (address.width === 32) return groupsOf(address).join(".");
  const high = address.bits >> 32n;
  if (high !== 0xffffn && (high !== 0n || address.bits <= 0xffffn)) return compressGroups(groupsOf(address));
  const embedded = formatHost({ width: 32, bits: address.bits & allOnes(32), prefix: 32 });
  return high === 0n ? `::${embedded}` : `::ffff:${embedded}`;
}

export const formatWithPrefix = (address: Address): string => `${formatHost(address)}/${address.prefix}`;
export const formatInet = (address: Address): string =>
  address.prefix === address.width ? formatHost(address) : formatWithPrefix(address);

const WIDTHS_BY_FAMILY = new Map([
  [2, 32],
  [3, 128],
]);

function receiveAddress(bytes: Buffer, isNetwork: boolean): Address {
  const [family, prefix, , length] = bytes;
  const width = WIDTHS_BY_FAMILY.get(family);
  if (!width || prefix > width || length !== width / 8 || bytes.length !== 4 + length) throw invalidBinary();
  const address = { width, bits: bitsOf(bytes.subarray(4)), prefix };
  if (isNetwork && (address.bits & hostMask(address)) !== 0n)
    throw invalidBinary('invalid external "cidr" value');
  return address;
}

function sendAddress({ width, bits, prefix }: Address, isNetwork: boolean): Buffer {
  return Buffer.concat([
    Buffer.of(width === 32 ? 2 : 3, prefix, Number(isNetwork), width / 8),
    bytesOf(width, bits),
  ]);
}

/** Networks sort before the smaller networks and the hosts inside them. */
function encodeKey(address: Address): string {
  const { width, bits, prefix } = address;
  const parts = [
    Buffer.of(width),
    bytesOf(width, networkOf(address).bits),
    Buffer.of(prefix),
    bytesOf(width, bits),
  ];
  return Buffer.concat(parts).toString("latin1");
}

function compare(left: Address, right: Address): number {
  const isAlike = left.width === right.width && left.prefix === right.prefix;
  return isAlike ? Math.sign(Number(left.bits - right.bits)) : compareKeys(encodeKey(left), encodeKey(right));
}

const common = {
  category: "I",
  representation: "object",
  ordering: { compare, encodeKey, hashKey: encodeKey },
} as const;

export const inet = defineType<Address>({
  ...common,
  oid: 869,
  arrayOid: 1041,
  name: "inet",
  preferred: true,
  parse: (text) => parseAddress(text, "inet"),
  format: formatInet,
  receive: (bytes) => receiveAddress(bytes, false),
  send: (address) => sendAddress(address, false),
});

export const cidr = defineType<Address>({
  ...common,
  oid: 650,
  arrayOid: 651,
  name: "cidr",
  parse: (text) => parseAddress(text, "cidr"),
  format: formatWithPrefix,
  receive: (bytes) => receiveAddress(bytes, true),
  send: (address) => sendAddress(address, true),
});
