// The gateway's engine, as a root asks for it.
import type { KeyDivision, ListedLock, Sequences } from "../../exec/engine.js";
import type { SequenceDefinition } from "../../sql/catalog/definitions.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { Integer } from "../../sql/core/value.js";
import type { KeyRange } from "../../sql/data/key.js";
import { finished, type Task } from "../../sql/tasks/task.js";
import { HostedTransaction } from "./hosted-transaction.js";
import type { StepRequest } from "./protocol.js";
import type { RootLink } from "./root-link.js";

/** There may be nothing left for them to end. */
const ENDINGS = new Set(["closeStatement", "closeStream", "rollback"]);

interface OfSequence {
  readonly sequence: SequenceDefinition;
}

export class RootService {
  readonly #link: RootLink;

  constructor(link: RootLink) {
    this.#link = link;
  }

  /** The first request. */
  *open(): Task {
    yield* this.#link.gateway.refreshStatistics();
    this.#link.update();
  }

  /** Of each catalog, in turn. */
  *acknowledge(): Task {
    this.#link.noteAcknowledged();
  }

  *broadcast({ message }: { readonly message: unknown }): Task {
    this.#link.roots.broadcast(this.#link.node, message);
  }

  allocateId(): Task<number> {
    return this.#link.gateway.allocateId();
  }

  leaseHiddenKeys({ count }: { readonly count: number }): Task<number> {
    return this.#link.gateway.leaseHiddenKeys(count);
  }

  divideKeys(request: {
    index: IndexLayout;
    ranges: readonly KeyRange[];
    division: KeyDivision;
  }): Task<KeyRange[]> {
    return this.#link.gateway.divideKeys(request.index, request.ranges, request.division);
  }

  *setVersionRetention({ micros }: { readonly micros: number }): Task {
    yield* this.#link.gateway.setVersionRetention(micros);
    this.#link.update();
  }

  listLocks(): Task<ListedLock[]> {
    return this.#link.gateway.listLocks();
  }

  /** Values that are already covered by the log cost no write, which would tell of a successor. */
  *nextValue({ sequence }: OfSequence): Task<Integer | undefined> {
    yield* this.#link.roots.untilEntitled();
    return yield* this.#link.gateway.sequences.next(sequence);
  }

  setValue({ sequence, value, isCalled }: OfSequence & { value: Integer; isCalled: boolean }): Task {
    return this.#link.gateway.sequences.set(sequence, value, isCalled);
  }

  sequenceState({ sequence }: OfSequence): ReturnType<Sequences["state"]> {
    return this.#link.gateway.sequences.state(sequence);
  }

  unlock({ processId, name, shared }: { processId: number; name: string; shared: boolean }): Task<boolean> {
    return this.#link.gateway.advisoryLocks.unlock(processId, name, shared);
  }

  *unlockAll({ processId }: { readonly processId: number }): Task {
    this.#link.lockHolders.delete(processId);
    this.#link.gateway.advisoryLocks.unlockAll(processId);
  }

  /** One step of a transaction. The first begins it. */
  transact(request: StepRequest): Task<unknown> {
    const { transactions } = this.#link;
    let hosted = transactions.get(request.transaction);
    if (!hosted && ENDINGS.has(request.step)) return finished({});
    if (!hosted) transactions.set(request.transaction, (hosted = new HostedTransaction(this.#link, request)));
    return hosted.take(request);
  }
}
