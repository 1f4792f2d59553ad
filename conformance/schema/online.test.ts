// Schema changes beside writers. An open transaction holds a change in its phase, so each can be looked at and crashed in.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { Random } from "../simulation/random.js";

const DELETE_ONLY = "delete-only: waiting for writers";
const WRITE_ONLY = "write-only: waiting for writers";
const DROPPING = "waiting for readers before dropping";
const ROWS = 3000;

describe.each([0, 2])("on %i nodes", (nodes) => {
  let server, main, other, first, second;

  const connect = async () => {
    [main, other, first, second] = await Promise.all([0, 1, 2, 3].map(() => server.connect()));
  };
  const valueOf = async (sql) => (await rowsOf(other, sql))[0]?.[0];
  const hold = (client) => client.query("BEGIN; DELETE FROM parts WHERE id = -1");
  const indexes = () =>
    rowsOf(
      other,
      `SELECT indexrelid::regclass::text, indisready, indisvalid FROM pg_index
       WHERE indrelid = 'parts'::regclass AND NOT indisprimary ORDER BY 1`,
    );

  async function untilPhase(phase, change = new Promise(() => {})) {
    const endedEarly = change.then((outcome) =>
      Promise.reject(new Error(`it did not wait: ${String(outcome)}`)),
    );
    endedEarly.catch(() => {});
    const sql = "SELECT phase FROM pg_stat_progress_create_index";
    while ((await Promise.race([endedEarly, valueOf(sql)])) !== phase);
  }

  /** Leaves `second` holding the change in the phase. */
  async function startUntil(phase, sql) {
    await hold(phase === WRITE_ONLY ? first : second);
    const outcome = errorCodeOf(main.query(sql));
    await untilPhase(phase === WRITE_ONLY ? DELETE_ONLY : phase, outcome);
    if (phase === WRITE_ONLY) await advance(outcome);
    return { outcome };
  }

  async function advance(outcome) {
    await hold(second);
    await first.query("COMMIT");
    await untilPhase(WRITE_ONLY, outcome);
  }

  async function expectToAgree(index, condition = "true") {
    const digest = (name) =>
      valueOf(`SELECT md5(string_agg(id || ' ' || tag, ',' ORDER BY id, tag))
               FROM parts @{FORCE_INDEX=${name}} WHERE ${condition}`);
    expect(await digest(index)).toBe(await digest("_base_table"));
  }

  beforeAll(async () => {
    server = await startServer({ nodes });
  });
  afterAll(() => server.stop());

  beforeEach(async () => {
    await connect();
    const own = [main, other, first, second].map(({ processID }) => processID);
    await main.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> ALL($1)", [own]);
    await main.query(`DROP TABLE IF EXISTS parts; CREATE TABLE parts (id int PRIMARY KEY, tag int, n int);
                      INSERT INTO parts SELECT id, id, 1 FROM generate_series(1, ${ROWS}) id`);
    if (nodes === 0) return;
    await main.query(`SELECT spandrel.split('parts', ${ROWS / 2})`);
    await main.query(
      "SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = 'parts' AND end_key IS NULL",
    );
  });

  test("an index goes through its phases, and has what was written in each", async () => {
    await first.query("BEGIN; UPDATE parts SET tag = -1 WHERE id = 1");
    const outcome = errorCodeOf(
      main.query("CREATE UNIQUE INDEX CONCURRENTLY by_tag ON parts (tag) WHERE n > 0"),
    );
    await untilPhase(DELETE_ONLY, outcome);
    expect(await indexes()).toEqual([["by_tag", false, false]]);
    expect(await valueOf("SELECT current_locker_pid::int FROM pg_stat_progress_create_index")).toBe(
      first.processID,
    );
    expect(await errorCodeOf(other.query("SELECT FROM parts @{FORCE_INDEX=by_tag}"))).toBe("42704");
    // A duplicate that comes and goes must not take the other row's entry with it.
    await other.query("INSERT INTO parts VALUES (0, 100, 1)");
    await other.query("DELETE FROM parts WHERE id = 0 OR id BETWEEN 5 AND 9");
    await other.query("UPDATE parts SET tag = -20 WHERE id = 20; UPDATE parts SET tag = 20 WHERE id = 20");
    await other.query("UPDATE parts SET tag = tag + 10000 WHERE id > 1000");
    await advance(outcome);
    expect(await indexes()).toEqual([["by_tag", true, false]]);
    await other.query("INSERT INTO parts VALUES (-2, 1, 1); UPDATE parts SET n = 0 WHERE id IN (2, 2000)");
    expect(await errorCodeOf(other.query("INSERT INTO parts VALUES (-3, 100, 1)"))).toBe("23505");
    await other.query("INSERT INTO parts VALUES (-3, 100, 1) ON CONFLICT DO NOTHING");
    await second.query("COMMIT");
    expect(await outcome).toBeUndefined();
    expect(await indexes()).toEqual([["by_tag", true, true]]);
    await expectToAgree("by_tag", "n > 0");
  });

  test.each(["id BETWEEN 50 AND 90 OR id = 2999", "id = 2999", "is_even(2)", "false"])(
    "an index of the rows where %s has each of them once",
    async (predicate) => {
      await main.query(`CREATE INDEX ON parts (tag); ANALYZE parts;
        CREATE OR REPLACE FUNCTION is_even(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2 = 0; END'`);
      await main.query(`CREATE UNIQUE INDEX CONCURRENTLY few ON parts (tag, n) WHERE ${predicate}`);
      expect(await rowsOf(main, "SELECT * FROM spandrel.check_relation('few')")).toEqual([]);
    },
  );

  test("transactions that always overlap do not starve a build, and a repeatable read among them goes on", async () => {
    await first.query("BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE parts SET tag = 0 WHERE id = 1");
    const outcome = errorCodeOf(main.query("CREATE INDEX CONCURRENTLY by_tag ON parts (tag)"));
    await untilPhase(DELETE_ONLY, outcome);
    await first.query("UPDATE parts SET tag = 0 WHERE id = 2");
    await advance(outcome);
    await hold(first);
    await second.query("COMMIT");
    expect(await outcome).toBeUndefined();
    await first.query("UPDATE parts SET tag = 0 WHERE id = 3; COMMIT");
    await expectToAgree("by_tag");
  });

  test("indexes built, rebuilt and dropped under random writes agree with their table", async () => {
    let isChanging = true;
    const writers = [first, second].map(async (client, seed) => {
      const random = new Random(seed);
      while (isChanging) {
        const id = random.int(1, 20) * 150;
        await client.query(`UPDATE parts SET tag = ${random.int(0, 3)} WHERE id = ${id}`);
        await client.query(`DELETE FROM parts WHERE id = ${id - random.int(0, 1)}`);
        await client.query(`INSERT INTO parts VALUES (${id}, 1, 1) ON CONFLICT DO NOTHING`);
      }
    });
    await main.query("CREATE INDEX CONCURRENTLY by_tag ON parts (tag)");
    await main.query("CREATE INDEX CONCURRENTLY by_terms ON parts USING gin ((ARRAY[tag, n]))");
    await main.query("CREATE INDEX CONCURRENTLY rebuilt ON parts (tag DESC)");
    await main.query("CREATE INDEX CONCURRENTLY dropped ON parts (n, tag)");
    await main.query("REINDEX INDEX CONCURRENTLY rebuilt");
    await main.query("DROP INDEX CONCURRENTLY dropped");
    isChanging = false;
    await Promise.all(writers);
    expect((await indexes()).map(([name]) => name)).toEqual(["by_tag", "by_terms", "rebuilt"]);
    await expectToAgree("by_tag");
    await expectToAgree("rebuilt");
    await expectToAgree("by_terms", "ARRAY[tag, n] @> ARRAY[1]");
  });

  test("a duplicate that was written meanwhile fails the build, which leaves nothing", async () => {
    const { outcome } = await startUntil(
      DELETE_ONLY,
      "CREATE UNIQUE INDEX CONCURRENTLY by_tag ON parts (tag)",
    );
    await second.query("UPDATE parts SET tag = 3 WHERE id = 2900; COMMIT");
    expect(await outcome).toBe("23505");
    expect(await indexes()).toEqual([]);
  });

  test("a cancel leaves nothing, and waits for nobody", async () => {
    const { outcome } = await startUntil(WRITE_ONLY, "CREATE INDEX CONCURRENTLY ON parts (tag)");
    await other.query("SELECT pg_cancel_backend($1)", [main.processID]);
    expect(await outcome).toBe("57014");
    expect(await indexes()).toEqual([]);
    await second.query("UPDATE parts SET tag = 3 WHERE id = 2900; COMMIT");
  });

  test("a build that deadlocks with a writer gives way, and is run again", async () => {
    const { outcome } = await startUntil(DELETE_ONLY, "CREATE INDEX CONCURRENTLY ON parts (tag)");
    await second.query("ALTER TABLE parts ADD extra int; COMMIT");
    expect(await outcome).toBeUndefined();
    expect(await indexes()).toEqual([["parts_tag_idx", true, true]]);
  });

  test("a constraint is validated while a writer's transaction stays open, and shows its progress", async () => {
    await main.query(`CREATE FUNCTION is_small(n int) RETURNS bool LANGUAGE sql
                        AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT n < 5';
                      ALTER TABLE parts ADD CONSTRAINT small CHECK (is_small(n)) NOT VALID`);
    await hold(second);
    await first.query("SELECT pg_advisory_lock(1)");
    const outcome = errorCodeOf(main.query("ALTER TABLE parts VALIDATE CONSTRAINT small"));
    await untilPhase("write-only: checking rows", outcome);
    await first.query("SELECT pg_advisory_unlock(1)");
    expect(await outcome).toBeUndefined();
    await second.query("UPDATE parts SET n = 2 WHERE id = 1; COMMIT");
    expect(await valueOf("SELECT convalidated FROM pg_constraint WHERE conname = 'small'")).toBe(true);
  });

  test("a foreign key is not checked against an index that has been rebuilt since the snapshot", async () => {
    await main.query(
      `CREATE UNIQUE INDEX by_tag ON parts (tag); CREATE TABLE uses (tag int REFERENCES parts (tag))`,
    );
    await first.query("BEGIN; SELECT FROM uses");
    await main.query("REINDEX INDEX CONCURRENTLY by_tag");
    await main.query("DELETE FROM parts WHERE tag = 5");
    expect(await errorCodeOf(first.query("INSERT INTO uses VALUES (5)"))).toBe("23503");
    await first.query("ROLLBACK; DROP TABLE uses");
  });

  async function crashAndFinish() {
    await server.restart("SIGKILL");
    await connect();
    await other.query("UPDATE parts SET tag = -id WHERE id % 100 = 1");
    await untilPhase(undefined);
  }

  test.each([
    ["CREATE UNIQUE INDEX CONCURRENTLY by_tag ON parts (tag)", nodes ? DELETE_ONLY : WRITE_ONLY],
    ["REINDEX INDEX CONCURRENTLY by_tag", nodes ? WRITE_ONLY : DELETE_ONLY],
  ])("%s is finished after kill -9 in %s", async (sql, phase) => {
    if (sql.startsWith("REINDEX")) await main.query("ALTER TABLE parts ADD CONSTRAINT by_tag UNIQUE (tag)");
    await startUntil(phase, sql);
    await other.query("UPDATE parts SET tag = tag + 10000 WHERE id % 7 = 0");
    await crashAndFinish();
    expect(await indexes()).toEqual([["by_tag", true, true]]);
    await expectToAgree("by_tag");
  });

  describe("a validation that is cut short", () => {
    const isValidated = (table = "parts") =>
      valueOf(
        `SELECT convalidated FROM pg_constraint WHERE conname = 'gated' AND conrelid = '${table}'::regclass`,
      );

    async function startValidating(limit, { table = "parts", prefix = "" } = {}) {
      await main.query(`CREATE OR REPLACE FUNCTION is_below(n int, bound int) RETURNS bool LANGUAGE sql
                          AS 'SELECT pg_advisory_xact_lock_shared(3); SELECT n < bound';
                        ALTER TABLE ${table} ADD CONSTRAINT gated CHECK (is_below(id, ${limit})) NOT VALID`);
      await first.query("SELECT pg_advisory_lock(3)");
      const outcome = errorCodeOf(main.query(`${prefix} ALTER TABLE ${table} VALIDATE CONSTRAINT gated`));
      while (!(await valueOf("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")));
      return { outcome };
    }

    async function crashAndSettle() {
      await server.restart("SIGKILL");
      await connect();
      while (await valueOf("SELECT count(*) > 0 FROM pg_stat_activity WHERE query LIKE 'finishing%'"));
    }

    test("by kill -9 is finished by the next start", async () => {
      await startValidating(ROWS + 1);
      await crashAndSettle();
      expect(await isValidated()).toBe(true);
    });

    if (nodes > 0) return;

    test("is given up for good if a partition has a row that violates it", async () => {
      await main.query(`CREATE TABLE whole (id int) PARTITION BY RANGE (id);
                        CREATE TABLE piece PARTITION OF whole DEFAULT; INSERT INTO whole VALUES (9)`);
      await startValidating(5, { table: "whole" });
      await crashAndSettle();
      expect([await isValidated("whole"), await isValidated("piece")]).toEqual([false, false]);
      await main.query("DELETE FROM whole");
      await crashAndSettle();
      expect(await isValidated("whole")).toBe(false);
    });

    test("by a cancel, or in a transaction block, is not taken up again", async () => {
      const { outcome } = await startValidating(ROWS + 1);
      await other.query("SELECT pg_cancel_backend($1)", [main.processID]);
      expect(await outcome).toBe("57014");
      await main.query("CREATE TABLE in_block AS SELECT 1 AS id");
      await startValidating(5, { table: "in_block", prefix: "BEGIN;" });
      await crashAndSettle();
      expect([await isValidated(), await isValidated("in_block")]).toEqual([false, false]);
    });
  });

  if (nodes === 0) {
    test("a load and a drop are finished after kill -9", async () => {
      await main.query(`CREATE FUNCTION gated(n int) RETURNS int IMMUTABLE LANGUAGE sql
                          AS 'SELECT pg_advisory_xact_lock_shared(2); SELECT n';
                        CREATE TABLE spare (id int); CREATE INDEX dropped ON spare (id)`);
      await first.query("SELECT pg_advisory_lock(2); BEGIN; INSERT INTO spare VALUES (1)");
      await untilPhase(DROPPING, errorCodeOf(second.query("DROP INDEX CONCURRENTLY dropped")));
      void errorCodeOf(main.query("CREATE INDEX CONCURRENTLY by_tag ON parts (gated(tag), tag)"));
      while ((await indexes()).length === 0);
      await crashAndFinish();
      expect(await valueOf("SELECT to_regclass('dropped')")).toBeNull();
      await expectToAgree("by_tag");
    });

    test("a build whose snapshot has expired by the restart is loaded again", async () => {
      await startUntil(WRITE_ONLY, "CREATE INDEX CONCURRENTLY by_tag ON parts (tag)");
      server.options = { flags: ["--set", "spandrel.version_retention=1ms"] };
      await crashAndFinish();
      await expectToAgree("by_tag");
    });
  } else {
    test("a build outlives its nodes", async () => {
      const { outcome } = await startUntil(DELETE_ONLY, "CREATE INDEX CONCURRENTLY by_tag ON parts (tag)");
      await other.query("UPDATE parts SET tag = tag + 1");
      const pids = await rowsOf(other, "SELECT pid FROM spandrel.nodes");
      await second.query("COMMIT");
      for (const [pid] of pids) process.kill(pid, "SIGKILL");
      expect(await outcome).toBeUndefined();
      await expectToAgree("by_tag");
    });
  }
});
