// What a replica serves to others than its gateway: snapshot reads, and on a leader the calls of other shards.
import type { Task } from "../../../sql/tasks/task.js";
import type { ReplicaStore } from "../../../storage/replica/replica-store.js";
import { Unavailable } from "../../errors.js";
import { runChunk } from "../../group/chunks.js";
import { Group } from "../../group/group.js";
import type { ChunkReply, ChunkRequest, GroupService } from "../../group/protocol.js";
import { systemRuntime as runtime } from "../../runtime.js";
import type { Channel } from "../../transport/channel.js";
import { ChannelServer } from "../../transport/serve.js";
import { callsOtherShards } from "../../calls/fragment-shape.js";
import type { Standing } from "../etcd/group-log.js";
import { NO_TRANSACTION } from "../../calls/router.js";
import type { Leadership } from "./leadership.js";

export interface ReadSource {
  readonly id: number;
  readonly store: ReplicaStore;
  readonly leadership: Leadership | undefined;
  /** Undefined while it may serve no read by itself. */
  readonly standing: Standing | undefined;
}

export class Readers implements Pick<GroupService, "runChunk" | "importChunk"> {
  readonly #servers = new Set<ChannelServer>();
  /** It runs fragments, and has no transactions, shard map or peers. */
  readonly #standby: Group;
  #ending: Promise<unknown> = Promise.resolve();

  constructor(private readonly source: ReadSource) {
    const { id, store } = source;
    const linkToPeer = (): never => {
      throw this.#behind();
    };
    this.#standby = new Group({ id, store, runtime, linkToPeer, onLongWait() {} });
  }

  accept(channel: Channel): void {
    const server: ChannelServer = new ChannelServer(channel, this, () => this.#end(server));
    this.#servers.add(server);
  }

  /** They answer nothing from this moment. Their callers connect again. */
  async endAll(): Promise<void> {
    for (const server of this.#servers) this.#end(server);
    await this.#ending;
  }

  *runChunk(request: ChunkRequest): Task<ChunkReply> {
    const { leadership } = this.source;
    const group = leadership?.group;
    if (!group) return yield* this.#runAsFollower(request);
    yield* leadership.untilEntitledTo(request.view.timestamp);
    return yield* group.runChunk(request);
  }

  importChunk(request: Parameters<GroupService["importChunk"]>[0]): Task {
    const group = this.source.leadership?.group;
    if (!group) throw new Unavailable(`group ${this.source.id} has changed its leader`);
    return group.importChunk(request);
  }

  /** The caller has routed the keys by the map that it names. If the log moves on to another meanwhile, they may have been removed. */
  *#runAsFollower(request: ChunkRequest): Task<ChunkReply> {
    const { view, mapVersion, fragment } = request;
    const check = (): void => {
      const { standing } = this.source;
      if (standing?.mapVersion !== mapVersion || standing.safeTime < view.timestamp) throw this.#behind();
    };
    if (view.transaction !== NO_TRANSACTION || callsOtherShards(fragment)) throw this.#behind();
    check();
    try {
      return yield* runChunk(this.#standby, request);
    } finally {
      check();
    }
  }

  #behind(): Unavailable {
    return new Unavailable(`a replica of group ${this.source.id} is behind`);
  }

  #end(server: ChannelServer): void {
    if (this.#servers.delete(server))
      this.#ending = Promise.all([this.#ending, server.close()]).then(() => {});
  }
}
