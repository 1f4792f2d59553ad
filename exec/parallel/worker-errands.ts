// A worker's side of an errand: one partition of an aggregate or a DISTINCT, or one range of a sort.
import { LRUCache } from "lru-cache";
import { unpack } from "../../sql/core/portable.js";
import { batchOf } from "../../sql/data/batch.js";
import { joinBatches } from "../../sql/data/builder.js";
import { gatherVector } from "../../sql/data/compact.js";
import { Compiler } from "../compiler.js";
import type { Operator } from "../run.js";
import { sorted } from "../sort/sort-order.js";
import { batchesFromBytes, bytesOfBatches } from "../spill/batch-bytes.js";
import { Inlet } from "../spill/inlet.js";
import { ArenaReader } from "./arena.js";
import type { ErrandWork, PartitionRecipe, PassArguments, RangeKeys } from "./protocol.js";
import { collect, resultOf, runOnWorker } from "./worker-pipeline.js";

const operators = new LRUCache<number, { inlet: Inlet; operator: Operator }>({ max: 100 });

function compile({ plan, columns }: PartitionRecipe): { inlet: Inlet; operator: Operator } {
  const inlet = new Inlet(columns, false);
  return { inlet, operator: new Compiler(false).operator({ ...plan, input: inlet.plan }) };
}

function combinePartition(work: Extract<ErrandWork, { kind: "partition" }>): Uint8Array {
  if (!operators.has(work.operator)) operators.set(work.operator, compile(unpack(work.recipe)));
  const { inlet, operator } = operators.get(work.operator)!;
  const run = runOnWorker(unpack<PassArguments>(work.arguments));
  inlet.connect(run, function* () {
    yield* batchesFromBytes(work.rows);
  });
  const outputs = collect(operator(run));
  return bytesOfBatches(outputs.length > 0 ? [joinBatches(outputs)] : []);
}

function sortRange(work: Extract<ErrandWork, { kind: "range" }>): Uint8Array {
  const { rows, memory } = work;
  const { keys, places } = unpack<RangeKeys>(work.keys);
  const reader = new ArenaReader(memory);
  const columns = places.map((place) =>
    typeof place === "number" ? gatherVector(reader.vectorAt(place), rows) : place,
  );
  const run = runOnWorker(unpack<PassArguments>(work.arguments));
  const { selection } = resultOf(sorted(run, batchOf(columns, rows.length), keys));
  const order = new Int32Array(rows.length);
  for (let at = 0; at < order.length; at++) order[at] = rows[selection![at]];
  return new Uint8Array(order.buffer);
}

export const doErrand = (work: ErrandWork): Uint8Array =>
  work.kind === "partition" ? combinePartition(work) : sortRange(work);
