// What the catalog keeps in place of a password: the keys of SCRAM-SHA-256 (RFC 5802 and 7677).
import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import saslprep from "@mongodb-js/saslprep";

export const SCRAM_MECHANISM = "SCRAM-SHA-256";
export const ITERATIONS = 4096;
export const SALT_BYTES = 16;
export const KEY_BYTES = 32;

export const hmac = (key: Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
export const sha256 = (bytes: Buffer): Buffer => createHash("sha256").update(bytes).digest();

/** As in PostgreSQL, a password that SASLprep refuses is used as it is. */
function normalize(password: string): string {
  try {
    return saslprep(password);
  } catch {
    return password;
  }
}

export function makeVerifier(password: string, salt: Buffer = randomBytes(SALT_BYTES)): string {
  const salted = pbkdf2Sync(normalize(password), salt, ITERATIONS, KEY_BYTES, "sha256");
  const storedKey = sha256(hmac(salted, "Client Key")).toString("base64");
  const serverKey = hmac(salted, "Server Key").toString("base64");
  return `${SCRAM_MECHANISM}$${ITERATIONS}:${salt.toString("base64")}$${storedKey}:${serverKey}`;
}

/** Clients such as psql's \password send one in place of the password. */
export const isVerifier = (text: string): boolean =>
  /^SCRAM-SHA-256\$\d{1,9}:[\w+/]+=*\$[\w+/]{43}=:[\w+/]{43}=$/.test(text);

export function matchesVerifier(password: string, verifier: string | undefined): boolean {
  return (
    verifier !== undefined &&
    makeVerifier(password, Buffer.from(verifier.split(/[$:]/)[2], "base64")) === verifier
  );
}
