// Has every replica of a group read its own blocks back, and compares their rows. One that differs from most is rebuilt.
import { layoutOf } from "../../sql/catalog/tables.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { ALL_KEYS } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Damage } from "../../storage/store.js";
import { inParallel, unlessUnavailable } from "../concurrency.js";
import type { Gateway } from "../gateway.js";
import { sleep } from "../runtime.js";
import { majorityOf } from "./layout.js";
import type { Member } from "./member.js";

/** The followers need a moment to reach a timestamp, and a leader that steps down needs one to open its store again. */
const ATTEMPTS = 20;
const RETRY_MS = 250;

export class Comparison {
  readonly #found: Damage[] = [];
  /** Those that have not failed yet. */
  readonly #nodes: Set<number>;

  constructor(
    private readonly gateway: Gateway,
    private readonly member: Member,
    private readonly group: number,
  ) {
    this.#nodes = new Set(member.registry.nodesOf(group));
  }

  *run(): Task<Damage[]> {
    const { gateway } = this;
    yield* inParallel([...this.#nodes].map((node) => this.#verify(node)));
    const snapshot = gateway.begin({
      processId: 0,
      isolation: "repeatable read",
      readLockMode: "optimistic",
      staleness: { kind: "strong" },
      lockTimeoutMs: 0,
    });
    const access = yield* snapshot.startStatement();
    try {
      for (const index of [...snapshot.catalog.objects()].flatMap((object) => layoutOf(object) ?? []))
        yield* this.#compare(index, access.timestamp);
    } finally {
      access.close();
      yield* snapshot.rollback();
    }
    return this.#found;
  }

  #report(node: number, problem: string, indexId?: number): void {
    this.#nodes.delete(node);
    this.#found.push({ indexId, message: `on node ${node}: ${problem}` });
  }

  *#verify(node: number): Task {
    const { group } = this;
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const damage = yield* unlessUnavailable(this.member.peers.serviceOf(node).verify({ group }));
      for (const { indexId, message } of damage ?? []) this.#report(node, message, indexId);
      if (damage) return;
      yield* sleep(this.gateway.runtime, RETRY_MS);
    }
    this.#report(node, `the replica of group ${group} could not be read`);
  }

  /** By node. Undefined if the group holds none of the index. */
  *#digests(index: IndexLayout, timestamp: number): Task<Map<number, number | undefined> | undefined> {
    const { gateway, group, member } = this;
    for (let attempt = 1; ; attempt++) {
      const { shardMap } = gateway;
      const ranges = shardMap
        .route(index.keyspace, [ALL_KEYS], false)
        .find((route) => route.group === group)?.ranges;
      if (!ranges) return undefined;
      const request = { group, index, ranges, timestamp, mapVersion: shardMap.version };
      const nodes = [...this.#nodes];
      const digests = yield* inParallel(
        nodes.map((node) => unlessUnavailable(member.peers.serviceOf(node).digest(request))),
      );
      if (attempt === ATTEMPTS || !digests.includes(undefined))
        return new Map(nodes.map((node, n) => [node, digests[n]]));
      yield* sleep(gateway.runtime, RETRY_MS);
    }
  }

  *#compare(index: IndexLayout, timestamp: number): Task {
    const { group, member } = this;
    const digests = this.#nodes.size > 1 ? yield* this.#digests(index, timestamp) : undefined;
    const known = [...(digests?.values() ?? [])].filter((digest) => digest !== undefined);
    const countOf = (digest: number): number => known.filter((other) => other === digest).length;
    const agreed = known.find((digest) => countOf(digest) >= majorityOf(known.length));
    for (const [node, digest] of digests ?? []) {
      if (digest === undefined)
        this.#report(node, `the replica of group ${group} is too far behind to compare`);
      if (digest === undefined || digest === agreed) continue;
      const reason = `the rows of "${index.name}" differ from the other replicas'`;
      this.#report(node, reason, index.id);
      if (agreed !== undefined)
        yield* unlessUnavailable(member.peers.serviceOf(node).condemn({ group, reason }));
    }
  }
}
