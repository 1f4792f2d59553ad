// A built Spandrel in a child process, for tests that go through real clients. Run `npm run build` first.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pg from "pg";

export const PASSWORD = "test password";
/** This file runs from the source tree under jest, and from `dist/` otherwise. */
export const PROJECT_ROOT = fileURLToPath(new URL("../..", import.meta.url)).replace(/dist[\\/]$/, "");
export const COMMAND_PATH = join(PROJECT_ROOT, "dist", "bin", "spandrel.js");

export interface ServerOptions {
  /** 0, the default, is one process. */
  readonly nodes?: number;
  /** More flags for `spandrel start`, such as `["--shard-size", "16kB"]`. */
  readonly flags?: readonly string[];
  /** More of its environment. */
  readonly variables?: Readonly<Record<string, string>>;
}

/** A run of the `spandrel` command, with all that it has printed. The caller's `SPANDREL_` variables do not reach it. */
export class Command {
  readonly child: ChildProcess;
  /** Null after a signal. */
  readonly exitCode: Promise<number | null>;
  stdout = "";
  stderr = "";

  /** `wrapper` is a command that runs the rest in its own process, such as `ip netns exec name`. */
  constructor(
    args: readonly string[],
    variables: Readonly<Record<string, string>> = {},
    wrapper: readonly string[] = [],
  ) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("SPANDREL_"));
    const [program, ...words] = [...wrapper, process.execPath, COMMAND_PATH, ...args];
    this.child = spawn(program, words, {
      env: { ...Object.fromEntries(inherited), ...variables },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.child.stdout!.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    this.child.stderr!.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    // Node processes share its output, so this waits for them too.
    this.exitCode = once(this.child, "close").then(() => this.child.exitCode);
  }

  /** Waits until `start` says that it is ready, and gives its port. */
  ready(): Promise<number> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        const port = /ready on [\d.]+:(\d+).*\nConnect with.*\n/.exec(this.stdout)?.[1];
        if (port) resolve(Number(port));
      };
      check();
      this.child.stdout!.on("data", check);
      this.exitCode.then(() => reject(new Error(`the server exited:\n${this.stdout}${this.stderr}`)), reject);
    });
  }

  stop(signal: NodeJS.Signals): Promise<number | null> {
    this.child.kill(signal);
    return this.exitCode;
  }
}

/** For a command that ends by itself. */
export async function runCommand(
  args: readonly string[],
): Promise<{ stdout: string; stderr: string; exitCode: number | null }> {
  const command = new Command(args);
  const exitCode = await command.exitCode;
  return { stdout: command.stdout, stderr: command.stderr, exitCode };
}

export class TestServer {
  readonly dataDirectory = mkdtempSync(join(tmpdir(), "spandrel-test-"));
  /** Changes with each restart. */
  port = 0;
  #command: Command | undefined;
  #clients: pg.Client[] = [];
  #databaseCount = 0;

  constructor(public options: ServerOptions) {}

  get url(): string {
    return `postgres://postgres:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/postgres`;
  }

  get config(): pg.ClientConfig {
    return {
      host: "127.0.0.1",
      port: this.port,
      user: "postgres",
      password: PASSWORD,
      database: "postgres",
      ssl: false,
    };
  }

  /** What the present process has logged. */
  get log(): string {
    return this.#command?.stderr ?? "";
  }

  /** With `--console`. */
  get consoleUrl(): string {
    return /^Console: +(.*)$/m.exec(this.#command!.stdout)![1];
  }

  async untilLogged(text: string): Promise<void> {
    while (!this.log.includes(text)) await once(this.#command!.child.stderr!, "data");
  }

  /** Waits until the server has logged its answer. */
  signal(signal: NodeJS.Signals, answer: string): Promise<void> {
    this.#command!.child.kill(signal);
    return this.untilLogged(answer);
  }

  async start(): Promise<void> {
    const { nodes = 0, flags = [], variables } = this.options;
    const args = ["start", "--data", this.dataDirectory, "--port", "0", "--nodes", String(nodes), ...flags];
    this.#command = new Command(args, { SPANDREL_PASSWORD: PASSWORD, ...variables });
    this.port = await this.#command.ready();
  }

  /** The client needs no `end`: it goes with the server. */
  async connect(overrides: pg.ClientConfig = {}): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, ...overrides });
    client.on("error", () => {}); // A broken connection is reported by its next query.
    this.#clients.push(client);
    await client.connect();
    return client;
  }

  /** Gives the name of a new, empty database, for `connect({ database })`. */
  async createDatabase(): Promise<string> {
    const name = `test_${++this.#databaseCount}`;
    const client = await this.connect();
    await client.query(`CREATE DATABASE ${name}`);
    await client.end();
    return name;
  }

  /** Ends the process and keeps its data. SIGKILL is a crash. */
  async halt(signal: "SIGTERM" | "SIGKILL" = "SIGTERM"): Promise<void> {
    await this.#command?.stop(signal);
    for (const client of this.#clients.splice(0)) client.connection.stream.destroy();
  }

  /** On the same data, with new options if they are given. Clients must connect again. */
  async restart(signal: "SIGTERM" | "SIGKILL" = "SIGTERM", options = this.options): Promise<void> {
    await this.halt(signal);
    this.options = options;
    await this.start();
  }

  /** Ends the server and removes its data. */
  async stop(): Promise<void> {
    await this.halt("SIGKILL");
    rmSync(this.dataDirectory, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function startServer(options: ServerOptions = {}): Promise<TestServer> {
  const server = new TestServer(options);
  try {
    await server.start();
    return server;
  } catch (error) {
    await server.stop();
    throw error;
  }
}

/** Each row as an array of node-postgres's values. */
export async function rowsOf(client: pg.ClientBase, text: string, values?: unknown[]): Promise<unknown[][]> {
  return (await client.query<unknown[]>({ text, values, rowMode: "array" })).rows;
}

/** The SQLSTATE that a query fails with, or undefined if it succeeds. */
export async function errorCodeOf(query: Promise<unknown>): Promise<string | undefined> {
  try {
    await query;
    return undefined;
  } catch (error) {
    return (error as pg.DatabaseError).code ?? (error as Error).message;
  }
}
