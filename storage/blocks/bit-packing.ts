// Bytes that use only their lowest 1, 2 or 4 bits, stored several to a byte with the first in the lowest bits.

export type BitWidth = 1 | 2 | 4;

export function packBits(values: Uint8Array, bits: BitWidth): Uint8Array {
  const packed = new Uint8Array(Math.ceil((values.length * bits) / 8));
  for (let index = 0, bit = 0; index < values.length; index++, bit += bits)
    packed[bit >> 3] |= values[index] << (bit & 7);
  return packed;
}

/** For every byte, its lowest four values of `bits` bits, a byte each. */
function spreadTable(bits: BitWidth): Int32Array {
  return Int32Array.from({ length: 256 }, (_, byte) => {
    let word = 0;
    for (let place = 0; place < 4; place++)
      word |= ((byte >> (place * bits)) & (2 ** bits - 1)) << (8 * place);
    return word;
  });
}

const SPREAD_TABLES = { 1: spreadTable(1), 2: spreadTable(2), 4: spreadTable(4) };

/** Writes four values at a time. */
export function unpackBits(packed: Uint8Array, bits: BitWidth, count: number): Uint8Array {
  const table = SPREAD_TABLES[bits];
  const { length } = packed;
  const words = new Int32Array(Math.ceil((length * 2) / bits));
  if (bits === 1) {
    for (let at = 0; at < length; at++) {
      words[2 * at] = table[packed[at]];
      words[2 * at + 1] = table[packed[at] >> 4];
    }
  } else if (bits === 2) for (let at = 0; at < length; at++) words[at] = table[packed[at]];
  else {
    for (let at = 1; at < length; at += 2) words[at >> 1] = table[packed[at - 1]] | (table[packed[at]] << 16);
    if (length % 2 === 1) words[length >> 1] = table[packed[length - 1]];
  }
  return new Uint8Array(words.buffer, 0, count);
}
