// Spandrel as a user runs it: `spandrel start` in a process of its own, at default settings.
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "../../conformance/harness/server.js";
import type { System, SystemOptions } from "./system.js";
import { connectOverWire } from "./wire.js";

/** The sum of the present or the highest resident sizes of a process and its children. Only Linux tells. */
function memoryOf(pid: number, field: "VmRSS" | "VmHWM"): number | undefined {
  const childrenPath = `/proc/${pid}/task/${pid}/children`;
  const status = `/proc/${pid}/status`;
  if (!existsSync(status)) return undefined;
  const own = Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(status, "utf8"))?.[1] ?? 0) * 1024;
  const children = existsSync(childrenPath) ? (readFileSync(childrenPath, "utf8").match(/\d+/g) ?? []) : [];
  return children.map(Number).reduce((sum, child) => sum + (memoryOf(child, field) ?? 0), own);
}

function sizeOf(directory: string): number {
  return readdirSync(directory, { recursive: true, encoding: "utf8" }).reduce(
    (sum, path) => sum + (statSync(join(directory, path), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
}

export async function startSpandrel({
  nodes,
  memory,
  externalDirectory,
  etcd,
}: SystemOptions): Promise<System> {
  const directory = mkdtempSync(join(tmpdir(), "spandrel-bench-"));
  const password = randomUUID();
  const flags = ["--nodes", String(nodes), ...(memory === undefined ? [] : ["--memory", memory])];
  if (externalDirectory !== undefined) flags.push("--external-dir", externalDirectory);
  if (etcd !== undefined) flags.push("--etcd", etcd);
  const command = new Command(["start", "--data", directory, "--port", "0", ...flags], {
    SPANDREL_PASSWORD: password,
  });
  async function stop(): Promise<void> {
    await command.stop("SIGKILL");
    process.stderr.write(command.stderr);
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
  try {
    return {
      name: "spandrel",
      title: nodes === 0 ? "Spandrel" : `Spandrel, ${nodes} nodes`,
      ...(await connectOverWire(
        `postgres://postgres:${password}@127.0.0.1:${await command.ready()}/postgres`,
      )),
      memoryBytes: () => memoryOf(command.child.pid!, "VmRSS"),
      peakMemoryBytes: () => memoryOf(command.child.pid!, "VmHWM"),
      diskBytes: () => Promise.resolve(sizeOf(directory)),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
