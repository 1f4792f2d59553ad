import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, runCommand, startServer } from "../harness/server.js";
import { openDuckDb } from "./duckdb.js";
import { copyOut, differences, sampleTable } from "./samples.js";

const parent = mkdtempSync(join(tmpdir(), "spandrel-external-"));
const directory = join(parent, "files");
const AS_TEXT = { types: { getTypeParser: () => String } };
let server;
let db;
let duckdb;

const write = (name, data) => writeFileSync(join(directory, name), data);
const writeParquet = (name, query, options = "") =>
  duckdb.query(`COPY (${query}) TO '${join(directory, name)}' (FORMAT parquet ${options})`);
const rows = (sql, values) => rowsOf(db, sql, values);
const codeOf = (sql, client = db) => errorCodeOf(client.query(sql));
const planOf = async (sql, values) => (await rows(`EXPLAIN (ANALYZE) ${sql}`, values)).join("\n");

async function connectAs(role) {
  const client = await server.connect(AS_TEXT);
  await client.query(`CREATE ROLE ${role}; GRANT CREATE ON SCHEMA public TO ${role}; SET ROLE ${role}`);
  return client;
}

/** Each column rises with `n`, over five row groups. */
const SALES = `SELECT n::int AS n, (n % 3)::int AS shop, (n * 0.01 + 12345678901234567890)::decimal(25, 2) AS big,
  (n * 0.01)::decimal(9, 2) AS price, date '2020-01-01' + n::int AS day,
  timestamp '2020-01-01' + to_microseconds(n) AS moment, 'item ' || lpad(n::text, 5, '0') AS item,
  CASE WHEN n = 5 THEN 'NaN' ELSE n::double END AS ratio, CASE WHEN n >= 2048 THEN n END AS late
  FROM range(10240) AS series (n)`;

beforeAll(async () => {
  mkdirSync(directory);
  [server, duckdb] = await Promise.all([
    startServer({ nodes: 2, flags: ["--external-dir", directory] }),
    openDuckDb(),
  ]);
  db = await server.connect(AS_TEXT);
  await writeParquet("sales.parquet", SALES, ", ROW_GROUP_SIZE 2048");
  await db.query(`
    CREATE TABLE shops (id int PRIMARY KEY, city text);
    INSERT INTO shops VALUES (0, 'Oslo'), (1, 'Lima');
    CREATE TABLE sales AS SELECT * FROM read_parquet('sales.parquet');
    CREATE EXTENSION file_fdw;
    CREATE SERVER files FOREIGN DATA WRAPPER file_fdw`);
});

afterAll(async () => {
  await server.stop();
  duckdb.close();
  rmSync(parent, { recursive: true });
});

