// `spandrel check`: has a running server verify each store's checksums, and then each table and index.
import type pg from "pg";
import { databasesOf, rowsOf, withClient, type Target } from "./connect.js";
import { withProgress } from "./progress.js";
import { counted, printable } from "./text.js";

const SYSTEM_GROUP = 0;
/** Reading a row's checksum costs about this share of checking the row. */
const CHECKSUM_COST = 0.1;

const RELATIONS = `SELECT oid, oid::regclass::text AS name, relkind = 'i' AS "isIndex", greatest(reltuples, 1) AS cost
  FROM pg_class WHERE relkind IN ('r', 'm', 'i') AND relfilenode <> 0 AND relpersistence <> 't' ORDER BY 2`;

/** Gives nothing for a relation that has been dropped since it was listed. */
const CHECK_RELATION = "SELECT problem FROM pg_class, spandrel.check_relation(oid) WHERE oid = $1";

interface Relation {
  oid: number;
  name: string;
  isIndex: boolean;
  cost: number;
}

/** Called before each step. */
type Advance = (step: string, cost: number) => void;

async function groupsOf(client: pg.Client): Promise<number[]> {
  const groups = await rowsOf<{ id: number }>(
    client,
    "SELECT group_id AS id FROM spandrel.groups ORDER BY 1",
  );
  return [SYSTEM_GROUP, ...groups.map(({ id }) => id)];
}

async function checkStore(client: pg.Client, group: number): Promise<string[]> {
  const sql = "SELECT * FROM spandrel.check_store($1)";
  const rows = await rowsOf<{ relation: string | null; problem: string }>(client, sql, group);
  return rows.map(({ relation, problem }) => `group ${group}: ${relation ? `${relation}: ` : ""}${problem}`);
}

async function checkRelations(
  client: pg.Client,
  relations: readonly Relation[],
  advance: Advance,
): Promise<string[]> {
  const problems: string[] = [];
  await client.query("SET default_transaction_read_only = on");
  for (const { oid, name, isIndex, cost } of relations) {
    advance(name, cost);
    const rows = await rowsOf<{ problem: string }>(client, CHECK_RELATION, oid);
    problems.push(...rows.map(({ problem }) => `${isIndex ? "index" : "table"} ${name}: ${problem}`));
  }
  return problems;
}

/** Gives whether all is well. */
export async function check(target: Target): Promise<boolean> {
  const [groups, databases] = await withClient(
    target,
    async (client) => [await groupsOf(client), await databasesOf(client)] as const,
  );
  const relations = new Map<string, Relation[]>();
  for (const database of databases)
    relations.set(
      database,
      await withClient(target, (client) => rowsOf<Relation>(client, RELATIONS), database),
    );
  const all = [...relations.values()].flat();
  const cost = all.reduce((sum, relation) => sum + relation.cost, 0);
  const problems: string[] = [];

  await withProgress("check", async (report) => {
    let done = 0;
    const advance: Advance = (step, stepCost) => {
      report(done, cost * (1 + CHECKSUM_COST), step);
      done += stepCost;
    };
    for (const group of groups) {
      advance(`group ${group}`, (cost * CHECKSUM_COST) / groups.length);
      problems.push(...(await withClient(target, (client) => checkStore(client, group))));
    }
    for (const [database, some] of relations) {
      const found = await withClient(target, (client) => checkRelations(client, some, advance), database);
      problems.push(...found.map((problem) => `database ${database}: ${problem}`));
    }
  });

  for (const problem of problems) console.log(printable(problem));
  const indexCount = all.filter(({ isIndex }) => isIndex).length;
  const checked = `${counted(groups.length, "store")}, ${counted(all.length - indexCount, "table")} and ${counted(indexCount, "index", "indexes")}`;
  console.log(
    `Checked ${checked}: ${problems.length === 0 ? "no problems" : counted(problems.length, "problem")}.`,
  );
  return problems.length === 0;
}
