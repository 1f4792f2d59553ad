// Runs a fragment on key ranges, wherever they are now.
//
// Invariant: only rows that a restart token covers are passed on. A remote group answers a whole chunk at a
// time and remembers nothing between chunks, so after any failure the same keys are simply routed again.
// The next chunk is asked for when the consumer starts on this one, which is all the flow control there is.
import type { Counters, FragmentCall } from "../../exec/engine.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { unpack } from "../../sql/core/portable.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import type { KeyRange } from "../../sql/data/key.js";
import { Interrupter, runTaskAsync } from "../../sql/tasks/scheduler.js";
import { Wait, wait, type Task } from "../../sql/tasks/task.js";
import { Unavailable } from "../errors.js";
import type { Group } from "../group/group.js";
import type { ChunkReply, ChunkRequest, View } from "../group/protocol.js";
import { sleep } from "../runtime.js";
import { feedWithin, withPartitionFeed } from "./feed.js";
import { callsOtherShards } from "./fragment-shape.js";
import { rangesAfter } from "./restart-token.js";
import { NO_TRANSACTION, type GroupLink, type Leader, type ReplicaChooser, type Router } from "./router.js";

const MAX_PARALLEL_CALLS = 8;
/** A fragment that streams starts small, so that a LIMIT above it costs little. */
const FIRST_CHUNK_ROWS = 8192;
const EARLY_STOP_CHUNK_ROWS = 32;
const BLOCKING_CHUNK_FACTOR = 8;
const MAX_BACKOFF_MS = 250;
/** A fragment that brings its node down every time must not do so for ever. */
const MAX_FAILURES_IN_A_ROW = 20;
/** Replicas refuse at once what they cannot serve yet, so this is about a minute. */
const MAX_REFUSALS_IN_A_ROW = 240;

/** The statement on whose behalf a call is made. */
export interface CallOrigin {
  readonly view: View;
  readonly mapVersion: number;
  /** Set if the groups are replicated, and the read needs nothing that only a leader knows of its transaction. */
  readonly replicas?: ReplicaChooser;
  /** Told before a group is called. It may throw if the group has lost the transaction's writes. */
  enlist(link: GroupLink, leader: Leader): void;
  /** Told before a group's rows are passed on. It throws if they may lack the transaction's own writes. */
  accept(link: GroupLink, leader: Leader): void;
}

interface Answer {
  readonly leader: Leader;
  readonly reply: ChunkReply;
}

/** Keys that remain to be done, and that one group held when they were routed. */
interface Part {
  readonly link: GroupLink;
  readonly ranges: readonly KeyRange[];
  /** Of the map that said so. */
  readonly mapVersion: number;
  readonly chunkRows: number;
  readonly failures: number;
  request?: { readonly interrupter: Interrupter; readonly settled: Promise<void> };
  outcome?: Answer | { readonly error: unknown };
}

class CallClosed extends Error {}

export class DistributedCall {
  private readonly call: FragmentCall;
  #parts: Part[] = [];
  readonly #called: Leader[] = [];

  constructor(
    private readonly router: Router,
    private readonly origin: CallOrigin,
    call: FragmentCall,
  ) {
    this.call = call.hashPartitions ? withPartitionFeed(call, router.shardMap) : call;
  }

  *run(): Stream {
    const { fragment, ranges, order, profile } = this.call;
    if (profile) {
      this.#count(
        "shards called",
        this.router.shardMap.shardsOverlapping(fragment.index.keyspace, ranges).length,
      );
      for (const label of ["calls", "rows shipped", "restarts"]) this.#count(label, 0);
    }
    this.#parts = this.#route(ranges, this.#firstChunkRows(), 0);
    try {
      this.#requestChunks(order === "any" || fragment.blocking ? MAX_PARALLEL_CALLS : 1);
      while (this.#parts.length > 0) {
        const candidates = order === "any" ? this.#parts : [this.#parts[0]];
        const part = candidates.find(({ link, outcome }) => outcome ?? link.leader?.local);
        if (!part) yield* wait(Promise.race(candidates.flatMap(({ request }) => request?.settled ?? [])));
        else if (part.outcome) yield* this.#takeChunk(part, part.outcome);
        else yield* this.#runInProcess(part, part.link.leader!.local!);
        this.#requestChunks(MAX_PARALLEL_CALLS);
      }
    } finally {
      for (const { request, outcome } of this.#parts)
        if (!outcome) request?.interrupter.interrupt(new CallClosed());
      const { broadcast } = this.call.arguments;
      if (broadcast) for (const leader of this.#called) leader.forget?.(broadcast);
    }
  }

  #firstChunkRows(): number {
    const { fragment, feed } = this.call;
    const rows = this.router.runtime.tuning?.firstChunkRows ?? FIRST_CHUNK_ROWS;
    if (fragment.stopsEarly) return Math.min(rows, EARLY_STOP_CHUNK_ROWS);
    return fragment.blocking || feed || callsOtherShards(fragment) ? rows * BLOCKING_CHUNK_FACTOR : rows;
  }