describe("read_parquet", () => {
  test("reads DuckDB's file with its types and values", async () => {
    await duckdb.query(sampleTable("samples", "duckdb", 200));
    await writeParquet("samples.parquet", "FROM samples");
    await db.query(sampleTable("samples", "spandrel", 200));
    const source = "read_parquet('samples.parquet')";
    const typesOf = async (from) =>
      (await db.query(`SELECT * FROM ${from} LIMIT 0`)).fields.map((field) => [
        field.name,
        field.dataTypeID,
        field.dataTypeModifier,
      ]);
    expect(await typesOf(source)).toEqual(await typesOf("samples"));
    expect(await rows(differences(source, "samples"))).toEqual([]);
  });

  test("joins with live tables", async () => {
    const query = (source) =>
      `SELECT city, count(*), sum(big) FROM ${source} AS s LEFT JOIN shops ON id = shop GROUP BY 1 ORDER BY 1`;
    await duckdb.query("CREATE TABLE shops AS FROM (VALUES (0, 'Oslo'), (1, 'Lima')) AS t (id, city)");
    expect(await rows(query("read_parquet('sales.parquet')"))).toEqual(
      await duckdb.query(query(`(${SALES})`)),
    );
  });

  test.each([
    ["n = 2048", 1],
    ["n > 2047 AND n <= 4096", 2],
    ["n IN (1, 10000) OR n = 2", 2],
    ["n < 0", 0],
    ["price >= 81.92", 1],
    ["big = 12345678901234567910.48", 1],
    ["day < '2020-02-01'", 1],
    ["moment > '2020-01-01 00:00:00.008191'", 1],
    ["item LIKE 'item 10%'", 1],
    ["late IS NULL", 1],
    ["late > 0", 4],
    ["ratio < 10", 1],
    ["ratio > 10000", 5],
    ["n + 1 = 5", 5],
  ])("WHERE %s reads %i row groups, and loses no row", async (condition, groups) => {
    const query = (source) => `SELECT count(*), sum(n) FROM ${source} WHERE ${condition}`;
    const plan = await planOf(query("read_parquet('sales.parquet')"));
    expect(Number(/row groups read=(\d+)/.exec(plan)?.[1] ?? 0)).toBe(groups);
    expect(await rows(query("read_parquet('sales.parquet')"))).toEqual(await rows(query("sales")));
  });

  test("a parameter prunes too, and only the columns in use are read", async () => {
    const plan = await planOf("SELECT item FROM read_parquet('sales.parquet') WHERE n = $1", [7]);
    expect(plan).toContain("row groups skipped=4");
    expect(plan).toContain("reads: n, item");
  });

  test("reads our own file, and prunes by its statistics", async () => {
    const sorted = "SELECT * FROM sales ORDER BY n";
    write(
      "own.parquet",
      await copyOut(db, `COPY (${sorted}) TO STDOUT (FORMAT parquet, ROW_GROUP_SIZE 1024)`),
    );
    for (const condition of ["price = 10.24", "big > 12345678901234567992", "item = 'item 00007'"])
      expect(await planOf(`SELECT * FROM read_parquet('own.parquet') WHERE ${condition}`)).toContain(
        "skipped=9",
      );
    expect(await rows(differences("read_parquet('own.parquet')", "sales"))).toEqual([]);
  });

  test("a query follows a file that is replaced, and a view keeps its columns", async () => {
    const query = "SELECT * FROM read_parquet('changing.parquet')";
    await writeParquet("changing.parquet", "SELECT 1 AS a, 2 AS b");
    expect(await rows(query)).toEqual([["1", "2"]]);
    await db.query(`CREATE VIEW changing AS ${query}`);
    await writeParquet("changing.parquet", "SELECT 'new' AS c, 20 AS b, 10 AS a");
    expect(await rows(query)).toEqual([["new", "20", "10"]]);
    expect(await rows("TABLE changing")).toEqual([["10", "20"]]);
    await writeParquet("changing.parquet", "SELECT 1.5 AS a, 2 AS b");
    expect(await codeOf("TABLE changing")).toBe("42804");
    rmSync(join(directory, "changing.parquet"));
    expect(await codeOf(query)).toBe("58P01");
    expect((await rows("SELECT pg_get_viewdef('changing')")).join()).toContain("read_parquet");
  });

  test("texts that differ only in their path each read their own file", async () => {
    for (const n of [1, 2, 3, 4]) await writeParquet(`part${n}.parquet`, `SELECT ${n} AS c${n}`);
    for (const n of [1, 2, 3, 4, 1, 2])
      expect((await db.query(`SELECT * FROM read_parquet('part${n}.parquet')`)).rows).toEqual([
        { [`c${n}`]: `${n}` },
      ]);
  });

  test("a pattern reads many files, and a definition list converts them", async () => {
    for (const year of [2023, 2024]) mkdirSync(join(directory, `years/${year}`), { recursive: true });
    await writeParquet("years/2023/a.parquet", "SELECT 1 AS id, 1.5 AS amount");
    await writeParquet("years/2024/b.parquet", "SELECT 2.25 AS amount, 2 AS id");
    expect(await rows("SELECT id FROM read_parquet('years/*/*.parquet')")).toEqual([["1"], ["2"]]);
    expect(await codeOf("SELECT amount FROM read_parquet('years/*/*.parquet')")).toBe("42804");
    const declared =
      "SELECT sum(amount) FROM read_parquet($1) AS t (amount numeric(9, 2)) WHERE amount > 1.2";
    expect(await rows(declared, ["years/20*/*"])).toEqual([["3.75"]]);
    expect(await codeOf("SELECT * FROM read_parquet('years/*.csv')")).toBe("58P01");
  });

  test("a list may be longer than a page, and its rows many", async () => {
    await writeParquet(
      "lists.parquet",
      "SELECT range(CASE n WHEN 9 THEN 300000 ELSE n % 4 END) AS l FROM range(9000) t (n)",
    );
    write(
      "again.parquet",
      await copyOut(db, "COPY (SELECT * FROM read_parquet('lists.parquet')) TO STDOUT (FORMAT parquet)"),
    );
    const totals = "SELECT sum(cardinality(l)), sum(l[cardinality(l)]) FROM read_parquet('again.parquet')";
    expect(await rows(totals)).toEqual([["313499", "306749"]]);
  });
});

