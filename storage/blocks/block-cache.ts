// Keeps loaded blocks within a budget of bytes. A hit is one field read, with no map and no list to reorder,
// so eviction is by the clock algorithm. A reader may go on using a block that has been evicted.
import type { Block } from "./block.js";
import type { Descriptor } from "./descriptor.js";

/** A stored block, loaded or not. */
export class BlockHandle {
  block: Block | undefined = undefined;
  wasUsed = false;
  cachedBytes = 0;

  constructor(
    readonly id: number,
    readonly descriptor: Descriptor,
  ) {}
}

export class BlockCache {
  bytes = 0;
  readonly #capacityBytes: number;
  /** In the order that the clock's hand visits them. */
  readonly #handles = new Set<BlockHandle>();

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  add(handle: BlockHandle, block: Block, bytes: number): void {
    this.#makeRoom(bytes);
    handle.block = block;
    handle.cachedBytes = bytes;
    this.bytes += bytes;
    this.#handles.add(handle);
  }

  /** For memory that a cached block has taken since it was added. */
  charge(handle: BlockHandle, bytes: number): void {
    if (!handle.block) return;
    handle.cachedBytes += bytes;
    this.bytes += bytes;
    this.#makeRoom(0);
  }

  evict(handle: BlockHandle): void {
    if (!this.#handles.delete(handle)) return;
    this.bytes -= handle.cachedBytes;
    handle.block = undefined;
  }

  #makeRoom(bytes: number): void {
    for (const handle of this.#handles) {
      if (this.bytes + bytes <= this.#capacityBytes) return;
      if (handle.wasUsed) {
        handle.wasUsed = false;
        this.#handles.delete(handle);
        this.#handles.add(handle);
      } else this.evict(handle);
    }
  }
}
