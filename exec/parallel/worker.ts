// The program of a worker thread: runs pipelines on batches that lie in the arena, and errands. Every job is bounded, so none pauses.
import { constants, getPriority, setPriority } from "node:os";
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
  BATCH_FIELDS,
  claim,
  HOLED,
  SELECTED,
  UNREAD,
  type ErrandRequest,
  type LoopOutputs,
  type PassArguments,
  type Reply,
  type Request,
  type RoundRequest,
  type SieveRecipe,
} from "./protocol.js";
import { doErrand } from "./worker-errands.js";
import { WorkerPass, WorkerPipeline } from "./worker-pipeline.js";

const { port, memory } = workerData as { port: MessagePort; memory: SharedArrayBuffer };
const arena = new ArenaReader(memory);
const pipelines = new LRUCache<number, WorkerPipeline>({ max: 500 });
const passes = new Map<number, WorkerPass>();
const NO_VALUES = valueVector([]);
let siftedRows = new Int32Array(2 ** 16);

// Short statements and the compiler go first, while other threads take the batches that this one does not.
// Only on Linux is a priority the thread's own.
if (process.platform === "linux")
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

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
function takeTurns(
  pass: WorkerPass,
  request: RoundRequest,
  use: (passed: Batch, number: number, isWhole: boolean) => void,
): void {
  const { batches, lists, turn } = request;
  const stride = BATCH_FIELDS + pass.pipeline.recipe.columns.length;
  arena.forgetBelow(request.arenaStart);
  for (let number; (number = Atomics.add(turn, 0, 1)) * stride < batches.length;) {
    const at = number * stride;
    const columns = [];
    for (let column = at + BATCH_FIELDS; column < at + stride; column++)
      columns.push(batches[column] === UNREAD ? NO_VALUES : arena.vectorAt(batches[column]));
    const [count, offset] = [batches[at] | 0, batches[at + 1] | 0];
    const list = offset < 0 ? lists.subarray(batches[at + 2], batches[at + 3]) : null;
    const batch = {
      columns,
      count,
      offset: Math.max(offset, 0),
      selection: offset === SELECTED ? list : null,
    };
    const passed = pass.sift(batch, offset === HOLED ? list! : undefined);
    use(passed, number, passed === batch);
    if (passed !== batch) trimSelection(passed.selection!, 0);
  }
}

function sift(pass: WorkerPass, request: RoundRequest): Reply {
  let length = 0;
  takeTurns(pass, request, (passed, number, isWhole) => {
    if (length + passed.count + 2 > siftedRows.length) {
      const earlier = siftedRows;
      siftedRows = new Int32Array(2 * (length + passed.count + 2));
      siftedRows.set(earlier);
    }
    siftedRows[length++] = number;
    siftedRows[length++] = isWhole ? ALL_PASSED : passed.count;
    if (isWhole) return;
    siftedRows.set(passed.selection!, length);
    length += passed.count;
  });
  return { kind: "sifted", rows: siftedRows.slice(0, length) };
}

const looped = (value: unknown): Reply => ({ kind: "looped", packed: new Uint8Array(pack(value)) });

function loop(pass: WorkerPass, request: RoundRequest): Reply {
  let builder: BatchBuilder | undefined;
  const counts: LoopOutputs["counts"] = [];
  takeTurns(pass, request, (passed, number) => {
    const before = builder?.count ?? 0;
    for (const output of pass.run(passed)) (builder ??= new BatchBuilder(output.columns.length)).add(output);
    counts.push([number, (builder?.count ?? 0) - before]);
  });
  return looped({ rows: builder?.finish(), counts } satisfies LoopOutputs);
}

/** The answer to one that the main thread has taken back is not read. */
function runErrand({ claimed, work }: ErrandRequest): Reply {
  return { kind: "looped", packed: claim(claimed) ? doErrand(work) : new Uint8Array() };
}

function answer(work: () => Reply): void {
  try {
    port.postMessage(work());
  } catch (error) {
    const packed = error instanceof SqlError ? new Uint8Array(pack(error)) : undefined;
    port.postMessage({ kind: "failure", packed, stack: (error as Error).stack } satisfies Reply);
  }
}

port.on("message", (request: Request | PieceRequest | ErrandRequest) => {
  if (request.kind === "errand") return answer(() => runErrand(request));
  if (request.kind === "piece") return answer(() => ({ kind: "looped", packed: convertPiece(request) }));
  const pass = passes.get(request.pass)!;
  if (request.kind === "open") open(request);
  else if (request.kind === "openLoop") pass.openLoop(request);
  else if (request.kind === "close") passes.delete(request.pass);
  else if (request.kind !== "round") answer(() => looped(pass.takeGroups()));
  else answer(() => (request.reach === "sieve" ? sift : loop)(pass, request));
});
port.postMessage({ kind: "ready" } satisfies Reply);
