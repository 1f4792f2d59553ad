// Who can reach the server, and what they must then do.
//
// Invariant: unless the operator has opted out, nothing that leaves this machine is unencrypted, and nobody
// beyond it signs in without a password. The rules judge the address that is bound, never the name that was given.
import { lookup } from "node:dns/promises";
import { BlockList, isIPv6, type Socket } from "node:net";
import { parseAddress } from "../../cluster/replication/network/networks.js";
import { StartError } from "../errors.js";
import { Certificate, type CertificateFiles } from "./certificate.js";

export interface ExposureOptions {
  readonly host: string;
  readonly tls: CertificateFiles | undefined;
  readonly allowPlaintext: boolean;
  readonly trust: boolean;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

const LOOPBACK_OF_WILDCARD = new Map([
  ["0.0.0.0", "127.0.0.1"],
  ["::", "::1"],
]);

export const isWildcard = (address: string): boolean => LOOPBACK_OF_WILDCARD.has(address);

export const isLoopback = (address: string): boolean =>
  LOOPBACK.check(address, isIPv6(address) ? "ipv6" : "ipv4");

export const withPort = (address: string, port: number): string =>
  isIPv6(address) ? `[${address}]:${port}` : `${address}:${port}`;

async function addressOf(host: string): Promise<string> {
  try {
    return (await lookup(host)).address;
  } catch {
    throw new StartError(`host "${host}" is not an address, or the name of one`);
  }
}

export class Exposure {
  readonly isLoopback: boolean;

  private constructor(
    readonly options: ExposureOptions,
    /** What the server's ports are bound to. */
    readonly address: string,
    readonly certificate: Certificate | undefined,
  ) {
    this.isLoopback = isLoopback(address);
  }

  /** Refuses what would be unsafe, before anything listens. */
  static async check(options: ExposureOptions): Promise<Exposure> {
    const { host, tls, allowPlaintext, trust } = options;
    const exposure = new Exposure(options, await addressOf(host), tls && new Certificate(tls));
    if (exposure.isLoopback) return exposure;
    if (trust) throw new StartError(`--trust lets anyone in, so it is refused on ${host}, beyond loopback`);
    if (tls || allowPlaintext) return exposure;
    throw new StartError(
      `listening on ${host}, beyond loopback, needs TLS: give --tls-cert and --tls-key, or --allow-plaintext on a network that you trust`,
    );
  }

  /** Where a program on this machine finds the server. */
  get localAddress(): string {
    return LOOPBACK_OF_WILDCARD.get(this.address) ?? this.address;
  }

  /** Where clients on other machines find a node that its peers reach at `listen`. */
  addressFromOutside(listen: string, port: number): string {
    return withPort(isWildcard(this.address) ? parseAddress(listen)!.host : this.options.host, port);
  }

  /** Of a web page on this server, for a browser on this machine. */
  urlOf(port: number): string {
    return `${this.certificate ? "https" : "http"}://${withPort(this.localAddress, port)}/`;
  }

  /** A client on this machine may always do without TLS, since its bytes reach no network. */
  requiresTls({ remoteAddress = "", localAddress }: Socket): boolean {
    if (this.isLoopback || this.options.allowPlaintext) return false;
    return remoteAddress !== localAddress && !isLoopback(remoteAddress);
  }
}
