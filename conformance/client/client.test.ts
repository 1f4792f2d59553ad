import { setTimeout as delay } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { Pool } from "../../client/index.js";
import { errorCodeOf, rowsOf } from "../harness/server.js";
import { until } from "../harness/until.js";
import { ProxiedCluster } from "./cluster.js";

const cluster = new ProxiedCluster();
const BY_KEY = "SELECT name FROM singer WHERE id = $1";
const ROWS = 20_000;

beforeAll(async () => {
  await cluster.start(`
    CREATE TABLE singer (id int PRIMARY KEY, name text, born date); CREATE INDEX by_name ON singer (name);
    CREATE TABLE album (id int, at timestamptz, price numeric(6, 2), cover bytea, PRIMARY KEY (id, at DESC))
      INTERLEAVE IN PARENT singer ON DELETE CASCADE;
    CREATE TABLE "Song" (id int, at timestamptz, "Track" bigint, PRIMARY KEY (id, at DESC, "Track"))
      INTERLEAVE IN PARENT album ON DELETE CASCADE;
    CREATE TABLE award (id int, title text, PRIMARY KEY (id, title)) INTERLEAVE IN PARENT singer;
    INSERT INTO singer SELECT n, 'singer ' || n FROM generate_series(1, 200) n;
    INSERT INTO album VALUES (1, '2020-01-01 00:00:00.000001Z', 9.5, 'x'), (1, '2020-01-01 00:00:00.000002Z', 7, NULL),
                             (150, '2021-01-01Z', 1, NULL);
    INSERT INTO "Song" SELECT id, at, 9007199254740993 + n FROM album, generate_series(0, 1) n WHERE price > 9;
    INSERT INTO award VALUES (2, 'best');
    CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0);
    CREATE TABLE big (id int PRIMARY KEY, filler text);
    INSERT INTO big SELECT n, repeat('x', 100) FROM generate_series(1, ${ROWS}) n;
    CREATE TABLE switch (id int PRIMARY KEY)`);
  await cluster.spread("singer", "100");
  await cluster.spread("by_name", "'singer 5'");
  await cluster.spread("big", `${ROWS / 2}`);
});
beforeEach(() => cluster.startProxies());
afterEach(() => cluster.stopPoolsAndProxies());
afterAll(() => cluster.server.stop());

const counter = async (id) =>
  (await rowsOf(cluster.direct, "SELECT n FROM counter WHERE id = $1", [id]))[0][0];
const seenBy = (text) => cluster.proxies.map((proxy) => proxy.saw(text));
const total = (counts) => counts.reduce((sum, count) => sum + count, 0);

async function all(stream, onItem = async (_count) => {}) {
  const items = [];
  for await (const item of stream) await onItem(items.push(item));
  return items;
}

