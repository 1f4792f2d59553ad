import { expect, test } from "@jest/globals";
import { addShow, buy, SoldOut, takings } from "../box-office/box-office.js";
import { useDatabase } from "./database.js";

const database = useDatabase();

test("the best seats go first, at their own price", async () => {
  const show = await addShow(database.pool, "Hamlet", 12, "10.00");
  expect(await buy(database.pool, show, "Ada", 11)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect(await takings(database.pool, show)).toEqual({ sold: 11, buyers: 1, total: "160.00" });
});

test("a party that does not fit buys nothing", async () => {
  const show = await addShow(database.pool, "Macbeth", 2, "10.00");
  await expect(buy(database.pool, show, "Grace", 3)).rejects.toThrow(SoldOut);
  expect((await takings(database.pool, show)).sold).toBe(0);
});

test("no test sees another's shows", async () => {
  expect(await addShow(database.pool, "Othello", 1, "10.00")).toBe(1);
});