describe("the external directory", () => {
  test("cannot be left", async () => {
    await writeParquet("../secret.parquet", "SELECT 1 AS secret");
    symlinkSync(join(parent, "secret.parquet"), join(directory, "link.parquet"));
    symlinkSync(parent, join(directory, "up"));
    const paths = [
      "../secret.parquet",
      "../missing",
      join(parent, "secret.parquet"),
      "link.parquet",
      "up/secret.parquet",
    ];
    for (const path of [
      ...paths,
      "up/missing",
      "../*.parquet",
      "up/*",
      "u*/secret.parquet",
      "../files-too/a",
    ]) {
      await db.query(`CREATE FOREIGN TABLE escape (line text) SERVER files OPTIONS (filename '${path}')`);
      expect([path, await codeOf(`SELECT * FROM read_parquet('${path}')`)]).toEqual([path, "42501"]);
      expect([path, await codeOf("TABLE escape")]).toEqual([path, "42501"]);
      await db.query("DROP FOREIGN TABLE escape");
    }
    for (const path of paths) expect(await codeOf(`COPY shops FROM '${path}'`)).toBe("42501");
    expect(await codeOf("COPY shops TO 'shops.csv'")).toBe("0A000");
  });

  test("may be reached by an absolute path, or through a link that stays within it", async () => {
    symlinkSync("sales.parquet", join(directory, "latest"));
    for (const path of [join(directory, "sales.parquet"), "latest"])
      expect(await rows(`SELECT count(*) FROM read_parquet('${path}')`)).toEqual([["10240"]]);
  });

  test("gives only regular files", async () => {
    execFileSync("mkfifo", [join(directory, "pipe")]);
    for (const path of ["pipe", ".", ""])
      expect(await codeOf(`SELECT * FROM read_parquet('${path}')`)).toBe("42809");
  });

  test("needs pg_read_server_files, even to learn a file's columns from a cached plan", async () => {
    const reader = await connectAs("reader");
    const query = "SELECT n FROM read_parquet('sales.parquet') LIMIT 0";
    await db.query(query);
    await db.query(`CREATE VIEW shown AS ${query.replace("0", "1")}; GRANT ALL ON shown, sales TO reader`);
    const declared = "SELECT * FROM read_parquet('sales.parquet') AS t (n int)";
    const uses = [
      query,
      declared,
      "TABLE shown",
      `CREATE VIEW mine AS ${query}`,
      "COPY sales FROM 'sales.parquet' (FORMAT parquet) WHERE n < 0",
    ];
    for (const use of uses) expect(await codeOf(use, reader)).toBe("42501");
    await db.query("GRANT pg_read_server_files TO reader");
    for (const use of uses) expect(await codeOf(use, reader)).toBeUndefined();
  });

  test("is off without the flag, which must name a folder", async () => {
    const plain = await startServer();
    try {
      const query = `SELECT * FROM read_parquet('${join(directory, "sales.parquet")}')`;
      expect(await codeOf(query, await plain.connect())).toBe("42501");
    } finally {
      await plain.stop();
    }
    const { stderr } = await runCommand(["start", "--port", "0", "--external-dir", join(parent, "missing")]);
    expect(stderr).toContain("is not a folder");
  });
});

