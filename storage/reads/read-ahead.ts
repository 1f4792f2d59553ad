// Once a long scan has missed the cache, the columns of its next blocks are fetched off the main thread while it works.
// This only makes reads cheaper: the scan still reads each block itself, and so meets any fault itself.
import { performance } from "node:perf_hooks";
import type { Key } from "../../sql/data/key.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import type { Descriptor } from "../blocks/descriptor.js";
import type { Column } from "../format/row-format.js";
import type { View } from "./window.js";

/** A scan that stops early, as under a LIMIT, has rarely missed so often. */
const MIN_MISSES = 3;
const MAX_SEGMENTS_PER_FETCH = 16;
const BYTES_PER_FETCH = 3 * 2 ** 20;
const MAX_FETCHES = 3;

/** Fetches follow each other more closely than this while a scan goes on missing. */
const BUSY_MS = 15;

let lastFetchMs = -Infinity;

/** Whether some scan keeps a core busy with fetching. */
export const isReadingAhead = (): boolean => performance.now() - lastFetchMs < BUSY_MS;

interface Fetch {
  readonly end: Key;
  /** Undefined once it has arrived. */
  arrival: Promise<void> | undefined;
}

export class ReadAhead {
  readonly #fetches: Fetch[] = [];
  #misses = 0;

  constructor(
    readonly view: View,
    readonly columns: readonly Column[],
    readonly end: Key,
    readonly isSkipped: (descriptor: Descriptor) => boolean,
  ) {}

  /** For a scan that is about to read from `start`, and has just missed or not. It should wait for what this gives. */
  advance(start: Key, hasMissed: boolean): Promise<void> | undefined {
    const fetches = this.#fetches;
    while (fetches.length > 0 && fetches[0].end <= start) fetches.shift();
    if (hasMissed && ++this.#misses >= MIN_MISSES) {
      for (let from; fetches.length < MAX_FETCHES && (from = fetches.at(-1)?.end ?? start) < this.end;)
        fetches.push(this.#fetchFrom(from));
    }
    return fetches.at(0)?.arrival;
  }

  #fetchFrom(start: Key): Fetch {
    const { index, blobs, owner } = this.view;
    const handles: BlockHandle[] = [];
    const first = index.positionOf(start);
    let end = start;
    let bytes = 0;
    for (const segment of index.segments.slice(first, first + MAX_SEGMENTS_PER_FETCH)) {
      if (end >= this.end || bytes >= BYTES_PER_FETCH) break;
      end = segment.end;
      for (const { handle } of segment.layers) {
        if (this.isSkipped(handle.descriptor)) continue;
        handles.push(handle);
        bytes += handle.descriptor.bytes;
      }
    }
    const fetch: Fetch = { end, arrival: undefined };
    fetch.arrival = blobs.prefetch(handles, this.columns, owner)?.then(() => (fetch.arrival = undefined));
    if (fetch.arrival) lastFetchMs = performance.now();
    return fetch;
  }
}
