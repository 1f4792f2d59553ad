// Writes a chain of backups into an empty cluster, as of one moment. The catalog comes first, so rows that no
// object has at that moment are passed over, and the others are written with the columns that they have then.
import type { DataAccess, Transaction } from "../../exec/engine.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import type { IndexLayout, StoredColumn } from "../../sql/catalog/layout.js";
import { layoutOf } from "../../sql/catalog/tables.js";
import type { Row } from "../../sql/core/value.js";
import { batchFromRows, withColumns, type Batch } from "../../sql/data/batch.js";
import { compareKeys, type Key } from "../../sql/data/key.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import type { Task } from "../../sql/tasks/task.js";
import { cellFromValue, valueFromCell } from "../../storage/format/cell.js";
import type { RowVersion } from "../../storage/store.js";
import { inParallel } from "../concurrency.js";
import type { Gateway } from "../gateway.js";
import { FIRST_GROUP } from "../shards/shard-map.js";
import type { BackupRecord, Head } from "./records.js";

/** A transaction is committed once it has written so many rows, and they are a whole number of records. */
const ROWS_PER_COMMIT = 1_000_000;

/** An index that was being built is loaded again when the server starts, since its snapshot is gone. */
function restored(object: CatalogObject): CatalogObject {
  if (object.kind === "change stream") return { ...object, isRestored: true };
  if (object.kind !== "index" || !object.transition || object.transition.phase === "dropping") return object;
  return { ...object, transition: { ...object.transition, phase: "loading" } };
}

/** What a store would give for the column, had it kept these rows. */
function vectorFor({ id, type, missing }: StoredColumn, from: IndexLayout, rows: Batch): Vector {
  const position = from.columns.findIndex((column) => column.id === id);
  if (position < 0) return valueVector(new Array<typeof missing>(rows.count).fill(missing));
  const vector = rows.columns[position];
  const oldType = from.columns[position].type;
  if (oldType === type || type.representation !== "object") return vector;
  const convert = (_: unknown, row: number): ReturnType<typeof valueAt> =>
    valueFromCell(cellFromValue(valueAt(vector, row), oldType), type);
  return valueVector(Array.from({ length: rows.count }, convert));
}

function fitted(rows: Batch, from: IndexLayout, to: IndexLayout): Batch {
  return withColumns(
    rows,
    to.columns.map((column) => vectorFor(column, from, rows)),
  );
}

export class Restoration {
  readonly #layouts = new Map<number, IndexLayout>();
  #open: { readonly transaction: Transaction; readonly access: DataAccess } | undefined;
  #uncommittedRows = 0;

  constructor(
    private readonly gateway: Gateway,
    private readonly moment: number,
  ) {}

  /** `heads` are those of a full backup and of the ones that add to it, in order. */
  *begin(heads: readonly Head[]): Task {
    const { gateway, moment } = this;
    const last = heads.at(-1)!;
    const steps = heads.flatMap(({ catalog }) => catalog).filter(({ timestamp }) => timestamp <= moment);
    const catalog = Catalog.EMPTY.apply(steps.flatMap(({ changes }) => changes));
    const objects = [...catalog.objects()].map(restored);
    for (const object of objects) {
      const layout = layoutOf(object);
      if (layout && !(object.kind === "index" && object.transition)) this.#layouts.set(layout.id, layout);
    }
    yield* gateway.continueFrom(last);
    yield* this.#writer();
    yield* this.#open!.transaction.changeCatalog(objects.map((object) => ({ oid: object.oid, object })));
    yield* this.commit();
    yield* this.#setSequences(objects, last);
    yield* this.#placeShards(last);
  }

  *apply(record: BackupRecord): Task {
    if (record.kind === "head" || record.kind === "end") return yield* this.commit();
    const layout = this.#layouts.get(record.index.id);
    if (!layout) return;
    if (record.kind === "versions") yield* this.#applyVersions(record.versions, record.index, layout);
    else
      for (const batch of record.batches)
        yield* this.#write(layout, "insert", fitted(batch, record.index, layout));
    if (this.#uncommittedRows >= ROWS_PER_COMMIT) yield* this.commit();
  }

  *commit(): Task {
    if (!this.#open) return;
    const { transaction, access } = this.#open;
    yield* access.flushWrites();
    this.#open = undefined;
    this.#uncommittedRows = 0;
    access.close();
    yield* transaction.commit();
  }

  *#writer(): Task<DataAccess> {
    if (this.#open) return this.#open.access;
    const transaction = this.gateway.begin({
      processId: 0,
      isolation: "read committed",
      readLockMode: "optimistic",
      staleness: { kind: "strong" },
      lockTimeoutMs: 0,
    });
    this.#open = { transaction, access: yield* transaction.startStatement() };
    return this.#open.access;
  }

  *#write(layout: IndexLayout, operation: "insert" | "update" | "delete", rows: Batch): Task {
    yield* (yield* this.#writer()).write(layout, operation, rows);
    this.#uncommittedRows += rows.count;
  }

  *#applyVersions(versions: readonly RowVersion[], from: IndexLayout, layout: IndexLayout): Task {
    const newest = new Map<Key, Row | null>();
    for (const [key, timestamp, row] of versions) if (timestamp <= this.moment) newest.set(key, row);
    if (newest.size === 0) return;
    const keys = [...newest.keys()].sort(compareKeys);
    const present = yield* (yield* this.#writer()).lockLatest(layout, keys, "update");
    const changes = { insert: [] as Row[], update: [] as Row[], delete: [] as Row[] };
    for (const [position, key] of keys.entries()) {
      const row = newest.get(key);
      const old = present[position];
      if (row) changes[old ? "update" : "insert"].push(row);
      else if (old) changes.delete.push(old);
    }
    yield* this.#write(layout, "delete", batchFromRows(changes.delete, layout.columns.length));
    for (const operation of ["update", "insert"] as const) {
      const rows = batchFromRows(changes[operation], from.columns.length);
      yield* this.#write(layout, operation, fitted(rows, from, layout));
    }
    yield* this.commit();
  }

  *#setSequences(objects: readonly CatalogObject[], { sequences }: Head): Task {
    const positions = new Map(sequences);
    const settings = objects.flatMap((object) => {
      if (object.kind !== "sequence") return [];
      const { lastValue, isCalled } = positions.get(object.counterId)!;
      return this.gateway.sequences.set(object, lastValue, isCalled);
    });
    yield* inParallel(settings);
  }

  /** The old boundaries, with the shards dealt out to the groups in turn, so that no row has to move afterwards. */
  *#placeShards({ shards }: Head): Task {
    const { gateway } = this;
    const inUse = new Set([...this.#layouts.values()].map(({ keyspace }) => keyspace));
    let dealt = 0;
    for (const [keyspace, old] of shards) {
      if (!inUse.has(keyspace)) continue;
      const placed = old.map((shard) => ({
        ...shard,
        group: FIRST_GROUP + (dealt++ % gateway.groups.length),
      }));
      yield* gateway.resharder.arrange(keyspace, placed);
    }
  }
}
