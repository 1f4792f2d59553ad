// A node's certificates, as `spandrel certs` leaves them in a folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { readPrivateKey } from "../../../storage/disk/files.js";
import { messageOf } from "../../runtime.js";
import { refusal } from "../refusal.js";

export const CERTIFICATE_FILES = { ca: "ca.crt", cert: "node.crt", key: "node.key" } as const;

/** As PEM. */
export type Certificates = Readonly<Record<keyof typeof CERTIFICATE_FILES, Buffer>>;

export function readCertificates(folder: string): Certificates {
  try {
    const certificates = {
      ca: readFileSync(join(folder, CERTIFICATE_FILES.ca)),
      cert: readFileSync(join(folder, CERTIFICATE_FILES.cert)),
      key: readPrivateKey(join(folder, CERTIFICATE_FILES.key)),
    };
    createSecureContext(certificates);
    return certificates;
  } catch (error) {
    throw refusal(`cannot use the certificates in ${folder}: ${messageOf(error)}`);
  }
}