describe("a pool", () => {
  test("works from a URL alone, where nodes have no address", async () => {
    const pool = new Pool(cluster.server.url);
    expect((await pool.query({ text: BY_KEY, rowMode: "array" }, [7])).rows).toEqual([["singer 7"]]);
    await pool.end();
    expect(await errorCodeOf(pool.query("SELECT 1"))).toBe("08003");
  });

  test("finds the other nodes, and takes turns among them", async () => {
    const pool = cluster.newPool({ connectionString: cluster.server.url });
    for (let n = 0; n < 10; n++) await pool.query("SELECT 'turn'");
    expect(seenBy("'turn'")).toEqual([5, 5]);
  });

  test("refuses bad options, and fails at once on a wrong password or with no node to be had", async () => {
    for (const options of [
      { nodes: [] },
      { nodes: ["localhost"] },
      { nodes: ["a:70000"] },
      { refreshMillis: 0 },
    ])
      expect(() => new Pool(options)).toThrow(expect.objectContaining({ code: "22023" }));
    expect(await errorCodeOf(cluster.newPool({ password: "wrong" }).query("SELECT 1"))).toBe("28P01");
    cluster.proxies[0].kill();
    expect(await errorCodeOf(cluster.newPool().query("SELECT 1"))).toBe("ECONNREFUSED");
  });

  test("sends a read again when its node dies, and never a write", async () => {
    const pool = cluster.newPool();
    await pool.locate(BY_KEY, [150]);
    cluster.proxies[1].diesAfter = "WHERE id = $1";
    expect((await pool.query(BY_KEY, [150])).rows).toEqual([{ name: "singer 150" }]);
    await cluster.proxies[1].start();
    cluster.proxies[0].diesAfter = "UPDATE counter";
    expect(await errorCodeOf(pool.query("UPDATE counter SET n = n + 1 WHERE id = 1"))).toBe("08007");
    expect(await counter(1)).toBe(1);
  });

  test("sends a read again after 40001, as when the gateway changes under it", async () => {
    await cluster.direct.query(`CREATE TABLE readiness (is_ready boolean);
      CREATE FUNCTION once_ready() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
        IF NOT EXISTS (SELECT FROM readiness) THEN RAISE serialization_failure; END IF; RETURN 1;
      END $$`);
    const pool = cluster.newPool();
    const [text, streamed] = ["SELECT once_ready() AS queried", "SELECT once_ready() AS streamed"];
    const reads = [pool.query(text).then(({ rows }) => rows), all(pool.stream(streamed))];
    await until(() => total(seenBy("location_hint")) > 0 && total(seenBy(streamed)) > 1);
    await cluster.direct.query("INSERT INTO readiness VALUES (true)");
    expect(await Promise.all(reads)).toEqual([[{ queried: 1 }], [{ streamed: 1 }]]);
  });

  test("leaves a node that hangs, but waits for a slow statement, and goes back to a node that returns", async () => {
    const pool = cluster.newPool({ nodeTimeoutMillis: 500 });
    await pool.query(BY_KEY, [150]);
    const slow = cluster
      .newPool({ nodeTimeoutMillis: 1000, addressOf: () => null })
      .query("SELECT pg_sleep(2.2)");
    cluster.proxies[1].hang();
    expect((await pool.query(BY_KEY, [150])).rowCount).toBe(1);
    await cluster.proxies[1].start();
    const before = cluster.proxies[1].saw(BY_KEY);
    await until(async () => (await pool.query(BY_KEY, [150])) && cluster.proxies[1].saw(BY_KEY) > before);
    expect((await slow).rowCount).toBe(1);
  });

  test("waits while all nodes are down, up to its limit", async () => {
    const [patient, hasty] = [cluster.newPool(), cluster.newPool({ retryTimeoutMillis: 20 })];
    await Promise.all([patient.query("SELECT 1"), hasty.query("SELECT 1")]);
    for (const proxy of cluster.proxies) proxy.kill();
    const waiting = patient.query("SELECT 1 AS one");
    await expect(hasty.transaction((transaction) => transaction.query("SELECT 1"))).rejects.toThrow(
      "ECONNREFUSED",
    );
    await cluster.proxies[1].start();
    expect((await waiting).rows).toEqual([{ one: 1 }]);
  });

  test("ends only after the statements that wait for a connection", async () => {
    const pool = cluster.newPool({ max: 1, addressOf: () => null });
    await pool.query("SELECT 1");
    const queued = [1, 2, 3].map(() => errorCodeOf(pool.query("SELECT pg_sleep(0.02)")));
    await until(() => total(seenBy("pg_sleep")) > 0);
    await pool.end();
    expect(await Promise.all(queued)).toEqual([undefined, undefined, undefined]);
  });
});

