import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";

let server;
let postgres;
let google;
beforeAll(async () => {
  server = await startServer();
  postgres = await server.connect();
  await postgres.query("ALTER DATABASE postgres SET spandrel.dialect = 'googlesql'");
  google = await server.connect();
  await google.query(`
    CREATE TABLE Notes (Id INT64 NOT NULL, Body STRING(MAX), Written TIMESTAMP) PRIMARY KEY (Id);
    INSERT Notes (Id, Body, Written) VALUES (1, 'a', '2024-01-01'), (2, "b\\n", '2024-01-02'), (3, 'b\\\\n', NULL)`);
});
afterAll(() => server.stop());

test("parameters are numbered by their first appearance, in any case", async () => {
  const text = "SELECT Id FROM Notes WHERE Id IN UNNEST(@ids) AND (Body = @body OR @BODY IS NULL) LIMIT @n";
  expect(await rowsOf(google, text, [[1, 2], "a", 5])).toEqual([["1"]]);
  expect(await rowsOf(google, text, [null, null, 5])).toEqual([]);
  expect(await errorCodeOf(google.query("SELECT @a, $2", [1, 2]))).toBe("42601");
});

test("one text keeps its own meaning in each dialect, however often it is sent", async () => {
  for (let dividend = 1; dividend < 12; dividend += 2) {
    expect(await rowsOf(google, `SELECT ${dividend} / 2`)).toEqual([[dividend / 2]]);
    expect(await rowsOf(postgres, `SELECT ${dividend} / 2`)).toEqual([[(dividend - 1) / 2]]);
  }
});

test("literals are read by GoogleSQL's rules when a plan is shared between texts", async () => {
  const idsWhere = async (condition) =>
    (await rowsOf(google, `SELECT Id FROM Notes WHERE ${condition}`)).flat();
  for (const body of ["w", "x", "y", "z"]) expect(await idsWhere(`Body = '${body}'`)).toEqual([]);
  expect(await idsWhere("Body = 'b\\n'")).toEqual(["2"]);
  expect(await errorCodeOf(idsWhere("Body = 'b\n'"))).toBe("42601");
  for (const day of [4, 3, 2, 1])
    expect(await idsWhere(`Written = '2024-01-0${day}'`)).toEqual(day > 2 ? [] : [String(day)]);
  for (const step of [1, 2, 3, 4]) {
    const grouped = `SELECT Id + ${step} AS k, NUMERIC '1' * 0.${step} FROM Notes WHERE Id = 1 GROUP BY k`;
    expect(await rowsOf(google, grouped)).toEqual([[String(1 + step), `0.${step}`]]);
  }
});

test("an error's position counts the characters of the whole text", async () => {
  for (const [text, culprit] of [
    ["SELECT 'é😀'; SELECT `é` + FROM Notes", "FROM"],
    ["SELECT 'é😀', Missing FROM Notes", "Missing"],
    ["SELECT 'é😀'; # é\nSET x y", "y"],
  ]) {
    const { position } = await google.query(text).catch((error) => error);
    expect(
      Array.from(text)
        .slice(position - 1)
        .join(""),
    ).toMatch(new RegExp(`^${culprit}`));
  }
});

test("statements that GoogleSQL lacks are PostgreSQL's, around queries that are not", async () => {
  const results = await google.query(`
    BEGIN; DO $$ BEGIN PERFORM 'a;\\'; END $$;
    DECLARE halves CURSOR FOR SELECT Id / 2 AS Half FROM \`Notes\` ORDER BY Id; FETCH 1 FROM halves; COMMIT`);
  expect(results[3].rows).toEqual([{ Half: 0.5 }]);
});

test.each([
  ["parentheses", `SELECT ${"(".repeat(50_000)}1${")".repeat(50_000)}`],
  ["operators", `SELECT 1${" + 1".repeat(50_000)}`],
  ["subqueries", `${"SELECT * FROM (".repeat(20_000)}SELECT 1${")".repeat(20_000)}`],
  ["types", `SELECT CAST(NULL AS ${"STRUCT<".repeat(20_000)}INT64${">".repeat(20_000)})`],
  ["joins", `SELECT 1 FROM Notes${", UNNEST([1])".repeat(20_000)}`],
  ["aliases", `${"SELECT (".repeat(60)}SELECT 1${") AS a ORDER BY a + a".repeat(60)}`],
])("%s that nest too deeply are refused", async (_, text) => {
  expect(await errorCodeOf(google.query(text))).toBe("54001");
});

test("a row deletion policy deletes what has expired, with its children", async () => {
  await google.query(`
    CREATE TABLE Visits (Id INT64 NOT NULL, Made TIMESTAMP) PRIMARY KEY (Id),
      ROW DELETION POLICY (OLDER_THAN(Made, INTERVAL 2 DAY));
    CREATE TABLE Clicks (Id INT64 NOT NULL, N INT64 NOT NULL) PRIMARY KEY (Id, N),
      INTERLEAVE IN PARENT Visits ON DELETE CASCADE;
    INSERT Visits (Id, Made)
      SELECT n, TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL hours HOUR) FROM UNNEST([47, 49, NULL]) hours WITH OFFSET n;
    INSERT Clicks (Id, N) SELECT Id, 1 FROM Visits`);
  while ((await rowsOf(google, "SELECT Id FROM Visits")).length === 3) await sleep(50);
  expect(await rowsOf(google, "SELECT Id FROM Clicks ORDER BY Id")).toEqual([["0"], ["2"]]);
});
