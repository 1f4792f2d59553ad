// The client while the server's own process is killed, so that a new one has nothing of the old root's.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf } from "../harness/server.js";
import { until } from "../harness/until.js";
import { ProxiedCluster } from "./cluster.js";

const ROWS = 200_000;
const cluster = new ProxiedCluster();

beforeAll(async () => {
  await cluster.start(`
    CREATE TABLE big (id int PRIMARY KEY, filler text);
    INSERT INTO big SELECT n, repeat('x', 100) FROM generate_series(1, ${ROWS}) n;
    CREATE TABLE event (id int PRIMARY KEY)`);
  await cluster.spread("big", `${ROWS / 2}`);
  await cluster.startProxies();
});
afterAll(async () => {
  await cluster.stopPoolsAndProxies();
  await cluster.server.stop();
});

test("a query without an order gives each row of its snapshot once, through a stop and a crash", async () => {
  const pool = cluster.newPool();
  const ids = [];
  for await (const { id } of pool.stream("SELECT * FROM big")) {
    if (ids.push(id) === 1) await pool.query("DELETE FROM big WHERE id % 100 = 0");
    if (ids.length === 1000) await cluster.server.restart("SIGTERM");
    if (ids.length === ROWS / 2) await cluster.server.restart("SIGKILL");
  }
  expect([ids.length, new Set(ids).size]).toEqual([ROWS, ROWS]);
});

test("a follower outlasts a quiet time longer than its stream's retention, and then a crash", async () => {
  const pool = cluster.newPool();
  await pool.query("CREATE CHANGE STREAM feed FOR event WITH (retention_period = '12s')");
  const stopping = new AbortController();
  const [seen, progress] = [[], []];
  async function follow() {
    const onProgress = (position) => void progress.push(position);
    for await (const change of pool.changes("feed", { signal: stopping.signal, onProgress }))
      seen.push(change);
  }
  const following = errorCodeOf(follow());
  await pool.query("INSERT INTO event VALUES (1)");
  await until(() => progress.length === 3);
  await cluster.server.restart("SIGKILL");
  await rowsOf(await cluster.server.connect(), "INSERT INTO event VALUES (2)");
  await Promise.race([following, until(() => seen.length >= 2 || stopping.signal.aborted)]);
  stopping.abort(new Error("enough"));
  expect(await following).toBe("enough");
  expect(seen.map(({ key }) => key.id)).toEqual([1, 2]);
  expect(await errorCodeOf(pool.changes("feed", { after: seen[0].position }).next())).toBe("72000");
});
