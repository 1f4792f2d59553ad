// Files that claim far more than they hold. Each would exhaust the memory of a reader that believed it, or stall it.
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { rowsOf, startServer } from "../harness/server.js";
import { copyIn, copyOut } from "./samples.js";

const MAGIC = Buffer.from("PAR1");
const HUGE_VARINT = [0xfe, 0xff, 0xff, 0xff, 0x07];
let server;
let db;

beforeAll(async () => {
  server = await startServer({
    flags: ["--memory", "256MB"],
    variables: { NODE_OPTIONS: "--max-old-space-size=400" },
  });
  db = await server.connect();
  await db.query("CREATE TABLE target (a text)");
});
afterAll(() => server.stop());

/** Of one required column `a`. Each page is a header and a body. */
function parquet(element, rows, pages, codec = "UNCOMPRESSED") {
  const writer = new ByteWriter();
  writer.appendBytes(MAGIC);
  for (const [header, body] of pages) {
    writePageHeader(writer, {
      uncompressed_page_size: body.length,
      compressed_page_size: body.length,
      ...header,
    });
    writer.appendBytes(Uint8Array.from(body));
  }
  const [count, size] = [BigInt(rows), BigInt(writer.offset)];
  const sizes = { total_uncompressed_size: size, total_compressed_size: size, data_page_offset: 4n };
  const chunk = {
    type: element.type,
    encodings: [],
    path_in_schema: ["a"],
    codec,
    num_values: count,
    ...sizes,
  };
  writeMetadata(writer, {
    version: 1,
    schema: [
      { name: "root", num_children: 1 },
      { name: "a", repetition_type: "REQUIRED", ...element },
    ],
    num_rows: count,
    row_groups: [
      { columns: [{ file_offset: 0n, meta_data: chunk }], total_byte_size: size, num_rows: count },
    ],
  });
  writer.appendBytes(MAGIC);
  return writer.getBytes();
}

const dataPage = (count, encoding, body, more = {}) => [
  {
    type: "DATA_PAGE",
    data_page_header: {
      num_values: count,
      encoding,
      definition_level_encoding: "RLE",
      repetition_level_encoding: "RLE",
    },
    ...more,
  },
  body,
];
const dictionaryPage = (count, body) => [
  { type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: count, encoding: "PLAIN" } },
  body,
];

const INTEGERS = { type: "INT32" };
const SEVEN = [7, 0, 0, 0];
const coded = (codes) =>
  parquet(INTEGERS, 1, [dictionaryPage(1, SEVEN), dataPage(1, "RLE_DICTIONARY", codes)]);

function withFooter(bytes) {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(bytes.length);
  return Buffer.concat([MAGIC, Buffer.from(bytes), length, MAGIC]);
}

const load = (format, data) => copyIn(db, `COPY target FROM STDIN (FORMAT ${format})`, data);

test("the files of these tests load while they are honest", async () => {
  await load("parquet", coded([1, 2, 0]));
  expect(await rowsOf(db, "DELETE FROM target RETURNING a")).toEqual([["7"]]);
});

function replaced(file, hex, otherHex) {
  const bytes = Buffer.from(file);
  bytes.write(otherHex, bytes.indexOf(hex, 0, "hex"), "hex");
  return bytes;
}

test.each([
  ["size", "150415081508", "150416081608"],
  ["count", "4c1502", "4c1602"],
])("a page's %s may be stored as a wider integer", async (_, hex, wider) => {
  await load("parquet", replaced(coded([1, 2, 0]), hex, wider));
  expect(await rowsOf(db, "DELETE FROM target RETURNING a")).toEqual([["7"]]);
});

test("an INT96 timestamp, as Spark writes it, is exact", async () => {
  const value = Buffer.alloc(12);
  value.writeBigInt64LE(86_399_999_999_000n);
  value.writeInt32LE(2_440_587, 8);
  await load("parquet", parquet({ type: "INT96" }, 1, [dataPage(1, "PLAIN", value)]));
  expect(await rowsOf(db, "DELETE FROM target RETURNING a")).toEqual([["1969-12-31 23:59:59.999999"]]);
});

