// A node in a process of its own, which exits when its socket to the gateway closes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { withDirectReads } from "../transport/direct-sockets.js";
import { RemoteGroup } from "../transport/remote-group.js";
import { SocketChannel } from "../transport/sockets.js";
import type { Launcher } from "./launcher.js";

const NODE_MAIN = fileURLToPath(new URL("./node-main.js", import.meta.url));
const EXIT_GRACE_MS = 2000;

export interface ChildProcessOptions {
  /** Where the nodes' sockets go. */
  readonly socketDirectory: string;
  readonly directoryOf: (node: number) => string;
  readonly memoryBytes: number;
  readonly nodeCount: number;
}

export function childProcessLauncher({
  socketDirectory,
  directoryOf,
  memoryBytes,
  nodeCount,
}: ChildProcessOptions): Launcher {
  return async ({ id, onLongWait }) => {
    const args = [id, directoryOf(id), memoryBytes, nodeCount].map(String);
    const child = spawn(process.execPath, [NODE_MAIN, ...args], {
      cwd: socketDirectory,
      stdio: ["ignore", "ignore", "inherit", "pipe"],
    });
    await once(child, "spawn");
    const exited = new Promise((resolve) => child.once("exit", resolve));
    const channel = new SocketChannel(withDirectReads(child.stdio[3] as Socket));
    const leader = new RemoteGroup(id, channel, onLongWait);
    return {
      id,
      pid: child.pid!,
      directory: directoryOf(id),
      leader,
      ended: leader.closed.promise,
      async stop() {
        channel.close();
        const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
        await exited;
        clearTimeout(timer);
      },
    };
  };
}