describe("location hints", () => {
  test("are learned once for a text, and send each statement to the node with its key", async () => {
    const pool = cluster.newPool();
    await Promise.all([1, 2, 99, 100, 200].map((id) => pool.query(BY_KEY, [id])));
    expect(total(seenBy("location_hint"))).toBe(1);
    const runs = cluster.proxies.map((proxy) => proxy.saw(BY_KEY) - proxy.saw("location_hint"));
    expect(runs).toEqual([3, 2]);
  });

  test.each([
    ["SELECT * FROM singer s JOIN album a USING (id) WHERE s.id = $2 AND price > $1", [0, 1], [0, 150]],
    ["SELECT id FROM singer WHERE name = $1", ["singer 199"], ["singer 6"]],
    ["SELECT count(*) FROM album WHERE id = $1::smallint", [99], [100]],
    ["SELECT (SELECT name FROM singer WHERE id = $1), n FROM counter WHERE id = 1", ["-5"], [150n]],
    ["UPDATE singer SET born = $1 WHERE id = $2", [null, 1], [null, 150]],
    ["DELETE FROM award WHERE id = $1 AND title = $2", [1, ""], [150, ""]],
    ["INSERT INTO singer (name, id) VALUES ($1, $2)", ["z", 1], ["a", 150]],
    ["INSERT INTO award VALUES ($1::bigint, 'a'), ($2, 'b') ON CONFLICT DO NOTHING", [1, 150], [150, 1]],
    ["INSERT INTO singer VALUES ($1) ON CONFLICT (id) DO UPDATE SET name = 'again'", [1], [150]],
  ])("route %s", async (text, first, second) => {
    const pool = cluster.newPool();
    expect([await cluster.nodeFor(pool, text, first), await cluster.nodeFor(pool, text, second)]).toEqual([
      1, 2,
    ]);
  });

  test("follow the order of each type of key", async () => {
    const pool = cluster.newPool();
    const cases = [
      ["bigint", "9007199254740993", "9007199254740992", 9007199254740993n],
      ["numeric(8, 2)", "10.5", "9.75", 10.5],
      ["numeric", "10.5", "10.49", "1e2"],
      ["float8", "-1.5", -2, -1],
      ["varchar(9)", "'\uffee'", "z", "\u{1f600}"],
      ["uuid", `'8${"0".repeat(31)}'`, "7".repeat(32), "A".repeat(32)],
      ["bytea", "'\\x80'", Buffer.from([0x7f, 0]), Buffer.from([0x80])],
      ["timestamptz", "'2020-01-01Z'", new Date("2019-12-31T23:59:59Z"), "2019-12-31 23:00-02"],
      ["date", "'2020-01-01'", "2019-12-31", new Date(2020, 5, 1)],
    ];
    for (const [n, [type, at, below, above]] of cases.entries()) {
      await cluster.direct.query(`CREATE TABLE typed${n} (k ${String(type)} PRIMARY KEY)`);
      await cluster.spread(`typed${n}`, at);
      for (const text of [`SELECT FROM typed${n} WHERE k = $1`, `INSERT INTO typed${n} VALUES ($1)`]) {
        const nodes = [
          await cluster.nodeFor(pool, text, [below]),
          await cluster.nodeFor(pool, text, [above]),
        ];
        expect([type, text, nodes]).toEqual([type, text, [1, 2]]);
      }
    }
  });

  test("take constants and descending columns, in either dialect", async () => {
    await cluster.direct.query("CREATE TABLE pair (a text, b int, PRIMARY KEY (a, b DESC))");
    await cluster.spread("pair", "'m', 10");
    const pool = cluster.newPool({ options: "-c spandrel.dialect=googlesql" });
    const text = 'SELECT * FROM pair WHERE b = @b AND a = "m"';
    expect([await cluster.nodeFor(pool, text, [11]), await cluster.nodeFor(pool, text, [10])]).toEqual([
      1, 2,
    ]);
  });

  test("are done without where no key is known, and leave errors to the statement", async () => {
    const pool = cluster.newPool();
    for (const [text, value, code] of [
      ["SELECT FROM singer WHERE id = $1 + 100", 1, undefined],
      ["SELECT FROM singer WHERE born = $1", "2020-01-01", undefined],
      [BY_KEY, "one", "22P02"],
      ["SELECT FROM missing WHERE id = $1", 1, "42P01"],
      ["SELEKT $1", 1, "42601"],
    ]) {
      expect(await cluster.nodeFor(pool, text, [value])).toBe(0);
      expect(await errorCodeOf(pool.query(text, [value]))).toBe(code);
    }
  });

  test("follow a shard that moves, and a table that is made again", async () => {
    const pool = cluster.newPool({ refreshMillis: 20 });
    const isOn = (node) => async () =>
      (await cluster.nodeFor(pool, "SELECT FROM roaming WHERE id = $1", [9])) === node;
    for (const sql of ["", "DROP TABLE roaming"]) {
      await cluster.direct.query(`${sql}; CREATE TABLE roaming (id int PRIMARY KEY)`);
      await until(isOn(1));
      await cluster.spread("roaming", "5");
      await until(isOn(2));
    }
    expect(await isOn(2)()).toBe(true);
  });

  test("need no superuser, and show no key to a role that may not read every row", async () => {
    const { direct } = cluster;
    await direct.query(
      "CREATE ROLE fan LOGIN PASSWORD 'secret'; CREATE TABLE private (id int PRIMARY KEY, v int)",
    );
    await cluster.spread("private", "5");
    const text = "SELECT id FROM private WHERE id = $1";
    const fan = await cluster.server.connect({ user: "fan", password: "secret" });
    const learned = async () => [
      await cluster.nodeFor(cluster.newPool({ user: "fan", password: "secret" }), text, [9]),
      (await rowsOf(fan, "SELECT * FROM spandrel.shard_starts('private')")).length,
    ];
    expect(await errorCodeOf(fan.query("SELECT spandrel.location_hint($1)", [text]))).toBe("42501");
    expect(await learned()).toEqual([0, 0]);
    await direct.query("GRANT SELECT (id) ON private TO fan");
    expect(await learned()).toEqual([0, 0]);
    await direct.query("GRANT SELECT ON private TO fan");
    expect(await learned()).toEqual([2, 2]);
    await direct.query(
      "ALTER TABLE private ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON private USING (id > 7)",
    );
    expect(await learned()).toEqual([0, 0]);
  });
});

