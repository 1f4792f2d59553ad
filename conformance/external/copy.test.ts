import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { errorCodeOf, rowsOf, startServer } from "../harness/server.js";
import { openArrowDuckDb, openDuckDb } from "./duckdb.js";
import { copyIn, copyOut, differences, DUCKDB_TYPES, sampleTable, typesIn } from "./samples.js";

const ROWS = 5000;
const directory = mkdtempSync(join(tmpdir(), "spandrel-formats-"));
const path = join(directory, "data.parquet");
let server;
let db;
let duckdb;
let arrowDuckdb;

beforeAll(async () => {
  [server, duckdb, arrowDuckdb] = await Promise.all([startServer(), openDuckDb(), openArrowDuckDb()]);
  db = await server.connect({ types: { getTypeParser: () => String } });
  await db.query(`${sampleTable("samples", "spandrel", ROWS)}; CREATE TABLE loaded (LIKE samples)`);
  for (const other of [duckdb, arrowDuckdb]) await other.query(sampleTable("samples", "duckdb", ROWS));
});

afterAll(async () => {
  await server.stop();
  for (const other of [duckdb, arrowDuckdb]) other.close();
  rmSync(directory, { recursive: true });
});

async function expectLoadsSamples(format, data) {
  await db.query("TRUNCATE loaded");
  await copyIn(db, `COPY loaded FROM STDIN (FORMAT ${format})`, data);
  expect(await rowsOf(db, differences("loaded", "samples"))).toEqual([]);
}

async function parquetOf(query, options = "") {
  await duckdb.query(`COPY (${query}) TO '${path}' (FORMAT parquet ${options})`);
  return readFileSync(path);
}

/** The rows of a new table with these columns, once the data is in it. */
async function load(columns, format, data, list = "") {
  await db.query(`DROP TABLE IF EXISTS target; CREATE TABLE target (${columns})`);
  await copyIn(db, `COPY target ${list} FROM STDIN (FORMAT ${format})`, data);
  return rowsOf(db, "SELECT * FROM target");
}

