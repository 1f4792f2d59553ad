// What one node can ask of another, apart from its groups' own requests.
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import type { DiskChange } from "../../storage/disk/disk.js";
import type { StoreCopier } from "../../storage/replica/copy.js";
import type { ShippedBlob } from "../../storage/replica/replica-store.js";
import type { Damage } from "../../storage/store.js";
import { Unavailable } from "../errors.js";
import { systemRuntime } from "../runtime.js";
import type { MethodTable } from "../transport/remote-service.js";
import type { Member } from "./member.js";
import { pullBlocks } from "./replica/blocks.js";
import { digestOf, type DigestRequest } from "./replica/digest.js";
import type { OpenReplica } from "./replica/open-replica.js";

interface OfGroup {
  readonly group: number;
}

export const NODE_METHODS: MethodTable<NodeService> = {
  clock: true,
  readBlobs: true,
  fetchBlocks: true,
  copy: true,
  verify: true,
  digest: true,
  condemn: true,
  resign: true,
};

/** One for each channel. */
export class NodeService {
  readonly #member: Member;
  #copier: StoreCopier | undefined;
  #round: ReturnType<StoreCopier["round"]> | undefined;

  constructor(member: Member) {
    this.#member = member;
  }

  /** Lets go of the snapshot of a copy that was given up. */
  static release(service: NodeService): void {
    service.#round?.return().catch(() => undefined);
  }

  *clock(): Task<number> {
    return systemRuntime.nowMicros();
  }

  readBlobs({ group, ids }: OfGroup & { readonly ids: readonly number[] }): Task<ShippedBlob[]> {
    return this.#whileOpen(group, function* ({ store }) {
      return store.readBlobs(ids);
    });
  }

  /** True once they are on its disk. */
  fetchBlocks({
    group,
    ids,
    from,
  }: OfGroup & { readonly ids: readonly number[]; readonly from: number }): Task<boolean> {
    return this.#whileOpen(group, ({ store }) =>
      pullBlocks(store, group, this.#member.peers.serviceOf(from), ids),
    );
  }

  /** The next part of a round. Undefined ends the round, and the next request begins another. */
  *copy({ group }: OfGroup): Task<DiskChange[] | undefined> {
    this.#copier ??= this.#replica(group).store.copier();
    const { done, value } = yield* wait((this.#round ??= this.#copier.round()).next());
    if (done) this.#round = undefined;
    return done ? undefined : value;
  }

  /** Finding damage has the replica rebuilt, which may end this early. */
  *verify({ group }: OfGroup): Task<Damage[]> {
    try {
      return yield* this.#whileOpen(group, ({ store }) => store.verify());
    } catch (error) {
      const fault = this.#member.replicas.get(group)?.fault;
      if (!fault) throw error;
      return [{ indexId: undefined, message: fault.message }];
    }
  }

  /** Undefined unless it has applied the log up to that timestamp, under that shard map. */
  digest(request: OfGroup & DigestRequest & { readonly mapVersion: number }): Task<number | undefined> {
    return this.#whileOpen(request.group, function* (replica) {
      const isThere = (): boolean =>
        replica.standing?.mapVersion === request.mapVersion && replica.standing.safeTime >= request.timestamp;
      const digest = isThere() ? yield* digestOf(replica.store, request) : undefined;
      return isThere() ? digest : undefined;
    });
  }

  *condemn({ group, reason }: OfGroup & { readonly reason: string }): Task {
    this.#member.replicas.get(group)?.condemn(new SqlError(SqlState.dataCorrupted, reason));
  }

  *resign({ group, successor }: OfGroup & { readonly successor: number }): Task {
    const replica = this.#replica(group);
    if (replica.leadership) yield* wait(replica.retire(successor));
  }

  #replica(group: number): OpenReplica {
    const open = this.#member.replicas.get(group)?.open;
    if (open) return open;
    throw new Unavailable(`node ${this.#member.node}'s replica of group ${group} is not open`);
  }

  /** Whatever goes wrong because the replica is closed or damaged, the caller should turn to another. */
  *#whileOpen<T>(group: number, work: (replica: OpenReplica) => Task<T>): Task<T> {
    const replica = this.#replica(group);
    try {
      return yield* work(replica);
    } catch (error) {
      throw error instanceof SqlError ? new Unavailable(error.message) : error;
    }
  }
}
