// pgcrypto's digests, password hashes and symmetric encryption.
import { createCipheriv, createDecipheriv, createHmac, getHashes, hash, randomBytes } from "node:crypto";
import { unsupported } from "../../core/errors.js";
import { scalar, waitingScalar } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import { bytea } from "../../types/bytea.js";
import { decodeUtf8 } from "../../types/characters.js";
import { int4 } from "../../types/integer.js";
import { text } from "../../types/text.js";
import { invalidParameter } from "../../types/value-errors.js";
import { CIPHER_NUMBERS, cryptoError, decryptMessage, encryptMessage } from "./openpgp.js";
import { crypt, generateSalt } from "./passwords.js";

const schema = "pgcrypto";
const volatility = "volatile";

function checkedHash(algorithm: string): string {
  if (getHashes().includes(algorithm.toLowerCase())) return algorithm.toLowerCase();
  throw invalidParameter(`Cannot use "${algorithm}": No such hash algorithm`);
}

for (const type of [text, bytea] as SqlType<string | Buffer>[]) {
  scalar({
    schema,
    name: "digest",
    args: [type, text],
    returns: bytea,
    run: (data, algorithm) => hash(checkedHash(algorithm), data, "buffer"),
  });
  scalar({
    schema,
    name: "hmac",
    args: [type, type, text],
    returns: bytea,
    run: (data, key, algorithm) => createHmac(checkedHash(algorithm), key).update(data).digest(),
  });
}

scalar({
  schema,
  name: "gen_random_bytes",
  args: [int4],
  returns: bytea,
  volatility,
  run(count) {
    if (count < 1 || count > 1024) throw cryptoError("Length not in range");
    return randomBytes(count);
  },
});

waitingScalar({ schema, name: "crypt", args: [text, text], returns: text, run: crypt });
scalar({ schema, name: "gen_salt", args: [text], returns: text, volatility, run: generateSalt });
scalar({ schema, name: "gen_salt", args: [text, int4], returns: text, volatility, run: generateSalt });

/** Cuts the bytes or pads them with zeros. */
const sized = (bytes: Buffer, length: number): Buffer => Buffer.concat([bytes], length);

/** `method` is `aes[-cbc|-ecb|-cfb][/pad:pkcs|/pad:none]`. */
function runCipher(encrypts: boolean, data: Buffer, key: Buffer, vector: Buffer, method: string): Buffer {
  const match = /^(?:aes|rijndael)(?:-(cbc|ecb|cfb))?(?:\/pad:(pkcs|none))?$/.exec(method.toLowerCase());
  if (!match && /^(bf|blowfish|3?des|cast5)/i.test(method)) throw unsupported(`the cipher "${method}"`);
  if (!match) throw invalidParameter(`Cannot use "${method}": No such cipher algorithm`);
  const [, mode = "cbc", padding] = match;
  const length = key.length <= 16 ? 16 : key.length <= 24 ? 24 : 32;
  const args = [
    `aes-${length * 8}-${mode}`,
    sized(key, length),
    mode === "ecb" ? null : sized(vector, 16),
  ] as const;
  const cipher = (encrypts ? createCipheriv(...args) : createDecipheriv(...args)).setAutoPadding(
    padding !== "none",
  );
  try {
    return Buffer.concat([cipher.update(data), cipher.final()]);
  } catch {
    throw cryptoError(encrypts ? "encrypt error: Encryption failed" : "decrypt error: Decryption failed");
  }
}

for (const [name, encrypts] of Object.entries({ encrypt: true, decrypt: false })) {
  scalar({
    schema,
    name,
    args: [bytea, bytea, text],
    returns: bytea,
    run: (data, key, method) => runCipher(encrypts, data, key, Buffer.alloc(0), method),
  });
  scalar({
    schema,
    name: `${name}_iv`,
    args: [bytea, bytea, bytea, text],
    returns: bytea,
    run: (...args) => runCipher(encrypts, ...args),
  });
}

/** Compression only tunes a message's size, so asking for it is accepted and changes nothing. */
function cipherOfOptions(options = ""): number {
  let cipher = CIPHER_NUMBERS.get("aes128")!;
  for (const option of options.toLowerCase().replaceAll(/\s/g, "").split(",")) {
    const [name, value] = option.split("=");
    if (name === "cipher-algo" && CIPHER_NUMBERS.has(value)) cipher = CIPHER_NUMBERS.get(value)!;
    else if (option !== "" && !name.startsWith("compress-"))
      throw unsupported(`the pgcrypto option "${option}"`);
  }
  return cipher;
}

function decrypt(isText: boolean, message: Buffer, password: string, options?: string): string | Buffer {
  cipherOfOptions(options);
  const decrypted = decryptMessage(message, password);
  if (isText && !decrypted.isText) throw cryptoError("Not text data");
  return isText ? decodeUtf8(decrypted.data) : decrypted.data;
}

for (const type of [text, bytea] as SqlType<string | Buffer>[]) {
  const isText = type === text;
  const suffix = isText ? "" : "_bytea";
  const encrypting = {
    schema,
    name: `pgp_sym_encrypt${suffix}`,
    returns: bytea,
    volatility,
    run: (data: string | Buffer, password: string, options?: string) =>
      encryptMessage(Buffer.from(data), isText, password, cipherOfOptions(options)),
  } as const;
  const decrypting = {
    schema,
    name: `pgp_sym_decrypt${suffix}`,
    returns: type,
    run: decrypt.bind(undefined, isText),
  };
  scalar({ ...encrypting, args: [type, text] });
  scalar({ ...encrypting, args: [type, text, text] });
  scalar({ ...decrypting, args: [bytea, text] });
  scalar({ ...decrypting, args: [bytea, text, text] });
}
