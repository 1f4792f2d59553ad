// A cluster of `spandrel node` processes with mutual TLS, each with a clock that a test can set.
import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { EtcdCluster, freePorts, type Host } from "./etcd.js";
import { Command, PASSWORD, rowsOf, runCommand } from "./server.js";
import { until } from "./until.js";

/** Adds the milliseconds in the file that `SKEW_FILE` names to the wall clock. */
const SKEWED_CLOCK = `import { readFileSync } from "node:fs";
  const now = Date.now, read = () => Number(readFileSync(process.env.SKEW_FILE, "utf8"));
  let skewMs = read();
  setInterval(() => (skewMs = read()), 50).unref();
  Date.now = () => now() + skewMs;`;

export class Machine {
  command: Command | undefined;
  readonly data: string;
  readonly #skewFile: string;

  constructor(
    private readonly cluster: MachineCluster,
    readonly host: Host,
    readonly port: number,
    readonly peerPort: number,
  ) {
    this.data = join(cluster.directory, `data-${port}`);
    this.#skewFile = `${this.data}.skew`;
    this.setSkew(0);
  }

  get id(): number {
    return (JSON.parse(readFileSync(join(this.data, "cluster.json"), "utf8")) as { node: number }).node;
  }

  get url(): string {
    return `postgres://postgres:${encodeURIComponent(PASSWORD)}@${this.host.address}:${this.port}/postgres`;
  }

  /** Later flags replace earlier ones. */
  launch(flags: readonly string[] = []): Command {
    const { address, wrapper } = this.host;
    const args = [
      ["node", "--data", this.data, "--host", address, "--port", String(this.port), "--allow-plaintext"],
      ["--listen", `${address}:${this.peerPort}`, "--certs", join(this.cluster.certs, address)],
      ["--etcd", this.cluster.etcd.urls, "--memory", "512MB", ...this.cluster.flags, ...flags],
    ];
    const variables = {
      SPANDREL_PASSWORD: PASSWORD,
      SKEW_FILE: this.#skewFile,
      NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(SKEWED_CLOCK)}`,
    };
    return (this.command = new Command(args.flat(), variables, wrapper));
  }

  async start(flags?: readonly string[]): Promise<void> {
    await this.launch(flags).ready();
  }

  async halt(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    await this.command?.stop(signal);
  }

  setSkew(milliseconds: number): void {
    writeFileSync(`${this.#skewFile}.new`, String(milliseconds));
    renameSync(`${this.#skewFile}.new`, this.#skewFile);
  }

  /** The client needs no `end`: it goes with the node. */
  async connect(overrides: pg.ClientConfig = {}): Promise<pg.Client> {
    const { address: host } = this.host;
    const client = new pg.Client({
      host,
      port: this.port,
      user: "postgres",
      password: PASSWORD,
      ssl: false,
      ...overrides,
    });
    client.on("error", () => {}); // A broken connection is reported by its next query.
    await client.connect();
    return client;
  }

  async query(text: string): Promise<unknown[][]> {
    const client = await this.connect();
    return rowsOf(client, text).finally(() => client.end());
  }
}

export class MachineCluster {
  readonly directory = mkdtempSync(join(tmpdir(), "spandrel-machines-"));
  readonly certs = join(this.directory, "certs");
  readonly machines: Machine[] = [];
  etcd!: EtcdCluster;

  constructor(readonly flags: readonly string[] = []) {}

  async start(nodeHosts: readonly Host[], etcdHosts: readonly Host[]): Promise<void> {
    const addresses = new Set([...nodeHosts, ...etcdHosts].map(({ address }) => address));
    await runCommand(["certs", this.certs, ...addresses]);
    this.etcd = await EtcdCluster.start(etcdHosts, this.certs);
    for (const host of nodeHosts) await this.add(host);
    await Promise.all(this.machines.map((machine) => machine.start()));
    if (nodeHosts.length > 0) await this.untilWhole();
  }

  /** It is not started. */
  async add(host: Host): Promise<Machine> {
    const [port, peerPort] = await freePorts(2);
    this.machines.push(new Machine(this, host, port, peerPort));
    return this.machines.at(-1)!;
  }

  /** Until every node is up, and every replica sound. */
  untilWhole(through = this.machines[0]): Promise<void> {
    const isWhole = `SELECT (SELECT count(*) FROM spandrel.nodes WHERE state = 'up') = ${this.machines.length}
      AND bool_and(role IN ('leader', 'follower') AND problem IS NULL) FROM spandrel.replicas`;
    return until(async () => (await through.query(isWhole).catch(() => undefined))?.[0][0] === true);
  }

  async leaderOf(group: number, through = this.machines[0]): Promise<Machine> {
    for (;;) {
      const rows = await through.query(
        `SELECT node_id FROM spandrel.replicas WHERE group_id = ${group} AND role = 'leader'`,
      );
      if (rows.length > 0) return this.machines.find(({ id }) => id === rows[0][0])!;
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.machines.map((machine) => machine.halt()));
    await this.etcd?.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
