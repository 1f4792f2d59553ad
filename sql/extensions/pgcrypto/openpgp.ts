// OpenPGP messages (RFC 4880) encrypted with a password, by AES, with integrity protection.
import { createCipheriv, createDecipheriv, createHash, hash, randomBytes } from "node:crypto";
import { inflateRawSync, inflateSync } from "node:zlib";
import { SqlError, unsupported } from "../../core/errors.js";
import { MAX_VALUE_LENGTH } from "../../types/value-errors.js";

const Tag = { sessionKey: 3, compressed: 8, literal: 11, protectedData: 18, integrity: 19 } as const;

/** By the standard's algorithm numbers. */
const KEY_BYTES = new Map([
  [7, 16],
  [8, 24],
  [9, 32],
]);
const DIGESTS = new Map([
  [1, "md5"],
  [2, "sha1"],
  [8, "sha256"],
  [9, "sha384"],
  [10, "sha512"],
]);
export const CIPHER_NUMBERS = new Map(Object.entries({ aes: 7, aes128: 7, aes192: 8, aes256: 9 }));

const BLOCK_BYTES = 16;
const ZERO_VECTOR = Buffer.alloc(BLOCK_BYTES);
const INTEGRITY_HEADER = Buffer.of(0xc0 | Tag.integrity, 20);

/** pgcrypto reports every failure of a cipher under this code. */
export const cryptoError = (message: string): SqlError => new SqlError("39000", message);
const corrupt = (): SqlError => cryptoError("Wrong key or corrupt data");

interface Packet {
  readonly tag: number;
  readonly body: Buffer;
}

function writePacket(tag: number, ...parts: Buffer[]): Buffer {
  const header = Buffer.of(0xc0 | tag, 255, 0, 0, 0, 0);
  header.writeUInt32BE(
    parts.reduce((length, part) => length + part.length, 0),
    2,
  );
  return Buffer.concat([header, ...parts]);
}

function readPackets(bytes: Buffer): Packet[] {
  let offset = 0;
  function take(count: number): Buffer {
    if (offset + count > bytes.length) throw corrupt();
    return bytes.subarray(offset, (offset += count));
  }
  function newStyleBody(): Buffer {
    const parts: Buffer[] = [];
    let [first] = take(1);
    for (; first >= 224 && first < 255; [first] = take(1)) parts.push(take(1 << (first & 31)));
    if (first === 255) parts.push(take(take(4).readUInt32BE()));
    else parts.push(take(first < 192 ? first : ((first - 192) << 8) + take(1)[0] + 192));
    return Buffer.concat(parts);
  }
  const oldStyleBody = (size: number): Buffer =>
    take(size === 3 ? bytes.length - offset : take(1 << size).readUIntBE(0, 1 << size));
  const packets: Packet[] = [];
  while (offset < bytes.length) {
    const [header] = take(1);
    if (header < 0x80) throw corrupt();
    if (header & 0x40) packets.push({ tag: header & 63, body: newStyleBody() });
    else packets.push({ tag: (header >> 2) & 15, body: oldStyleBody(header & 3) });
  }
  return packets;
}

function keyLength(cipher: number): number {
  if (KEY_BYTES.has(cipher)) return KEY_BYTES.get(cipher)!;
  throw unsupported("an OpenPGP cipher other than AES");
}

/** The size of a string-to-key specifier, by its mode: plain, salted, or salted and iterated. */
const SPECIFIER_BYTES = [2, 10, undefined, 11];

function deriveKey(password: string, specifier: Buffer, length: number): Buffer {
  const [mode, digest] = specifier;
  if (!DIGESTS.has(digest)) throw corrupt();
  const salted = Buffer.concat([specifier.subarray(2, 10), Buffer.from(password)]);
  const count = mode === 3 ? (16 + (specifier[10] & 15)) << ((specifier[10] >> 4) + 6) : 0;
  const input = count > salted.length ? Buffer.alloc(count, salted) : salted;
  let key = Buffer.alloc(0);
  for (let zeros = 0; key.length < length; zeros++)
    key = Buffer.concat([
      key,
      createHash(DIGESTS.get(digest)!).update(Buffer.alloc(zeros)).update(input).digest(),
    ]);
  return key.subarray(0, length);
}

const modeOf = (key: Buffer): string => `aes-${key.length * 8}-cfb`;
const decipher = (key: Buffer, bytes: Buffer): Buffer =>
  createDecipheriv(modeOf(key), key, ZERO_VECTOR).update(bytes);

export function encryptMessage(data: Buffer, isText: boolean, password: string, cipher: number): Buffer {
  const specifier = Buffer.of(3, 2, ...randomBytes(8), 96);
  const key = deriveKey(password, specifier, keyLength(cipher));
  const prefix = randomBytes(BLOCK_BYTES);
  const literal = writePacket(Tag.literal, Buffer.from(isText ? "t" : "b"), Buffer.alloc(5), data);
  const checked = Buffer.concat([prefix, prefix.subarray(-2), literal, INTEGRITY_HEADER]);
  const plain = Buffer.concat([checked, hash("sha1", checked, "buffer")]);
  return Buffer.concat([
    writePacket(Tag.sessionKey, Buffer.of(4, cipher), specifier),
    writePacket(Tag.protectedData, Buffer.of(1), createCipheriv(modeOf(key), key, ZERO_VECTOR).update(plain)),
  ]);
}

function readSessionKey(body: Buffer, password: string): Buffer {
  const end = 2 + (SPECIFIER_BYTES[body[2]] ?? Infinity);
  if (body[0] !== 4 || end > body.length) throw corrupt();
  const key = deriveKey(password, body.subarray(2, end), keyLength(body[1]));
  if (end === body.length) return key;
  const session = decipher(key, body.subarray(end));
  if (KEY_BYTES.get(session[0]) !== session.length - 1) throw corrupt();
  return session.subarray(1);
}

function decompress(body: Buffer): Buffer {
  if (body[0] > 2) throw unsupported("OpenPGP compression other than ZIP and ZLIB");
  if (body[0] === 0) return body.subarray(1);
  try {
    return (body[0] === 1 ? inflateRawSync : inflateSync)(body.subarray(1), {
      maxOutputLength: MAX_VALUE_LENGTH,
    });
  } catch {
    throw corrupt();
  }
}

export function decryptMessage(message: Buffer, password: string): { data: Buffer; isText: boolean } {
  const [session, encrypted] = readPackets(message);
  if (session?.tag !== Tag.sessionKey || !encrypted) throw corrupt();
  if (encrypted.tag !== Tag.protectedData)
    throw unsupported("an OpenPGP message without integrity protection");
  const plain = decipher(readSessionKey(session.body, password), encrypted.body.subarray(1));
  if (!hash("sha1", plain.subarray(0, -20), "buffer").equals(plain.subarray(-20))) throw corrupt();
  let [packet] = readPackets(plain.subarray(BLOCK_BYTES + 2));
  if (packet?.tag === Tag.compressed) [packet] = readPackets(decompress(packet.body));
  if (packet?.tag !== Tag.literal) throw corrupt();
  // Before the data come its format, a file name with its length, and a time.
  return { data: packet.body.subarray(6 + packet.body[1]), isText: packet.body[0] !== "b".charCodeAt(0) };
}
