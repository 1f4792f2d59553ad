// Bank transfers and list appends from clients on every node, which connect again whenever they must.
import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import type { Machine } from "../harness/machines.js";
import { rowsOf } from "../harness/server.js";
import type { Random } from "../simulation/random.js";
import { checkAppends, type Entry, type Operation } from "./append-history.js";

const GROUPS = 3;
const ACCOUNTS = 30;
const LISTS = 3000;
const LANES = 6;
const APPENDS_PER_LIST = 24;
const RECONNECT_MS = 200;
/** A conflict, a deadlock, a node that has stopped serving or is shutting down, and an unknown outcome. */
const EXPECTED_CODES = /^(40001|40P01|57P0[13]|08007)$/;

type Outcome = Entry["outcome"];

export class Workloads {
  readonly history: Entry[] = [];
  readonly transfers = new Map<number, Outcome>();
  /** Errors that no fault explains, and snapshots with a wrong total. */
  readonly problems: string[] = [];
  commits = 0;
  #counter = 0;
  #isRunning = true;
  readonly #appendsByLane = new Array<number>(LANES).fill(0);
  readonly #clients: Promise<void>[] = [];

  constructor(private readonly random: Random) {}

  async start(machines: readonly Machine[]): Promise<void> {
    const admin = await machines[0].connect();
    await admin.query(`CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL);
      CREATE TABLE transfers (id int PRIMARY KEY, source int, target int);
      CREATE TABLE lists (id int PRIMARY KEY, items int[] NOT NULL);
      INSERT INTO accounts SELECT id, 0 FROM generate_series(0, ${ACCOUNTS - 1}) id;
      INSERT INTO lists SELECT id, '{}' FROM generate_series(0, ${LISTS - 1}) id`);
    for (const [table, count] of [
      ["accounts", ACCOUNTS],
      ["lists", LISTS],
    ] as const) {
      for (let group = 2; group <= GROUPS; group++) {
        const key = ((group - 1) * count) / GROUPS;
        await admin.query(`SELECT spandrel.split('${table}', ${key})`);
        await admin.query(
          `SELECT spandrel.move(shard_id, ${group}) FROM spandrel.shards WHERE table_name = '${table}' AND start_key = '${key}'`,
        );
      }
    }
    await admin.end();
    for (const machine of machines) {
      this.#clients.push(
        this.#repeat(machine, (client) => this.#useLists(client)),
        this.#repeat(machine, (client) => this.#useLists(client)),
        this.#repeat(machine, (client) =>
          this.random.chance(0.3) ? this.#audit(client) : this.#transfer(client),
        ),
      );
    }
  }

  async stop(): Promise<void> {
    this.#isRunning = false;
    await Promise.all(this.#clients);
  }

  async finalLists(machine: Machine): Promise<Map<number, number[]>> {
    return new Map((await machine.query("SELECT id, items FROM lists")) as [number, number[]][]);
  }

  /** Throws at the first thing that is wrong. */
  async verify(machine: Machine): Promise<void> {
    if (this.problems.length > 0) throw new Error([...new Set(this.problems)].join("\n"));
    checkAppends(this.history, await this.finalLists(machine));
    const recorded = new Set((await machine.query("SELECT id FROM transfers")).flat());
    for (const [id, outcome] of this.transfers)
      if (outcome !== "unknown" && recorded.has(id) !== (outcome === "committed"))
        throw new Error(`transfer ${id} was ${outcome}, and the table disagrees`);
    const wrong = await machine.query(`SELECT id FROM accounts a WHERE balance <>
      (SELECT count(*) FILTER (WHERE target = a.id) - count(*) FILTER (WHERE source = a.id) FROM transfers)`);
    if (wrong.length > 0) throw new Error(`accounts ${wrong.join()} disagree with their transfers`);
  }

  async #repeat(machine: Machine, step: (client: pg.Client) => Promise<void>): Promise<void> {
    while (this.#isRunning) {
      const client = await machine.connect().catch(() => undefined);
      try {
        while (client && this.#isRunning) await step(client);
      } catch {
        // The step has recorded it.
      }
      await client?.end();
      await delay(RECONNECT_MS);
    }
  }

  /** Throws, once it has reported the outcome, if the connection is of no more use. */
  async #transact(
    client: pg.Client,
    begin: string | undefined,
    body: () => Promise<void>,
    report: (outcome: Outcome) => void,
  ): Promise<void> {
    let mayHaveCommitted = begin === undefined;
    try {
      if (begin) await client.query(begin);
      await body();
      mayHaveCommitted = true;
      if (begin) await client.query("COMMIT");
      this.commits++;
      report("committed");
    } catch (error) {
      const { code, severity, message } = error as pg.DatabaseError;
      if (severity && !EXPECTED_CODES.test(code!)) this.problems.push(`${code}: ${message}`);
      const isConflict = code?.startsWith("40") ?? false;
      report(mayHaveCommitted && !isConflict ? "unknown" : "aborted");
      if (!isConflict) throw error;
      await client.query("ROLLBACK");
    }
  }

  /** A list is in use until it is full, and then the next in its lane. */
  #pickList(isAppend: boolean): number {
    const lane = this.random.int(0, LANES - 1);
    const count = isAppend ? this.#appendsByLane[lane]++ : this.#appendsByLane[lane];
    return (lane * LISTS) / LANES + (Math.floor(count / APPENDS_PER_LIST) % (LISTS / LANES));
  }

  #useLists(client: pg.Client): Promise<void> {
    const isReadOnly = this.random.chance(0.3);
    const appends = Array.from(
      { length: this.random.int(1, 4) },
      () => !isReadOnly && this.random.chance(0.6),
    );
    const operations: Operation[] = [];
    const start = ++this.#counter;
    const body = async (): Promise<void> => {
      for (const isAppend of appends) {
        const key = this.#pickList(isAppend);
        if (isAppend) {
          const value = ++this.#counter;
          operations.push({ kind: "append", key, value });
          await client.query("UPDATE lists SET items = items || $2::int WHERE id = $1", [key, value]);
        } else {
          const [[list]] = await rowsOf(client, "SELECT items FROM lists WHERE id = $1", [key]);
          operations.push({ kind: "read", key, list: list as number[] });
        }
      }
    };
    const begin = appends.length === 1 ? undefined : `BEGIN${isReadOnly ? " READ ONLY" : ""}`;
    return this.#transact(client, begin, body, (outcome) =>
      this.history.push({ start, end: ++this.#counter, outcome, operations }),
    );
  }

  #transfer(client: pg.Client): Promise<void> {
    const id = ++this.#counter;
    const [source, target] = [this.random.int(0, ACCOUNTS - 1), this.random.int(0, ACCOUNTS - 1)];
    const body = async (): Promise<void> => {
      for (const [account, amount] of [
        [source, -1],
        [target, 1],
      ]) {
        const [[balance]] = await rowsOf(client, "SELECT balance FROM accounts WHERE id = $1", [account]);
        await client.query("UPDATE accounts SET balance = $2 WHERE id = $1", [
          account,
          Number(balance) + amount,
        ]);
      }
      await client.query("INSERT INTO transfers VALUES ($1, $2, $3)", [id, source, target]);
    };
    return this.#transact(client, "BEGIN", body, (outcome) => this.transfers.set(id, outcome));
  }

  #audit(client: pg.Client): Promise<void> {
    const body = async (): Promise<void> => {
      const [[total, count]] = await rowsOf(client, "SELECT sum(balance)::int, count(*)::int FROM accounts");
      if (total !== 0 || count !== ACCOUNTS)
        this.problems.push(`a snapshot had ${Number(total)} in ${Number(count)} accounts`);
    };
    return this.#transact(client, undefined, body, () => {});
  }
}
