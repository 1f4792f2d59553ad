// The program of a worker thread: runs pipelines on batches that lie in the arena. Every job is bounded, so none pauses.
import { workerData, type MessagePort } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { SqlError } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import "../../sql/library.js";
import "../system/index.js";
import { ArenaReader } from "./arena.js";
import type { PassArguments, PipelineRecipe, Reply, Request } from "./protocol.js";
import { WorkerPipeline, type WorkerPass } from "./worker-pipeline.js";

const { port, memory } = workerData as { port: MessagePort; memory: SharedArrayBuffer };
const arena = new ArenaReader(memory);
const pipelines = new LRUCache<number, WorkerPipeline>({ max: 500 });
const passes = new Map<number, WorkerPass>();

function open(request: Extract<Request, { kind: "open" }>): void {
  let pipeline = pipelines.get(request.pipeline);
  if (!pipeline)
    pipelines.set(request.pipeline, (pipeline = new WorkerPipeline(unpack<PipelineRecipe>(request.recipe))));
  passes.set(request.pass, pipeline.open(unpack<PassArguments>(request.arguments), request.tables));
}

function batchesOf(
  { batches, selections, arenaStart }: Extract<Request, { kind: "run" }>,
  width: number,
): Batch[] {
  arena.forgetBelow(arenaStart);
  const result: Batch[] = [];
  for (let at = 0, selected = 0; at < batches.length; at += width + 2) {
    const [count, offset, ...positions] = batches.slice(at, at + width + 2);
    const columns = positions.map((position) => arena.vectorAt(position));
    result.push(
      offset < 0
        ? { columns, count, offset: selected, selection: selections }
        : { columns, count, offset, selection: null },
    );
    if (offset < 0) selected += count;
  }
  return result;
}

function answer(work: () => readonly Batch[]): Reply {
  try {
    return { kind: "batches", packed: new Uint8Array(pack(work())) };
  } catch (error) {
    return {
      kind: "failure",
      packed: error instanceof SqlError ? new Uint8Array(pack(error)) : undefined,
      stack: (error as Error).stack,
    };
  }
}

port.on("message", (request: Request) => {
  const pass = passes.get(request.pass)!;
  if (request.kind === "open") open(request);
  else if (request.kind === "close") passes.delete(request.pass);
  else
    port.postMessage(
      answer(() => (request.kind === "run" ? pass.run(batchesOf(request, pass.width)) : pass.finish())),
    );
});
port.postMessage({ kind: "ready" } satisfies Reply);
