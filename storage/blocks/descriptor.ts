// What is known of a block without loading it. Every descriptor is in memory, and is stored beside its block as:
//
//     first key, last key
//     rows, inserts, deletes, bytes, bytes of large values, parts (varints) | repeats (byte) | lowest and highest stamp (doubles)
//     large values   a list of ids, and a list of the slots of the columns that have any
//     columns        a list of: slot, NULLs (varints), min, max (doubles), sketch. Empty in the inactive area.
import type { Key } from "../../sql/data/key.js";
import type { ByteReader, ByteWriter } from "../format/bytes.js";
import { columnIdOf, slotOf } from "../format/row-format.js";
import { SKETCH_BYTES } from "../statistics/sketch.js";
import type { Traits } from "../versions/source.js";
import { BlockSummary } from "./block-summary.js";

export interface Descriptor extends Traits {
  readonly firstKey: Key;
  readonly lastKey: Key;
  readonly inserts: number;
  readonly bytes: number;
  readonly largeBytes: number;
  /** How many of its columns are stored apart. */
  readonly partCount: number;
  readonly minStamp: number;
  readonly largeValueIds: readonly number[];
  readonly largeColumnIds: readonly number[];
  readonly summary: BlockSummary;
}

/** Gives all descriptors one shape. */
export function makeDescriptor(fields: Omit<Descriptor, "rowBytes">): Descriptor {
  return {
    firstKey: fields.firstKey,
    lastKey: fields.lastKey,
    count: fields.count,
    inserts: fields.inserts,
    deletes: fields.deletes,
    bytes: fields.bytes,
    largeBytes: fields.largeBytes,
    partCount: fields.partCount,
    repeats: fields.repeats,
    minStamp: fields.minStamp,
    maxStamp: fields.maxStamp,
    largeValueIds: fields.largeValueIds,
    largeColumnIds: fields.largeColumnIds,
    summary: fields.summary,
    rowBytes: (fields.bytes + fields.largeBytes / 16) / fields.count,
  };
}

export function overlapsKeys(descriptor: Descriptor, start: Key, end: Key): boolean {
  return descriptor.firstKey < end && descriptor.lastKey >= start;
}

export function writeDescriptor(writer: ByteWriter, descriptor: Descriptor): void {
  const { count, inserts, deletes, bytes, largeBytes, partCount } = descriptor;
  writer.text(descriptor.firstKey, "latin1");
  writer.text(descriptor.lastKey, "latin1");
  for (const number of [count, inserts, deletes, bytes, largeBytes, partCount]) writer.varint(number);
  writer.byte(descriptor.repeats ? 1 : 0);
  writer.double(descriptor.minStamp);
  writer.double(descriptor.maxStamp);
  writer.list(descriptor.largeValueIds, (id) => writer.varint(id));
  writer.list(descriptor.largeColumnIds, (id) => writer.varint(slotOf(id)));
  writer.list(descriptor.summary.all(), (column) => {
    writer.varint(slotOf(column.id));
    writer.varint(column.nulls);
    writer.double(column.min);
    writer.double(column.max);
    writer.array(column.sketch);
  });
}

export function readDescriptor(reader: ByteReader): Descriptor {
  return makeDescriptor({
    firstKey: reader.text("latin1"),
    lastKey: reader.text("latin1"),
    count: reader.varint(),
    inserts: reader.varint(),
    deletes: reader.varint(),
    bytes: reader.varint(),
    largeBytes: reader.varint(),
    partCount: reader.varint(),
    repeats: reader.byte() === 1,
    minStamp: reader.double(),
    maxStamp: reader.double(),
    largeValueIds: reader.list(() => reader.varint()),
    largeColumnIds: reader.list(() => columnIdOf(reader.varint())),
    summary: new BlockSummary(
      reader.list(() => ({
        id: columnIdOf(reader.varint()),
        nulls: reader.varint(),
        min: reader.double(),
        max: reader.double(),
        sketch: reader.array(Uint8Array, SKETCH_BYTES),
      })),
    ),
  });
}