test.each([
  [
    "lists of 30 million lists",
    () => withFooter([0x19, ...Array(50).fill([0xf9, 0x80, 0x87, 0xa7, 0x0e]).flat()]),
    "22P04",
    "is damaged",
  ],
  ["a number for a name", () => replaced(coded([1, 2, 0]), "180161", "158000"), "22P04", "name is not text"],
  ["a run of a billion codes", () => coded([1, ...HUGE_VARINT, 0]), "22P04", "a run of values"],
  ["a code outside its dictionary", () => coded([1, 2, 1]), "22P04", "not in its dictionary"],
  [
    "a wrong checksum",
    () => parquet(INTEGERS, 1, [dataPage(1, "PLAIN", SEVEN, { crc: 1 })]),
    "22P04",
    "checksum",
  ],
  [
    "a page of a billion values",
    () => parquet(INTEGERS, 1e9, [dataPage(1e9, "PLAIN", SEVEN)]),
    "54000",
    "values in a page",
  ],
  [
    "a page of a gigabyte",
    () =>
      parquet(
        INTEGERS,
        1,
        [dataPage(1, "PLAIN", gzipSync("a"), { uncompressed_page_size: 2 ** 30 })],
        "GZIP",
      ),
    "54000",
    "open at once",
  ],
  [
    "a page that is larger than it says",
    () =>
      parquet(
        INTEGERS,
        1,
        [dataPage(1, "PLAIN", gzipSync(Buffer.alloc(1e7)), { uncompressed_page_size: 4 })],
        "GZIP",
      ),
    "22P04",
    "damaged",
  ],
  [
    "a negative count of miniblocks",
    () =>
      parquet(INTEGERS, 2, [
        dataPage(2, "DELTA_BINARY_PACKED", [8, 0xff, 0xff, 0xff, 0xff, 0x0f, 2, 0, 0, 0]),
      ]),
    "22P04",
    "a block of differences",
  ],
  [
    "a dictionary of eight million decimals",
    () =>
      parquet({ type: "FIXED_LEN_BYTE_ARRAY", type_length: 1, converted_type: "DECIMAL", precision: 2 }, 1, [
        dictionaryPage(8e6, Buffer.alloc(8e6)),
      ]),
    "53200",
    "out of memory",
  ],
  [
    "text that is not UTF-8",
    () =>
      parquet({ type: "BYTE_ARRAY", converted_type: "UTF8" }, 2, [
        dataPage(2, "PLAIN", [1, 0, 0, 0, 0xc3, 1, 0, 0, 0, 0xa9, 0, 0, 0, 0]),
      ]),
    "22021",
    "invalid byte sequence",
  ],
])("Parquet with %s is refused", async (_, make, code, message) => {
  await expect(load("parquet", make())).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

test("Arrow with any of its lengths made huge is loaded or refused", async () => {
  const data = await copyOut(db, "COPY (SELECT ARRAY['x', 'y'] AS a) TO STDOUT (FORMAT arrow)");
  const outcomes = new Set();
  for (let at = 0; at < data.length; at += 4) {
    const changed = Buffer.from(data);
    changed.writeInt32LE(30_000_000, at);
    outcomes.add(await load("arrow", changed).catch(({ code }) => code));
  }
  outcomes.delete(undefined);
  expect([...outcomes].filter((code) => !/^(22|54|0A)/.test(code))).toEqual([]);
  expect(outcomes).toContain("22P04");
});

test("a COPY that fails gives back the disk that it took", async () => {
  const data = await copyOut(
    db,
    "COPY (SELECT md5(n::text) AS a FROM generate_series(1, 9000) n) TO STDOUT (FORMAT arrow)",
  );
  await db.query("CREATE TABLE refusing (a text CHECK (a = '')); SET temp_file_limit = '500kB'");
  for (let attempt = 0; attempt < 3; attempt++)
    await expect(copyIn(db, "COPY refusing FROM STDIN (FORMAT arrow)", data)).rejects.toMatchObject({
      code: "23514",
    });
});
