// The records of the log. Each is a kind byte and then:
//
//     0 commit         timestamp (double), changes, effects
//     1 prepare        transaction id (text), note (bytes), changes
//     2 decide         transaction id, timestamp (NaN to abort), effects
//     3 import         index id (varint), the source's horizon (double), versions
//     4 remove range   index id, start key, end key
//
//     changes   a list of: index id, versions (see `version.ts`), a list of the ids of a run's blocks
//     effects   a list of: name (text), then 0, or 1 and a value (bytes)
import type { KeyRange } from "../../sql/data/key.js";
import type { BlobStore } from "../blocks/blob-store.js";
import type { BlockHandle } from "../blocks/block-cache.js";
import type { ByteReader, ByteWriter } from "../format/bytes.js";
import type { Effects } from "../store.js";
import { readVersions, writeVersions, type Version } from "../versions/version.js";

/** One version for each key that a transaction changed in an index: as rows, or as a run. */
export interface IndexChanges {
  readonly indexId: number;
  readonly versions: readonly Version[];
  readonly blocks: readonly BlockHandle[];
}

export type PrepareRecord = Readonly<{
  kind: "prepare";
  id: string;
  note: Uint8Array;
  changes: readonly IndexChanges[];
}>;

export type LogRecord =
  | Readonly<{
      kind: "commit";
      timestamp: number;
      changes: readonly IndexChanges[];
      effects: Effects | undefined;
    }>
  | PrepareRecord
  | Readonly<{ kind: "decide"; id: string; timestamp: number | undefined; effects: Effects | undefined }>
  | Readonly<{ kind: "import"; indexId: number; horizon: number; versions: readonly Version[] }>
  | Readonly<{ kind: "removeRange"; indexId: number; range: KeyRange }>;

const KINDS: readonly LogRecord["kind"][] = ["commit", "prepare", "decide", "import", "removeRange"];

function writeChanges(writer: ByteWriter, changes: readonly IndexChanges[]): void {
  writer.list(changes, ({ indexId, versions, blocks }) => {
    writer.varint(indexId);
    writeVersions(writer, versions);
    writer.list(blocks, ({ id }) => writer.varint(id));
  });
}

function readChanges(reader: ByteReader, blobs: Pick<BlobStore, "handle">): IndexChanges[] {
  return reader.list(() => ({
    indexId: reader.varint(),
    versions: readVersions(reader),
    blocks: reader.list(() => blobs.handle(reader.varint())),
  }));
}

function writeEffects(writer: ByteWriter, effects: Effects | undefined): void {
  writer.list(effects?.metadata ?? [], ([name, value]) => {
    writer.text(name, "utf8");
    writer.byte(value ? 1 : 0);
    if (value) writer.bytes(value);
  });
}

function readEffects(reader: ByteReader): Effects {
  return {
    metadata: reader.list(() => [reader.text("utf8"), reader.byte() === 1 ? reader.bytes() : undefined]),
  };
}

export function writeRecord(writer: ByteWriter, record: LogRecord): void {
  writer.byte(KINDS.indexOf(record.kind));
  switch (record.kind) {
    case "commit":
      writer.double(record.timestamp);
      writeChanges(writer, record.changes);
      return writeEffects(writer, record.effects);
    case "prepare":
      writer.text(record.id, "utf8");
      writer.bytes(record.note);
      return writeChanges(writer, record.changes);
    case "decide":
      writer.text(record.id, "utf8");
      writer.double(record.timestamp ?? NaN);
      return writeEffects(writer, record.effects);
    case "import":
      writer.varint(record.indexId);
      writer.double(record.horizon);
      return writeVersions(writer, record.versions);
    case "removeRange":
      writer.varint(record.indexId);
      writer.text(record.range.start, "latin1");
      return writer.text(record.range.end, "latin1");
  }
}

export function readRecord(reader: ByteReader, blobs: Pick<BlobStore, "handle">): LogRecord {
  const kind = KINDS[reader.byte()];
  switch (kind) {
    case "commit":
      return {
        kind,
        timestamp: reader.double(),
        changes: readChanges(reader, blobs),
        effects: readEffects(reader),
      };
    case "prepare":
      return {
        kind,
        id: reader.text("utf8"),
        note: new Uint8Array(reader.bytes()),
        changes: readChanges(reader, blobs),
      };
    case "decide": {
      const id = reader.text("utf8");
      const timestamp = reader.double();
      return {
        kind,
        id,
        timestamp: Number.isNaN(timestamp) ? undefined : timestamp,
        effects: readEffects(reader),
      };
    }
    case "import":
      return { kind, indexId: reader.varint(), horizon: reader.double(), versions: readVersions(reader) };
    case "removeRange":
      return {
        kind,
        indexId: reader.varint(),
        range: { start: reader.text("latin1"), end: reader.text("latin1") },
      };
  }
}
