import { beforeAll, expect, test } from "@jest/globals";
import { loadParser, parseStatements } from "../../planner/parser/parse.js";
import { liftLiterals } from "./lift.js";
import { scanLiterals } from "./scanner.js";

beforeAll(loadParser);

const valuesIn = (text) => scanLiterals(text)?.literals.map(({ kind, value }) => `${kind} ${value}`);

function liftedValues(text) {
  const { literals } = scanLiterals(text);
  const { lifted } = liftLiterals(parseStatements(text)[0].node, text, literals, () => true);
  return lifted
    .toSorted((a, b) => a - b)
    .map((index) => literals[index].value)
    .join(" ");
}

test("literals are found with their types, and nothing in a name or a comment is one", () => {
  expect(
    valuesIn(
      `SELECT a1, "b'2", 3, 2147483648, 4.50, 'it''s' /* 5 ' */ FROM t$6 -- 7'\n WHERE a = -8 AND b -9 > 0`,
    ),
  ).toEqual(["int4 3", "int8 2147483648", "numeric 4.50", "string it's", "int4 -8", "int4 9", "int4 0"]);
});

test("texts share a key exactly when only values of the same type differ", () => {
  const key = (value) => scanLiterals(`SELECT * FROM t WHERE a = ${value}`).key;
  expect([key("-2147483648"), key("2147483647")]).toEqual([key("1"), key("1")]);
  expect(key("-1 ::text")).not.toBe(key("1 ::text"));
  expect(new Set(["1", "2147483648", "1.0", "'1'", "1 "].map(key)).size).toBe(5);
});

test.each([
  "E'a\\'1'",
  "U&'a'",
  "$$1$$",
  "$1 + 1",
  "1e3",
  "0x1F",
  "1_000",
  ".5",
  "5.",
  "'open",
  '"open 1',
  "1 /* /* */ */",
  "9".repeat(19),
])("the scanner gives up on %s", (spelling) => expect(scanLiterals(`SELECT ${spelling}`)).toBeUndefined());

test.each([
  [
    "SELECT 1, 'é' FROM t WHERE a IN (2, 3) OR NOT c BETWEEN 4 AND d + 5 GROUP BY 6 ORDER BY 7 LIMIT 8",
    "1 é 2 3 4 5 8",
  ],
  [
    "UPDATE t SET a = a + -1, b[2] = 'x', c = 'y'::char(3) WHERE 4 < (SELECT f(5) OVER (ROWS 6 PRECEDING))",
    "-1 x y 4 5",
  ],
  ["INSERT INTO t VALUES (1, now()) ON CONFLICT (a) WHERE b > 2 DO UPDATE SET a = 3", "1 3"],
  ["DELETE FROM t WHERE b = - 1 AND c = 'x'\n'y' AND d = -2::text", "2"],
  ["SELECT a + 1 FROM t GROUP BY ROLLUP (a + 1, a)", ""],
])("of %s only the safe literals are lifted", (text, expected) => {
  expect(liftedValues(text)).toEqual(expected);
});
