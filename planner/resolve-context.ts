import type { ColumnRef, Node } from "@pgsql/types";
import type { Viewer } from "../sql/access/policies.js";
import type { Catalog } from "../sql/catalog/catalog.js";
import type { FileBinding } from "../sql/catalog/definitions.js";
import type { Environment } from "../sql/core/environment.js";
import type { Expr } from "./plan/expr.js";
import type { Range, RangeColumn } from "./resolver/scope.js";

/** What planning may know of the files in the external directory. A path may be a pattern. */
export interface FileCatalog {
  /** Of the first file that matches. `version` differs once that has changed. */
  describeParquet(path: string): FileBinding & { readonly version: string };
  /** Undefined if the files cannot be read. With `isGranted`, the user needs no privilege on files. */
  estimateRows(path: string, format: string, isGranted: boolean): number | undefined;
}

/** What the names and literals in a statement are resolved against. */
export interface ResolveContext {
  readonly catalog: Catalog;
  readonly databaseOid: number;
  /** Schema OIDs, the implicit ones included. */
  readonly searchPath: readonly number[];
  /** Reads literals. One whose meaning depends on it (`'now'`, a time zone) becomes a stable cast, not a Constant. */
  readonly environment: Environment;
  readonly files?: FileCatalog;
  /** Whose policies apply. Left out when a query is only being defined or examined. */
  readonly viewer?: Viewer;
  /** The statement is not part of a definition, so its plan may depend on what the functions that it calls read. */
  readonly inlinesQueries?: boolean;
  /** The server composed the statement for a check of its own, so it needs no privileges and sees every row. */
  readonly isInternal?: boolean;
  /** Told what each expression in the statement's own text resolved to, before any implicit cast of it. */
  readonly observe?: (node: Node, expr: Expr) => void;
  /** Told likewise of each column that a name or a star was found to mean. */
  readonly observeColumn?: (reference: ColumnRef, range: Range, column: RangeColumn) => void;
  /** Told, of the fields of some of GoogleSQL's nodes, how PostgreSQL's dialect would say the same. */
  readonly respell?: (written: object, plain: Node) => void;
}
