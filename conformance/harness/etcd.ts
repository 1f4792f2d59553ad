// etcd clusters for tests and benchmarks. The program is `ETCD`, or the one on the PATH.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ETCD_PROGRAM = process.env.ETCD ?? "etcd";
const TUNING = ["--pre-vote", "--heartbeat-interval=50", "--election-timeout=500", "--snapshot-count=1000"];

/** Where a process runs. */
export interface Host {
  readonly address: string;
  /** A command that runs the rest there. */
  readonly wrapper: readonly string[];
}

export const LOOPBACK: Host = { address: "127.0.0.1", wrapper: [] };

/** All different. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export class EtcdCluster {
  readonly directory = mkdtempSync(join(tmpdir(), "spandrel-etcd-"));
  readonly #processes = new Map<number, ChildProcess>();

  private constructor(
    private readonly hosts: readonly Host[],
    private readonly ports: readonly number[],
    /** A folder from `spandrel certs`. With one, clients must show a certificate. */
    private readonly certs: string | undefined,
  ) {}

  static async start(hosts: readonly Host[] = [LOOPBACK], certs?: string): Promise<EtcdCluster> {
    const cluster = new EtcdCluster(hosts, await freePorts(2 * hosts.length), certs);
    await Promise.all(hosts.map((_, member) => cluster.revive(member)));
    return cluster;
  }

  /** For `--etcd`. */
  get urls(): string {
    return this.hosts.map((_, member) => this.#clientUrl(member)).join();
  }

  get processIds(): number[] {
    return [...this.#processes.values()].map(({ pid }) => pid!);
  }

  /** Does nothing if it runs. */
  async revive(member: number): Promise<void> {
    if (this.#processes.has(member)) return;
    const { address, wrapper } = this.hosts[member];
    const own = this.certs && join(this.certs, address);
    const security = own
      ? [
          `--cert-file=${own}/node.crt`,
          `--key-file=${own}/node.key`,
          `--trusted-ca-file=${own}/ca.crt`,
          "--client-cert-auth",
        ]
      : [];
    const [program, ...words] = [
      ...wrapper,
      ETCD_PROGRAM,
      `--name=${member}`,
      `--data-dir=${join(this.directory, String(member))}`,
      `--listen-client-urls=${this.#clientUrl(member)}`,
      `--advertise-client-urls=${this.#clientUrl(member)}`,
      `--listen-peer-urls=${this.#peerUrl(member)}`,
      `--initial-advertise-peer-urls=${this.#peerUrl(member)}`,
      `--initial-cluster=${this.hosts.map((_, other) => `${other}=${this.#peerUrl(other)}`).join()}`,
      ...TUNING,
      ...security,
    ];
    // It would take ETCD_ variables for flags.
    const child = spawn(program, words, { stdio: "ignore", env: { PATH: process.env.PATH } });
    await once(child, "spawn");
    this.#processes.set(member, child);
  }

  async kill(member: number): Promise<void> {
    const child = this.#processes.get(member);
    this.#processes.delete(member);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async stop(): Promise<void> {
    await Promise.all(this.hosts.map((_, member) => this.kill(member)));
    rmSync(this.directory, { recursive: true, force: true });
  }

  #clientUrl(member: number): string {
    return `${this.certs ? "https" : "http"}://${this.hosts[member].address}:${this.ports[2 * member]}`;
  }

  #peerUrl(member: number): string {
    return `http://${this.hosts[member].address}:${this.ports[2 * member + 1]}`;
  }
}
