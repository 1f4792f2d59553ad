// What applications do all day.
import { PSQL_READS, PSQL_WRITES } from "./psql.js";
import { READS } from "./reads.js";
import { WRITES } from "./writes.js";

/** Reads come first: systems make different numbers of attempts, so after a write their data differs. */
export const OPERATIONS = [...READS, ...PSQL_READS, ...WRITES, ...PSQL_WRITES];
