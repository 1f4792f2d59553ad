import { afterAll, beforeAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { startServer } from "../harness/server.js";
import { transcribe } from "../harness/transcript.js";

const NUMBERS = ["0", "1", "2", "-3", "7", "40000", "-2147483648"];
const DECIMALS = ["1.5", "2.25", "-0.005", "100.0", "3.000"];
const STRINGS = [
  "'1'",
  "'7'",
  "'ab'",
  "'a%'",
  "''",
  "'it''s'",
  "'2024-02-29'",
  "'toolong'",
  "'{1,2}'",
  "' 2 '",
];
/** `#` is a whole number, `~` a decimal, and `?` a string. */
const SHAPES = [
  "SELECT id, #, ?, price * ~ FROM items WHERE id = # OR id > # ORDER BY 1 LIMIT #",
  "SELECT id, small FROM items WHERE small IN (#, #) OR price < ~ ORDER BY # , id",
  "SELECT id FROM items WHERE code = ? OR code LIKE ? OR id = ? ORDER BY id",
  "SELECT ?::date, ?::varchar(2), #::text, interval ? year",
  "SELECT id FROM items WHERE id = ANY (?) AND (small + #) / # > 0 ORDER BY id",
  "SELECT small + #, count(*) FROM items GROUP BY small + # ORDER BY 1",
  "SELECT coalesce(nullif(small, #), ~), CASE WHEN id > # THEN ? ELSE code END, round(price, #) FROM items WHERE id = 2",
  "SELECT json_build_object(?, #), concat(?, ~), ARRAY[#, ~], ROW(#, ?)",
  "BEGIN; INSERT INTO items VALUES (# + 10, #, ~, ?) RETURNING *; UPDATE items SET price = price + ~ WHERE id = # RETURNING price; ROLLBACK",
];

let server;
beforeAll(async () => (server = await startServer()));
afterAll(() => server.stop());

test("a query that shares its plan with others answers as it does when planned for itself", async () => {
  const db = await server.connect();
  await db.query(`CREATE TABLE items (id int PRIMARY KEY, small smallint, price numeric(6, 2), code char(3));
    INSERT INTO items VALUES (1, 1, 1.5, 'ab'), (2, 7, 2.25, '7'), (3, NULL, 100, ''), (7, -3, 0, 'a%')`);
  const choices = fc.sample(fc.nat(1000), { seed: 4, numRuns: 5000 });
  const pick = (values) => values[choices.pop() % values.length];
  async function answer(sql) {
    const lines = await transcribe(db, sql, { types: true });
    if (sql.startsWith("BEGIN")) await db.query("ROLLBACK");
    return [sql.replace("/* /* */ */", ""), ...lines];
  }
  for (const shape of SHAPES) {
    for (let round = 0; round < 40; round++) {
      const sql = shape.replace(/[#~?]/g, (mark) =>
        pick(mark === "#" ? NUMBERS : mark === "~" ? DECIMALS : STRINGS),
      );
      // The scanner gives up on a nested comment.
      expect(await answer(sql)).toEqual(await answer(`${sql}/* /* */ */`));
    }
  }
});
