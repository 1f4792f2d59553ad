// What an application holds: a pool of connections to every node of a cluster.
import type pg from "pg";
import { readChanges, type Change, type ChangeOptions } from "./changes.js";
import { Loader, type LoadOptions } from "./load.js";
import { Locator } from "./locator.js";
import { Nodes } from "./nodes.js";
import { settingsFrom, type PoolOptions } from "./options.js";
import { resuming } from "./resuming.js";
import { statementOf, type Statement } from "./statement.js";
import { SnapshotQuery, type StreamOptions } from "./stream.js";
import { runTransaction, type Transaction, type TransactionOptions } from "./transaction.js";

export class Pool {
  readonly #nodes: Nodes;
  readonly #locator: Locator;
  readonly #loader = new Loader();

  /** It connects when it is first used. A string is a connection URL. */
  constructor(options: PoolOptions | string = {}) {
    this.#nodes = new Nodes(
      settingsFrom(typeof options === "string" ? { connectionString: options } : options),
    );
    this.#locator = new Locator(this.#nodes);
  }

  /** If its node dies, a statement that only reads is sent to another, and any other fails with 08007. */
  async query<Row extends pg.QueryResultRow>(
    statement: Statement,
    values?: unknown[],
  ): Promise<pg.QueryResult<Row>> {
    const config = statementOf(statement, values);
    return this.#nodes.run(
      await this.#locator.addressFor(config.text, config.values),
      (client) => client.query<Row>(config),
      () => this.#locator.onlyReads(config.text),
    );
  }

  /** `work` may be called many times, so it should have no effect outside the transaction. */
  transaction<Result>(
    work: (transaction: Transaction) => Promise<Result>,
    options: TransactionOptions = {},
  ): Promise<Result> {
    return runTransaction(
      { nodes: this.#nodes, locator: this.#locator, loader: this.#loader },
      work,
      options,
    );
  }

  /** The rows of a query at one snapshot, no faster than they are taken, through the deaths of nodes. */
  async *stream<Row extends pg.QueryResultRow>(
    statement: Statement,
    values?: unknown[],
    { signal }: StreamOptions = {},
  ): AsyncGenerator<Row, void> {
    const config = statementOf(statement, values);
    const query = new SnapshotQuery<Row>(config);
    const address = await this.#locator.addressFor(config.text, config.values);
    yield* resuming(this.#nodes, address, signal, (client) => query.rest(client));
  }

  /** The records of a change stream, each once and in commit order, through the deaths of nodes. */
  async *changes(name: string, options: ChangeOptions = {}): AsyncGenerator<Change, void> {
    await this.#locator.addressFor();
    yield* readChanges(this.#nodes, name, options);
  }

  /** Rows of a table at one snapshot, each with an array for every table that is interleaved in it. */
  async load<Row extends pg.QueryResultRow>(table: string, options: LoadOptions = {}): Promise<Row[]> {
    const parents = this.#loader.parentsStatement(table, options);
    const address = await this.#locator.addressFor(parents?.text, parents?.values);
    return this.#nodes.run(address, (client) => this.#loader.loadAlone<Row>(client, table, options));
  }

  /** The address that a statement would be sent to while that node is up. Undefined if it would go to any. */
  async locate(statement: Statement, values?: unknown[]): Promise<string | undefined> {
    const config = statementOf(statement, values);
    return this.#locator.addressFor(config.text, config.values);
  }

  /** Ends the streams, and waits for the statements and transactions that have a connection. */
  end(): Promise<void> {
    return this.#nodes.end();
  }
}
