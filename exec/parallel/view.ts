// spandrel.workers: this process's worker threads, while it has any.
import { defineSystemTable } from "../../sql/catalog/system-table.js";
import { tableFunction } from "../../sql/core/function.js";
import { int4, int8 } from "../../sql/types/integer.js";
import { record } from "../../sql/types/record.js";
import { text } from "../../sql/types/text.js";
import { pool } from "./pool.js";

const rows = tableFunction({
  schema: "internal",
  name: "spandrel_workers",
  args: [],
  returns: record,
  columns: [
    { name: "worker_id", type: int4, typmod: -1 },
    { name: "state", type: text, typmod: -1 },
    { name: "jobs", type: int8, typmod: -1 },
  ],
  volatility: "volatile",
  run: () => pool.threads.map(({ state, jobsDone }, index) => [index + 1, state, jobsDone]),
});

defineSystemTable({ oid: 13_920, schema: "spandrel", name: "workers", rows });
