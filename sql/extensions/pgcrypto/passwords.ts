// crypt() and gen_salt(), for the bcrypt and MD5 schemes.
import { createHash, randomBytes } from "node:crypto";
import bcrypt from "bcryptjs";
import { unsupported } from "../../core/errors.js";
import { wait, type Task } from "../../tasks/task.js";
import { invalidParameter } from "../../types/value-errors.js";

const CRYPT_ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BCRYPT_SALT = /^\$2[aby]\$(\d\d)\$[./A-Za-z\d]{22}/;
const MIN_BCRYPT_COST = 4;
/** Each step doubles the time, and a hash that has started cannot be cancelled. This one takes seconds. */
const MAX_BCRYPT_COST = 16;

function checkCost(cost: number): number {
  if (cost >= MIN_BCRYPT_COST && cost <= MAX_BCRYPT_COST) return cost;
  throw invalidParameter(`the cost of bf must be between ${MIN_BCRYPT_COST} and ${MAX_BCRYPT_COST}`);
}

export function generateSalt(scheme: string, rounds = 0): string {
  const name = scheme.toLowerCase();
  if (name === "bf") return bcrypt.genSaltSync(checkCost(rounds || 6)).replace("$2b$", () => "$2a$");
  if (name === "md5") return `$1$${Array.from(randomBytes(8), (byte) => CRYPT_ALPHABET[byte & 63]).join("")}`;
  if (/^(x?des|sha(256|512)crypt)$/.test(name)) throw unsupported(`the password scheme ${name}`);
  throw invalidParameter("gen_salt: Unknown salt algorithm");
}

function md5(...parts: (Buffer | string)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest();
}

/** The order in which the scheme writes the digest's bytes, in groups that become base-64 numbers. */
const MD5_GROUPS = [[0, 6, 12], [1, 7, 13], [2, 8, 14], [3, 9, 15], [4, 10, 5], [11]];
const MAX_MD5_PASSWORD_BYTES = 4096;

function md5Crypt(password: Buffer, salt: string): string {
  if (password.length > MAX_MD5_PASSWORD_BYTES)
    throw invalidParameter(`a password for md5 can be at most ${MAX_MD5_PASSWORD_BYTES} bytes long`);
  const lengthBits: Buffer[] = [];
  for (let rest = password.length; rest > 0; rest >>= 1)
    lengthBits.push(Buffer.of(rest & 1 ? 0 : password[0]));
  let digest = md5(
    password,
    "$1$",
    salt,
    Buffer.alloc(password.length, md5(password, salt, password)),
    ...lengthBits,
  );
  for (let round = 0; round < 1000; round++) {
    const [first, last] = round & 1 ? [password, digest] : [digest, password];
    digest = md5(first, round % 3 ? salt : "", round % 7 ? password : "", last);
  }
  let encoded = "";
  for (const group of MD5_GROUPS) {
    const bits = group.reduce((sum, index) => (sum << 8) | digest[index], 0);
    for (let place = 0; place <= group.length; place++) encoded += CRYPT_ALPHABET[(bits >> (6 * place)) & 63];
  }
  return `$1$${salt}$${encoded}`;
}

/** `salt` may be a whole hash, which begins with its salt. */
export function* crypt(password: string, salt: string): Task<string> {
  if (salt.startsWith("$1$")) return md5Crypt(Buffer.from(password), salt.slice(3, 11).split("$")[0]);
  const match = BCRYPT_SALT.exec(salt);
  if (!match && (salt.startsWith("$2") || salt.length < 2)) throw invalidParameter("invalid salt");
  if (!match) throw unsupported("a password scheme other than bf and md5");
  checkCost(Number(match[1]));
  return yield* wait(bcrypt.hash(password, match[0]));
}
