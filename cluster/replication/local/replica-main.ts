// The program that a node process of a replicated server runs. It ends with the gateway that started it.
import { once } from "node:events";
import { tuneGarbageCollector } from "../../../exec/heap-growth.js";
import { setProcessWorkspace, workspaceIn } from "../../../exec/spill/workspace.js";
import "../../../exec/system/index.js";
import { messageOf } from "../../runtime.js";
import { Member } from "../member.js";
import { unixNetwork } from "../network/networks.js";
import { openRegistry } from "../options.js";
import type { NodeProcessOptions } from "./node-process.js";

const { access, cluster, socket, temporaryPath, ...options } = JSON.parse(
  process.argv[2],
) as NodeProcessOptions & { owner: string; restarts: number };
const log = (message: string): void => void process.send!(message);

process.umask(0o077);
// A terminal sends it to the whole process group. The gateway stops its nodes once its clients are done.
process.on("SIGINT", () => undefined);
process.on("disconnect", () => process.exit());
const stopRequested = once(process, "message");

setProcessWorkspace(workspaceIn(temporaryPath, 2 * options.memoryBytes));
tuneGarbageCollector();

try {
  const registry = await openRegistry(access, cluster, log);
  const member = await Member.start({ ...options, registry, network: unixNetwork(socket), log });
  await stopRequested;
  await member.close();
  process.exit();
} catch (error) {
  process.send!(`node ${options.node} cannot start: ${messageOf(error)}`, () => process.exit(1));
}
