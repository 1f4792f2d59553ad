// Merges runs into one, and checks a run's inserts. A block that overlaps nothing is neither loaded nor rewritten.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { MAX_KEY } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import { fillOf, type BlockWriter } from "../blocks/block-writer.js";
import { wholeRow } from "../reads/row-gatherer.js";
import { justAfter, windowsOf, type View, type Window } from "../reads/window.js";
import type { Duplicate } from "../store.js";
import { mergeParts, type Span } from "../versions/merge.js";
import { netOperation, Operation } from "../versions/source.js";
import type { Run } from "./run.js";

/** Smaller blocks are rewritten with their neighbours. */
const MIN_KEPT_FILL = 0.25;
/** How much is merged between two looks at the clock, however many runs there are. */
const BLOCKS_PER_STEP = 0.5;

/** Whether the block has one version for each key, and none that was rolled back. */
export function isCollapsed({ descriptor }: BlockHandle, through: number): boolean {
  return !descriptor.repeats && descriptor.maxStamp <= through;
}

/** Leaves one version of each key, or none. */
function collapse(spans: readonly Span[]): Span[] {
  const collapsed: Span[] = [];
  let first: Operation | undefined;
  for (const span of spans) {
    if (!span.superseded && first === undefined) {
      collapsed.push(span);
      continue;
    }
    const operation = span.part.source.operationAt(span.from);
    first ??= operation;
    if (span.superseded) continue;
    span.operation = netOperation(first, operation);
    if (span.operation !== undefined) collapsed.push(span);
    first = undefined;
  }
  return collapsed;
}

function blockToKeep(view: View, window: Window): BlockHandle | undefined {
  const sole = window.soleRunBlock;
  if (!sole || !isCollapsed(sole.handle, sole.through)) return undefined;
  const { descriptor } = sole.handle;
  const isWhole = descriptor.firstKey >= window.start && descriptor.lastKey < window.end;
  return isWhole &&
    fillOf(descriptor.count, descriptor.count * descriptor.rowBytes, view.blobs.limits) >= MIN_KEPT_FILL
    ? sole.handle
    : undefined;
}

/** Loads the window's blocks, and narrows it to the rows that one step should merge. Runs do not change during a pause. */
function* prepareStep({ blobs, owner }: View, window: Window): Task {
  const { runBlocks } = window;
  for (const { handle } of runBlocks) {
    blobs.load(handle, owner).loadWhole();
    yield* blobs.pace();
  }
  if (runBlocks.length > 1)
    window.narrow(Math.ceil((blobs.limits.blockRows * BLOCKS_PER_STEP) / runBlocks.length), false);
}

/** Merges the runs of a view that has nothing else. Unless `isFinal`, old versions stay, for earlier commands and rollbacks. */
export function* mergeRuns(view: View, writer: BlockWriter, isFinal: boolean): Task<BlockHandle[]> {
  for (const window of windowsOf(view, "", MAX_KEY)) {
    const kept = blockToKeep(view, window);
    if (kept) {
      yield* writer.adopt(kept);
      continue;
    }
    yield* prepareStep(view, window);
    const parts = window.open();
    for (const { source } of parts) source.loadWhole();
    const spans = mergeParts(parts);
    for (const { handle } of window.runBlocks)
      if (handle.descriptor.lastKey < window.end) view.blobs.cache.evict(handle);
    yield* writer.add(isFinal ? collapse(spans) : spans);
    yield* view.blobs.pace();
  }
  return yield* writer.finish();
}

function duplicateIn(spans: readonly Span[], firstCommand: number): Span | undefined {
  for (let position = 1; position < spans.length; position++) {
    const older = spans[position - 1];
    const { part, from } = spans[position];
    if (!older.superseded || !part.pending || part.stampAt(from) < firstCommand) continue;
    if (
      part.source.operationAt(from) === Operation.insert &&
      older.part.source.operationAt(older.from) !== Operation.delete
    )
      return spans[position];
  }
  return undefined;
}

/** Finds an insert in `run`, from `firstCommand` on, over a live row. The view has all the runs and the latest committed rows. */
export function* findDuplicate(
  view: View,
  index: IndexLayout,
  run: Run,
  firstCommand: number,
): Task<Duplicate | undefined> {
  for (const { descriptor } of run.blocks) {
    if (descriptor.inserts === 0 || descriptor.maxStamp < firstCommand) continue;
    for (const window of windowsOf(view, descriptor.firstKey, justAfter(descriptor.lastKey))) {
      if (window.soleRunBlock && !descriptor.repeats) continue;
      const span = duplicateIn(mergeParts(window.open()), firstCommand);
      if (span)
        return {
          index,
          row: wholeRow(view.blobs, index, (column) => span.part.source.cellAt(span.from, column)),
        };
      yield* view.blobs.pace();
    }
  }
  return undefined;
}