describe("beside DuckDB", () => {
  test.each([
    "",
    ", COMPRESSION gzip, ROW_GROUP_SIZE 700",
    ", COMPRESSION brotli",
    ", COMPRESSION uncompressed",
  ])("our Parquet reads equal there, and here (FORMAT parquet%s)", async (options) => {
    const data = await copyOut(db, `COPY samples TO STDOUT (FORMAT parquet${options})`);
    writeFileSync(path, data);
    expect(await duckdb.query(typesIn(`'${path}'`))).toEqual(DUCKDB_TYPES);
    expect(await duckdb.query(differences(`'${path}'`, "samples"))).toEqual([]);
    await expectLoadsSamples("parquet", data);
  });

  test("the statistics that we write let DuckDB skip no row that it wants", async () => {
    const ordered = "SELECT * FROM samples ORDER BY n % 60";
    writeFileSync(
      path,
      await copyOut(db, `COPY (${ordered}) TO STDOUT (FORMAT parquet, ROW_GROUP_SIZE 100)`),
    );
    const conditions = ["price = 0.10", "tiny < 0", "huge = -1", "big > 9007199254740992", "note > 'x'"];
    for (const condition of [
      ...conditions,
      "day < '1970-01-01'",
      "id > '80000000-0000-0000-0000-000000000000'",
    ]) {
      const count = (source) => duckdb.query(`SELECT count(*) FROM ${source} WHERE ${condition}`);
      expect(await count(`'${path}'`)).toEqual(await count("samples"));
    }
  });

  test.each([
    "",
    ", COMPRESSION zstd, ROW_GROUP_SIZE 2048",
    ", COMPRESSION gzip, DICTIONARY_SIZE_LIMIT 1",
    ", COMPRESSION lz4_raw, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 1",
    ", COMPRESSION brotli, PARQUET_VERSION v2",
  ])("its Parquet reads equal here (FORMAT parquet%s)", async (options) => {
    await expectLoadsSamples("parquet", await parquetOf("FROM samples", options));
  });

  test("our Arrow reads equal there, and here", async () => {
    const data = await copyOut(db, "COPY samples TO STDOUT (FORMAT arrow, ROW_GROUP_SIZE 1500)");
    arrowDuckdb.load("ours", data);
    expect(await arrowDuckdb.query(typesIn("ours"))).toEqual(DUCKDB_TYPES);
    expect(await arrowDuckdb.query(differences("ours", "samples"))).toEqual([]);
    await expectLoadsSamples("arrow", data);
  });

  test("its Arrow reads equal here", () => expectLoadsSamples("arrow", arrowDuckdb.arrowOf("FROM samples")));

  test.each(["parquet", "arrow"])(
    "its unsigned, enum and nested columns are read from %s",
    async (format) => {
      const query = `SELECT 255::utinyint a, 4294967295::uinteger b, 18446744073709551615::ubigint c,
      'y'::enum('x', 'y') d, {'__proto__': 1.50::decimal(4, 2), 'b': [{'c': NULL::int}, NULL]} e,
      MAP {1: ['one'], 2: []} f, [[1, 2], [3, 4]] g, {'x': 1, 'y': 'a b'} h, '1960-01-02 03:04:05'::timestamp_s i`;
      await db.query("DROP TYPE IF EXISTS pair CASCADE; CREATE TYPE pair AS (y text, x int)");
      const data = format === "arrow" ? arrowDuckdb.arrowOf(query) : await parquetOf(query);
      const columns = "a int2, b int8, c numeric, d text, e jsonb, f jsonb, g int[], h pair, i timestamp";
      expect(await load(columns, format, data)).toEqual([
        [
          "255",
          "4294967295",
          "18446744073709551615",
          "y",
          '{"b": [{"c": null}, null], "__proto__": 1.50}',
          '{"1": ["one"], "2": []}',
          "{{1,2},{3,4}}",
          '("a b",1)',
          "1960-01-02 03:04:05",
        ],
      ]);
    },
  );
});

