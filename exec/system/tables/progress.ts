// pg_stat_progress_create_index, for the schema changes that run beside writers.
import type { Engine } from "../../engine.js";
import type { ExecutionSession } from "../../session.js";
import { liveTable } from "./define.js";

const running = new WeakMap<Engine, Set<SchemaChangeProgress>>();

/** It is listed until `end`. The counters are of the present phase, and `rowsTotal` is an estimate. */
export class SchemaChangeProgress {
  phase = "initializing";
  rowsDone = 0;
  rowsTotal = 0;
  lockersDone = 0;
  lockersTotal = 0;
  currentLocker = 0;

  constructor(
    readonly session: ExecutionSession,
    readonly command: string,
    readonly table: number,
    readonly index: number,
  ) {
    running.set(session.engine, (running.get(session.engine) ?? new Set()).add(this));
  }

  begin(phase: string, rowsTotal = 0): void {
    this.phase = phase;
    this.rowsTotal = Math.round(rowsTotal);
    this.rowsDone = this.lockersDone = this.lockersTotal = this.currentLocker = 0;
  }

  end(): void {
    running.get(this.session.engine)!.delete(this);
  }
}

const UNUSED_COUNTERS = ["blocks_total", "blocks_done", "partitions_total", "partitions_done"];

liveTable(
  13_910,
  "pg_stat_progress_create_index",
  `pid int4, datid oid, datname, relid oid, index_relid oid, command text, phase text, lockers_total int8,
  lockers_done int8, current_locker_pid int8, blocks_total int8, blocks_done int8, tuples_total int8,
  tuples_done int8, partitions_total int8, partitions_done int8`,
  function* (database, { engine }) {
    return [...(running.get(engine) ?? [])].map((change) => ({
      ...Object.fromEntries(UNUSED_COUNTERS.map((name) => [name, 0])),
      pid: change.session.processId,
      datid: change.session.databaseOid,
      datname: database.nameOf(change.session.databaseOid),
      relid: change.table,
      index_relid: change.index,
      command: change.command,
      phase: change.phase,
      lockers_total: change.lockersTotal,
      lockers_done: change.lockersDone,
      current_locker_pid: change.currentLocker,
      tuples_total: Math.max(change.rowsTotal, change.rowsDone),
      tuples_done: change.rowsDone,
    }));
  },
);
