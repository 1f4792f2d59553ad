// The memory through which the main thread hands small replies to the courier: a ring of slots, one reply in each.
//
// Invariant: whichever thread moves a slot from `posted` to `taken` writes its bytes, and only that one.
import { writeWithoutWaiting } from "../../cluster/transport/direct-sockets.js";

export const SLOT_COUNT = 64;
export const MAX_PARCEL_BYTES = 2048;

export const ParcelState = { done: 0, posted: 1, taken: 2 } as const;

const FIELDS = 4;
const HEADER_BYTES = SLOT_COUNT * (FIELDS + 1) * Int32Array.BYTES_PER_ELEMENT;

export class Parcels {
  readonly states: Int32Array;
  readonly descriptors: Int32Array;
  readonly lengths: Int32Array;
  /** How much the socket took. */
  readonly written: Int32Array;
  /** Their one element counts the parcels so far, and wraps round. */
  readonly posted: Int32Array;
  readonly passed: Int32Array;
  /** By slot. */
  readonly bytes: readonly Buffer[];

  constructor(readonly memory = new SharedArrayBuffer(HEADER_BYTES + SLOT_COUNT * MAX_PARCEL_BYTES)) {
    const field = (index: number): Int32Array =>
      new Int32Array(memory, index * SLOT_COUNT * Int32Array.BYTES_PER_ELEMENT, SLOT_COUNT);
    this.states = field(0);
    this.descriptors = field(1);
    this.lengths = field(2);
    this.written = field(3);
    this.posted = field(FIELDS).subarray(0, 1);
    this.passed = field(FIELDS).subarray(1, 2);
    this.bytes = Array.from({ length: SLOT_COUNT }, (_, slot) =>
      Buffer.from(memory, HEADER_BYTES + slot * MAX_PARCEL_BYTES, MAX_PARCEL_BYTES),
    );
  }

  /** Writes the slot's parcel, unless the other thread has taken it. False if the socket has not taken all of it. */
  deliver(slot: number): boolean {
    if (
      Atomics.compareExchange(this.states, slot, ParcelState.posted, ParcelState.taken) !== ParcelState.posted
    )
      return true;
    const length = this.lengths[slot];
    const written = (this.written[slot] = writeWithoutWaiting(
      this.descriptors[slot],
      this.bytes[slot],
      length,
    ));
    Atomics.store(this.states, slot, ParcelState.done);
    Atomics.notify(this.states, slot);
    return written === length;
  }
}
