// A consumer of a change stream that keeps a copy of the tables, and checks each record against what it has.
import { deepStrictEqual, ok } from "node:assert";
import pg from "pg";
import type { Change as ClientChange } from "../../client/index.js";

type Values = Record<string, unknown>;
type Change = Omit<ClientChange, "position">;

/** A Date would lose the microseconds. */
const COLUMNS = "commit_timestamp::text, transaction_id, table_name, operation, key, old_values, new_values";

const sorted = (rows: Iterable<Values>): string[] => Array.from(rows, (row) => JSON.stringify(row)).sort();

export class Replica {
  count = 0;
  readonly #tables = new Map<string, Map<string, Values>>();
  #last: Change | undefined;
  /** How many records of the last one's commit it has applied. */
  #withinCommit = 0;

  /** `checkCommit` is called once all of a commit has been applied, before any of the next. */
  constructor(
    private readonly stream: string,
    private readonly checkCommit?: (replica: Replica) => void,
  ) {}

  rowsOf(table: string): Values[] {
    return [...(this.#tables.get(table)?.values() ?? [])];
  }

  /** Reads on from the last record that it applied. Gives whether there were any more. */
  async readPage(client: pg.ClientBase, limit: number | null = null): Promise<boolean> {
    const text = `SELECT ${COLUMNS} FROM spandrel.changes($1, $2, now()) OFFSET $3 LIMIT $4`;
    const { rows } = await client.query<Change>(text, [...this.#position, limit]);
    for (const change of rows) this.#apply(change);
    return rows.length > 0;
  }

  /** Ends only with an error, or a record that does not fit. */
  follow(client: pg.ClientBase): Promise<never> {
    const query = new pg.Query<Change>(
      `SELECT ${COLUMNS} FROM spandrel.changes($1, $2) OFFSET $3`,
      this.#position,
    );
    return new Promise((_, reject) => {
      client.query(query).on("error", reject);
      query.on("row", (change) => {
        try {
          this.#apply(change);
        } catch (error) {
          reject(error);
        }
      });
    });
  }

  async expectEqualTo(client: pg.ClientBase, tables: readonly string[]): Promise<void> {
    for (const table of tables) {
      const { rows } = await client.query<{ row: Values }>(`SELECT to_jsonb(t) AS row FROM ${table} t`);
      deepStrictEqual(sorted(this.rowsOf(table)), sorted(rows.map(({ row }) => row)));
    }
  }

  get #position(): unknown[] {
    return [this.stream, this.#last?.commit_timestamp ?? "-infinity", this.#withinCommit];
  }

  #apply(change: Change): void {
    const { transaction_id: id, table_name: name, old_values: old, new_values: values } = change;
    ok(Number(id) >= Number(this.#last?.transaction_id ?? 0), "changes come in commit order");
    if (this.#last && id !== this.#last.transaction_id) this.checkCommit?.(this);
    const table = this.#tables.get(name) ?? new Map<string, Values>();
    const key = JSON.stringify(change.key);
    deepStrictEqual(old, table.get(key) ?? null);
    if (values) table.set(key, values);
    else table.delete(key);
    this.#tables.set(name, table);
    this.#withinCommit = id === this.#last?.transaction_id ? this.#withinCommit + 1 : 1;
    this.#last = change;
    this.count++;
  }
}
