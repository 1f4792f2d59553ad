// The manifest is a store's state as of one log position. A checkpoint rewrites the entries that have changed, in one batch.
//
//     h            the head: log position, next id (varints), last timestamp,
//                  horizon (doubles), the number of entries below (varint), the XOR of their checksums (varint)
//     m/i/<id>     a block of the inactive area: index id, fold id, filed at, start key, end key, layer
//     m/m/<name>   a metadata value. Names are UTF-8 in hexadecimal.
//     m/p/<name>   a prepared transaction: its log record
//     m/s/<id>     a segment: index id, start key, end key, folded through, a list of layers, a list of delta ids
//
//     layer        block id, a run's timestamp or else NaN
//
// A delta is a blob with a list of versions. The head's count and XOR show an entry that LevelDB has hidden or brought back.
import type { BlobStore } from "../blocks/blob-store.js";
import { numberKey } from "../disk/disk.js";
import { ByteReader, encodeWith, type ByteWriter } from "../format/bytes.js";
import type { InactiveBlock } from "../indexes/inactive-area.js";
import { Segment, type Layer } from "../indexes/segment.js";

export const HEAD_KEY = "h";
export const MANIFEST = "m/";

export const EntryKind = { inactive: "i", metadata: "m", prepared: "p", segment: "s" } as const;
export type EntryKind = (typeof EntryKind)[keyof typeof EntryKind];

export function entryKey(kind: EntryKind, name: number | string): string {
  return `${MANIFEST}${kind}/${typeof name === "number" ? numberKey(name) : Buffer.from(name).toString("hex")}`;
}

export const kindOfKey = (key: string): EntryKind => key[MANIFEST.length] as EntryKind;
export const idInKey = (key: string): number => Number.parseInt(key.slice(MANIFEST.length + 2), 16);
export const nameInKey = (key: string): string =>
  Buffer.from(key.slice(MANIFEST.length + 2), "hex").toString();

export interface Head {
  readonly position: number;

  readonly nextId: number;
  readonly lastTimestamp: number;
  readonly horizon: number;
  readonly entries: number;
  readonly checksum: number;
}

export const EMPTY_HEAD: Head = {
  position: 0,

  nextId: 1,
  lastTimestamp: 0,
  horizon: 0,
  entries: 0,
  checksum: 0,
};

export function encodeHead(head: Head): Buffer {
  return encodeWith((writer) => {
    for (const number of [head.position, head.nextId]) writer.varint(number);
    writer.double(head.lastTimestamp);
    writer.double(head.horizon);
    writer.varint(head.entries);
    writer.varint(head.checksum);
  });
}

export function decodeHead(bytes: Buffer): Head {
  const reader = new ByteReader(bytes);
  return {
    position: reader.varint(),

    nextId: reader.varint(),
    lastTimestamp: reader.double(),
    horizon: reader.double(),
    entries: reader.varint(),
    checksum: reader.varint(),
  };
}

function writeLayer(writer: ByteWriter, { handle, stamp }: Layer): void {
  writer.varint(handle.id);
  writer.double(stamp ?? NaN);
}

function readLayer(reader: ByteReader, blobs: BlobStore): Layer {
  const handle = blobs.handle(reader.varint());
  const stamp = reader.double();
  return { handle, stamp: Number.isNaN(stamp) ? undefined : stamp };
}

export function encodeSegment(segment: Segment): Buffer {
  return encodeWith((writer) => {
    writer.varint(segment.indexId);
    writer.text(segment.start, "latin1");
    writer.text(segment.end, "latin1");
    writer.double(segment.foldedThrough);
    writer.list(segment.layers, (layer) => writeLayer(writer, layer));
    writer.list(segment.deltas, (id) => writer.varint(id));
  });
}

/** Its patch is left empty. */
export function decodeSegment(id: number, bytes: Buffer, blobs: BlobStore): Segment {
  const reader = new ByteReader(bytes);
  const segment = new Segment(id, reader.varint(), {
    start: reader.text("latin1"),
    end: reader.text("latin1"),
    foldedThrough: reader.double(),
    layers: reader.list(() => readLayer(reader, blobs)),
  });
  segment.deltas = reader.list(() => reader.varint());
  return segment;
}

export function encodeInactiveBlock(block: InactiveBlock): Buffer {
  return encodeWith((writer) => {
    writer.varint(block.indexId);
    writer.varint(block.foldId);
    writer.double(block.filedAt);
    writer.text(block.start, "latin1");
    writer.text(block.end, "latin1");
    writeLayer(writer, block);
  });
}

export function decodeInactiveBlock(id: number, bytes: Buffer, blobs: BlobStore): InactiveBlock {
  const reader = new ByteReader(bytes);
  return {
    id,
    indexId: reader.varint(),
    foldId: reader.varint(),
    filedAt: reader.double(),
    start: reader.text("latin1"),
    end: reader.text("latin1"),
    ...readLayer(reader, blobs),
  };
}