describe("a foreign table", () => {
  beforeAll(async () => {
    write("visits.csv", 'shop;cost;note\r\n0;1.10;"a;b"\r\n1;2.205;""\r\n0;;\r\n');
    await db.query(`CREATE FOREIGN TABLE visits (shop int NOT NULL, cost numeric(5, 2), note text OPTIONS (force_null 'true'))
      SERVER files OPTIONS (filename 'visits.csv', format 'csv', header 'match', delimiter ';')`);
  });

  test("reads CSV as COPY does, and joins with live tables", async () => {
    expect(await rows("SELECT city, cost, note FROM visits JOIN shops ON id = shop ORDER BY cost")).toEqual([
      ["Oslo", "1.10", "a;b"],
      ["Lima", "2.21", null],
      ["Oslo", null, null],
    ]);
  });

  test("names the file and the line of a bad row, or skips it", async () => {
    write("bad.txt", "1\t2\nx\t3\n4\t0\n");
    await db.query(`CREATE DOMAIN positive AS int CHECK (VALUE > 0);
      CREATE FOREIGN TABLE bad (a int, b positive) SERVER files OPTIONS (filename 'bad.txt')`);
    const where = 'file "bad.txt", COPY bad, line 2, column a: "x"';
    await expect(db.query("SELECT a FROM bad")).rejects.toMatchObject({ code: "22P02", where });
    expect(await codeOf("SELECT b FROM bad")).toBe("23514");
    await db.query("ALTER FOREIGN TABLE bad OPTIONS (ADD on_error 'ignore'), ALTER b TYPE int");
    expect(await rows("SELECT b FROM bad")).toEqual([["2"], ["0"]]);
  });

  test("long enough for worker threads gives each row once", async () => {
    const single = await startServer({ flags: ["--external-dir", directory] });
    try {
      write("long.csv", Array.from({ length: 200_000 }, (_, n) => `${"x".repeat(50)},${n}\n`).join(""));
      const client = await single.connect();
      await client.query(`CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
        CREATE FOREIGN TABLE long (pad text, n int) SERVER files OPTIONS (filename 'long.csv', format 'csv')`);
      expect(await rowsOf(client, "SELECT count(*), sum(n) FROM long")).toEqual([["200000", "19999900000"]]);
      expect(await rowsOf(client, "SELECT count(*) FROM long")).toEqual([["200000"]]);
    } finally {
      await single.stop();
    }
  });

  test("may be of Parquet or Arrow, and shares a file with those who may read no other", async () => {
    write("shops.arrow", await copyOut(db, "COPY shops TO STDOUT (FORMAT arrow)"));
    const guest = await connectAs("guest");
    await db.query(`
      CREATE FOREIGN TABLE prices (price numeric(9, 2), n bigint) SERVER files OPTIONS (filename 'sales.parquet', format 'parquet');
      CREATE FOREIGN TABLE cities (city text) SERVER files OPTIONS (filename 'shops.arrow', format 'arrow')`);
    expect(await rows("TABLE cities ORDER BY 1")).toEqual([["Lima"], ["Oslo"]]);
    expect(await planOf("SELECT price FROM prices WHERE n = 7")).toContain("row groups skipped=4");
    expect(await codeOf("SELECT price FROM prices", guest)).toBe("42501");
    await db.query("GRANT SELECT (price) ON prices TO guest");
    expect(await rowsOf(guest, "SELECT max(price) FROM prices")).toEqual([["102.39"]]);
    expect(await codeOf("SELECT n FROM prices", guest)).toBe("42501");
  });

  test("and a view of a file outlive a crash, and are copied with their database", async () => {
    await db.query("CREATE VIEW kept AS SELECT max(price) FROM read_parquet('sales.parquet')");
    await server.restart("SIGKILL");
    await (await server.connect()).query("CREATE DATABASE copied TEMPLATE postgres");
    db = await server.connect({ ...AS_TEXT, database: "copied" });
    expect(await rows("SELECT count(*), (TABLE kept) FROM visits")).toEqual([["3", "102.39"]]);
  });
});
