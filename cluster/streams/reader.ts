// One call of `spandrel.changes`: round after round, up to its end or for as long as its client listens.
//
// Invariant: a round ends at a timestamp at which nothing more can commit, so a later one need never look back.
import { Run } from "../../exec/run.js";
import { statementOf, type ExecutionSession } from "../../exec/session.js";
import { noSuchStream } from "../../exec/ddl/change-streams.js";
import { authorityOf, denied, deniedOn } from "../../sql/access/authority.js";
import { isBoundByPolicies } from "../../sql/access/policies.js";
import type { ChangeStreamDefinition } from "../../sql/catalog/definitions.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Stream } from "../../sql/data/batch.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { wait, Wait, type Task } from "../../sql/tasks/task.js";
import type { Gateway } from "../gateway.js";
import { sleep } from "../runtime.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import { oldestTimestampOf, type Era, type StreamHistory } from "./history.js";
import { RecordMaker } from "./records.js";
import type { StreamPosition } from "./retention.js";
import { Round } from "./round.js";

/** A first round is small, for a reader that wants only a page. Later ones grow, since each looks through all the keys. */
const FIRST_ROUND_CHANGES = 8192;
const ROUND_GROWTH = 8;
const MAX_ROUND_CHANGES = 2 ** 22;

/** A follower rests so many times as long as its last round took, within limits, to leave the machine to writers. */
const REST_FACTOR = 4;
const MIN_REST_MS = 20;
const MAX_REST_MS = 200;

export const oldestRetained = ({ clock, runtime }: Gateway, history: StreamHistory): number =>
  oldestTimestampOf(history, Math.max(clock.snapshot, runtime.nowMicros()));

export class StreamReader implements StreamPosition {
  readonly streamOid: number;
  /** All changes up to here have been given. */
  after = 0;
  readonly #session: ExecutionSession;
  readonly #gateway: Gateway;
  readonly #userOid: number;
  readonly #run: Run;
  readonly #makers = new WeakMap<Era, RecordMaker>();

  constructor(
    private readonly environment: Environment,
    private readonly stream: ChangeStreamDefinition,
  ) {
    const { session, access } = statementOf(environment);
    this.streamOid = stream.oid;
    this.#session = session;
    this.#gateway = session.engine as Gateway;
    this.#userOid = session.userOid;
    this.#run = new Run([], environment, access);
  }

  /** Both bounds are inclusive. */
  *read(since: number, until: number): Stream {
    const { clock, runtime, catalogs } = this.#gateway;
    this.after = this.#start(since) - 1;
    this.#permittedEras(until);
    // After the wall clock has stepped back, now() is below commits that have been acknowledged.
    const isBehind = until === this.environment.transactionStart && clock.snapshot > runtime.nowMicros();
    const end = isBehind ? clock.snapshot : until;
    catalogs.streams.readers.add(this);
    try {
      while (this.after < end) {
        const startedAt = runtime.nowMicros();
        if (end <= startedAt) yield* clock.timestampFor({ kind: "minReadTimestamp", timestamp: end });
        yield* this.#readThrough(Math.min(end, clock.snapshot));
        if (end > startedAt && this.after < end) yield* this.#rest(startedAt);
      }
    } finally {
      catalogs.streams.readers.delete(this);
    }
  }

  #requireHistory(): StreamHistory {
    const history = this.#gateway.catalogs.streams.historyOf(this.streamOid);
    if (history) return history;
    throw noSuchStream(this.stream.name);
  }

  #start(since: number): number {
    const oldest = oldestRetained(this.#gateway, this.#requireHistory());
    if (since === -Infinity || since >= oldest) return Math.max(since, oldest);
    const message = `change stream "${this.stream.name}" no longer has the changes from that time`;
    throw new SqlError(SqlState.snapshotTooOld, message, {
      detail: `It has those since ${timestamptz.format(oldest, this.environment)}.`,
      hint: "Copy the tables again, or start at '-infinity' for the oldest change that is kept.",
    });
  }

  *#readThrough(through: number): Stream {
    for (let obstacle; (obstacle = this.#gateway.catalogs.obstacleAt(through));) yield* wait(obstacle);
    for (let count = FIRST_ROUND_CHANGES; this.after < through;) {
      const round = new Round(
        this.#gateway,
        this.#run,
        (era) => this.#makerFor(era),
        this.after,
        through,
        count,
      );
      for (const item of round.changesIn(this.#permittedEras(through))) {
        // A stream that has been dropped keeps nothing, so what was gathered meanwhile may lack changes.
        if (!(item instanceof Wait)) this.#requireHistory();
        yield item;
      }
      this.#requireHistory();
      this.after = round.through;
      count = Math.min(count * ROUND_GROWTH, MAX_ROUND_CHANGES);
    }
  }

  /** A follower may stay for days, so its transaction's snapshot is kept no longer than any other old one. */
  *#rest(startedAt: number): Task {
    const transaction = this.#session.transaction as GatewayTransaction;
    transaction.oldestTimestamp = Math.max(transaction.oldestTimestamp, this.#gateway.clock.snapshot);
    this.#session.sendOutput();
    const workedMs = (this.#gateway.runtime.nowMicros() - startedAt) / 1000;
    yield* sleep(this.#gateway.runtime, Math.min(Math.max(workedMs * REST_FACTOR, MIN_REST_MS), MAX_REST_MS));
  }

  #makerFor(era: Era): RecordMaker {
    let maker = this.#makers.get(era);
    if (!maker) this.#makers.set(era, (maker = new RecordMaker(era, this.environment)));
    return maker;
  }

  /** Those from here up to `through`, unless the reader may not now read all their rows and columns. */
  #permittedEras(through: number): Era[] {
    const { eras, droppedTables } = this.#requireHistory();
    const { catalog } = this.#gateway;
    const authority = authorityOf(catalog, this.stream.parent, this.#userOid);
    const overlapping = eras.filter((era) => era.through >= this.after && era.after < through);
    if (authority.superuser) return overlapping;
    for (const era of overlapping) {
      const table =
        droppedTables.find(({ oid }) => oid === era.table.oid) ?? catalog.expect("table", era.table.oid);
      authority.requireSchema(table.parent);
      const mayReadColumns =
        era.columns.length > 0 && era.columns.every(({ id }) => authority.has(table, "select", id));
      if (!authority.has(table, "select") && !mayReadColumns) throw deniedOn(table);
      if (isBoundByPolicies(authority, table))
        throw denied(
          `change stream "${this.stream.name}" would bypass row-level security of table "${table.name}"`,
        );
    }
    return overlapping;
  }
}
