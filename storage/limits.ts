// Every size that shapes a store. None is part of the stored format, so tests shrink them to reach every path with few rows.

export interface Limits {
  readonly blockRows: number;
  readonly blockBytes: number;
  /** A longer text or object is stored apart from its block. */
  readonly largeValueBytes: number;
  readonly cacheBytes: number;
  /** A patch is folded into its block once it has this many versions, or twice a block's bytes. */
  readonly foldVersions: number;
  /** Or once scans have visited this many of its versions. */
  readonly foldScanCost: number;
  /** For all patches together. Recovery loads them, so it also bounds the time to reopen. */
  readonly patchBytes: number;
  /** How much log makes a checkpoint due. */
  readonly logBytes: number;
  /** A segment with more deltas has its patch written anew as one. */
  readonly deltasPerSegment: number;
  /** For a write set's rows in one index, before they go to a run. */
  readonly pendingBytes: number;
  /** A command appends this many rows one by one before it starts a run. */
  readonly appendRows: number;
  /** For a write set's unsorted rows, in all indexes together. */
  readonly sortBytes: number;
  readonly mergeFanIn: number;
  /** Bulk writers wait while the disk has more than this queued. */
  readonly backlogBytes: number;
}

const MB = 2 ** 20;
/** Bulk work leaves about this much with LevelDB, the allocator and the garbage collector, whatever the budget. */
const RESERVED_BYTES = 320 * MB;

/** Past this, the half of the memory that is for queries comes to cover that, and the cache catches up. */
const CATCH_UP_BYTES = 448 * MB;

const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

export function limitsFor(memoryBytes: number): Limits {
  return {
    blockRows: 8192,
    blockBytes: MB / 2,
    largeValueBytes: 4096,
    cacheBytes: Math.max(
      Math.min((memoryBytes * 7) / 8, (memoryBytes - CATCH_UP_BYTES) * 1.5),
      (memoryBytes - RESERVED_BYTES) / 2,
      memoryBytes / 8,
      24 * MB,
    ),
    foldVersions: 4096,
    foldScanCost: 8192,
    patchBytes: clamp(memoryBytes / 8, 8 * MB, 128 * MB),
    logBytes: 16 * MB,
    deltasPerSegment: 16,
    pendingBytes: 8 * MB,
    appendRows: 2048,
    sortBytes: clamp(memoryBytes / 16, 8 * MB, 64 * MB),
    mergeFanIn: 32,
    backlogBytes: 8 * MB,
  };
}
