import { randomUUID } from "node:crypto";
import { afterEach, beforeEach } from "@jest/globals";
import pg from "pg";

async function administer(sql) {
  const client = new pg.Client(process.env.TEST_SERVER_URL);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** Call it once in a test file. In each test, the result's `pool` leads to a new, migrated database. */
export function useDatabase() {
  const current = {};
  beforeEach(async () => {
    current.name = `test_${randomUUID().replaceAll("-", "")}`;
    await administer(`CREATE DATABASE ${current.name} TEMPLATE migrated`);
    current.pool = new pg.Pool({ connectionString: new URL(current.name, process.env.TEST_SERVER_URL).href });
  });
  afterEach(async () => {
    await current.pool.end();
    await administer(`DROP DATABASE ${current.name}`);
  });
  return current;
}
