// Opening a store: the manifest, each segment's deltas, and then the log after the checkpoint. It loads no block and writes nothing.
import { compareKeys } from "../../sql/data/key.js";
import { checksumOf } from "../disk/checked-disk.js";
import { keysUnder, type DiskEntry } from "../disk/disk.js";
import { ByteReader } from "../format/bytes.js";
import type { InactiveBlock } from "../indexes/inactive-area.js";
import type { Segment } from "../indexes/segment.js";
import { StoredIndex } from "../indexes/stored-index.js";
import type { Log } from "../log/log.js";
import { readRecord, type PrepareRecord } from "../log/records.js";
import type { StoreState } from "../state.js";
import { readVersions } from "../versions/version.js";
import {
  decodeHead,
  decodeInactiveBlock,
  decodeSegment,
  EMPTY_HEAD,
  EntryKind,
  HEAD_KEY,
  idInKey,
  kindOfKey,
  MANIFEST,
  nameInKey,
  type Head,
} from "./manifest.js";

async function readManifest({ blobs: { disk } }: StoreState, head: Head): Promise<DiskEntry[]> {
  const entries: DiskEntry[] = [];
  let checksum = 0;
  for await (const some of disk.entries(...keysUnder(MANIFEST))) {
    for (const entry of some) {
      entries.push(entry);
      checksum ^= checksumOf(...entry);
    }
  }
  if (entries.length !== head.entries || checksum >>> 0 !== head.checksum)
    throw disk.damaged(
      `its manifest is not the one that was saved (${entries.length} entries of ${head.entries})`,
    );
  return entries;
}

function restoreIndexes(state: StoreState, segments: readonly Segment[]): void {
  const { blobs, ledger } = state;
  const byIndex = new Map<number, Segment[]>();
  for (const segment of segments.toSorted((a, b) => compareKeys(a.start, b.start))) {
    for (const id of segment.deltas) {
      const bytes = blobs.read(id, `delta ${id} of index ${segment.indexId}`);
      for (const version of readVersions(new ByteReader(bytes))) segment.addVersion(version);
    }
    segment.unsaved = [];
    ledger.patchBytes += segment.patch.memoryBytes;
    ledger.considerFolding(segment);
    if (!byIndex.has(segment.indexId)) byIndex.set(segment.indexId, []);
    byIndex.get(segment.indexId)!.push(segment);
  }
  for (const [id, ofIndex] of byIndex) state.indexes.set(id, new StoredIndex(id, ledger, ofIndex));
}

function restore(state: StoreState, entries: readonly DiskEntry[]): void {
  const { blobs } = state;
  const ofKind = (kind: EntryKind): DiskEntry[] => entries.filter(([key]) => kindOfKey(key) === kind);
  restoreIndexes(
    state,
    ofKind(EntryKind.segment).map(([key, bytes]) => decodeSegment(idInKey(key), bytes, blobs)),
  );
  const inactive: InactiveBlock[] = ofKind(EntryKind.inactive).map(([key, bytes]) =>
    decodeInactiveBlock(idInKey(key), bytes, blobs),
  );
  for (const block of inactive.sort((a, b) => a.foldId - b.foldId))
    state.indexes.get(block.indexId)!.inactive.push(block);
  for (const [key, bytes] of ofKind(EntryKind.metadata))
    state.metadata.set(nameInKey(key), new Uint8Array(bytes));
  for (const [key, bytes] of ofKind(EntryKind.prepared))
    state.prepared.set(nameInKey(key), readRecord(new ByteReader(bytes), blobs) as PrepareRecord);
}

/** Fills an empty state, and gives the head of the checkpoint that it started from. */
export async function recover(state: StoreState, log: Log): Promise<Head> {
  const { blobs } = state;
  const saved = blobs.disk.get(HEAD_KEY, () => "the head of the manifest");
  const head = saved ? decodeHead(saved) : EMPTY_HEAD;
  state.lastTimestamp = head.lastTimestamp;
  state.horizon = head.horizon;
  await blobs.open(head.nextId);
  restore(state, await readManifest(state, head));
  for await (const some of log.open(head.position)) {
    for (const entry of some) {
      state.logBytes += entry.length;
      for (const reader = new ByteReader(entry); !reader.isAtEnd;) state.apply(readRecord(reader, blobs));
    }
  }
  blobs.garbageBytes += blobs.bytesOf(blobs.allExcept(state.blobIds()));
  return head;
}
