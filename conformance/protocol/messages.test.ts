import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { serialize } from "pg-protocol";
import { frame, int32, RawClient } from "../harness/raw-client.js";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const { parse, bind, execute, sync, flush, query } = serialize;
const run = (text, values = []) => [parse({ text }), bind({ values }), execute()];
const startup = (version, ...more) => frame("", int32(version), "user", "postgres", ...more, "");

let server;
let db;
beforeAll(async () => {
  server = await startServer();
  db = await server.connect();
  await db.query("CREATE TABLE numbers (n int PRIMARY KEY)");
});
afterAll(() => server.stop());

describe("signing in", () => {
  test("a wrong password and an unknown user get the same refusal", async () => {
    for (const login of [{ password: "wrong" }, { user: "nobody" }, { user: "__proto__" }]) {
      expect(await errorCodeOf(server.connect(login))).toBe("28P01");
    }
  });

  test("an unknown database and a bad setting are fatal", async () => {
    expect(await errorCodeOf(server.connect({ database: "missing" }))).toBe("3D000");
    expect(await errorCodeOf(server.connect({ options: "-c no_such_setting=1" }))).toBe("42704");
  });

  test("startup settings are what RESET goes back to", async () => {
    const client = await server.connect({
      options: "-c app.tenant=a\\ b --lock-timeout=3000",
      application_name: "shop",
    });
    await client.query("SET app.tenant = 'c'; SET lock_timeout = 1; RESET ALL");
    const sql =
      "SELECT current_setting('app.tenant'), current_setting('lock_timeout'), current_setting('application_name')";
    expect(await rowsOf(client, sql)).toEqual([["a b", "3s", "shop"]]);
  });

  test("protocol 3.2 is negotiated down", async () => {
    const { socket } = await RawClient.open(server);
    socket.removeAllListeners("data").write(startup((3 << 16) + 2, "_pq_.extra", "1"));
    const reply = await new Promise<Buffer>((resolve) => socket.once("data", resolve));
    const expected = frame("v", int32(3 << 16), int32(1), "_pq_.extra");
    expect(reply.subarray(0, expected.length).equals(expected)).toBe(true);
    socket.destroy();
  });

  test.each([
    ["another protocol", startup(9 << 16), "0A000"],
    ["a query in place of a password", Buffer.concat([startup(3 << 16), query("SELECT 1")]), "08P01"],
  ])("%s ends the connection", async (_name, bytes, code) => {
    const replies = await (await RawClient.open(server)).send(bytes).until();
    expect(replies.slice(-2)).toEqual([`error ${code}`, "closed"]);
  });

  test.each([
    ["an HTTP request", Buffer.from("GET / HTTP/1.1\r\n\r\n")],
    ["a goodbye", frame("X")],
  ])("%s in place of a startup message gets no answer, as from PostgreSQL", async (_name, bytes) => {
    expect(await (await RawClient.open(server)).send(bytes).until()).toEqual(["closed"]);
  });
});

describe("bad messages", () => {
  test.each([
    ["an unknown type", frame("?")],
    ["a length of 3", Buffer.concat([Buffer.from("Q"), int32(3)])],
    ["a length past the limit", Buffer.concat([Buffer.from("Q"), int32(2 ** 31 - 1)])],
  ])("%s ends the connection", async (_name, bytes) => {
    expect(await (await RawClient.signedIn(server)).send(bytes).until()).toEqual(["error 08P01", "closed"]);
  });

  test.each([
    ["a query without its zero byte", [frame("Q", Buffer.from("SELECT 1"))], "08P01"],
    ["invalid UTF-8 in a query", [frame("Q", Buffer.from("SELECT '\xff'\0", "latin1"))], "22021"],
    ["a zero byte in a parameter", [...run("SELECT $1::text", ["a\0b"]), sync()], "22021"],
    ["too few parameters", [...run("SELECT $1::int + $2::int", ["1"]), sync()], "08P01"],
    ["a short binary parameter", [...run("SELECT $1::int8", [Buffer.alloc(3)]), sync()], "08P01"],
    ["two statements in a Parse", [...run("SELECT 1; SELECT 2"), sync()], "42601"],
    ["an unknown portal", [execute({ portal: "missing" }), sync()], "34000"],
    ["an unknown statement", [bind({ statement: "missing" }), sync()], "26000"],
  ])("%s is an error that the connection survives", async (_name, messages, code) => {
    const raw = await RawClient.signedIn(server);
    expect((await raw.send(...messages).until()).slice(-2)).toEqual([`error ${code}`, "ready I"]);
    expect(await raw.send(query("SELECT 7")).until()).toContain("row 7");
  });
});

