// Deletes the rows that a row deletion policy has expired, as the table's owner and a range of keys at a time.
//
// Invariant: a table is left alone for a hundred times as long as its last sweep took, so a large one costs little.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { columnOption, expiringColumn } from "../../sql/catalog/column-options.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteQualified } from "../../sql/catalog/identifiers.js";
import { Interrupter, runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Instance } from "./instance.js";
import { ownersSession, Suspended } from "./owners-session.js";

const TICK_MS = 1000;
const REST_FACTOR = 100;
const MAX_REST_MS = 6 * 3_600_000;
const REST_AFTER_FAILURE_MS = 60_000;

function* sweep(instance: Instance, table: TableDefinition, interrupter: Interrupter): Task {
  const column = expiringColumn(table)!;
  const name = quoteQualified(instance.engine.catalog.expect("schema", table.parent).name, table.name);
  const age = `interval '${24 * Number(columnOption(column, "row_deletion_days"))} hours'`;
  const sql = `DELETE FROM ${name} WHERE ${quoteIdentifier(column.name)} < pg_catalog.now() - ${age}`;
  const session = ownersSession(instance, table, interrupter, [
    ["default_transaction_read_only", "off"],
    ["spandrel.autocommit_dml_mode", table.partitioning ? "transactional" : "partitioned_non_atomic"],
  ]);
  try {
    session.receive(sql);
    session.isActive = true;
    const [statement] = instance.statements.of("postgresql").parse(sql);
    yield* session.run({ statement, parameterTypes: null, parameters: [] });
    yield* session.block.commit();
  } finally {
    yield* session.close();
  }
}

class Sweeper {
  readonly #interrupter = new Interrupter();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  /** When each table that has a policy is next due, by OID. */
  #dueMs = new Map<number, number>();
  #catalog: Catalog | undefined;
  #running: Promise<void> | undefined;

  constructor(private readonly instance: Instance) {}

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#dueMs.clear();
    this.#interrupter.interrupt(new Suspended());
    await this.#running;
  }

  #tick(): void {
    if (this.#running) return;
    const { catalog } = this.instance.engine;
    if (catalog !== this.#catalog) {
      const tables = [...catalog.objects()].filter(
        (object) => object.kind === "table" && expiringColumn(object),
      );
      this.#dueMs = new Map(tables.map(({ oid }) => [oid, this.#dueMs.get(oid) ?? 0]));
      this.#catalog = catalog;
    }
    if (this.#dueMs.size > 0) this.#running = this.#sweepDue().finally(() => (this.#running = undefined));
  }

  async #sweepDue(): Promise<void> {
    for (const [oid, dueMs] of this.#dueMs) {
      const table = this.instance.engine.catalog.get(oid);
      const startMs = performance.now();
      if (dueMs > startMs || table?.kind !== "table" || !expiringColumn(table)) continue;
      try {
        await runTaskAsync(sweep(this.instance, table, this.#interrupter), this.#interrupter);
        this.#dueMs.set(
          oid,
          performance.now() + Math.min(REST_FACTOR * (performance.now() - startMs), MAX_REST_MS),
        );
      } catch (error) {
        if (error instanceof Suspended) return;
        this.instance.log(
          `could not delete the expired rows of "${table.name}": ${(error as Error).message}`,
        );
        this.#dueMs.set(oid, performance.now() + REST_AFTER_FAILURE_MS);
      }
    }
  }
}

/** Gives what stops it. */
export function deleteExpiredRows(instance: Instance): () => Promise<void> {
  const sweeper = new Sweeper(instance);
  return () => sweeper.stop();
}
