// Finds cycles in the waits of the whole cluster, and fails the youngest transaction in each.
//
// Invariant: only a real cycle costs a transaction. Nodes answer at different moments, so one look could
// join waits that never existed together; a wait counts only if two looks in a row both saw it.
import type { Task } from "../../sql/tasks/task.js";
import { inParallel, unlessUnavailable } from "../concurrency.js";
import type { WaitEdge } from "./lock-waits.js";

/** A process in which transactions wait. */
export interface WaitSite {
  waits(): Task<WaitEdge[]>;
  breakDeadlock(request: { readonly wait: number; readonly detail: string }): Task;
}

export interface Contender {
  readonly age: number;
  readonly processId: number;
}

interface Edge {
  readonly site: WaitSite;
  readonly wait: number;
  readonly from: Contender;
  readonly to: Contender;
}

const sameEdge = (a: Edge, b: Edge): boolean => a.site === b.site && a.wait === b.wait && a.to === b.to;

function findCycle(edges: readonly Edge[]): Edge[] | undefined {
  const outgoing = new Map<Contender, Edge[]>(edges.map((edge) => [edge.from, []]));
  for (const edge of edges) outgoing.get(edge.from)!.push(edge);
  const visited = new Set<Contender>();
  const path: Edge[] = [];

  function search(contender: Contender): Edge[] | undefined {
    if (visited.has(contender)) {
      const start = path.findIndex((edge) => edge.from === contender);
      return start < 0 ? undefined : path.slice(start);
    }
    visited.add(contender);
    for (const edge of outgoing.get(contender) ?? []) {
      path.push(edge);
      const cycle = search(edge.to);
      if (cycle) return cycle;
      path.pop();
    }
    return undefined;
  }

  for (const contender of outgoing.keys()) {
    const cycle = search(contender);
    if (cycle) return cycle;
  }
  return undefined;
}

export class DeadlockDetector {
  #isLooking = false;
  #isWanted = false;

  constructor(
    private readonly sites: () => WaitSite[],
    /** From a lock owner's id to its running transaction. */
    private readonly contenderOf: (owner: number) => Contender | undefined,
  ) {}

  *detect(): Task {
    this.#isWanted = true;
    if (this.#isLooking) return;
    this.#isLooking = true;
    try {
      while (this.#isWanted) {
        this.#isWanted = false;
        const first = yield* this.#look();
        if (!findCycle(first)) continue;
        const second = yield* this.#look();
        yield* this.#breakCycles(second.filter((edge) => first.some((other) => sameEdge(edge, other))));
      }
    } finally {
      this.#isLooking = false;
    }
  }

  *#look(): Task<Edge[]> {
    return (yield* inParallel(this.sites().map((site) => this.#edgesAt(site)))).flat();
  }

  *#edgesAt(site: WaitSite): Task<Edge[]> {
    const waits = (yield* unlessUnavailable(site.waits())) ?? [];
    return waits.flatMap(({ wait, waiter, blockers }) => {
      const from = this.contenderOf(waiter);
      return blockers.flatMap((blocker) => {
        const to = this.contenderOf(blocker);
        return from && to && from !== to ? [{ site, wait, from, to }] : [];
      });
    });
  }

  *#breakCycles(edges: readonly Edge[]): Task {
    for (let cycle = findCycle(edges); cycle; cycle = findCycle(edges)) {
      const victim = cycle.reduce((youngest, edge) => (edge.from.age > youngest.from.age ? edge : youngest));
      const detail = cycle
        .map(
          ({ from, to }) => `Process ${from.processId} waits for a lock; blocked by process ${to.processId}.`,
        )
        .join("\n");
      yield* unlessUnavailable(victim.site.breakDeadlock({ wait: victim.wait, detail }));
      edges = edges.filter((edge) => edge.from !== victim.from);
    }
  }
}
