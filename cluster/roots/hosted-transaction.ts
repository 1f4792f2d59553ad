// A root's transaction, as the gateway keeps it between that root's requests.
import { DuplicateKey, RerunStatement, type TransactionOptions } from "../../exec/engine.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { Task } from "../../sql/tasks/task.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import type { StepRequest } from "./protocol.js";
import type { RootLink } from "./root-link.js";
import { Steps, type StepOutcome } from "./steps.js";

export class HostedTransaction {
  readonly #id: number;
  readonly #options: TransactionOptions;
  readonly #transaction: GatewayTransaction;
  readonly #steps: Steps;
  /** The one that the root has for it. */
  #catalog: Catalog | undefined;

  constructor(
    private readonly link: RootLink,
    { transaction, options }: StepRequest,
  ) {
    this.#id = transaction;
    this.#options = options;
    this.#transaction = link.gateway.begin(options) as GatewayTransaction;
    this.#steps = new Steps(link, this.#transaction);
  }

  *take(request: StepRequest): Task<StepOutcome> {
    const steps = this.#steps;
    Object.assign(this.#options, request.options);
    if (request.hasRead) steps.noteRead();
    try {
      const step = steps[request.step as keyof Steps] as (request: StepRequest) => Task<unknown>;
      return { value: yield* step.call(steps, request) };
    } catch (error) {
      if (error instanceof RerunStatement) return { mustRerun: true };
      if (error instanceof DuplicateKey) return { duplicate: { index: error.index, row: error.row } };
      throw error;
    } finally {
      this.#report();
      if (steps.isOver) this.link.transactions.delete(this.#id);
    }
  }

  abandon(): Task {
    return this.#steps.abandon();
  }

  #report(): void {
    const { link } = this;
    const {
      age,
      catalog,
      readTimestamp,
      commitTimestamp,
      hasWritten,
      hasChangedCatalog,
      isDetached,
      hasRefreshed,
    } = this.#transaction;
    link.update();
    const changes = catalog === this.#catalog ? undefined : catalog.changesFrom(link.catalog);
    this.#catalog = catalog;
    const { statementTimestamp } = this.#steps;
    const state = {
      age,
      readTimestamp,
      commitTimestamp,
      statementTimestamp,
      hasWritten,
      hasChangedCatalog,
      isDetached,
      hasRefreshed,
    };
    link.tell(["transaction", this.#id, { ...state, catalog: changes }]);
  }
}
