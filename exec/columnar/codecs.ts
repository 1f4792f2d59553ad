// Compression. A decompressor is told the size to expect, and never makes much more.
import { brotliCompressSync, brotliDecompressSync, constants, gunzipSync, gzipSync } from "node:zlib";
import { unsupported } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { hyparquet, lz4, snappy, zstd } from "./libraries.js";
import { decoding, expectIntact } from "./limits.js";

export type Decompress = (input: Uint8Array, size: number) => Uint8Array;

const WRONG_SIZE = "compressed data does not have the size that is stated for it";

export const bufferOf = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);
export const viewOf = ({ buffer, byteOffset, length }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, length);

function decompressLz4Block(input: Uint8Array, size: number): Uint8Array {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32LE(size);
  return lz4().uncompressSync(Buffer.concat([prefix, input]));
}

const LZ4_FLAGS = { dictionary: 1, checksum: 4, size: 8, blockChecksums: 16 };

/** The library takes no limit, so the frame must have no more blocks than `size` needs. */
function decompressLz4Frame(input: Uint8Array, size: number): Uint8Array {
  const frame = bufferOf(input);
  const bytesIf = (flag: number, count: number): number => (frame[4] & flag ? count : 0);
  const blockBytes = 4 ** (4 + ((frame[5] >> 4) & 7));
  let at = 7 + bytesIf(LZ4_FLAGS.size, 8) + bytesIf(LZ4_FLAGS.dictionary, 4);
  for (let room = size; frame.readUInt32LE(at) !== 0; room -= blockBytes) {
    expectIntact(room > 0, WRONG_SIZE);
    at += 4 + (frame.readUInt32LE(at) & 0x7fffffff) + bytesIf(LZ4_FLAGS.blockChecksums, 4);
  }
  expectIntact(frame.readUInt32LE(0) === 0x184d2204, "compressed data is not an LZ4 frame");
  return lz4().decompressFrameSync(frame.subarray(0, at + 4 + bytesIf(LZ4_FLAGS.checksum, 4)));
}

function* decompressorFor(codec: string): Task<Decompress> {
  switch (codec) {
    case "UNCOMPRESSED":
      return (input) => input;
    case "SNAPPY": {
      // An instance of its own, so that its memory goes with the reader and holds nothing of another's file.
      const uncompress = snappy().snappyUncompressor();
      return (input, size) => {
        expectIntact(hyparquet().readVarInt({ view: viewOf(input), offset: 0 }) === size, WRONG_SIZE);
        return uncompress(input, size);
      };
    }
    case "GZIP":
      return (input, size) => gunzipSync(input, { maxOutputLength: size, chunkSize: size + 64 });
    case "BROTLI":
      return (input, size) => brotliDecompressSync(input, { maxOutputLength: size, chunkSize: size + 64 });
    case "ZSTD": {
      const decoder = new (zstd().ZSTDDecoder)();
      yield* wait(decoder.init());
      return (input, size) => decoder.decode(input, size);
    }
    case "LZ4_RAW":
      return decompressLz4Block;
    case "LZ4_FRAME":
      return decompressLz4Frame;
    default:
      throw unsupported(`compression with ${codec ?? "an unknown codec"}`);
  }
}

/** The decompressors of one reader, by the names that the formats have for them. */
export class Decompressors {
  readonly #made = new Map<string, Decompress>();

  *get(codec: string): Task<Decompress> {
    if (!this.#made.has(codec)) {
      const decompress = yield* decompressorFor(codec);
      this.#made.set(codec, (input, size) => {
        const output = size === 0 ? new Uint8Array() : decoding(() => decompress(input, size));
        expectIntact(output.length === size, WRONG_SIZE);
        return output;
      });
    }
    return this.#made.get(codec)!;
  }
}

/** The first is the default. */
export const WRITTEN_CODECS = ["snappy", "gzip", "brotli", "uncompressed"] as const;
export type WrittenCodec = (typeof WRITTEN_CODECS)[number];

/** Brotli's default takes seconds for a megabyte. */
const BROTLI_OPTIONS = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

export function compressorFor(codec: WrittenCodec): (input: Uint8Array) => Uint8Array {
  switch (codec) {
    case "uncompressed":
      return (input) => input;
    case "snappy":
      return snappy().snappyCompressor();
    case "gzip":
      return (input) => gzipSync(input);
    case "brotli":
      return (input) => brotliCompressSync(input, BROTLI_OPTIONS);
  }
}
