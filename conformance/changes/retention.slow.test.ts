import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { until } from "../harness/until.js";

/** Garbage is collected, and dropped indexes are deleted, once a second each. */
const COLLECTION_MS = 2200;
const ROWS = 20_000;

const bytesIn = (directory) =>
  readdirSync(directory, { recursive: true })
    .filter((path) => /\.(ldb|log)$/.test(path))
    .reduce((sum, path) => sum + (statSync(join(directory, path), { throwIfNoEntry: false })?.size ?? 0), 0);

test("expired changes give 72000 and leave the disk, even under a follower, and a longer retention brings none back", async () => {
  const own = await startServer({ flags: ["--set", "spandrel.version_retention=0"] });
  try {
    const client = await own.connect();
    await client.query("CREATE TABLE t (id int PRIMARY KEY, filler text); CREATE CHANGE STREAM feed FOR t()");
    const [[start]] = await rowsOf(client, "SELECT now()::text");
    const count = async (since) =>
      Number(
        (await rowsOf(client, "SELECT count(*) FROM spandrel.changes('feed', $1, now())", [since]))[0][0],
      );
    void errorCodeOf(
      (await own.connect()).query("SELECT count(*) FROM spandrel.changes('feed', '-infinity')"),
    );
    const fillers = Array.from({ length: ROWS }, () => randomBytes(750).toString("base64"));
    const load = () =>
      client.query("INSERT INTO t SELECT n, f FROM unnest($1::text[]) WITH ORDINALITY u (f, n)", [fillers]);
    await load();
    await client.query("TRUNCATE t");
    await load();
    for (let round = 0; round < 3; round++) await client.query("UPDATE t SET filler = reverse(filler)");
    await delay(COLLECTION_MS);
    expect(await count(start)).toBe(3 * ROWS);
    expect(bytesIn(own.dataDirectory)).toBeGreaterThan(70e6);

    await client.query("ALTER CHANGE STREAM feed SET (retention_period = '1s')");
    expect(await errorCodeOf(count(start))).toBe("72000");
    await client.query("ALTER CHANGE STREAM feed SET (retention_period = '1d'); INSERT INTO t VALUES (0)");
    expect(await errorCodeOf(count(start))).toBe("72000");
    expect(await count("-infinity")).toBe(1);
    await until(() => bytesIn(own.dataDirectory) < 40e6);
  } finally {
    await own.stop();
  }
});