describe("the extended protocol", () => {
  test("messages may arrive a byte at a time", async () => {
    const raw = await RawClient.signedIn(server);
    for (const byte of Buffer.concat([...run("SELECT $1 || 'é'", ["\ufffd"]), sync()])) {
      await new Promise((resolve) => raw.socket.write(Buffer.of(byte), resolve));
    }
    expect(await raw.until()).toEqual([
      "parseComplete",
      "bindComplete",
      "row \ufffdé",
      "SELECT 1",
      "ready I",
    ]);
  });

  test("all before a Sync is one transaction, and an error skips to the Sync", async () => {
    const raw = await RawClient.signedIn(server);
    raw.send(
      ...run("INSERT INTO numbers VALUES (1)"),
      ...run("SELECT 1 / $1::int", ["0"]),
      ...run("SELECT 3"),
      sync(),
    );
    const replies = (await raw.until()).filter((reply) => !reply.endsWith("Complete"));
    expect(replies).toEqual(["INSERT 0 1", "error 22012", "ready I"]);
    expect(await rowsOf(db, "SELECT * FROM numbers")).toEqual([]);
  });

  test("a portal computes rows only as they are asked for, and ends with its transaction", async () => {
    const raw = await RawClient.signedIn(server);
    const portal = "endless";
    raw.send(parse({ text: "SELECT * FROM generate_series(1, 1000000000000)" }), bind({ portal }));
    raw.send(execute({ portal, rows: 2 }), flush());
    expect((await raw.until("portalSuspended")).slice(2)).toEqual(["row 1", "row 2", "portalSuspended"]);
    expect(await raw.send(execute({ portal, rows: 1 }), sync()).until()).toEqual([
      "row 3",
      "portalSuspended",
      "ready I",
    ]);
    expect(await raw.send(execute({ portal }), sync()).until()).toEqual(["error 34000", "ready I"]);
  });

  test("pipelined queries are answered in order, each with its status", async () => {
    const raw = await RawClient.signedIn(server);
    raw.send(query("BEGIN"), query("SELECT pg_sleep(0.01)"), query("SELEC"), query(""), query("COMMIT"));
    const endings = [];
    for (let count = 0; count < 5; count++) endings.push((await raw.until()).slice(-2).join(", "));
    expect(endings).toEqual([
      "BEGIN, ready T",
      "SELECT 1, ready T",
      "error 42601, ready E",
      "emptyQuery, ready E",
      "ROLLBACK, ready I",
    ]);
  });

  test("a parameter of type void stands for a function's result, as JDBC writes it", async () => {
    const raw = await RawClient.signedIn(server);
    const call = parse({ text: "SELECT * FROM abs($1, $2)", types: [2278, 23] });
    const replies = await raw.send(call, bind({ values: ["", "-7"] }), execute(), sync()).until();
    expect(replies).toContain("row 7");
  });

  test("an IN list takes all 65,535 parameters", async () => {
    const values = Array.from({ length: 65_535 }, (_, at) => String(at));
    const list = values.map((_, at) => `$${at + 1}`).join();
    const sql = `SELECT n FROM unnest('{0,x,65534}'::text[]) n WHERE n IN (${list})`;
    expect(await rowsOf(db, sql, values)).toEqual([["0"], ["65534"]]);
  });

  test.each([
    ["DO", "DO $$ BEGIN PERFORM report(1); PERFORM report(2); END $$"],
    ["a procedure after a commit", "DO $$ BEGIN PERFORM report(1); COMMIT; PERFORM report(2); END $$"],
    ["a query's later row", "SELECT report(n) FROM generate_series(1, 2) n"],
  ])("the notices of %s arrive while it still runs", async (_name, sql) => {
    const [reporter, blocker] = [await server.connect(), await server.connect()];
    await blocker.query(`CREATE OR REPLACE FUNCTION report(n int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
      RAISE NOTICE 'step %', n; IF n = 2 THEN PERFORM pg_advisory_xact_lock(7); END IF; END $$`);
    await blocker.query("SELECT pg_advisory_lock(7)");
    const notices = [];
    reporter.on("notice", ({ message }) => notices.push(message) === 2 && blocker.end());
    await reporter.query(sql);
    expect(notices).toEqual(["step 1", "step 2"]);
  });

  test("results can be binary", async () => {
    const { rows } = await db.query({
      text: "SELECT $1::int + 1 AS n, true AS b",
      values: [6],
      binary: true,
    });
    expect(rows[0].n).toBe(7);
    expect(rows[0].b).toBe(true);
  });

  test("an error's position counts characters", async () => {
    await expect(db.query("SELECT 'é😀', missing")).rejects.toMatchObject({ code: "42703", position: "14" });
  });

  test("a change of a reported setting is announced, and so is its rollback", async () => {
    const client = await server.connect();
    const reports = [];
    client.connection.on("parameterStatus", ({ parameterName, parameterValue }) =>
      reports.push(`${parameterName}=${parameterValue}`),
    );
    for (const sql of ["BEGIN", "SET TimeZone = 'europe/paris'", "SET lock_timeout = 5", "ROLLBACK"])
      await client.query(sql);
    expect(reports).toEqual(["TimeZone=Europe/Paris", "TimeZone=UTC"]);
  });
});