describe.each(["parquet", "arrow"])("COPY in %s", (format) => {
  const fileOf = (query) => copyOut(db, `COPY (${query}) TO STDOUT (FORMAT ${format})`);
  const failure = (work) =>
    work.then(
      () => undefined,
      ({ code, message, where }) => [code, message, where],
    );

  test("no rows make a file that loads", async () => {
    expect(await load("a int, b text[]", format, await fileOf("SELECT 1 a, '{}'::text[] b LIMIT 0"))).toEqual(
      [],
    );
  });

  test("what the format's own type cannot hold comes back exactly all the same", async () => {
    const values = [
      "1e50",
      "NaN",
      "-1 mons +2 days 00:00:00.000001",
      "infinity",
      "[1,5)",
      "01:02:03+04",
      '{"a":  1}',
    ];
    const types = ["numeric", "numeric", "interval", "interval", "int4range", "timetz", "json"];
    const query = `SELECT ${values.map((value, n) => `'${value}'::${types[n]} c${n}`).join()}`;
    const columns = types.map((type, n) => `c${n} ${type}`).join();
    expect(await load(columns, format, await fileOf(query))).toEqual(await rowsOf(db, query));
  });

  test("a numeric without a scale gets the greatest that its values have, however late that comes", async () => {
    const query = "SELECT CASE n WHEN 3 THEN 1e-20 ELSE n END AS x FROM generate_series(1, 3) n";
    const data = await copyOut(db, `COPY (${query}) TO STDOUT (FORMAT ${format}, ROW_GROUP_SIZE 1)`);
    const zeros = "0".repeat(19);
    expect(await load("x numeric", format, data)).toEqual([
      [`1.0${zeros}`],
      [`2.0${zeros}`],
      [`0.${zeros}1`],
    ]);
  });

  test("what cannot be written is refused", async () => {
    expect(await errorCodeOf(fileOf("SELECT 'NaN'::numeric(5, 2)"))).toBe("22003");
    expect(await errorCodeOf(fileOf("SELECT '294276-01-01'::timestamp"))).toBe("22008");
    expect(await errorCodeOf(fileOf("SELECT '{{1},{2}}'::int[]"))).toBe("0A000");
    expect(await errorCodeOf(fileOf("SELECT 1 a, 2 a"))).toBe("42701");
  });

  test("columns go by name, or by position where names say nothing", async () => {
    const data = await fileOf(`SELECT 1 AS "A", 2 AS b`);
    expect(await load("b int, a int", format, data)).toEqual([["2", "1"]]);
    expect(await load("x int, y int", format, data)).toEqual([["1", "2"]]);
    expect(await load("b int, c int DEFAULT 3", format, data, "(b)")).toEqual([["2", "3"]]);
    expect(await failure(load("b int, c int", format, data))).toContain('the file has no column "c"');
    expect(await failure(load("b int", format, data))).toContain('the file has an extra column "A"');
  });

  test("values are converted as in an assignment, and an error names the row", async () => {
    const data = await fileOf("SELECT n * 20000 AS a, '2020-01-0' || n AS b FROM generate_series(1, 2) n");
    expect((await load("a numeric(8, 1), b date", format, data))[1]).toEqual(["40000.0", "2020-01-02"]);
    expect(await failure(load("a int2, b text", format, data))).toEqual([
      "22003",
      "smallint out of range",
      "COPY target, row 2, column a",
    ]);
    expect(await errorCodeOf(load("a int, b varchar(3)", format, data))).toBe("22001");
    expect(await errorCodeOf(load("a date, b text", format, data))).toBe("42804");
    expect(await errorCodeOf(load("a int CHECK (a < 30000), b text", format, data))).toBe("23514");
  });

  test("a file that is cut short, empty or of another format loads nothing", async () => {
    const data = await fileOf("SELECT n FROM generate_series(1, 1000) n");
    for (const bad of [data.subarray(0, -20), Buffer.of(), Buffer.from("n\n1\n2\n3\n4\n5\n6\n")])
      expect(await errorCodeOf(load("n int", format, bad))).toBe("22P04");
    expect(await rowsOf(db, "SELECT * FROM target")).toEqual([]);
  });

  test("the options of other formats are refused", async () => {
    for (const option of [
      "HEADER",
      "DELIMITER ','",
      "ENCODING 'latin1'",
      "ROW_GROUP_SIZE 0",
      "COMPRESSION zstd",
    ])
      expect(await errorCodeOf(db.query(`COPY samples TO STDOUT (FORMAT ${format}, ${option})`))).toMatch(
        /^(42601|0A000|22023)$/,
      );
  });
});

test("nanoseconds are rounded with a warning", async () => {
  const notices = [];
  db.on("notice", ({ message }) => notices.push(message));
  const data = await parquetOf("SELECT '1969-12-31 23:59:59.999998501'::timestamp_ns AS t");
  expect(await load("t timestamp", "parquet", data)).toEqual([["1969-12-31 23:59:59.999999"]]);
  expect(notices).toContain("nanoseconds in the file were rounded to microseconds");
});

test("an Arrow file may be compressed with LZ4", async () => {
  const require = createRequire(import.meta.url);
  const { CompressionType, setCompressionCodec, tableFromArrays, tableToIPC } =
    await import("@uwdata/flechette/src/index.js");
  const codec = CompressionType.LZ4_FRAME;
  setCompressionCodec(codec, {
    encode: (bytes) => require("lz4-napi").compressFrameSync(Buffer.from(bytes)),
  });
  const table = tableFromArrays({ n: Array.from({ length: 50_000 }, (_, n) => (n % 10) + 0.5) });
  await load("n float8", "arrow", tableToIPC(table, { format: "file", codec }));
  expect(await rowsOf(db, "SELECT count(*), sum(n) FROM target")).toEqual([["50000", "250000"]]);
});
