// `spandrel certs`: an authority for a cluster, and a folder for each of its machines. Run again, it adds or renews machines.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { generate } from "selfsigned";
import { CERTIFICATE_FILES } from "../cluster/replication/network/certificates.js";
import { StartError } from "../server/errors.js";
import { readPrivateKey, writeDurably } from "../storage/disk/files.js";

const AUTHORITY_KEY_FILE = "ca.key";
const AUTHORITY_YEARS = 20;
const MACHINE_YEARS = 5;
const DAY_MS = 86_400_000;
const AltName = { dns: 2, ip: 7 } as const;

interface Authority {
  readonly cert: string;
  readonly key: string;
}

/** They begin a day early, for a machine whose clock is behind. */
const keyOptions = (years: number) =>
  ({
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + years * 365 * DAY_MS),
  }) as const;

async function authorityIn(folder: string): Promise<Authority> {
  const certPath = join(folder, CERTIFICATE_FILES.ca);
  if (existsSync(certPath))
    return {
      cert: readFileSync(certPath, "utf8"),
      key: readPrivateKey(join(folder, AUTHORITY_KEY_FILE)).toString(),
    };
  const { cert, private: key } = await generate(
    [{ name: "commonName", value: "Spandrel cluster authority" }],
    {
      ...keyOptions(AUTHORITY_YEARS),
      extensions: [
        { name: "basicConstraints", cA: true, critical: true },
        { name: "keyUsage", keyCertSign: true, critical: true },
      ],
    },
  );
  writeDurably(folder, AUTHORITY_KEY_FILE, key);
  writeDurably(folder, CERTIFICATE_FILES.ca, cert);
  return { cert, key };
}

async function certify(folder: string, names: readonly string[], ca: Authority): Promise<void> {
  const altNames = names.map((name) =>
    isIP(name) ? { type: AltName.ip, ip: name } : { type: AltName.dns, value: name },
  );
  const { cert, private: key } = await generate([{ name: "commonName", value: names[0] }], {
    ...keyOptions(MACHINE_YEARS),
    ca,
    extensions: [
      { name: "basicConstraints", cA: false, critical: true },
      { name: "keyUsage", digitalSignature: true, critical: true },
      { name: "extKeyUsage", serverAuth: true, clientAuth: true },
      { name: "subjectAltName", altNames },
    ],
  });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeDurably(folder, CERTIFICATE_FILES.ca, ca.cert);
  writeDurably(folder, CERTIFICATE_FILES.key, key);
  writeDurably(folder, CERTIFICATE_FILES.cert, cert);
}

/** Each machine is its names and addresses, separated by commas. */
export async function makeCertificates(folder: string, machines: readonly string[]): Promise<void> {
  const lists = machines.map((machine) => machine.split(","));
  for (const name of lists.flat())
    if (!isIP(name) && !/^\w([\w.-]*\w)?$/.test(name))
      throw new StartError(`"${name}" is not a host's name or address`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const authority = await authorityIn(folder);
  for (const names of lists) {
    await certify(join(folder, names[0]), names, authority);
    console.log(`Copy ${join(folder, names[0])} to ${names[0]}, and name it with --certs.`);
  }
  console.log(`Keep ${join(folder, AUTHORITY_KEY_FILE)} secret: whoever has it can join the cluster.`);
}
