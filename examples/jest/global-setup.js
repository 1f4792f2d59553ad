// Starts one server for the whole run, and migrates the database that each test's own is copied from.
import pg from "pg";
import { start } from "spandrel";
import { migrate } from "../box-office/box-office.js";

export default async function setUp() {
  const server = await start();
  globalThis.spandrel = server;
  process.env.TEST_SERVER_URL = server.url; // Jest's workers inherit it.

  const client = new pg.Client(server.url);
  await client.connect();
  await client.query("CREATE DATABASE migrated");
  await client.end();

  const pool = new pg.Pool({ connectionString: new URL("migrated", server.url).href });
  await migrate(pool);
  await pool.end();
}
