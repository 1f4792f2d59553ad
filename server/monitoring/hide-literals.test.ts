import { expect, test } from "@jest/globals";
import { hideLiterals, hidePasswords, MAX_SHOWN_CHARACTERS } from "./hide-literals.js";

test.each([
  ["SELECT a1, 'x', -1.5e-3, b - 2 FROM t WHERE c = $2", "SELECT a1, $3, $4, b - $5 FROM t WHERE c = $2"],
  ["SELECT  1 -- it's\n /* a /* b */ ' */ , \"it's\"", `SELECT $1 , "it's"`],
  ["SELECT x IN (1, 2, 3), ARRAY['a','b']", "SELECT x IN ($1 /*, ... */), ARRAY[$2 /*, ... */]"],
  [String.raw`SELECT E'a\'b\\', 'c\', 'd''e', U&'f', x'1f'`, "SELECT $1, $2, $3, $4, $5"],
  ["DO $a$ $$ 'x $a$; SELECT a$b$c", "DO $1; SELECT a$b$c"],
  ["SELECT 'never closed", "SELECT $1"],
  ["ALTER ROLE a PASSWORD 'x' LOGIN", "ALTER ROLE a PASSWORD $1"],
  ['ALTER USER a PASSWORD "wrongly quoted"', "ALTER USER a PASSWORD $1"],
  ["CREATE ROLE a PASSWORD not quoted", "CREATE ROLE a PASSWORD $1"],
  ["SELECT password FROM users", "SELECT password FROM users"],
])("%j", (text, shown) => expect(hideLiterals(text)).toBe(shown));

test("GoogleSQL has other quotes", () => {
  const text = String.raw`SELECT "a\"b", r'''c'd''', ${"`e'f`"} # g'`;
  expect(hideLiterals(text, true)).toBe("SELECT $1, $2, `e'f`");
});

test("a long text is cut at the same place whatever its values", () => {
  const insert = (value) => hideLiterals(`INSERT INTO t VALUES ${`(${value}), `.repeat(100_000)}`);
  expect(insert("'a long value'")).toBe(insert(1));
  expect(insert(1).length).toBeLessThan(2 * MAX_SHOWN_CHARACTERS);
});

test("a view hides only texts that may hold a password", () => {
  expect(hidePasswords("SELECT  'a'")).toBe("SELECT  'a'");
  expect(hidePasswords("SELECT crypt('a', b)")).toBe("SELECT crypt($1, b)");
});
