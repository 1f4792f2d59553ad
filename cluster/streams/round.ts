// Reads a stream's changes in one span of time. They are stored by key, so they are gathered from every shard and sorted.
//
// Invariant: a round gives all the changes above `after` and up to its final `through`, and no others. It only ever
// lowers `through`, so what it has gathered by then includes them.
import type { Run } from "../../exec/run.js";
import { rowsWhere, cellAt } from "../../exec/dml/rows.js";
import { sortedBatches } from "../../exec/sort/external-sort.js";
import type { SqlType } from "../../sql/core/type.js";
import { batchFromRows, rowsOf, type Stream } from "../../sql/data/batch.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import { text } from "../../sql/types/text.js";
import type { RowChange } from "../../storage/store.js";
import type { Gateway } from "../gateway.js";
import { traverse } from "../shards/traversal.js";
import type { Era } from "./history.js";
import {
  KEY,
  NEW_VALUES,
  OLD_VALUES,
  RECORD_WIDTH,
  RecordMaker,
  TIMESTAMP,
  type ChangeRecord,
} from "./records.js";

/** Few enough to be turned into JSON within a time slice or so. */
const RECORDS_PER_BATCH = 512;
const SAMPLES = 256;

type Records = Generator<readonly ChangeRecord[] | Wait, void, void>;

function* batchesOf(records: Records): Stream {
  for (const item of records) {
    if (item instanceof Wait) yield item;
    else if (item.length > 0) yield batchFromRows(item, RECORD_WIDTH);
  }
}

function* sortedBy(run: Run, records: Records, position: number, type: SqlType): Stream {
  const order = { position, type, descending: false, nullsFirst: false };
  yield* sortedBatches(run, batchesOf(records), RECORD_WIDTH, [order]);
}

/** A row that left and arrived in one commit was updated, or not changed at all. `sorted` has its deletion first. */
function* withoutReturns(sorted: Stream): Records {
  let last: ChangeRecord | undefined;
  for (const item of sorted) {
    if (item instanceof Wait) {
      yield item;
      continue;
    }
    const net: ChangeRecord[] = [];
    for (const record of rowsOf(item) as unknown as ChangeRecord[]) {
      if (last?.[KEY] !== record[KEY] || last[OLD_VALUES] === null || record[NEW_VALUES] === null) {
        if (last) net.push(last);
        last = record;
        continue;
      }
      const [timestamp, transactionId, tableName, , key, , newValues] = record;
      const oldValues = last[OLD_VALUES];
      if (oldValues !== record[NEW_VALUES])
        net.push([timestamp, transactionId, tableName, "UPDATE", key, oldValues, newValues]);
      last = undefined;
    }
    yield net;
  }
  if (last) yield [last];
}

export class Round {
  /** The timestamps of one in so many of the changes gathered, up to `through`. */
  #samples: number[] = [];
  #unsampled = 0;

  constructor(
    private readonly gateway: Gateway,
    private readonly run: Run,
    private readonly makerFor: (era: Era) => RecordMaker,
    private readonly after: number,
    public through: number,
    /** It shortens its span if that has many more changes than this, unless they are of one commit. */
    private readonly wantedCount: number,
  ) {}

  /** In commit order, and within a commit table by table. */
  *changesIn(eras: readonly Era[]): Stream {
    for (const item of sortedBy(this.run, this.#gather(eras), TIMESTAMP, timestamptz)) {
      if (item instanceof Wait) {
        yield item;
        continue;
      }
      const within = rowsWhere(item, (row) => (cellAt(item, row, TIMESTAMP) as number) <= this.through);
      if (within.count > 0) yield within;
      if (within.count < item.count) return;
    }
  }

  *#gather(eras: readonly Era[]): Records {
    const byTable = new Map(eras.map(({ table }): [number, Era[]] => [table.oid, []]));
    for (const era of eras) byTable.get(era.table.oid)!.push(era);
    for (const [, own] of [...byTable].sort(([left], [right]) => left - right)) {
      const boundaries = own.flatMap(({ arrives, after, leaves, through }) => [
        ...(arrives ? [after + 1] : []),
        ...(leaves ? [through + 1] : []),
      ]);
      for (const timestamp of new Set(boundaries))
        if (timestamp > this.after && timestamp <= this.through) yield* this.#replacements(own, timestamp);
      for (const era of own) yield* this.#reported(era, this.#written(era));
    }
  }

  *#reported(era: Era, records: Records): Records {
    const maker = this.makerFor(era);
    for (const item of records)
      yield item instanceof Wait ? item : item.filter((record) => maker.isReported(record));
  }

  /** The rows of one table that came or went wholesale at a timestamp. */
  #replacements(eras: readonly Era[], timestamp: number): Records {
    const leaving = eras.filter(({ leaves, through }) => leaves && through === timestamp - 1);
    const arriving = eras.filter(({ arrives, after }) => arrives && after === timestamp - 1);
    const records = this.#wholesale(leaving, arriving, timestamp);
    const mayReturn = leaving.length > 0 && arriving.length > 0;
    const net = mayReturn ? withoutReturns(sortedBy(this.run, records, KEY, text)) : records;
    return this.#reported(arriving.at(0) ?? leaving[0], net);
  }

  *#wholesale(leaving: readonly Era[], arriving: readonly Era[], timestamp: number): Records {
    for (const era of leaving)
      yield* this.#read(era, timestamp - 1, timestamp - 1, ([, , row]) => [timestamp, row, null]);
    for (const era of arriving) yield* this.#read(era, timestamp, timestamp, (change) => change);
  }

  *#written(era: Era): Records {
    const after = Math.max(this.after, era.arrives ? era.after + 1 : era.after);
    if (after < Math.min(era.through, this.through)) yield* this.#read(era, after, era.through);
  }

  /** With `fromInsert`, it reads the rows that there were at `through`. */
  *#read(era: Era, after: number, through: number, fromInsert?: (insert: RowChange) => RowChange): Records {
    const maker = this.makerFor(era);
    const request = {
      index: era.layout,
      positions: maker.positions,
      after,
      asInserts: fromInsert !== undefined,
    };
    let asked = through;
    const pieces = traverse(this.gateway, era.layout, (service, range) => {
      if (!fromInsert) asked = Math.min(through, this.through);
      return service.exportChanges({ ...request, range, through: asked });
    });
    for (const piece of pieces) {
      if (piece instanceof Wait) {
        yield piece;
        continue;
      }
      if (piece.through < asked) this.#shortenTo(piece.through);
      const changes = fromInsert ? piece.changes.map(fromInsert) : piece.changes;
      for (const [timestamp] of changes) this.#count(timestamp);
      const wanted = changes.filter(([timestamp]) => timestamp <= this.through);
      for (let start = 0; start < wanted.length; start += RECORDS_PER_BATCH) {
        yield wanted.slice(start, start + RECORDS_PER_BATCH).map((change) => maker.recordOf(change));
        if (this.run.shouldPause(RECORDS_PER_BATCH)) yield* pause();
      }
    }
  }

  #count(timestamp: number): void {
    if (timestamp >= this.through || ++this.#unsampled < this.wantedCount / SAMPLES) return;
    this.#unsampled = 0;
    if (this.#samples.push(timestamp) < 2 * SAMPLES) return;
    this.#shortenTo(this.#samples.sort((left, right) => left - right)[SAMPLES]);
  }

  #shortenTo(through: number): void {
    this.through = Math.min(this.through, through);
    this.#samples = this.#samples.filter((timestamp) => timestamp < this.through);
  }
}
