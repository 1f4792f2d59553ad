// Makes the records of one backup, at the timestamp of a transaction that stays open meanwhile.
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { isTemporarySchemaName } from "../../sql/catalog/schemas.js";
import { layoutOf } from "../../sql/catalog/tables.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import type { Gateway } from "../gateway.js";
import { storedHistory, storedRows, type Pieces } from "../shards/traversal.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import type { BackupRecord, CatalogStep, Head, SequencePosition } from "./records.js";

/** So many backups can be added to, each in a folder of its own. */
const REMEMBERED_BACKUPS = 64;

/** A span of time in which an index had the same columns. */
interface Era {
  readonly index: IndexLayout;
  readonly after: number;
  through: number;
}

/** A temporary table is gone by the time that a server starts. Its schema may be newer than `catalog`, and then it is kept. */
function layoutToKeep(catalog: Catalog, object: CatalogObject | undefined): IndexLayout | undefined {
  return object && !isTemporarySchemaName(catalog.get(object.parent)?.name ?? "")
    ? layoutOf(object)
    : undefined;
}

/** Rows that commit together with a new layout have that layout. */
function erasOf(first: Catalog, steps: readonly CatalogStep[], since: number, through: number): Era[] {
  const eras: Era[] = [];
  const open = new Map<number, Era>();
  function note(object: CatalogObject | undefined, after: number): void {
    const index = layoutToKeep(first, object);
    const last = index && open.get(index.id);
    if (!index || last?.index.columns === index.columns) return;
    if (last) last.through = after;
    const era = { index, after, through };
    open.set(index.id, era);
    eras.push(era);
  }
  for (const object of first.objects()) note(object, since);
  for (const { timestamp, changes } of steps) for (const { object } of changes) note(object, timestamp - 1);
  return eras.filter((era) => era.after < era.through);
}

const rememberedBackups = ({ log }: Gateway): number[] => log.get<number[]>("setting", "backups") ?? [];

export class Backup {
  readonly timestamp: number;
  /** Undefined for a full backup. */
  readonly since: number | undefined;
  /** In estimated rows. */
  done = 0;
  total = 0;
  readonly #gateway: Gateway;

  /** It adds to the backup at `last` if that was taken here, and if the versions since are all still kept. */
  constructor(transaction: GatewayTransaction, last: number | undefined) {
    const gateway = (this.#gateway = transaction.gateway);
    this.timestamp = transaction.readTimestamp!;
    const canAdd =
      last !== undefined &&
      last >= gateway.clock.horizon &&
      last <= this.timestamp &&
      rememberedBackups(gateway).includes(last);
    this.since = canAdd ? last : undefined;
    transaction.oldestTimestamp = Math.min(transaction.oldestTimestamp, this.since ?? Infinity);
  }

  *records(): Pieces<BackupRecord> {
    const { since, timestamp } = this;
    const { catalogs, log } = this.#gateway;
    const first = catalogs.at(since ?? timestamp);
    const steps = since === undefined ? [] : catalogs.changesBetween(since, timestamp);
    yield yield* this.#head(first, steps);
    yield* this.#gateway.refreshStatistics();
    if (since === undefined)
      yield* this.#rows([...first.objects()].flatMap((object) => layoutToKeep(first, object) ?? []));
    else yield* this.#versions(erasOf(first, steps, since, timestamp));
    const backups = [...rememberedBackups(this.#gateway), timestamp].slice(-REMEMBERED_BACKUPS);
    yield* log.write([["setting", "backups", backups]]);
    yield { kind: "end" };
  }

  *#head(first: Catalog, steps: readonly CatalogStep[]): Task<Head> {
    const { since, timestamp } = this;
    const gateway = this.#gateway;
    const whole = { timestamp, changes: [...first.objects()].map((object) => ({ oid: object.oid, object })) };
    const sequences = new Map<number, SequencePosition>();
    for (const { object } of [whole, ...steps].flatMap(({ changes }) => changes))
      if (object?.kind === "sequence")
        sequences.set(object.counterId, yield* gateway.sequences.state(object));
    return {
      kind: "head",
      timestamp,
      since,
      catalog: since === undefined ? [whole] : steps,
      sequences: [...sequences],
      nextId: yield* gateway.allocateId(),
      nextHiddenKey: gateway.allocateHiddenKeys(1),
      shards: gateway.shardMap.whole().keyspaces,
    };
  }

  #rowsIn({ id }: IndexLayout): number {
    return Math.ceil(this.#gateway.statistics.ofIndex(id)?.rows ?? 0);
  }

  *#rows(indexes: readonly IndexLayout[]): Pieces<BackupRecord> {
    for (const index of indexes) this.total += this.#rowsIn(index);
    for (const index of indexes) {
      for (const piece of storedRows(this.#gateway, index, this.timestamp)) {
        if (piece instanceof Wait) yield piece;
        else if (piece.batches.length > 0) {
          for (const { count } of piece.batches) this.done += count;
          yield { kind: "rows", index, batches: piece.batches };
        }
      }
    }
  }

  *#versions(eras: readonly Era[]): Pieces<BackupRecord> {
    for (const { index } of eras) this.total += this.#rowsIn(index);
    for (const { index, after, through } of eras) {
      const doneAfterwards = this.done + this.#rowsIn(index);
      for (const piece of storedHistory(this.#gateway, index, after, through)) {
        if (piece instanceof Wait) yield piece;
        else if (piece.versions.length > 0) {
          this.done = Math.min(doneAfterwards, this.done + piece.versions.length);
          yield { kind: "versions", index, versions: piece.versions };
        }
      }
      this.done = doneAfterwards;
    }
  }
}
