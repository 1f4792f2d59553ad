// The package's `spandrel/client`.
export type { Change, ChangeOptions } from "./changes.js";
export { ClientError } from "./errors.js";
export type { LoadOptions } from "./load.js";
export type { NodeDescription, PoolOptions } from "./options.js";
export { Pool } from "./pool.js";
export type { StreamOptions } from "./stream.js";
export type { Transaction, TransactionOptions } from "./transaction.js";