describe("a transaction", () => {
  const increment = (id) => async (transaction) => {
    const { rows } = await transaction.query("SELECT n FROM counter WHERE id = $1", [id]);
    await transaction.query("UPDATE counter SET n = $2 WHERE id = $1", [id, rows[0].n + 1]);
    return rows[0].n;
  };

  test("is retried after a conflict until it commits", async () => {
    const pool = cluster.newPool();
    const results = await Promise.all(Array.from({ length: 12 }, () => pool.transaction(increment(2))));
    expect(results.toSorted((left, right) => left - right)).toEqual([...results.keys()]);
    expect(await counter(2)).toBe(12);
  });

  test("runs where its first statement's key is, with its options", async () => {
    const settings = await cluster.newPool().transaction(
      async (transaction) => {
        await transaction.query(BY_KEY, [150]);
        const text =
          "SELECT current_setting('transaction_isolation'), current_setting('transaction_read_only')";
        return (await transaction.query({ text, rowMode: "array" })).rows;
      },
      { isolation: "read committed", readOnly: true },
    );
    expect(settings).toEqual([["read committed", "on"]]);
    expect(seenBy("COMMIT\0")).toEqual([0, 1]);
  });

  test("moves to another node when its own dies before the commit, and says so if it dies during it", async () => {
    const pool = cluster.newPool();
    await pool.locate("UPDATE counter SET n = $2 WHERE id = $1", [3, 3]);
    cluster.proxies[0].diesAfter = "UPDATE counter";
    expect(await pool.transaction(increment(3))).toBe(0);
    cluster.proxies[1].diesAfter = "COMMIT";
    expect(await errorCodeOf(pool.transaction(increment(3)))).toBe("08007");
    expect(await counter(3)).toBe(2);
  });

  test("is rolled back, once, on any other error, even one that was caught", async () => {
    const pool = cluster.newPool();
    const attempts = [];
    const failing = (fail) => async (transaction) => {
      attempts.push(transaction);
      await increment(4)(transaction);
      await fail(transaction);
    };
    expect(await errorCodeOf(pool.transaction(failing(() => Promise.reject(new Error("mine")))))).toBe(
      "mine",
    );
    expect(
      await errorCodeOf(pool.transaction(failing((each) => errorCodeOf(each.query("SELECT 1 / 0"))))),
    ).toBe("22012");
    expect([attempts.length, await counter(4)]).toEqual([2, 0]);
    expect(await errorCodeOf(attempts[0].query("SELECT 1"))).toBe("25P01");
    expect(await errorCodeOf(pool.transaction(increment(4), { isolation: "; DROP TABLE counter" }))).toBe(
      "22023",
    );
  });

  test("refuses a function that commits by itself, and does not call it again", async () => {
    let attempts = 0;
    async function committing(transaction) {
      attempts++;
      expect(await errorCodeOf(transaction.query("COMMIT"))).toBe("2D000");
      expect(await errorCodeOf(transaction.query("DELETE FROM counter"))).toBe("2D000");
      throw Object.assign(new Error("a conflict"), { code: "40001" });
    }
    expect(await errorCodeOf(cluster.newPool().transaction(committing))).toBe("40001");
    expect([attempts, await counter(4)]).toEqual([1, 0]);
  });

  test("gives the conflict when its time is up", async () => {
    const losing = async (transaction) => {
      await transaction.query("SELECT n FROM counter WHERE id = 5");
      await cluster.direct.query("UPDATE counter SET n = n + 1 WHERE id = 5");
      await transaction.query("UPDATE counter SET n = -1 WHERE id = 5");
    };
    expect(await errorCodeOf(cluster.newPool({ retryTimeoutMillis: 30 }).transaction(losing))).toBe("40001");
    expect(await counter(5)).toBeGreaterThan(1);
  });
});

