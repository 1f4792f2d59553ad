import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generate } from "selfsigned";

export const CERTIFIED_NAME = "db.example.test";

export interface TestCertificate {
  /** As PEM, for a client to trust. */
  readonly ca: string;
  readonly keyPath: string;
  /** For `spandrel start`. */
  readonly flags: readonly string[];
}

/** Makes a self-signed one for 127.0.0.1 and `CERTIFIED_NAME`, in place of any that the folder has. */
export async function makeCertificate(directory: string): Promise<TestCertificate> {
  const { cert, private: key } = await generate([{ name: "commonName", value: CERTIFIED_NAME }], {
    keyType: "ec",
    algorithm: "sha384",
    extensions: [
      {
        name: "subjectAltName",
        altNames: [
          { type: 2, value: CERTIFIED_NAME },
          { type: 7, ip: "127.0.0.1" },
        ],
      },
    ],
  });
  const [certPath, keyPath] = [join(directory, "server.crt"), join(directory, "server.key")];
  writeFileSync(certPath, cert);
  writeFileSync(keyPath, key, { mode: 0o600 });
  return { ca: cert, keyPath, flags: ["--tls-cert", certPath, "--tls-key", keyPath] };
}
