// Work on short stretches of bytes, four at a time. For these a loop is faster than a call into the runtime.

/** Past this, the runtime's own copy is the faster. */
export const SHORT_COPY_BYTES = 64;

export const viewOfBytes = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function copyShort(
  source: DataView,
  start: number,
  length: number,
  target: DataView,
  to: number,
): void {
  if (length < 4) for (let at = 0; at < length; at++) target.setUint8(to + at, source.getUint8(start + at));
  else {
    const last = length - 4;
    for (let at = 0; at < last; at += 4) target.setInt32(to + at, source.getInt32(start + at, true), true);
    target.setInt32(to + last, source.getInt32(start + last, true), true);
  }
}

export function areSameBytes(
  view: DataView,
  start: number,
  other: DataView,
  otherStart: number,
  length: number,
): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4)
    if (view.getInt32(start + at, true) !== other.getInt32(otherStart + at, true)) return false;
  for (; at < length; at++) if (view.getUint8(start + at) !== other.getUint8(otherStart + at)) return false;
  return true;
}

/** One step of a hash. */
export function mix(hash: number, bits: number): number {
  const product = Math.imul(hash ^ bits, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** The last four bytes may overlap those before. */
export function hashBytes(seed: number, view: DataView, start: number, end: number): number {
  let hash = mix(seed, end - start);
  if (end - start < 4) for (let at = start; at < end; at++) hash = mix(hash, view.getUint8(at));
  else {
    for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true));
    hash = mix(hash, view.getInt32(end - 4, true));
  }
  return mix(hash, 0);
}
