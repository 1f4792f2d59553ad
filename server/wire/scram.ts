// SCRAM-SHA-256 (RFC 5802 and 7677), the server's side. Over TLS a client can bind it to the server's certificate.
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

const BINDING_MECHANISM = `${SCRAM_MECHANISM}-PLUS`;

export const mechanismsFor = (channelBinding: Buffer | undefined): string[] =>
  channelBinding ? [BINDING_MECHANISM, SCRAM_MECHANISM] : [SCRAM_MECHANISM];

interface Opening {
  readonly mechanism: string;
  readonly channelBinding: Buffer | undefined;
  readonly firstMessage: string;
}

/** What the client's last message must repeat: its header, and the certificate's hash if it binds to that. */
function expectedBinding(header: string, { mechanism, channelBinding }: Opening): string {
  const binds = mechanism === BINDING_MECHANISM;
  if (binds !== header.startsWith("p")) throw malformed();
  // The client could bind and saw no offer of it, so someone has removed ours.
  if (channelBinding && header.startsWith("y"))
    throw new FatalError(
      SqlState.invalidAuthorizationSpecification,
      "SCRAM channel binding negotiation error",
    );
  return Buffer.concat([Buffer.from(header), ...(binds ? [channelBinding!] : [])]).toString("base64");
}

export class ScramExchange {
  /** The answer to the client's first message. */
  readonly challenge: string;
  readonly #storedKey: Buffer;
  readonly #serverKey: Buffer;
  readonly #binding: string;
  readonly #clientFirst: string;
  readonly #nonce: string;

  constructor(userName: string, verifier: string | undefined, opening: Opening) {
    const [, iterations, salt, storedKey, serverKey] = (verifier ?? decoyVerifier(userName)).split(/[$:]/);
    this.#storedKey = Buffer.from(storedKey, "base64");
    this.#serverKey = Buffer.from(serverKey, "base64");
    const parts = /^((?:[ny]|p=tls-server-end-point),,)(n=[^,]*,r=([!-+\--~]+)(?:,.*)?)$/s.exec(
      opening.firstMessage,
    );
    if (!parts) throw malformed();
    this.#binding = expectedBinding(parts[1], opening);
    this.#clientFirst = parts[2];
    this.#nonce = parts[3] + randomBytes(18).toString("base64");
    this.challenge = `r=${this.#nonce},s=${salt},i=${iterations}`;
  }

  /** The server's own proof, or undefined if the client's is wrong. */
  verify(finalMessage: string): string | undefined {
    const parts = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([^,]+)$/s.exec(finalMessage);
    if (!parts) throw malformed();
    const [, withoutProof, binding, nonce, proofText] = parts;
    const proof = Buffer.from(proofText, "base64");
    if (binding !== this.#binding || nonce !== this.#nonce || proof.length !== KEY_BYTES) throw malformed();
    const transcript = `${this.#clientFirst},${this.challenge},${withoutProof}`;
    const signature = hmac(this.#storedKey, transcript);
    const clientKey = Buffer.from(proof.map((byte, index) => byte ^ signature[index]));
    if (!timingSafeEqual(sha256(clientKey), this.#storedKey)) return undefined;
    return `v=${hmac(this.#serverKey, transcript).toString("base64")}`;
  }
}
