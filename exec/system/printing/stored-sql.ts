// The entry to printing: resolves stored SQL with a Printer watching, then prints it.
import type { Node } from "@pgsql/types";
import { LRUCache } from "lru-cache";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import { parseExpression } from "../../../planner/parser/parse.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { newScope, resolveExpression, resolveQuery } from "../../../planner/resolver/index.js";
import { visibleFields } from "../../../planner/resolver/names/row-fields.js";
import type { StoredQuery } from "../../../sql/catalog/definitions.js";
import type { Field, Typed } from "../../../sql/core/type.js";
import { scopeOver, type Subject } from "../../ddl/expressions.js";
import { forDefinitions } from "../../ddl/stored-queries.js";
import { parseQuery, SourceText } from "../../ddl/text/source-text.js";
import { queryAsWritten } from "./as-written.js";
import { columnAliasesFor, joinsByName } from "./column-aliases.js";
import { finished } from "./printed.js";
import { Printer } from "./printer.js";
import { printSelect, Unprintable } from "./select.js";

export interface PrintOptions {
  readonly subject?: Subject;
  /** The type that the value is assigned to. */
  readonly target?: Typed;
  readonly pretty?: boolean;
}

/** Tools print every default and check of a schema, and most of those are a few texts, such as `now()`. */
const trees = new LRUCache<string, Node>({
  maxSize: 16_384,
  sizeCalculation: (_tree, sql) => sql.length,
  memoMethod: (sql) => parseExpression(sql),
});

export function printExpression(
  context: ResolveContext,
  sql: string,
  { subject, target, pretty = false }: PrintOptions,
): string {
  const node = trees.memo(sql);
  const printer = new Printer(context, new SourceText(`SELECT ${sql}`), pretty);
  printer.inDomain = subject !== undefined && "type" in subject;
  printer.qualifies = subject !== undefined && "triggered" in subject;
  resolveExpression(node, scopeOver(printer.observing(), subject));
  return finished(printer.assigned(node, target));
}

export function printQuery(
  context: ResolveContext,
  stored: StoredQuery,
  columns: readonly Field[],
  pretty: boolean,
): string {
  const node = parseQuery(stored.sql);
  const printer = new Printer(forDefinitions(context), new SourceText(stored.sql), pretty);
  const root = newScope(printer.observing(stored.searchPath));
  printer.bindings = stored.bindings;
  printer.fieldsOf = (rowType) => visibleFields(rowType, root);
  if (joinsByName(node)) printer.columnAliases = columnAliasesFor(context.catalog, stored.bindings);
  root.state.surroundings = { bindings: stored.bindings, rowTypes: stored.rowTypes, files: stored.files };
  try {
    resolveQuery(node, root.nested());
    return `${finished(printSelect(printer, fieldsOf(node, "SelectStmt")!, columns))};`;
  } catch (error) {
    if (error instanceof Unprintable) return ` ${queryAsWritten(printer, stored.sql)};`;
    throw error;
  }
}
