// Messages through a driver, and across a crash, a copy and a backup. Their bytes come from another library than ours.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import protobuf from "protobufjs";
import { errorCodeOf, rowsOf, runCommand, startServer, TestServer } from "../harness/server.js";

const proto = (more = "") => `syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
  enum State { NEW = 0; SOLD = 20000; }
  message Item { sint64 serial = 1; repeated string tags = 2; State state = 3; bytes photo = 4; ${more} }`;
/** The client is a version ahead of the server. */
const Item = protobuf.parse(proto("string note = 9;")).root.lookupType("shop.Item");
const encode = (item) => Buffer.from(Item.encode(Item.fromObject(item)).finish());
const BYTES = encode({
  serial: "-9223372036854775807",
  tags: ["é", "b"],
  state: "SOLD",
  photo: Buffer.alloc(200_000, 0xfe),
  note: "later",
});

const folder = mkdtempSync(join(tmpdir(), "spandrel-protobuf-"));
let server, restored;

beforeAll(async () => {
  server = await startServer({ nodes: 2 });
  const client = await server.connect();
  await client.query("CREATE DATABASE shop");
  const shop = await server.connect({ database: "shop" });
  await shop.query(`CREATE PROTO BUNDLE shop AS $$${proto()}$$;
    CREATE TABLE items (id int PRIMARY KEY, item shop.Item);
    CREATE INDEX ON items (((item).serial))`);
  await shop.query("INSERT INTO items VALUES (1, $1), (2, $2)", [BYTES, { serial: "7" }]);
  await shop.end();
});
afterAll(async () => {
  await Promise.all([server.stop(), restored?.stop()]);
  rmSync(folder, { recursive: true });
});

async function expectItems(client) {
  const sql = "SELECT item::bytea, (item).tags, (item).state FROM items WHERE (item).serial = $1";
  const [[bytes, ...fields]] = await rowsOf(client, sql, ["-9223372036854775807"]);
  expect([bytes.equals(BYTES), ...fields]).toEqual([true, ["é", "b"], "SOLD"]);
  expect(await rowsOf(client, "SELECT item::jsonb FROM items WHERE id = 2")).toEqual([[{ serial: "7" }]]);
}

test("a parameter may be wire bytes or an object, and bad bytes are refused", async () => {
  const client = await server.connect({ database: "shop" });
  await expectItems(client);
  const insert = client.query("INSERT INTO items VALUES (3, $1)", [BYTES.subarray(0, 100)]);
  expect(await errorCodeOf(insert)).toBe("22P03");
});

test("bundles and messages survive a crash, and a copy of the database evolves alone", async () => {
  await server.restart("SIGKILL");
  await (await server.connect()).query("CREATE DATABASE copied TEMPLATE shop");
  const [original, copy] = await Promise.all(
    ["shop", "copied"].map((database) => server.connect({ database })),
  );
  await copy.query(`CREATE OR REPLACE PROTO BUNDLE shop AS $$${proto("string note = 9;")}$$`);
  for (const client of [original, copy]) await expectItems(client);
  const note = "SELECT (item).note FROM items WHERE id = 1";
  expect(await rowsOf(copy, note)).toEqual([["later"]]);
  expect(await errorCodeOf(original.query(note))).toBe("42703");
});

test("a statement that was prepared earlier reads its parameters by the latest version", async () => {
  const client = await server.connect({ database: await server.createDatabase() });
  await client.query(`CREATE PROTO BUNDLE shop AS $$${proto()}$$; CREATE TYPE mood AS ENUM ('calm');
    CREATE TABLE items (item shop.Item, mood mood)`);
  const text = "INSERT INTO items VALUES ($1, $2) RETURNING item::jsonb, mood";
  const insert = (...values) => client.query({ name: "insert", text, values });
  await insert({ serial: 1 }, "calm");
  await client.query(
    `CREATE OR REPLACE PROTO BUNDLE shop AS $$${proto("int32 size = 9;")}$$; ALTER TYPE mood ADD VALUE 'glad'`,
  );
  expect((await insert({ size: 3 }, "glad")).rows).toEqual([{ item: { size: 3 }, mood: "glad" }]);
  expect(await errorCodeOf(insert(BYTES, "calm"))).toBe("22P03");
});

test("a backup restores them", async () => {
  restored = new TestServer({});
  expect((await runCommand(["backup", folder, "--data", server.dataDirectory])).stderr).toBe("");
  expect((await runCommand(["restore", folder, "--data", restored.dataDirectory])).stderr).toBe("");
  await restored.start();
  await expectItems(await restored.connect({ database: "shop" }));
});
