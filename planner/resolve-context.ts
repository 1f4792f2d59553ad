import type { Catalog } from "../sql/catalog/catalog.js";
import type { Environment } from "../sql/core/environment.js";

/** What the names and literals in a statement are resolved against. */
export interface ResolveContext {
  readonly catalog: Catalog;
  readonly databaseOid: number;
  /** Schema OIDs, the implicit ones included. */
  readonly searchPath: readonly number[];
  /** Reads literals. One whose meaning depends on it (`'now'`, a time zone) becomes a stable cast, not a Constant. */
  readonly environment: Environment;
}
