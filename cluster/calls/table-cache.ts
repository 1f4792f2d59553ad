// Shasta's TableCache: what the gateway remembers of the rows that other processes hold under one root key, which is a
// table's first key column. An entry is one fragment's answer for that key, with the timestamp that it was read at.
//
// Invariant: an entry serves another timestamp only if no commit to its indexes lies between the two, or still may.
// Every write passes through the gateway, so knowing that takes no call.
import { LRUCache } from "lru-cache";
import type { Fragment, FragmentCall } from "../../exec/engine.js";
import { operatorsIn } from "../../exec/profile.js";
import type { Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import { expressionsOf, operandsOf } from "../../planner/plan/walk.js";
import { pinnedOperands } from "../../planner/ranges/sharding-filter.js";
import type { Value } from "../../sql/core/value.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import { approximateBytes, compactBatch } from "../../sql/data/compact.js";
import { Wait } from "../../sql/tasks/task.js";
import type { WriteTally } from "../statistics.js";

const MAX_BYTES = 32 << 20;
const MAX_ENTRY_BYTES = 1 << 20;
/** What an entry, or one column of a batch, takes besides its values. */
const OVERHEAD_BYTES = 256;
const MAX_WATCHED_INDEXES = 100_000;

interface Entry {
  readonly timestamp: number;
  readonly batches: readonly Batch[];
}

interface Cacheable {
  readonly id: number;
  readonly indexIds: readonly number[];
}

const isImmutable = (expr: Expr): boolean =>
  expr.kind !== "Subquery" &&
  !("fn" in expr && expr.fn.volatility !== "immutable") &&
  operandsOf(expr).every(isImmutable);

function dependsOnlyOnRows(operator: Plan): boolean {
  if (!expressionsOf(operator).every(isImmutable)) return false;
  if (operator.kind === "Scan") return pinnedOperands(operator.keyFilter, 1) !== undefined;
  if (operator.kind === "Aggregate")
    return operator.aggregates.every(({ fn }) => fn.volatility === "immutable");
  return ["Filter", "Project", "Sort", "Top", "Limit", "Join"].includes(operator.kind);
}

/** Undefined for an object, which is not worth comparing. */
function spellingOf(value: Value): string | undefined {
  if (typeof value === "string") return JSON.stringify(value);
  return typeof value === "object" && value !== null
    ? undefined
    : Object.is(value, -0)
      ? "-0"
      : String(value);
}

export class TableCache {
  readonly #entries = new LRUCache<string, Entry>({ maxSize: MAX_BYTES });
  readonly #fragments = new WeakMap<Fragment, Cacheable | null>();
  #lastFragmentId = 0;
  /** By index: how many commits are under way, and a timestamp that no earlier one is above. */
  readonly #committing = new Map<number, number>();
  readonly #changedAt = new Map<number, number>();
  /** `#changedAt` for an index that is not in it. */
  #floor: number;

  /** No commit so far is above `timestamp`. */
  constructor(timestamp: number) {
    this.#floor = timestamp;
  }

  /** Before the commit is given a timestamp. */
  beginCommit({ rows }: WriteTally): void {
    for (const { id } of rows.keys()) this.#committing.set(id, (this.#committing.get(id) ?? 0) + 1);
  }

  /** `timestamp` is the commit's, or if that is not known, one that it cannot be above. */
  endCommit({ rows }: WriteTally, timestamp: number): void {
    if (this.#changedAt.size > MAX_WATCHED_INDEXES) {
      for (const changedAt of this.#changedAt.values()) this.#floor = Math.max(this.#floor, changedAt);
      this.#changedAt.clear();
    }
    for (const { id } of rows.keys()) {
      const others = this.#committing.get(id)! - 1;
      if (others > 0) this.#committing.set(id, others);
      else this.#committing.delete(id);
      this.#changedAt.set(id, Math.max(timestamp, this.#changedAt.get(id) ?? this.#floor));
    }
  }

  /** For a snapshot read, at a timestamp that every later commit will be above, by a transaction that has not written. */
  *read(call: FragmentCall, timestamp: number, fetch: () => Stream): Stream {
    const cacheable = this.#cacheable(call.fragment);
    const key = cacheable && keyOf(cacheable, call);
    if (!key || !this.#isUnchangedSince(cacheable, timestamp)) return yield* fetch();
    const entry = this.#entries.get(key);
    if (entry && this.#isUnchangedSince(cacheable, entry.timestamp)) return yield* entry.batches;

    const batches: Batch[] = [];
    let size = OVERHEAD_BYTES + 2 * key.length;
    for (const item of fetch()) {
      if (!(item instanceof Wait) && size <= MAX_ENTRY_BYTES) {
        batches.push(compactBatch(item));
        size += Math.ceil(approximateBytes(batches.at(-1)!)) + OVERHEAD_BYTES * item.columns.length;
      }
      yield item;
    }
    if (size <= MAX_ENTRY_BYTES) this.#entries.set(key, { timestamp, batches }, { size });
  }

  #isUnchangedSince({ indexIds }: Cacheable, timestamp: number): boolean {
    return indexIds.every(
      (id) => !this.#committing.has(id) && (this.#changedAt.get(id) ?? this.#floor) <= timestamp,
    );
  }

  #cacheable(fragment: Fragment): Cacheable | null {
    let cacheable = this.#fragments.get(fragment);
    if (cacheable === undefined) {
      const operators = operatorsIn(fragment.plan);
      const indexIds = operators.flatMap((operator) => (operator.kind === "Scan" ? operator.index.id : []));
      cacheable = operators.every(dependsOnlyOnRows) ? { id: ++this.#lastFragmentId, indexIds } : null;
      this.#fragments.set(fragment, cacheable);
    }
    return cacheable;
  }
}

function keyOf({ id }: Cacheable, call: FragmentCall): string | undefined {
  const { parameters, outerValues, broadcast, wanted, profiled } = call.arguments;
  if (call.feed || call.hashPartitions || broadcast || wanted || profiled) return undefined;
  const values = [...parameters, ...outerValues].map(spellingOf);
  return values.includes(undefined)
    ? undefined
    : `${id} ${call.order} ${values.join()} ${JSON.stringify(call.ranges)}`;
}
