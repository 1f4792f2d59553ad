// Kills the leader of a table's group and deletes its folder, under a writer and an open query.
import { rmSync } from "node:fs";
import type pg from "pg";
import Cursor from "pg-cursor";
import type { System } from "../systems/system.js";
import { connectClient } from "../systems/wire.js";

/** More than a reply and the sockets' buffers hold, so that the query has to ask again. */
const WIDE_ROWS = 200_000;
const WRITES_AROUND = 50;
const MAY_FAIL_WITH = ["40001", "08007"];

/** Gives the longest pause between two commits, in seconds. Throws if a commit or the query is lost. */
export async function measureFailover(system: System): Promise<number> {
  await system.query(`CREATE TABLE events (id int PRIMARY KEY, filler text);
    INSERT INTO events SELECT -id, repeat(md5(id::text), 4) FROM generate_series(1, ${WIDE_ROWS}) id`);
  const [[pid, folder]] = await system.query(`SELECT pid, data_dir FROM spandrel.nodes
    JOIN spandrel.shards USING (node_id) WHERE table_name = 'events'`);
  const [reader, writer] = [await connectClient(system.url!), await connectClient(system.url!)];
  const cursor = reader.query(new Cursor("SELECT * FROM events"));
  await cursor.read(1);

  const acknowledged: number[] = [];
  let longestMs = 0;
  let last = performance.now();
  for (let id = 0; acknowledged.length < 2 * WRITES_AROUND; id++) {
    if (id === WRITES_AROUND) {
      process.kill(Number(pid), "SIGKILL");
      rmSync(folder!, { recursive: true, maxRetries: 3 });
    }
    try {
      await writer.query("INSERT INTO events VALUES ($1)", [id]);
    } catch (error) {
      if (MAY_FAIL_WITH.includes((error as pg.DatabaseError).code!)) continue;
      throw error;
    }
    acknowledged.push(id);
    longestMs = Math.max(longestMs, performance.now() - last);
    last = performance.now();
  }

  const rest = await cursor.read(WIDE_ROWS);
  const [[found]] = await system.query(`SELECT count(*) FROM events WHERE id IN (${acknowledged.join()})`);
  if (rest.length !== WIDE_ROWS - 1) throw new Error("a query lost rows with its leader");
  if (Number(found) !== acknowledged.length) throw new Error("commits were lost with their leader");
  return longestMs / 1000;
}
