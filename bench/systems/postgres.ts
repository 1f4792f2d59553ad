// A PostgreSQL server of the benchmark's own, in a temporary folder, from the programs in PGBIN.
import { execFile, execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { NotInstalled, type System } from "./system.js";
import { connectOverWire } from "./wire.js";

/** The fastest set-up found for two cores. Commits are synced, as by default. */
const SETTINGS = [
  "shared_buffers=4GB",
  "work_mem=256MB",
  "max_wal_size=8GB",
  "random_page_cost=2",
  "jit=off",
  "max_parallel_workers_per_gather=1",
  "listen_addresses=127.0.0.1",
  "unix_socket_directories=",
];
const LOCALE = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"];
const MAJOR_VERSION = 18;

export const runProgram = promisify(execFile);

export function postgresProgram(name: string): string {
  const path = process.env.PGBIN && resolve(process.env.PGBIN, name);
  if (path && existsSync(path)) return path;
  throw new NotInstalled(`set PGBIN to the folder that has PostgreSQL ${MAJOR_VERSION}'s ${name}`);
}

/** PostgreSQL refuses to run as root. */
function serverAccount(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ["-u", "-g"].map((flag) =>
    Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" })),
  );
  return { uid, gid };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function startPostgres(): Promise<System> {
  const [initdb, control] = [postgresProgram("initdb"), postgresProgram("pg_ctl")];
  const version = /\) (\d\S*)/.exec((await runProgram(control, ["--version"])).stdout)?.[1] ?? "";
  if (!(parseInt(version) >= MAJOR_VERSION)) {
    throw new NotInstalled(`PGBIN has PostgreSQL ${version}, and the benchmark needs ${MAJOR_VERSION}`);
  }
  const directory = mkdtempSync(join(tmpdir(), "postgres-bench-"));
  const [data, passwordFile] = [join(directory, "data"), join(directory, "password")];
  const account = serverAccount();
  const options = { ...account, cwd: directory };
  async function stop(): Promise<void> {
    if (existsSync(join(data, "postmaster.pid")))
      await runProgram(control, ["stop", "-D", data, "-m", "immediate"], options);
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
  try {
    const [password, port] = [randomUUID(), await freePort()];
    writeFileSync(passwordFile, password);
    if (account) for (const path of [directory, passwordFile]) chownSync(path, account.uid, account.gid);
    const access = ["--username=postgres", "--auth=scram-sha-256", `--pwfile=${passwordFile}`];
    await runProgram(initdb, ["-D", data, "--no-sync", ...access, ...LOCALE], options);
    const flags = [...SETTINGS, `port=${port}`].map((setting) => `-c ${setting}`).join(" ");
    await runProgram(control, ["start", "-D", data, "-l", join(directory, "log"), "-o", flags], options);
    const connection = await connectOverWire(`postgres://postgres:${password}@127.0.0.1:${port}/postgres`);
    const diskBytes = async (): Promise<number> =>
      Number((await connection.query("SELECT pg_database_size(current_database())"))[0][0]);
    return { name: "postgres", title: `PostgreSQL ${version}`, ...connection, diskBytes, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
