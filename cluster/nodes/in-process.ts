// A node inside the gateway's process. Requests to it are plain calls.
import type { Disk } from "../../storage/disk/disk.js";
import { openStore } from "../../storage/open.js";
import { Group } from "../group/group.js";
import { Signal, type Runtime } from "../runtime.js";
import type { Launcher } from "./launcher.js";

export interface InProcessOptions {
  readonly runtime: Runtime;
  readonly openDisk: (node: number) => Promise<Disk>;
  readonly memoryBytes: number;
}

export function inProcessLauncher({ runtime, openDisk, memoryBytes }: InProcessOptions): Launcher {
  return async (context) => {
    const ended = new Signal<Error | undefined>();
    const disk = await openDisk(context.id);
    const store = await openStore({
      disk,
      memoryBytes,
      limits: runtime.tuning?.storeLimits,
      onFailure: ended.resolve,
    });
    const group = new Group({ ...context, store, runtime });
    return {
      id: context.id,
      pid: process.pid,
      directory: disk.name,
      leader: { service: group, local: group },
      ended: ended.promise,
      async stop() {
        ended.resolve(undefined);
        group.abandon();
        await store.close();
      },
    };
  };
}
