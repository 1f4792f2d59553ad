// A whole statement: what the resolver gives, and in the same shape what the rules make of it.
import type { Requirement } from "../../sql/access/definitions.js";
import type { Viewer } from "../../sql/access/policies.js";
import type { FileBinding, RowTypeBinding } from "../../sql/catalog/definitions.js";
import type { TableFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Column } from "./expr.js";
import type { Plan } from "./plan.js";

export interface ResultColumn {
  readonly name: string;
  /** The plan's column. After the rules its type may be the fixed-scale form of numeric, which has numeric's OID. */
  readonly column: Column;
  /** For RowDescription. */
  readonly typmod: number;
  readonly collation?: string;
  readonly origin?: { readonly table: number; readonly columnId: number };
}

export interface Query {
  readonly command: "SELECT" | "INSERT" | "UPDATE" | "DELETE" | "MERGE";
  readonly plan: Plan;
  /** Absent when the statement returns no result set. */
  readonly results?: readonly ResultColumn[];
  readonly parameterTypes: readonly SqlType[];
  /** The OIDs of the tables that it writes or locks rows of. */
  readonly writtenTables: readonly number[];
  /** The OIDs of every catalog object that it uses. */
  readonly dependencies: readonly number[];
  /**
   * After the rules, if estimates depended on parameters: a number that is the same for values that touch
   * about as many rows. The plan is right for any values, but good only for those of its own class.
   */
  readonly sizeClassOf?: (parameters: readonly Value[]) => number;
  /** After the rules: the sizes of the system tables that estimates were made from. */
  readonly keptRowCounts?: ReadonlyMap<TableFunction, number>;
  /** The named row types whose fields it reads. */
  readonly rowTypes?: readonly RowTypeBinding[];
  /** The files that it took columns from, and all that it has seen of files, which may change at any time. */
  readonly files?: readonly FileBinding[];
  readonly fileVersions?: readonly string[];
  /** The privileges that whoever runs it must have. */
  readonly requirements: readonly Requirement[];
  /** Present if it uses a table with row security, and so serves this viewer only. Null if it is not for running. */
  readonly viewer?: Viewer | null;
  /** Every ColumnId in the plan is below this. */
  readonly columnCount: number;
}