describe("a stream", () => {
  const ids = Array.from({ length: ROWS }, (_, n) => n + 1);
  const killRoot = (count) => count === 100 && cluster.proxyThatSaw("FROM big").kill();

  test("goes on in order at its snapshot, through two deaths and writes", async () => {
    const stream = cluster.newPool().stream("SELECT * FROM big WHERE id > $1 ORDER BY id DESC", [0]);
    const rows = await all(stream, async (count) => {
      if (count === 10)
        await cluster.direct.query("UPDATE big SET filler = repeat('y', 100) WHERE id % 1000 = 0");
      if (count !== 100 && count !== ROWS / 2) return;
      for (const proxy of cluster.proxies) proxy.kill();
      await cluster.proxies[count === 100 ? 1 : 0].start();
    });
    expect(rows.map(({ id }) => id)).toEqual(ids.toReversed());
    expect(new Set(rows.map(({ filler }) => filler)).size).toBe(1);
    expect(total(seenBy("SET TRANSACTION SNAPSHOT"))).toBeGreaterThan(0);
  });

  test("gives each row as often as it is there, when the next run has them in another order", async () => {
    const rows = await all(
      cluster.newPool().stream("SELECT id % 5000 AS n, filler FROM big ORDER BY random()"),
      killRoot,
    );
    expect(rows.map(({ n }) => n).sort((a, b) => a - b)).toEqual(
      ids.map((id) => id % 5000).sort((a, b) => a - b),
    );
    expect(total(seenBy("FROM big"))).toBe(3);
  });

  test("fails rather than repeat a row, when the next run has other rows", async () => {
    const seen = [];
    const reading = (async () => {
      for await (const { id } of cluster.newPool().stream("SELECT *, random() FROM big"))
        killRoot(seen.push(id));
    })();
    expect(await errorCodeOf(reading)).toBe("08006");
    expect(new Set(seen).size).toBe(seen.length);
  });

  test("holds the server up, and stops its query when it is left", async () => {
    const stream = cluster
      .newPool()
      .stream("SELECT repeat('endless', 100) FROM generate_series(1, 1e10::bigint)");
    await stream.next();
    const proxy = cluster.proxyThatSaw("endless");
    await until(async () => {
      const before = proxy.answeredBytes;
      await delay(50);
      return proxy.answeredBytes === before;
    });
    expect(proxy.answeredBytes).toBeLessThan(50e6);
    await stream.return();
    const running = "SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT repeat%'";
    await until(async () => (await rowsOf(cluster.direct, running)).length === 0);
  });

  test("only reads, and gives its query's error after the rows before it", async () => {
    const pool = cluster.newPool();
    expect(await errorCodeOf(all(pool.stream("DELETE FROM big RETURNING id")))).toBe("25006");
    expect(await errorCodeOf(all(pool.stream("COMMIT; DELETE FROM big")))).toBe("42601");
    expect(await errorCodeOf(all(pool.stream("SELECT 1 / (id - 19000) FROM big ORDER BY id")))).toBe("22012");
    expect(await all(pool.stream("SELECT FROM big WHERE false"))).toEqual([]);
  });
});

