// SCRAM-SHA-256 (RFC 5802 and 7677), the server's side, without channel binding.
//
// Invariant: an unknown user goes through the same exchange as a known one, and fails at the same step.
import { randomBytes, timingSafeEqual } from "node:crypto";
import {
  hmac,
  ITERATIONS,
  KEY_BYTES,
  SALT_BYTES,
  SCRAM_MECHANISM,
  sha256,
} from "../../exec/access/roles/verifier.js";
import { SqlState } from "../../sql/core/errors.js";
import { FatalError } from "../errors.js";

const malformed = (): FatalError => new FatalError(SqlState.protocolViolation, "malformed SCRAM message");

const decoySecret = randomBytes(KEY_BYTES);

/** Matches no password. Its salt is the same each time, as a real user's is. */
function decoyVerifier(userName: string): string {
  const salt = hmac(decoySecret, userName).subarray(0, SALT_BYTES).toString("base64");
  const key = randomBytes(KEY_BYTES).toString("base64");
  return `${SCRAM_MECHANISM}$${ITERATIONS}:${salt}$${key}:${key}`;
}

export class ScramExchange {
  /** The answer to the client's first message. */
  readonly challenge: string;
  readonly #storedKey: Buffer;
  readonly #serverKey: Buffer;
  readonly #header: string;
  readonly #clientFirst: string;
  readonly #nonce: string;

  constructor(userName: string, verifier: string | undefined, firstMessage: string) {
    const [, iterations, salt, storedKey, serverKey] = (verifier ?? decoyVerifier(userName)).split(/[$:]/);
    this.#storedKey = Buffer.from(storedKey, "base64");
    this.#serverKey = Buffer.from(serverKey, "base64");
    const parts = /^([ny],,)(n=[^,]*,r=([!-+\--~]+)(?:,.*)?)$/s.exec(firstMessage);
    if (!parts) throw malformed();
    this.#header = parts[1];
    this.#clientFirst = parts[2];
    this.#nonce = parts[3] + randomBytes(18).toString("base64");
    this.challenge = `r=${this.#nonce},s=${salt},i=${iterations}`;
  }

  /** The server's own proof, or undefined if the client's is wrong. */
  verify(finalMessage: string): string | undefined {
    const parts = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([^,]+)$/s.exec(finalMessage);
    if (!parts) throw malformed();
    const [, withoutProof, header, nonce, proofText] = parts;
    const proof = Buffer.from(proofText, "base64");
    if (header !== btoa(this.#header) || nonce !== this.#nonce || proof.length !== KEY_BYTES)
      throw malformed();
    const transcript = `${this.#clientFirst},${this.challenge},${withoutProof}`;
    const signature = hmac(this.#storedKey, transcript);
    const clientKey = Buffer.from(proof.map((byte, index) => byte ^ signature[index]));
    if (!timingSafeEqual(sha256(clientKey), this.#storedKey)) return undefined;
    return `v=${hmac(this.#serverKey, transcript).toString("base64")}`;
  }
}
