// Many keys in one buffer. Rows that wait to be sorted keep theirs so, since as many strings would be slow to visit
// in a new order, and slow for the garbage collector.
import type { Key } from "../../sql/data/key.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { ByteWriter } from "../format/bytes.js";

/** As many bytes as a double holds exactly. */
export const RANK_BYTES = 6;

export class PackedKeys {
  /** Key i is `bytes` from `offsets[i]` to `offsets[i + 1]`. */
  private constructor(
    private readonly bytes: Buffer,
    private readonly offsets: Uint32Array,
  ) {}

  static of(count: number, keyAt: (row: number) => Key): PackedKeys {
    const writer = new ByteWriter(count * 16);
    const offsets = new Uint32Array(count + 1);
    for (let row = 0; row < count; row++) {
      writer.rawText(keyAt(row), "latin1");
      offsets[row + 1] = writer.length;
    }
    return new PackedKeys(writer.written, offsets);
  }

  static *join(parts: readonly PackedKeys[]): Task<PackedKeys> {
    const offsets = new Uint32Array(parts.reduce((sum, part) => sum + part.count, 1));
    const bytes = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + part.bytes.length, 0));
    let at = 0;
    for (const part of parts) {
      const shift = offsets[at];
      for (let row = 1; row <= part.count; row++) offsets[++at] = part.offsets[row] + shift;
      bytes.set(part.bytes, shift);
      if (sliceIsOver()) yield* pause();
    }
    return new PackedKeys(bytes, offsets);
  }

  get count(): number {
    return this.offsets.length - 1;
  }

  lengthAt(row: number): number {
    return this.offsets[row + 1] - this.offsets[row];
  }

  keyAt(row: number): Key {
    return this.bytes.toString("latin1", this.offsets[row], this.offsets[row + 1]);
  }

  writeTo(writer: ByteWriter, row: number): void {
    writer.rawBytes(this.bytes, this.offsets[row], this.offsets[row + 1]);
  }

  /** Where two keys first differ, or one ends, looking no further than from `depth` to `limit`. */
  sharedLength(left: number, right: number, depth: number, limit = Infinity): number {
    const { bytes, offsets } = this;
    const leftStart = offsets[left];
    const rightStart = offsets[right];
    const end = Math.min(limit, offsets[left + 1] - leftStart, offsets[right + 1] - rightStart);
    let at = depth;
    while (at < end && bytes[leftStart + at] === bytes[rightStart + at]) at++;
    return at;
  }

  /** Both keys must have the same first `depth` bytes, where one that has ended counts as having zeros. */
  isBelow(left: number, right: number, depth = 0): boolean {
    const at = this.sharedLength(left, right, depth);
    const leftLength = this.lengthAt(left);
    const rightLength = this.lengthAt(right);
    if (at >= leftLength || at >= rightLength) return leftLength < rightLength;
    return this.bytes[this.offsets[left] + at] < this.bytes[this.offsets[right] + at];
  }

  /** `RANK_BYTES` of a key from `depth` on, as a number. Zeros stand in for those past its end. */
  rankAt(row: number, depth: number): number {
    const start = this.offsets[row] + depth;
    const end = this.offsets[row + 1];
    let rank = 0;
    for (let at = start; at < start + RANK_BYTES; at++) rank = rank * 256 + (at < end ? this.bytes[at] : 0);
    return rank;
  }
}
