// What one transaction has written to one index: versions in memory and, once there are many, runs on disk.
//
// Invariant: from old to new, they are in the runs in order, then in the builder or in memory. Never in both of those.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Batch } from "../../sql/data/batch.js";
import { compareKeys, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { BlobStore } from "../blocks/blob-store.js";
import { BlockWriter } from "../blocks/block-writer.js";
import type { StoredIndex } from "../indexes/stored-index.js";
import type { IndexChanges } from "../log/records.js";
import { latestView, type PendingLayers } from "../reads/window.js";
import { firstWhere } from "../search.js";
import type { Duplicate } from "../store.js";
import { mergeParts, wholePart } from "../versions/merge.js";
import { netOperation, type Operation } from "../versions/source.js";
import { VersionList } from "../versions/version-list.js";
import { VersionMap } from "../versions/version-map.js";
import type { Version } from "../versions/version.js";
import { BatchSource } from "./batch-source.js";
import { findDuplicate, isCollapsed, mergeRuns } from "./merge-runs.js";
import { RunBuilder } from "./run-builder.js";
import { runOf, type Run } from "./run.js";

export interface WriteHost {
  readonly blobs: BlobStore;
  /** Those with blocks on disk, which a checkpoint must not take for garbage. */
  readonly spilledWrites: Set<IndexWrites>;
  /** An index with no rows. */
  readonly noIndex: StoredIndex;
  index(id: number): StoredIndex;
  /** Whether background work is too far behind to take more writes. */
  readonly isBehind: boolean;
  waitForRoom(): Task;
  /** The same, for a run. */
  waitForOverdueFolds(): Task;
  /** Returns once no crash can lose these blocks, so that the log may name them. */
  secure(blockIds: Iterable<number>): Task;
}

/** Runs a task that only pauses and waits for the disk to catch up, without doing either. */
function runAtOnce(task: Task): void {
  while (!task.next().done);
}

function stretchesOfOneFormat(versions: readonly Version[]): Version[][] {
  const stretches: Version[][] = [];
  for (const [position, version] of versions.entries()) {
    if (position === 0 || version.format !== versions[position - 1].format) stretches.push([]);
    stretches[stretches.length - 1].push(version);
  }
  return stretches;
}

export class IndexWrites implements PendingLayers {
  memory = new VersionMap();
  runs: Run[] = [];
  builder: RunBuilder | undefined = undefined;
  readonly #host: WriteHost;
  /** The versions in memory, as they were written. */
  #history: Version[] = [];
  /** Set from an `append` until the `flush` that checks its inserts. */
  #unchecked: { readonly index: IndexLayout; readonly command: number } | undefined = undefined;
  #hasNewRuns = false;
  #merging: BlockWriter | undefined = undefined;

  constructor(
    host: WriteHost,
    readonly indexId: number,
  ) {
    this.#host = host;
  }

  get isEmpty(): boolean {
    return this.memory.count === 0 && this.runs.length === 0 && !this.builder;
  }

  get needsFlush(): boolean {
    return this.#hasNewRuns || this.#unchecked !== undefined;
  }

  get needsSeal(): boolean {
    return this.runs.length > 0 || this.#unchecked !== undefined;
  }

  /** Whether this command's appends should go to a run by now. */
  isBulk(command: number, moreRows: number): boolean {
    const earlier = this.#host.blobs.limits.appendRows - moreRows;
    return this.#unchecked !== undefined || earlier <= 0 || this.#history.at(-earlier)?.stamp === command;
  }

  layersFor(lastCommand: number): PendingLayers {
    if (this.builder && this.builder.command <= lastCommand) runAtOnce(this.#finishBuilder());
    return this;
  }

  add(version: Version): void {
    if (this.builder) runAtOnce(this.#finishBuilder());
    this.memory.add(version);
    this.#history.push(version);
    if (this.memory.memoryBytes > this.#host.blobs.limits.pendingBytes) runAtOnce(this.#spillMemory());
  }

  *append(index: IndexLayout, operation: Operation, rows: Batch, command: number, sortBytes: number): Task {
    const { blobs } = this.#host;
    const source = new BatchSource(index, rows, operation, command, blobs.limits.largeValueBytes);
    if (this.memory.count > 0) yield* this.#spillMemory();
    this.#host.spilledWrites.add(this);
    this.#unchecked ??= { index, command };
    this.builder ??= new RunBuilder(blobs, command, (blocks) => this.#addRun(runOf(blocks, source.format)));
    yield* this.builder.add(source, sortBytes);
  }

  *flush(): Task<Duplicate | undefined> {
    yield* this.#finishBuilder();
    const unchecked = this.#unchecked;
    yield* this.#mergeFrom(this.#firstRunToMerge(unchecked?.command ?? Infinity), false);
    this.#hasNewRuns = false;
    const run = this.runs.at(-1);
    if (unchecked && run) {
      const { index, command } = unchecked;
      const view = latestView(
        this.#host.blobs,
        this.#host.index(this.indexId),
        { runs: this.runs, memory: undefined },
        index.name,
      );
      const duplicate = yield* findDuplicate(view, index, run, command);
      if (duplicate) return duplicate;
    }
    this.#unchecked = undefined;
    return undefined;
  }

  rollbackTo(command: number): void {
    const undone = this.#history.splice(firstWhere(this.#history, ({ stamp }) => stamp >= command));
    if (undone.length > 0) this.memory.pop(undone.map(({ key }) => key));
    if (this.builder && this.builder.command >= command) this.builder = undefined;
    if (this.#unchecked && this.#unchecked.command >= command) this.#unchecked = undefined;
    this.runs = this.runs.filter((run) => run.firstCommand < command);
    for (const run of this.runs) run.through = Math.min(run.through, command - 1);
  }

  /** Afterwards it is all in memory, or else one run with one version of each key. */
  *seal(): Task {
    if (this.#unchecked) throw new Error("a write set was sealed before it was flushed");
    if (this.memory.count > 0) yield* this.#spillMemory();
    const [{ blocks, through }] = this.runs;
    if (this.runs.length > 1 || !blocks.every((handle) => isCollapsed(handle, through)))
      yield* this.#mergeFrom(0, true);
  }

  /** It must be sealed. */
  changesAt(stamp: number): IndexChanges {
    const versions: Version[] = [];
    for (const newest of this.memory.newest()) {
      let oldest = newest;
      while (oldest.older) oldest = oldest.older;
      const operation = netOperation(oldest.operation, newest.operation);
      if (operation !== undefined) versions.push(newest.with(stamp, operation));
    }
    return { indexId: this.indexId, versions, blocks: this.runs[0]?.blocks ?? [] };
  }

  overlaps({ start, end }: KeyRange): boolean {
    if (this.builder || this.memory.hasKeyIn(start, end)) return true;
    return this.runs.some(({ blocks }) => {
      const first = blocks[firstWhere(blocks, ({ descriptor }) => descriptor.lastKey >= start)];
      return first !== undefined && first.descriptor.firstKey < end;
    });
  }

  /** Brings forward the checkpoint that will delete its blocks. */
  noteDiscarded(): void {
    for (const { blocks } of this.runs)
      for (const { descriptor } of blocks) this.#host.blobs.garbageBytes += descriptor.bytes;
  }

  *blobIds(): Iterable<number> {
    for (const blocks of [
      ...this.runs.map((run) => run.blocks),
      this.builder?.writer.handles,
      this.#merging?.handles,
    ])
      for (const { id } of blocks ?? []) yield id;
  }

  #addRun(run: Run): void {
    this.runs = [...this.runs, run];
    this.#hasNewRuns = true;
  }

  *#finishBuilder(): Task {
    if (this.builder) yield* this.builder.finish();
    this.builder = undefined;
  }

  *#spillMemory(): Task {
    const { blobs } = this.#host;
    this.#host.spilledWrites.add(this);
    const writer = (this.#merging = new BlockWriter(blobs, "run"));
    const runs: Run[] = [];
    for (const versions of stretchesOfOneFormat(this.#history)) {
      const first = writer.handles.length;
      const list = new VersionList(
        versions.sort((a, b) => compareKeys(a.key, b.key)),
        blobs.limits.largeValueBytes,
      );
      yield* writer.add(mergeParts([wholePart(list)]));
      runs.push(runOf((yield* writer.finish()).slice(first), list.format));
    }
    for (const run of runs) this.#addRun(run);
    this.memory = new VersionMap();
    this.#history = [];
    this.#merging = undefined;
  }

  /** The last run, all those from `command` on, and any before that are not much larger. So there are only logarithmically many. */
  #firstRunToMerge(command: number): number {
    let first = this.runs.length - 1;
    for (let rows = this.runs[first]?.rows; first > 0; first--) {
      const previous = this.runs[first - 1];
      const isApart = previous.rows > 2 * rows || previous.format !== this.runs[first].format;
      if (isApart && previous.firstCommand < command) break;
      rows += previous.rows;
    }
    return Math.max(0, first);
  }

  *#mergeFrom(first: number, isFinal: boolean): Task {
    const { mergeFanIn } = this.#host.blobs.limits;
    for (
      let at = first;
      this.runs.length - first > mergeFanIn;
      at = at + 2 < this.runs.length ? at + 1 : first
    )
      yield* this.#merge(at, Math.min(mergeFanIn, this.runs.length - first - mergeFanIn + 1), false);
    if (isFinal || this.runs.length - first > 1) yield* this.#merge(first, mergeFanIn, isFinal);
  }

  *#merge(first: number, count: number, isFinal: boolean): Task {
    const { blobs, noIndex } = this.#host;
    const view = latestView(
      blobs,
      noIndex,
      { runs: this.runs.slice(first, first + count), memory: undefined },
      this.indexId,
    );
    const blocks = yield* mergeRuns(view, (this.#merging = new BlockWriter(blobs, "run")), isFinal);
    this.runs = this.runs.toSpliced(
      first,
      count,
      ...(blocks.length > 0 ? [runOf(blocks, this.runs[first].format)] : []),
    );
    this.#merging = undefined;
  }
}