  #route(ranges: readonly KeyRange[], chunkRows: number, failures: number): Part[] {
    const { fragment, order } = this.call;
    const routes = this.router.shardMap.route(fragment.index.keyspace, ranges, order !== "any");
    if (order === "backward") routes.reverse();
    return routes.map((route) => ({
      link: this.router.linkTo(route.group),
      ranges: route.ranges,
      mapVersion: this.router.shardMap.version,
      chunkRows,
      failures,
    }));
  }

  #replace(part: Part, replacements: readonly Part[]): void {
    this.#parts.splice(this.#parts.indexOf(part), 1, ...replacements);
  }

  #requestChunks(limit: number): void {
    for (const part of this.#parts.slice(0, limit)) {
      if (part.request || part.link.leader?.local) continue;
      const interrupter = new Interrupter();
      const settled = runTaskAsync(this.#fetchChunk(part), interrupter).then(
        (answer) => void (part.outcome = answer),
        (error: unknown) => void (part.outcome = { error }),
      );
      part.request = { interrupter, settled };
    }
  }

  *#fetchChunk(part: Part): Task<Answer> {
    const { link, failures, ranges } = part;
    if (failures > 1) yield* sleep(this.router.runtime, Math.min(2 ** failures, MAX_BACKOFF_MS));
    const { replicas } = this.origin;
    const leader = replicas
      ? yield* this.#chooseReplica(replicas, part)
      : (link.leader ?? (yield* link.reach()));
    // A map that changed during those waits may have taken the keys elsewhere; the group will say so.
    this.origin.enlist(link, leader);
    if (!this.#called.includes(leader)) this.#called.push(leader);
    this.#count("calls", 1);
    let request = this.#chunkRequest(ranges, part.chunkRows);
    if (replicas)
      request = {
        ...request,
        mapVersion: part.mapVersion,
        view: { ...request.view, transaction: NO_TRANSACTION },
      };
    return { leader, reply: yield* leader.service.runChunk(request) };
  }

  #chooseReplica(replicas: ReplicaChooser, { link, mapVersion, failures }: Part): Task<Leader> {
    const { timestamp } = this.origin.view;
    const needsLeader = callsOtherShards(this.call.fragment);
    return replicas.choose({ group: link.id, timestamp, mapVersion, needsLeader, failures });
  }

  #chunkRequest(ranges: readonly KeyRange[], chunkRows: number): ChunkRequest {
    const { fragment, order } = this.call;

    const feed = this.call.feed && feedWithin(this.call.feed, ranges);
    return {
      view: this.origin.view,
      mapVersion: this.origin.mapVersion,
      fragment,
      arguments: this.call.arguments,
      ranges,
      order,
      chunkRows,
      rows: feed?.rows,
      rowRanges: feed?.ranges,
    };
  }

  *#takeChunk(part: Part, outcome: NonNullable<Part["outcome"]>): Stream {
    if ("error" in outcome) return this.#restart(part, outcome.error);
    const { batches, token, profile } = outcome.reply;
    this.origin.accept(part.link, outcome.leader);
    this.#replace(
      part,
      token ? this.#route(rangesAfter(part.ranges, token, this.call.order), token.chunkRows, 0) : [],
    );
    if (token) this.#requestChunks(MAX_PARALLEL_CALLS);
    if (profile) this.call.profile?.addOperators(profile);
    for (const packed of batches) {
      const batch = "count" in packed ? packed : unpack<Batch>(packed);
      this.#count("rows shipped", batch.count);
      yield batch;
    }
  }

  #restart(part: Part, error: unknown): void {
    if (!(error instanceof Unavailable)) throw error;
    if (part.failures >= (this.origin.replicas ? MAX_REFUSALS_IN_A_ROW : MAX_FAILURES_IN_A_ROW)) {
      // The peer may only be slow to come back. The root then asks for this node's chunk again.
      if (part.link.isPeer) throw error;
      throw new SqlError(
        SqlState.systemError,
        `group ${part.link.id} failed ${part.failures} times in a row while reading "${this.call.fragment.index.name}"`,
        { detail: `The last failure: ${error.message}.`, hint: "See the server's log." },
      );
    }
    this.#count("restarts", 1);
    this.#replace(part, this.#route(part.ranges, part.chunkRows, part.failures + 1));
  }

  *#runInProcess(part: Part, group: Group): Stream {
    const { link, ranges } = part;
    if (!this.router.shardMap.isHeldBy(link.id, this.call.fragment.index.keyspace, ranges))
      return this.#restart(part, new Unavailable("the shard has moved"));
    this.#replace(part, []);
    this.origin.enlist(link, link.leader!);
    this.origin.accept(link, link.leader!);
    this.#count("calls", 1);
    const profile: Counters[] | undefined = this.call.arguments.profiled ? [] : undefined;
    const caller = {
      call: (call: FragmentCall) => new DistributedCall(this.router, this.origin, call).run(),
    };
    const feed = this.call.feed && feedWithin(this.call.feed, ranges).rows;
    try {
      for (const item of group.run(this.origin.view, caller, this.call, ranges, feed, profile)) {
        if (!(item instanceof Wait)) this.#count("rows shipped", item.count);
        yield item;
      }
    } finally {
      if (profile) this.call.profile?.addOperators(profile);
    }
  }

  #count(label: string, amount: number): void {
    const counters = this.call.profile?.union;
    if (counters) counters[label] = (counters[label] ?? 0) + amount;
  }
}
