// A query whose rows go on coming when its root dies. It is run again at the same timestamp on another node.
//
// Invariant: the rows that a finished stream has given are those of its last run, each once. Restart tokens stay with
// the root that holds them, and shards answer in any order, so the rows already given are known by their contents.
import type pg from "pg";
import { ClientError } from "./errors.js";
import { fingerprintOf, GivenRows } from "./given-rows.js";
import { AS_TEXT } from "./nodes.js";
import { feedRows } from "./row-feed.js";

const BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

export interface StreamOptions {
  /** Ends the stream with the signal's reason. */
  readonly signal?: AbortSignal;
}

export class SnapshotQuery<Row extends pg.QueryResultRow> {
  readonly #given = new GivenRows();
  /** The name of its timestamp, from its first row on. */
  #snapshot: string | undefined;

  constructor(private readonly config: pg.QueryConfig) {}

  /** The rows that have not been given yet. */
  async *rest(client: pg.PoolClient): AsyncGenerator<Row> {
    const snapshot = await this.#begin(client);
    // A run that brings a new row before all the given ones gives nothing. It only shows that the result has them.
    for (let isProven = false; ; isProven = true) {
      const checklist = this.#given.checklist();
      let hasHeldBack = false;
      for await (const [row, texts] of feedRows<Row>(client, this.config)) {
        const fingerprint = fingerprintOf(texts);
        if (checklist.crossOff(fingerprint)) continue;
        hasHeldBack ||= !isProven && !checklist.isComplete();
        if (hasHeldBack) continue;
        this.#snapshot = snapshot;
        this.#given.add(fingerprint);
        yield row;
      }
      if (!checklist.isComplete())
        throw new ClientError(
          "08006",
          "the stream lost its node, and its query gave other rows when run again",
        );
      if (!hasHeldBack) break;
    }
    await client.query("COMMIT");
  }

  async #begin(client: pg.PoolClient): Promise<string> {
    if (this.#snapshot !== undefined) {
      await client.query(`${BEGIN}; SET TRANSACTION SNAPSHOT ${client.escapeLiteral(this.#snapshot)}`);
      return this.#snapshot;
    }
    const text = `${BEGIN}; SELECT pg_catalog.pg_export_snapshot() AS name`;
    const results = [await client.query<{ name: string }>({ text, types: AS_TEXT })].flat();
    return results[1].rows[0].name;
  }
}
