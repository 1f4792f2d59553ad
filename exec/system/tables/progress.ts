// pg_stat_progress_create_index, for the indexes that are being built concurrently.
import type { Engine } from "../../engine.js";
import { liveTable } from "./define.js";

export interface IndexBuildProgress {
  readonly processId: number;
  readonly databaseOid: number;
  readonly command: string;
  table: number;
  index: number;
  phase: string;
  /** In this phase. The total is an estimate. */
  rowsDone: number;
  rowsTotal: number;
}

const builds = new WeakMap<Engine, Set<IndexBuildProgress>>();

export function indexBuildsOf(engine: Engine): Set<IndexBuildProgress> {
  if (!builds.has(engine)) builds.set(engine, new Set());
  return builds.get(engine)!;
}

const UNUSED_COUNTERS = [
  "lockers_total",
  "lockers_done",
  "current_locker_pid",
  "blocks_total",
  "blocks_done",
  "partitions_total",
  "partitions_done",
];

liveTable(
  13_910,
  "pg_stat_progress_create_index",
  `pid int4, datid oid, datname, relid oid, index_relid oid, command text, phase text, lockers_total int8,
  lockers_done int8, current_locker_pid int8, blocks_total int8, blocks_done int8, tuples_total int8,
  tuples_done int8, partitions_total int8, partitions_done int8`,
  function* (database, { engine }) {
    return [...indexBuildsOf(engine)].map((build) => ({
      ...Object.fromEntries(UNUSED_COUNTERS.map((name) => [name, 0])),
      pid: build.processId,
      datid: build.databaseOid,
      datname: database.nameOf(build.databaseOid),
      relid: build.table,
      index_relid: build.index,
      command: build.command,
      phase: build.phase,
      tuples_total: Math.max(Math.round(build.rowsTotal), build.rowsDone),
      tuples_done: build.rowsDone,
    }));
  },
);
