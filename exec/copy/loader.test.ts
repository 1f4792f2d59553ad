import { beforeAll, describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { loadParser, parseStatements } from "../../planner/parser/parse.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { batchFromRows, rowsOf } from "../../sql/data/batch.js";
import { date } from "../../sql/datetime/types.js";
import { Wait } from "../../sql/tasks/task.js";
import { storedType } from "../../sql/types/fixed.js";
import { int2, int4, int8 } from "../../sql/types/integer.js";
import { numeric, numericTypmod } from "../../sql/types/numeric.js";
import { bpchar, text, varchar } from "../../sql/types/text.js";
import { ByteWriter } from "./byte-writer.js";
import { CopyLoader } from "./loader.js";
import { readCopyOptions } from "./options.js";
import { copyWriter } from "./writer.js";

beforeAll(loadParser);

const column = (name, type, typmod = -1) => ({ name, type, typmod });
const PEOPLE = [column("id", int4), column("name", text)];
const optionsOf = (sql) =>
  readCopyOptions(parseStatements(`COPY t FROM STDIN (${sql})`)[0].node.CopyStmt.options, "FROM");

function load(columns, options, input, chunkBytes = Infinity) {
  let rest = Buffer.from(input);
  const source = {
    environment: DEFAULT_ENVIRONMENT,
    *nextChunk() {
      const chunk = rest.subarray(0, chunkBytes);
      rest = rest.subarray(chunk.length);
      return chunk.length > 0 ? chunk : undefined;
    },
  };
  const loader = new CopyLoader({ name: "t", columns }, columns, optionsOf(options), source);
  return [...loader.batches()].flatMap((item) => (item instanceof Wait ? [] : rowsOf(item)));
}

function failure(columns, options, input) {
  try {
    return load(columns, options, input);
  } catch ({ code, message, fields }) {
    return { code, message, ...fields };
  }
}

function dump(columns, options, rows) {
  const names = columns.map(({ name }) => name);
  const writer = copyWriter(names, columns.map(storedType), optionsOf(options), DEFAULT_ENVIRONMENT);
  const output = new ByteWriter(16);
  const batch = batchFromRows(rows, columns.length);
  output.append(writer.header ?? Buffer.alloc(0));
  for (let row = 0; row < rows.length; row++) writer.writeRow(output, batch, row);
  output.append(writer.trailer ?? Buffer.alloc(0));
  return output.bytes.subarray(0, output.length);
}

const FORMATS = [
  "FORMAT text",
  "DELIMITER '|', NULL 'x'",
  "FORMAT csv, HEADER match",
  "FORMAT csv, QUOTE '''', ESCAPE '\\'",
  "FORMAT binary",
];

describe.each(FORMATS)("with %s", (options) => {
  const columns = [column("a", text), column("n", int8), column("b", text)];
  const awkward = fc.option(
    fc.string({ unit: fc.constantFrom(...Array.from("a \t\r\n\\.N,|\"'é😀")), maxLength: 6 }),
  );
  const rowsWithAwkwardText = fc.array(fc.tuple(awkward, fc.option(fc.maxSafeInteger()), awkward), {
    maxLength: 5,
  });

  test("what is written reads back the same, however it is cut into chunks", () => {
    const property = fc.property(rowsWithAwkwardText, fc.integer({ min: 1, max: 30 }), (rows, chunkBytes) => {
      expect(load(columns, options, dump(columns, options, rows), chunkBytes)).toEqual(rows);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test("a row may span the points at which the input is parsed", () => {
    const rows = [1, 2, 3].map((n) => ['é"\n\\'.repeat(100_000), n, "x".repeat(n + 1)]);
    expect(load(columns, options, dump(columns, options, rows), 65_521)).toEqual(rows);
  });
});

test.each(["FORMAT text", "FORMAT csv, DELIMITER E'\\t'"])(
  "line ends and a byte-order mark change nothing with %s",
  (options) => {
    const clean = "id\tname\n1\tAda\n2\tÉmile\n";
    for (const variant of [
      clean,
      clean.trimEnd(),
      `\ufeff${clean}`,
      clean.replaceAll("\n", "\r\n"),
      clean.replaceAll("\n", "\r"),
    ]) {
      expect(load(PEOPLE, `${options}, HEADER match`, variant)).toEqual([
        [1, "Ada"],
        [2, "Émile"],
      ]);
    }
  },
);

test("the loops over bytes agree with each type's own input function", () => {
  const columns = [
    ...[int2, int4, int8, date].map((type) => column("c", type)),
    ...[numericTypmod(4, 2), numericTypmod(3, 0), numericTypmod(30, 3)].map((typmod) =>
      column("c", numeric, typmod),
    ),
    ...[varchar, bpchar].map((type) => column("c", type, 4 + 5)),
  ];
  const spelling = fc.oneof(
    fc.string({ unit: fc.constantFrom(..."0019-.+ é".split("")), maxLength: 7 }),
    fc.stringMatching(/^-?\d{1,20}(\.\d{0,4})?$/),
    fc.stringMatching(/^20\d\d-[01]\d-[0-3]\d$/),
  );
  function expected(target, field) {
    const type = storedType(target);
    try {
      const value = type.parse(field, DEFAULT_ENVIRONMENT);
      return [[target.typmod < 0 ? value : type.modifier.apply(value, target.typmod, false)]];
    } catch ({ code }) {
      return expect.objectContaining({ code });
    }
  }
  const property = fc.property(fc.constantFrom(...columns), spelling, (target, field) => {
    expect(failure([target], "FORMAT text", `${field}\n`)).toEqual(expected(target, field));
  });
  fc.assert(property, { seed: 2, numRuns: 1500 });
});

test("escapes may spell any byte, and the result must still be UTF-8", () => {
  expect(load(PEOPLE, "FORMAT text", "1\t\\xc3\\251\\x\\7z\\\t\\\\N\n\\.\nignored")).toEqual([
    [1, "éx\x07z\t\\N"],
  ]);
  expect(failure(PEOPLE, "FORMAT text", "1\ta\n2\t\\xc3\n")).toMatchObject({
    code: "22021",
    where: "COPY t, line 2, column name",
  });
});

test("another encoding is converted", () => {
  expect(load(PEOPLE, "ENCODING 'WIN1252'", Buffer.from("1\t\x80\xe9\n", "latin1"))).toEqual([[1, "€é"]]);
});

test("the first bad line is the one reported, counting the lines within quotes", () => {
  const columns = [...PEOPLE, column("age", int2)];
  expect(failure(columns, "FORMAT csv", '1,"a\nb",1\n2,c,old\nx,d,1\n3\n')).toMatchObject({
    code: "22P02",
    where: 'COPY t, line 3, column age: "old"',
  });
});

test.each([
  ["FORMAT csv", "1;Ada\n", "The fields seem to be separated by ';'. Add (DELIMITER ';')."],
  ["FORMAT text", "1,Ada\n", "The fields seem to be separated by ','. Add (FORMAT csv, DELIMITER ',')."],
  ["FORMAT csv", "ID,Name\n1,Ada\n", "The first line looks like a header. Add the option HEADER."],
  ["FORMAT csv", "1,Ada\n\n", "The line is empty. Remove it."],
  ["FORMAT csv", "NULL,Ada\n", "To read it as NULL, add the option NULL 'NULL'."],
])("with %s, %j gets a hint", (options, input, hint) => {
  expect(failure(PEOPLE, options, input).hint).toBe(hint);
});

test("ON_ERROR skips bad values up to its limit, but not a bad shape", () => {
  expect(load(PEOPLE, "ON_ERROR ignore", "x\ta\n2\tb\ny\tc\n")).toEqual([[2, "b"]]);
  expect(failure(PEOPLE, "ON_ERROR ignore, REJECT_LIMIT 1", "x\ta\n2\tb\ny\tc\n").code).toBe("22P02");
  expect(failure(PEOPLE, "ON_ERROR ignore", "1\n").code).toBe("22P04");
});

test("a binary file that is cut short is refused", () => {
  const whole = dump(PEOPLE, "FORMAT binary", [[1, "Ada"]]);
  for (const length of [0, 5, 15, 22, whole.length - 3]) {
    expect(failure(PEOPLE, "FORMAT binary", whole.subarray(0, length)).code).toBe("22P04");
  }
});
