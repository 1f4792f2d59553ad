// Sixty buyers want two seats each, all at once, and there are a hundred seats.
import pg from "pg";
import { start } from "spandrel";
import { addShow, buy, migrate, SoldOut, takings } from "./box-office.js";

const database = process.env.DATABASE_URL ? undefined : await start();
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL || database.url });
// An idle connection that the server ends is reported here, and the pool replaces it.
pool.on("error", () => {});

try {
  await migrate(pool);
  const show = await addShow(pool, "The Tempest", 100, "20.00");
  const purchases = await Promise.allSettled(
    Array.from({ length: 60 }, (_, n) => buy(pool, show, `buyer ${n}`, 2)),
  );
  const refusals = purchases.filter(({ status }) => status === "rejected").map(({ reason }) => reason);
  for (const refusal of refusals) if (!(refusal instanceof SoldOut)) throw refusal;

  const { sold, buyers, total } = await takings(pool, show);
  console.log(`Sold ${sold} seats to ${buyers} buyers for ${total}, and turned ${refusals.length} away.`);
} finally {
  await pool.end();
  await database?.stop();
}
