// Checks that reads of and appends to lists could have happened one transaction at a time, in an order that agrees with real time.
// It trusts no timestamp of the server's. Each number is appended once, so the final lists give the order of the writes.

export type Operation =
  | Readonly<{ kind: "append"; key: number; value: number }>
  | Readonly<{ kind: "read"; key: number; list: readonly number[] }>;

export interface Entry {
  /** On one counter, which also numbers the ends. */
  readonly start: number;
  readonly end: number;
  readonly outcome: "committed" | "aborted" | "unknown";
  readonly operations: readonly Operation[];
}

type Lists = ReadonlyMap<number, readonly number[]>;

/** The nodes are entries, and the moments at which some ended. */
class Precedence {
  readonly #later = new Map<unknown, unknown[]>();
  readonly #earlierCounts = new Map<unknown, number>();

  add(earlier: unknown, later: unknown): void {
    if (earlier === undefined || later === undefined || earlier === later) return;
    if (!this.#later.has(earlier)) this.#later.set(earlier, []);
    this.#later.get(earlier)!.push(later);
    this.#earlierCounts.set(later, (this.#earlierCounts.get(later) ?? 0) + 1);
  }

  /** Those that are in a cycle, or after one. */
  unordered(): unknown[] {
    const counts = this.#earlierCounts;
    const free = [...this.#later.keys()].filter((node) => !counts.has(node));
    for (const node of free) {
      for (const later of this.#later.get(node) ?? []) {
        counts.set(later, counts.get(later)! - 1);
        if (counts.get(later) === 0) free.push(later);
      }
    }
    return [...counts].filter(([, count]) => count > 0).map(([node]) => node);
  }
}

/** Those that committed, including those that turn out to have. */
function effective(history: readonly Entry[], present: ReadonlySet<number>): Entry[] {
  return history.filter((entry) => {
    const found = entry.operations.flatMap((operation) =>
      operation.kind === "append" ? present.has(operation.value) : [],
    );
    const hasCommitted =
      entry.outcome === "committed" || (entry.outcome === "unknown" && found.includes(true));
    if (found.includes(!hasCommitted)) throw new Error(`lost, torn or not undone: ${JSON.stringify(entry)}`);
    return hasCommitted;
  });
}

function addRealTime(order: Precedence, entries: readonly Entry[]): void {
  const starts = entries.map((entry) => ({ at: entry.start, entry }));
  const ends = entries
    .filter(({ outcome }) => outcome === "committed")
    .map((entry) => ({ at: entry.end, entry }));
  let lastEnd: number | undefined;
  for (const { at, entry } of [...starts, ...ends].sort((left, right) => left.at - right.at)) {
    if (at === entry.start) order.add(lastEnd, entry);
    else {
      order.add(lastEnd, at);
      order.add(entry, at);
      lastEnd = at;
    }
  }
}

export function checkAppends(history: readonly Entry[], final: Lists): void {
  const values = [...final.values()].flat();
  const entries = effective(history, new Set(values));
  const writers = new Map<number, Entry>();
  for (const entry of entries)
    for (const operation of entry.operations)
      if (operation.kind === "append") writers.set(operation.value, entry);
  if (values.length !== writers.size)
    throw new Error("the lists have values that nobody appended, or have some twice");

  const order = new Precedence();
  for (const list of final.values())
    list.forEach((value, at) => order.add(writers.get(list[at - 1]), writers.get(value)));
  for (const entry of entries) {
    for (const read of entry.operations.filter((operation) => operation.kind === "read")) {
      const list = final.get(read.key)!;
      if (read.list.some((value, at) => value !== list[at]))
        throw new Error(`read what never was: ${JSON.stringify(entry)}`);
      order.add(writers.get(list[read.list.length - 1]), entry);
      order.add(entry, writers.get(list[read.list.length]));
    }
  }
  addRealTime(order, entries);
  const stuck = order.unordered().filter((node) => typeof node === "object") as Entry[];
  if (stuck.length === 0) return;
  throw new Error(
    `no serial order: ${JSON.stringify(stuck.sort((left, right) => left.start - right.start).slice(0, 5))}`,
  );
}
