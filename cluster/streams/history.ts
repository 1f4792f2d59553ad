// What a stream has watched, and when. It is worked out from the catalog's versions, and outlives them.
import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { coveredOids, covers, sourcesOf, type ChangeSource } from "../../sql/catalog/change-streams.js";
import type { ChangeStreamDefinition, TableDefinition } from "../../sql/catalog/definitions.js";

/** A source, for the commits above `after` and up to `through`. Rows that commit together with DDL belong to the later era. */
export interface Era extends ChangeSource {
  readonly after: number;
  readonly through: number;
  /**
   * Its rows all joined the table, or all left it, with no write of their own: by TRUNCATE, a rewrite, or attaching or
   * removing a partition. They count as inserted at `after + 1`, or as deleted at `through + 1`.
   */
  readonly arrives?: boolean;
  readonly leaves?: boolean;
}

export interface StreamHistory {
  readonly stream: ChangeStreamDefinition;
  /** The timestamp of the last version of the catalog that changed it. */
  readonly asOf: number;
  /** A read cannot start below this, whatever the retention has become since. */
  readonly floor: number;
  /** In the order in which they began. */
  readonly eras: readonly Era[];
  /** As they were last, which decides who may read their changes. */
  readonly droppedTables: readonly TableDefinition[];
}

export interface CatalogStep {
  readonly timestamp: number;
  readonly before: Catalog;
  readonly after: Catalog;
  readonly changedOids: readonly number[];
}

const isOpen = ({ through }: Era): boolean => through === Infinity;

/** Earlier changes have expired by `now`. */
export const oldestTimestampOf = ({ floor, stream }: StreamHistory, now: number): number =>
  Math.max(floor, now - stream.retentionMicros);

/** A restored stream has lost the changes from before its backup. */
export function newHistory(stream: ChangeStreamDefinition, timestamp: number): StreamHistory {
  const floor = stream.isRestored ? timestamp : 0;
  return { stream: { ...stream, tables: [] }, asOf: 0, floor, eras: [], droppedTables: [] };
}

/** The same object if the step is of no concern to the stream. */
export function historyAfter(history: StreamHistory, step: CatalogStep): StreamHistory {
  const { timestamp, before, after, changedOids } = step;
  const stream = after.expect("change stream", history.stream.oid);
  const isRenamedSchema = (oid: number): boolean =>
    before.get(oid)?.kind === "schema" && before.get(oid)!.name !== (after.get(oid) ?? before.get(oid))!.name;
  const isRedefined = changedOids.some((oid) => oid === stream.oid || isRenamedSchema(oid));
  const open = history.eras.filter(isOpen);
  const concerned = new Set(
    isRedefined ? [...open.map(({ table }) => table.oid), ...coveredOids(after, stream)] : changedOids,
  );
  const staysWatched = (oid: number): boolean =>
    covers(history.stream, oid) && covers(stream, oid) && after.get(oid) !== undefined;
  const nameOf = ({ table, layout }: ChangeSource): string => `${table.oid}/${layout.id}`;

  const old = new Map(open.filter(({ table }) => concerned.has(table.oid)).map((era) => [nameOf(era), era]));
  const sources = [...concerned].flatMap((oid) => sourcesOf(after, stream, oid));
  const continuing = new Set(sources.map(nameOf));
  const ending = new Set(old.values());
  const beginning: Era[] = [];
  for (const source of sources) {
    const era = old.get(nameOf(source));
    if (era && isDeepStrictEqual({ ...era, ...source }, era)) ending.delete(era);
    else {
      const arrives = !era && staysWatched(source.table.oid);
      beginning.push({ ...source, after: timestamp - 1, through: Infinity, arrives });
    }
  }

  const ended = (era: Era): Era => ({
    ...era,
    through: timestamp - 1,
    leaves: !continuing.has(nameOf(era)) && staysWatched(era.table.oid),
  });
  const dropped = changedOids.filter((oid) => !after.get(oid) && hasEraOf(history.eras, oid));
  if (!isRedefined && ending.size + beginning.length + dropped.length === 0) return history;
  return {
    stream,
    asOf: timestamp,
    floor: oldestTimestampOf(history, timestamp),
    eras: [...history.eras.map((era) => (ending.has(era) ? ended(era) : era)), ...beginning],
    droppedTables: [...history.droppedTables, ...dropped.map((oid) => before.expect("table", oid))],
  };
}

const hasEraOf = (eras: readonly Era[], tableOid: number): boolean =>
  eras.some(({ table }) => table.oid === tableOid);

/** Without the eras that have nothing to say above `horizon`. The same object if there are none. */
export function historyAbove(history: StreamHistory, horizon: number): StreamHistory {
  const eras = history.eras.filter(({ through }) => through >= horizon);
  if (eras.length === history.eras.length) return history;
  return { ...history, eras, droppedTables: history.droppedTables.filter(({ oid }) => hasEraOf(eras, oid)) };
}
