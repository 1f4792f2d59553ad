// Runs a function in a transaction, and again for as long as that surely did not commit and may yet.
import type pg from "pg";
import { ClientError, codeOf, invalidArgument, isConflict, outcomeUnknown } from "./errors.js";
import type { Loader, LoadOptions } from "./load.js";
import type { Locator } from "./locator.js";
import type { Lease } from "./node.js";
import type { Nodes } from "./nodes.js";
import type { Retries } from "./retries.js";
import { statementOf, type Statement } from "./statement.js";

const ISOLATION_LEVELS = ["serializable", "repeatable read", "read committed"] as const;
const IN_FAILED_TRANSACTION = "25P02";

/** The session's defaults hold for what is left out. */
export interface TransactionOptions {
  readonly isolation?: (typeof ISOLATION_LEVELS)[number];
  readonly readOnly?: boolean;
}

export interface Transaction {
  query<Row extends pg.QueryResultRow>(
    statement: Statement,
    values?: unknown[],
  ): Promise<pg.QueryResult<Row>>;
  load<Row extends pg.QueryResultRow>(table: string, options?: LoadOptions): Promise<Row[]>;
}

export interface Services {
  readonly nodes: Nodes;
  readonly locator: Locator;
  readonly loader: Loader;
}

function beginning({ isolation, readOnly }: TransactionOptions): string {
  if (isolation !== undefined && !ISOLATION_LEVELS.includes(isolation))
    throw invalidArgument(`isolation must be one of ${ISOLATION_LEVELS.join(", ")}, not "${isolation}"`);
  const access = readOnly === undefined ? "" : readOnly ? "READ ONLY" : "READ WRITE";
  return `BEGIN ${isolation ? `ISOLATION LEVEL ${isolation}` : ""} ${access}`;
}

/** It takes its connection with its first statement, on the node that holds that statement's key. */
class Attempt implements Transaction {
  #lease: Lease | undefined;
  #begun: Promise<Lease> | undefined;
  /** Statements run in the order of their calls. */
  #last: Promise<unknown> = Promise.resolve();
  /** What aborted the transaction, even if the application caught it. */
  #failure: unknown;
  #isOver = false;
  #mayHaveCommitted = false;

  constructor(
    private readonly services: Services,
    private readonly options: TransactionOptions,
    private readonly begin: string,
    private readonly retries: Retries,
  ) {}

  query<Row extends pg.QueryResultRow>(
    statement: Statement,
    values?: unknown[],
  ): Promise<pg.QueryResult<Row>> {
    const config = statementOf(statement, values);
    return this.#enqueue(config, (client) => client.query<Row>(config));
  }

  async load<Row extends pg.QueryResultRow>(table: string, options: LoadOptions = {}): Promise<Row[]> {
    const { loader } = this.services;
    return this.#enqueue(loader.parentsStatement(table, options), (client) =>
      loader.load(client, table, options),
    );
  }

  async commit(): Promise<void> {
    const lease = await this.#finishStatements();
    if (!lease) return;
    if (lease.breakage) throw lease.breakage;
    try {
      if ((await lease.client.query("COMMIT")).command === "ROLLBACK") throw this.#failure;
    } catch (error) {
      this.#mayHaveCommitted = (lease.isLostBy(error) || codeOf(error) === "08007") && !this.options.readOnly;
      throw this.#mayHaveCommitted && lease.breakage ? outcomeUnknown(error) : error;
    }
    lease.release(true);
  }

  /** Gives whether another attempt may fare better. */
  async abandon(error: unknown): Promise<boolean> {
    await this.#finishStatements().catch(() => {});
    const lease = this.#lease;
    const isLost = lease?.breakage !== undefined;
    await lease?.client.query("ROLLBACK").then(
      () => lease.release(true),
      () => lease.release(false),
    );
    return !this.#mayHaveCommitted && (isLost || isConflict(error) || isConflict(this.#failure));
  }

  async #finishStatements(): Promise<Lease | undefined> {
    this.#isOver = true;
    await this.#last;
    return this.#begun;
  }

  #enqueue<Result>(
    routedBy: pg.QueryConfig | undefined,
    run: (client: pg.ClientBase) => Promise<Result>,
  ): Promise<Result> {
    if (this.#isOver) return Promise.reject(new ClientError("25P01", "the transaction has ended"));
    const result = this.#last.then(async () => {
      const { client } = await (this.#begun ??= this.#start(routedBy));
      this.#requireOpen(client);
      const answer = await run(client);
      this.#requireOpen(client);
      return answer;
    });
    this.#last = result.catch((error: unknown) => {
      this.#lease?.isLostBy(error);
      if (codeOf(error) !== IN_FAILED_TRANSACTION) this.#failure = error;
    });
    return result;
  }

  /** After the application's own COMMIT, another attempt would repeat what that has written. */
  #requireOpen(client: pg.ClientBase): void {
    if (client.getTransactionStatus() !== "I") return;
    this.#mayHaveCommitted = true;
    throw new ClientError("2D000", "a transaction's function must not end the transaction itself");
  }

  async #start(first: pg.QueryConfig | undefined): Promise<Lease> {
    const { nodes, locator } = this.services;
    this.#lease = await nodes.connect(await locator.addressFor(first?.text, first?.values), this.retries);
    await this.#lease.client.query(this.begin);
    return this.#lease;
  }
}

export async function runTransaction<Result>(
  services: Services,
  work: (transaction: Transaction) => Promise<Result>,
  options: TransactionOptions,
): Promise<Result> {
  const begin = beginning(options);
  for (const retries = services.nodes.newRetries(); ;) {
    const attempt = new Attempt(services, options, begin, retries);
    try {
      const result = await work(attempt);
      await attempt.commit();
      return result;
    } catch (error) {
      if (!(await attempt.abandon(error))) throw error;
      await retries.pauseAfter(error);
    }
  }
}
