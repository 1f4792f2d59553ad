// The program that a node process runs. Its gateway is at the other end of file descriptor 3.
//
// It exits without closing its store: every commit is in the log already, and a node must not outlive a
// gateway that was killed, since the next one will want the same files.
import { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { tuneGarbageCollector } from "../../exec/heap-growth.js";
import { pool } from "../../exec/parallel/pool.js";
import { setProcessWorkspace, workspaceIn } from "../../exec/spill/workspace.js";
import "../../exec/system/index.js";
import type { Disk } from "../../storage/disk/disk.js";
import { openLevelDisk } from "../../storage/disk/level-disk.js";
import { systemRuntime } from "../runtime.js";
import { withDirectReads } from "../transport/direct-sockets.js";
import { SocketChannel, socketsInWorkingDirectory } from "../transport/sockets.js";
import { serveNode } from "./serve-node.js";

const OPEN_ATTEMPTS = 20;
const OPEN_RETRY_MS = 100;

/** The node that had it before may still be on its way out. */
async function openWhenFree(directory: string): Promise<Disk> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await openLevelDisk(directory);
    } catch (error) {
      if (attempt === OPEN_ATTEMPTS) throw error;
      await delay(OPEN_RETRY_MS);
    }
  }
}

const [id, directory, memoryBytes, nodeCount] = process.argv.slice(2);

// Its socket and its files are for their owner alone.
process.umask(0o077);

// A terminal sends it to the whole process group. The gateway stops its nodes once its clients are done.
process.on("SIGINT", () => undefined);

/** The store has half. */
const processBytes = 2 * Number(memoryBytes);

// A temporary file loses its name at once, so the store's folder can hold it.
setProcessWorkspace(workspaceIn(directory, processBytes));

pool.configure({
  memoryBytes: processBytes,
  nodeCount: Number(nodeCount),
  log: (line) => process.stderr.write(`node ${id}: ${line}\n`),
});

tuneGarbageCollector();

await serveNode({
  id: Number(id),
  runtime: systemRuntime,
  gateway: new SocketChannel(withDirectReads(new Socket({ fd: 3 }))),
  peers: socketsInWorkingDirectory(Number(id)),
  openDisk: () => openWhenFree(directory),
  memoryBytes: Number(memoryBytes),
});
// After the channel's own callback, which sends the last messages.
setImmediate(() => process.exit());
