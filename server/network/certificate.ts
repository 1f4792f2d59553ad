// The server's TLS certificate, which can be renewed while it runs.
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createSecureContext, type SecureContext, type SecureContextOptions } from "node:tls";
import { readPrivateKey } from "../../storage/disk/files.js";
import { StartError } from "../errors.js";

/** Paths of PEM files. */
export interface CertificateFiles {
  readonly cert: string;
  readonly key: string;
}

export interface Credentials {
  readonly options: SecureContextOptions;
  readonly context: SecureContext;
  readonly leaf: X509Certificate;
  /** What SCRAM binds a sign-in to. Undefined if the certificate's signature names no hash. */
  readonly channelBinding: Buffer | undefined;
}

interface SignatureReader {
  signatureAlgorithmHashFromCertificate(der: Buffer): string;
}

/** RFC 5929's tls-server-end-point: the certificate's hash, by the function that it was signed with. */
function channelBindingOf({ raw, publicKey }: X509Certificate): Buffer | undefined {
  if (publicKey.asymmetricKeyType?.startsWith("ed")) return undefined;
  const reader = createRequire(import.meta.url)("pg/lib/crypto/cert-signatures") as SignatureReader;
  try {
    const hash = reader.signatureAlgorithmHashFromCertificate(raw).replace(/^(MD5|SHA-1)$/, "SHA-256");
    return createHash(hash.replace("SHA-", "SHA")).update(raw).digest();
  } catch {
    return undefined;
  }
}

function load(files: CertificateFiles): Credentials {
  try {
    const key = readPrivateKey(files.key);
    const cert = readFileSync(files.cert);
    const options = { cert, key, minVersion: "TLSv1.2" } as const;
    const context = createSecureContext(options);
    const leaf = new X509Certificate(cert);
    return { options, context, leaf, channelBinding: channelBindingOf(leaf) };
  } catch (error) {
    const { reason, message } = error as Error & { reason?: string };
    throw new StartError(
      `cannot use the TLS certificate ${files.cert} with the key ${files.key}: ${reason ?? message}`,
    );
  }
}

export class Certificate {
  /** A connection keeps those that it began with. */
  current: Credentials;

  constructor(private readonly files: CertificateFiles) {
    this.current = load(files);
  }

  /** If the files are unusable, it throws and keeps what it had. */
  reload(): void {
    this.current = load(this.files);
  }
}
