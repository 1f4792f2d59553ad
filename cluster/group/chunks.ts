// Serves a remote call one chunk at a time. A chunk ends between values of the sharding key, so any
// fragment that may run once per shard may also run once per chunk.
import type { Counters, FragmentCall, FragmentCaller } from "../../exec/engine.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { pack } from "../../sql/core/portable.js";
import type { Batch } from "../../sql/data/batch.js";
import { compactBatch, FEW_ROWS } from "../../sql/data/compact.js";
import { afterPrefix, type Key, type KeyRange } from "../../sql/data/key.js";
import { pause, Wait, type Task } from "../../sql/tasks/task.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import type { Store } from "../../storage/store.js";
import { DistributedCall, type CallOrigin } from "../calls/distributed-call.js";
import { feedWithin } from "../calls/feed.js";
import { rangesUpTo, restartToken } from "../calls/restart-token.js";
import type { Group } from "./group.js";
import type { ChunkReply, ChunkRequest } from "./protocol.js";

/** The caller holds two replies per group at most, so this bounds its memory. */
const TARGET_REPLY_BYTES = 2 << 20;
const MIN_CHUNK_ROWS = 1;
/** Bounds the work that a failure wastes. */
const MAX_CHUNK_ROWS = 262_144;
const MAX_GROWTH = 4;
/** So does this, for rows that are slow to process. It never shrinks a chunk, whose time may not be its rows' fault. */
const TARGET_CHUNK_MICROS = 100_000;

const isOneShardingKey = (index: IndexLayout, { start, end }: KeyRange): boolean =>
  index.shardingKeyLength === 1 && start !== "" && end === afterPrefix(start);

/** Undefined if the chunk takes all the ranges. */
function chunkEnd(
  store: Store,
  { fragment: { index }, ranges, order, chunkRows }: ChunkRequest,
): Key | undefined {
  const backward = order === "backward";
  let rowsLeft = chunkRows;
  for (const range of backward ? ranges.toReversed() : ranges) {
    if (rowsLeft <= 0) return backward ? range.end : range.start;
    if (isOneShardingKey(index, range)) rowsLeft--;
    else {
      const boundary = store.boundary(index, range, rowsLeft, backward);
      if (boundary !== undefined) return boundary;
      if (ranges.length > 1) rowsLeft -= store.sizeOf(index.id, range).rows;
    }
  }
  return undefined;
}

function nextChunkRows(chunkRows: number, replyBytes: number, micros: number): number {
  const growth = Math.min(MAX_GROWTH, Math.max(1, TARGET_CHUNK_MICROS / Math.max(micros, 1)));
  const rows = chunkRows * Math.min(growth, TARGET_REPLY_BYTES / replyBytes);
  return Math.round(Math.max(MIN_CHUNK_ROWS, Math.min(rows, MAX_CHUNK_ROWS)));
}

/** The gateway enlists every group before it sends a fragment that calls others, and checks them afterwards. */
function callerFor(group: Group, { view, mapVersion }: ChunkRequest): FragmentCaller {
  const origin: CallOrigin = { view, mapVersion, enlist() {}, accept() {} };
  return { call: (call: FragmentCall) => new DistributedCall(group, origin, call).run() };
}

export function* runChunk(group: Group, request: ChunkRequest): Task<ChunkReply> {
  const { view } = request;
  const startedAt = group.runtime.nowMicros();
  const end = chunkEnd(group.store, request);
  const ranges = end === undefined ? request.ranges : rangesUpTo(request.ranges, end, request.order);
  const feed = request.rows && feedWithin({ rows: request.rows, ranges: request.rowRanges! }, ranges).rows;

  const profile: Counters[] | undefined = request.arguments.profiled ? [] : undefined;

  const batches: (Batch | Uint8Array)[] = [];
  let bytes = 0;
  for (const item of group.run(view, callerFor(group, request), request, ranges, feed, profile)) {
    if (item instanceof Wait) yield item;
    else if (end === undefined && batches.length === 0 && item.count <= FEW_ROWS)
      batches.push(compactBatch(item));
    else {
      const packed = pack(compactBatch(item));
      batches.push(packed);
      bytes += packed.length;
      if (batches.length > 1 && sliceIsOver()) yield* pause();
    }
  }
  const token =
    end === undefined
      ? undefined
      : restartToken(end, nextChunkRows(request.chunkRows, bytes, group.runtime.nowMicros() - startedAt));
  return { batches, token, profile };
}
