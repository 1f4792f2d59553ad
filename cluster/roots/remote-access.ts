// One statement's view, at a root. A snapshot read goes straight to replicas, and all else through the gateway.
import type { DataAccess, FragmentCall, KeyLockMode } from "../../exec/engine.js";
import type { LockWaitPolicy, RowLockMode } from "../../planner/plan/plan.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Row } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import type { Key, KeyRange } from "../../sql/data/key.js";
import { FINISHED, type Task } from "../../sql/tasks/task.js";
import type { WriteOperation } from "../../storage/store.js";
import type { ForwardedCall } from "../admin/forwarding.js";
import { DistributedCall, type CallOrigin } from "../calls/distributed-call.js";
import { NO_TRANSACTION } from "../calls/router.js";
import type { AccessPosition } from "../transactions/access.js";
import { readModeOf } from "../transactions/transaction.js";
import type { GatewayLink } from "./gateway-link.js";
import type { AnyStream } from "./held-stream.js";
import type { AccessName, StreamPart } from "./protocol.js";
import type { RemoteTransaction } from "./remote-transaction.js";
import type { CallProfile } from "./steps.js";

export interface RemoteStatement {
  readonly number: number;
  /** To the gateway that knows it. */
  readonly link: GatewayLink;
  readonly firstCommand: number;
  timestamp: number;
  hasUnflushedWrites?: boolean;
}

export class RemoteAccess implements DataAccess {
  readonly isNested: boolean;
  readonly #name: AccessName;
  #isOpen: boolean;

  constructor(
    private readonly transaction: RemoteTransaction,
    private readonly statement: RemoteStatement,
    position: AccessPosition,
  ) {
    this.#name = { ...position, statement: statement.number };
    this.isNested = position.command !== statement.firstCommand;
    this.#isOpen = !this.isNested;
  }

  get timestamp(): number {
    return Math.max(this.statement.timestamp, this.#name.latest ?? 0, this.#name.advancedTo);
  }

  call(call: FragmentCall): Stream {
    const { isDetached, options, hasEnded } = this.transaction;
    const isSnapshot = hasEnded || readModeOf(options) === "snapshot";
    return isDetached && isSnapshot && !call.lookup?.lock
      ? this.#readReplicas(call)
      : this.#callGateway(call);
  }

  callFunction(call: ForwardedCall, onIdle: () => void): AnyStream {
    const { transaction, statement } = this;
    return this.#pull(
      (stream) => transaction.ask("callFunction", { access: this.#name, stream, call }, statement.link),
      onIdle,
    );
  }

  write(index: IndexLayout, operation: WriteOperation, rows: Batch): Task {
    if (rows.count === 0) return FINISHED;
    this.statement.hasUnflushedWrites = true;
    return this.transaction.ask("write", { access: this.#name, index, operation, rows }, this.statement.link);
  }

  flushWrites(): Task {
    if (!this.statement.hasUnflushedWrites) return FINISHED;
    this.statement.hasUnflushedWrites = false;
    return this.transaction.ask("flushWrites", { access: this.#name }, this.statement.link);
  }

  lockRows(
    index: IndexLayout,
    keys: readonly Key[],
    mode: RowLockMode,
    waitPolicy: LockWaitPolicy,
  ): Task<readonly boolean[]> {
    return this.transaction.ask(
      "lockRows",
      { access: this.#name, index, keys, mode, waitPolicy },
      this.statement.link,
    );
  }

  lockLatest(
    index: IndexLayout,
    keys: readonly Key[],
    mode: KeyLockMode,
  ): Task<readonly (Row | undefined)[]> {
    return this.transaction.ask("lockLatest", { access: this.#name, index, keys, mode }, this.statement.link);
  }

  meetNewerRow(): Task {
    return this.transaction.ask("meetNewerRow", { access: this.#name }, this.statement.link);
  }

  *nextCommand(latest: boolean): Task<DataAccess> {
    const position = yield* this.transaction.ask(
      "nextCommand",
      { access: this.#name, latest },
      this.statement.link,
    );
    return new RemoteAccess(this.transaction, this.statement, position);
  }

  changedSince(earlier: DataAccess, index: IndexLayout): Task<KeyRange[]> {
    const request = { access: this.#name, after: earlier.timestamp, index };
    return this.transaction.ask("changedSince", request, this.statement.link);
  }

  close(): void {
    if (this.#isOpen)
      this.transaction.tell("closeStatement", { statement: this.statement.number }, this.statement.link);
    this.#isOpen = false;
  }

  #readReplicas(call: FragmentCall): Stream {
    const { engine } = this.transaction;
    const { timestamp } = this;
    if (this.#name.latest === undefined) this.transaction.hasUnreportedReads = true;
    const origin: CallOrigin = {
      view: { transaction: NO_TRANSACTION, timestamp, command: 0, readMode: "snapshot", lockTimeoutMs: 0 },
      mapVersion: engine.shardMap.version,
      replicas: engine.replicas,
      enlist() {},
      accept() {},
    };
    return new DistributedCall(engine, origin, call).run();
  }

  *#callGateway({ feed, profile, ...call }: FragmentCall): Stream {
    const request = {
      ...call,
      access: this.#name,
      rows: feed?.rows,
      rowRanges: feed?.ranges,
      isProfiled: profile !== undefined,
    };
    const open = (stream: number): Task<StreamPart> =>
      this.transaction.ask("call", { ...request, stream }, this.statement.link);
    const counted = (yield* this.#pull(open)) as CallProfile | undefined;
    if (!profile || !counted) return;
    for (const [label, count] of Object.entries(counted.union))
      profile.union[label] = (profile.union[label] ?? 0) + count;
    for (const run of counted.runs) profile.addOperators(run);
  }

  *#pull(open: (stream: number) => Task<StreamPart>, onIdle?: () => void): AnyStream {
    const { transaction } = this;
    const { link } = this.statement;
    const stream = transaction.nextNumber();
    let part: StreamPart | undefined;
    try {
      for (part = yield* open(stream); ; part = yield* transaction.ask("pull", { stream }, link)) {
        yield* part.batches;
        if (part.end) return part.end.value;
        onIdle?.();
      }
    } finally {
      if (!part?.end) transaction.tell("closeStream", { stream }, link);
    }
  }
}
