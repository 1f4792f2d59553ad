// The program of a worker thread: runs pipelines on batches that lie in the arena. Every job is bounded, so none pauses.
import { workerData, type MessagePort } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { SqlError } from "../../sql/core/errors.js";
import { pack, unpack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { BatchBuilder } from "../../sql/data/builder.js";
import { trimSelection } from "../../sql/data/selection.js";
import { valueVector } from "../../sql/data/vector.js";
import "../../sql/library.js";
import { convertPiece, type PieceRequest } from "../copy/plain-piece.js";
import "../system/index.js";
import { ArenaReader } from "./arena.js";
import {
  ALL_PASSED,
  SELECTED,
  UNREAD,
  type LoopOutputs,
  type PassArguments,
  type Reply,
  type Request,
  type RoundRequest,
  type SieveRecipe,
} from "./protocol.js";
import { WorkerPass, WorkerPipeline } from "./worker-pipeline.js";

const { port, memory } = workerData as { port: MessagePort; memory: SharedArrayBuffer };
const arena = new ArenaReader(memory);
const pipelines = new LRUCache<number, WorkerPipeline>({ max: 500 });
const passes = new Map<number, WorkerPass>();
const NO_VALUES = valueVector([]);
let siftedRows = new Int32Array(2 ** 16);

function open(request: Extract<Request, { kind: "open" }>): void {
  let pipeline = pipelines.get(request.pipeline);
  if (!pipeline)
    pipelines.set(request.pipeline, (pipeline = new WorkerPipeline(unpack<SieveRecipe>(request.recipe))));
  passes.set(
    request.pass,
    new WorkerPass(pipeline, unpack<PassArguments>(request.arguments), request.keySets),
  );
}

/** Takes batches for as long as any are left. */
function takeTurns(request: RoundRequest, width: number, use: (batch: Batch, number: number) => void): void {
  const { batches, selections, turn } = request;
  const stride = width + 2;
  arena.forgetBelow(request.arenaStart);
  let [passed, selected] = [0, 0];
  for (let number; (number = Atomics.add(turn, 0, 1)) * stride < batches.length;) {
    for (; passed < number; passed++)
      if (batches[passed * stride + 1] === SELECTED) selected += batches[passed * stride];
    const at = number * stride;
    const columns = [];
    for (let column = at + 2; column < at + stride; column++)
      columns.push(batches[column] === UNREAD ? NO_VALUES : arena.vectorAt(batches[column]));
    const [count, offset] = [batches[at] | 0, batches[at + 1] | 0];
    const selection = offset === SELECTED ? selections : null;
    use({ columns, count, offset: selection ? selected | 0 : offset, selection }, number);
  }
}

function sift(pass: WorkerPass, request: RoundRequest): Reply {
  let length = 0;
  takeTurns(request, pass.pipeline.recipe.columns.length, (batch, number) => {
    const passed = pass.sift(batch);
    if (length + passed.count + 2 > siftedRows.length) {
      const earlier = siftedRows;
      siftedRows = new Int32Array(2 * (length + passed.count + 2));
      siftedRows.set(earlier);
    }
    siftedRows[length++] = number;
    siftedRows[length++] = passed === batch ? ALL_PASSED : passed.count;
    if (passed === batch) return;
    siftedRows.set(passed.selection!, length);
    length += passed.count;
    trimSelection(passed.selection!, 0);
  });
  return { kind: "sifted", rows: siftedRows.slice(0, length) };
}

const looped = (value: unknown): Reply => ({ kind: "looped", packed: new Uint8Array(pack(value)) });

function loop(pass: WorkerPass, request: RoundRequest): Reply {
  let builder: BatchBuilder | undefined;
  const counts: LoopOutputs["counts"] = [];
  takeTurns(request, pass.pipeline.recipe.columns.length, (batch, number) => {
    const before = builder?.count ?? 0;
    for (const output of pass.run(batch)) (builder ??= new BatchBuilder(output.columns.length)).add(output);
    counts.push([number, (builder?.count ?? 0) - before]);
  });
  return looped({ rows: builder?.finish(), counts } satisfies LoopOutputs);
}

function answer(work: () => Reply): void {
  try {
    port.postMessage(work());
  } catch (error) {
    const packed = error instanceof SqlError ? new Uint8Array(pack(error)) : undefined;
    port.postMessage({ kind: "failure", packed, stack: (error as Error).stack } satisfies Reply);
  }
}

port.on("message", (request: Request | PieceRequest) => {
  if (request.kind === "piece") return answer(() => ({ kind: "looped", packed: convertPiece(request) }));
  const pass = passes.get(request.pass)!;
  if (request.kind === "open") open(request);
  else if (request.kind === "openLoop") pass.openLoop(request);
  else if (request.kind === "close") passes.delete(request.pass);
  else if (request.kind !== "round") answer(() => looped(pass.takeGroups()));
  else answer(() => (request.reach === "sieve" ? sift : loop)(pass, request));
});
port.postMessage({ kind: "ready" } satisfies Reply);
