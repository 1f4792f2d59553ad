// A checkpoint saves what has changed since the last one, and then deletes the log and the blobs that are no longer needed.
//
// It takes its picture of the state at one log position with no pause, and writes it in slices. The manifest changes in
// one batch, after all that it refers to and after the log up to that position, so a crash at any point leaves a whole one.
import { wait, type Task } from "../../sql/tasks/task.js";
import { checksumOf } from "../disk/checked-disk.js";
import { encodeWith } from "../format/bytes.js";
import type { Log } from "../log/log.js";
import { writeRecord } from "../log/records.js";
import type { StoreState } from "../state.js";
import { writeVersions, type Version } from "../versions/version.js";
import {
  encodeHead,
  encodeInactiveBlock,
  encodeSegment,
  entryKey,
  EntryKind,
  HEAD_KEY,
  type Head,
} from "./manifest.js";

/** Undefined deletes an entry. */
type Entries = Map<string, Buffer | undefined>;
type Deltas = Map<number, readonly Version[]>;

/** Small steps look at the clock only this often. */
const STEPS_PER_PACE = 64;

function takeSegments({ ledger, blobs }: StoreState, entries: Entries): Deltas {
  const deltas: Deltas = new Map();
  for (const id of ledger.retiredSegmentIds) entries.set(entryKey(EntryKind.segment, id), undefined);
  for (const segment of ledger.unsavedSegments) {
    if (segment.unsaved.length > 0) {
      const startsOver = segment.deltas.length >= blobs.limits.deltasPerSegment;
      const id = blobs.nextId++;
      deltas.set(id, startsOver ? segment.patch.all() : segment.unsaved);
      segment.deltas = startsOver ? [id] : [...segment.deltas, id];
      segment.unsaved = [];
    }
    entries.set(entryKey(EntryKind.segment, segment.id), encodeSegment(segment));
  }
  ledger.retiredSegmentIds = [];
  ledger.unsavedSegments.clear();
  return deltas;
}

function takeOtherEntries(state: StoreState, entries: Entries): void {
  for (const [id, block] of state.ledger.unsavedInactive)
    entries.set(entryKey(EntryKind.inactive, id), block && encodeInactiveBlock(block));
  for (const name of state.unsavedMetadata) {
    const value = state.metadata.get(name);
    entries.set(entryKey(EntryKind.metadata, name), value && Buffer.from(value));
  }
  for (const id of state.unsavedPrepared) {
    const record = state.prepared.get(id);
    entries.set(
      entryKey(EntryKind.prepared, id),
      record && encodeWith((writer) => writeRecord(writer, record)),
    );
  }
  for (const unsaved of [state.ledger.unsavedInactive, state.unsavedMetadata, state.unsavedPrepared])
    unsaved.clear();
}

/** The head's count and checksum once the entries are written. It drops deletions of what was never saved. */
function* tally(
  { blobs }: StoreState,
  previous: Head,
  changed: Entries,
): Task<Pick<Head, "entries" | "checksum">> {
  let { entries, checksum } = previous;
  let steps = 0;
  for (const [key, value] of changed) {
    const old = blobs.disk.get(key);
    if (!old && !value) changed.delete(key);
    for (const bytes of [old, value]) if (bytes) checksum ^= checksumOf(key, bytes);
    entries += (value ? 1 : 0) - (old ? 1 : 0);
    if (++steps % STEPS_PER_PACE === 0) yield* blobs.pace();
  }
  return { entries, checksum: checksum >>> 0 };
}

/** Gives the new head. If it is interrupted or fails, the store must not take another. */
export function* checkpoint(state: StoreState, log: Log, previous: Head): Task<Head> {
  const { blobs, lastTimestamp, horizon } = state;
  const position = log.cut();
  const logIsDurable = log.durable();
  const entries: Entries = new Map();
  const deltas = takeSegments(state, entries);
  takeOtherEntries(state, entries);
  const garbage = blobs.allExcept(state.blobIds());
  state.logBytes = 0;
  blobs.writtenBytes = blobs.garbageBytes = 0;

  for (const [id, versions] of deltas) {
    blobs.write(
      id,
      encodeWith((writer) => writeVersions(writer, versions)),
    );
    yield* blobs.pace();
  }
  const totals = yield* tally(state, previous, entries);
  yield* wait(logIsDurable);
  const head = {
    position,

    nextId: blobs.nextId,
    lastTimestamp,
    horizon,
    ...totals,
  };
  for (const [key, value] of entries) {
    if (value) blobs.disk.put(key, value);
    else blobs.disk.delete(key);
  }
  blobs.disk.put(HEAD_KEY, encodeHead(head));
  yield* wait(blobs.disk.written());

  yield* blobs.deleteAll(garbage);
  yield* wait(log.trim(position));
  blobs.counters.checkpoints++;
  return head;
}