describe("changes", () => {
  const keysOf = (changes) => changes.map(({ key }) => key.id);
  beforeAll(() =>
    cluster.direct.query(`CREATE TABLE event (id int PRIMARY KEY); CREATE CHANGE STREAM feed FOR event;
      INSERT INTO event SELECT generate_series(1, 5000)`),
  );

  test("are followed through the death of a node within a commit, and then resumed from a position", async () => {
    const pool = cluster.newPool({
      options: "-c DateStyle=German -c TimeZone=Asia/Kolkata -c spandrel.dialect=googlesql",
    });
    const stopping = new AbortController();
    const seen = [];
    async function follow() {
      for await (const change of pool.changes("feed", { signal: stopping.signal })) {
        if (seen.push(change) === 10) cluster.proxyThatSaw("spandrel.changes").kill();
        if (seen.length >= 5000 && seen.length < 5003)
          await cluster.direct.query("INSERT INTO event VALUES ($1)", [seen.length + 1]);
        if (seen.length === 5003) setImmediate(() => stopping.abort(new Error("enough")));
      }
    }
    expect(await errorCodeOf(follow())).toBe("enough");
    expect(keysOf(seen)).toEqual(Array.from({ length: 5003 }, (_, n) => n + 1));
    expect(total(seenBy("spandrel.changes"))).toBeGreaterThan(1);

    const positions = [];
    const onProgress = (position) => void positions.push(position);
    const rest = await all(pool.changes("feed", { after: seen[4997].position, until: "now", onProgress }));
    expect(rest).toEqual(seen.slice(4998));
    await all(pool.changes("feed", { after: positions.at(-1), until: seen[0].commit_timestamp, onProgress }));
    await cluster.direct.query("DELETE FROM event WHERE id = 7");
    expect(await all(pool.changes("feed", { after: positions.at(-1), until: "now" }))).toMatchObject([
      { table_name: "event", operation: "DELETE", old_values: { id: 7 }, new_values: null },
    ]);
  });

  test("end with the pool, and give the server's errors", async () => {
    const pool = cluster.newPool();
    expect(await errorCodeOf(all(pool.changes("missing")))).toBe("42704");
    expect(await errorCodeOf(all(pool.changes("feed", { since: new Date(0) })))).toBe("72000");
    expect(await errorCodeOf(all(pool.changes("feed", { after: "somewhere" })))).toBe("22023");
    const before = total(seenBy("spandrel.changes"));
    const following = errorCodeOf(all(pool.changes("feed", { since: "now" })));
    await until(() => total(seenBy("spandrel.changes")) > before);
    await pool.end();
    expect(await following).toBe("08003");
  });
});

describe("load", () => {
  const at = new Date("2020-01-01Z");

  test("nests children at every depth, with pg's own values, in one round trip to the parent's node", async () => {
    const pool = cluster.newPool();
    const songs = ["9007199254740993", "9007199254740994"].map((Track) => ({ id: 1, at, Track }));
    expect(await pool.load("singer", { where: "id <= $1 -- the first", values: [2] })).toEqual([
      {
        id: 1,
        name: "singer 1",
        born: null,
        award: [],
        album: [
          { id: 1, at, price: "7.00", cover: null, Song: [] },
          { id: 1, at, price: "9.50", cover: Buffer.from("x"), Song: songs },
        ],
      },
      { id: 2, name: "singer 2", born: null, album: [], award: [{ id: 2, title: "best" }] },
    ]);

    const one = { where: "id = $1", values: [150] };
    await pool.load("singer", one);
    const before = cluster.proxies.map(({ requests }) => requests.length);
    expect((await pool.load("singer", one))[0].album).toHaveLength(1);
    expect(cluster.proxies.map(({ requests }, n) => requests.length - before[n])).toEqual([0, 1]);
  });

  test("takes an order, a limit and some of the tables, from any level", async () => {
    const pool = cluster.newPool({ options: "-c spandrel.dialect=googlesql" });
    const singers = await pool.load("public.singer", {
      orderBy: "singer.id % 50, name",
      limit: 2,
      include: ["Song"],
    });
    expect(singers.map(({ id, album, award }) => [id, album.length, award])).toEqual([
      [100, 0, undefined],
      [150, 1, undefined],
    ]);
    expect((await pool.load("album")).map(({ Song }) => Song.length)).toEqual([0, 2, 0]);
    expect(await errorCodeOf(pool.load("singer", { include: ["counter"] }))).toBe("22023");
    expect(await errorCodeOf(pool.load("singer", { limit: "1; SELECT" }))).toBe("22023");
    expect(await errorCodeOf(pool.load("singer", { where: "missing" }))).toBe("42703");
    expect(await errorCodeOf(pool.load("singer; SELECT"))).toBe("42602");
    expect(await errorCodeOf(pool.load("by_name"))).toBe("42809");
  });

  test("sees a transaction's own writes, and each change of the schema", async () => {
    const pool = cluster.newPool();
    const loaded = await pool.transaction(async (transaction) => {
      await transaction.query("INSERT INTO switch VALUES (1)");
      return transaction.load("switch");
    });
    expect(loaded).toEqual([{ id: 1 }]);
    await pool.query("CREATE TABLE port (id int, n int, PRIMARY KEY (id, n)) INTERLEAVE IN PARENT switch");
    expect(await pool.load("switch")).toEqual([{ id: 1, port: [] }]);
    await pool.query("ALTER TABLE switch ADD port int");
    expect(await errorCodeOf(pool.load("switch"))).toBe("42702");
    await pool.query("DROP TABLE port");
    expect(await pool.load("switch")).toEqual([{ id: 1, port: null }]);
  });
});
