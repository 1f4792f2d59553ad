// The last resort for syntax that has no normalised form: the stored text, with its names brought up to date.
import type { ColumnRef, Node } from "@pgsql/types";
import { forEachNode } from "../../../planner/parser/nodes.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { relationName } from "../../../sql/catalog/visibility.js";
import type { Edit } from "../../ddl/text/source-text.js";
import { editSql } from "../../ddl/text/stored-names.js";
import { boundRelation } from "./from.js";
import { printColumn } from "./nodes.js";
import type { Printer } from "./printer.js";

/** With `keepsNames`, a renamed relation gets its old name as an alias, for the columns that are qualified by it. */
function relationEdits(printer: Printer, tree: unknown, keepsNames: boolean): Edit[] {
  const edits: Edit[] = [];
  forEachNode(tree, "RangeVar", (target) => {
    const relation = boundRelation(printer, target);
    if (!relation) return;
    const alias =
      keepsNames && !target.alias && relation.name !== target.relname
        ? ` ${quoteIdentifier(target.relname!)}`
        : "";
    const parts = [target.catalogname, target.schemaname, target.relname].filter(Boolean).length;
    edits.push({
      location: target.location!,
      parts,
      replacement: relationName(printer.scope, relation) + alias,
    });
  });
  return edits;
}

function columnRefsIn(tree: unknown): ColumnRef[] {
  const references: ColumnRef[] = [];
  forEachNode(tree, "ColumnRef", (reference) => references.push(reference));
  return references;
}

/** The piece is parsed anew to be edited, and has its references in the same order as the node. */
export function expressionAsWritten(printer: Printer, node: Node): string {
  const originals = columnRefsIn(node);
  return editSql(printer.source.expression(node), "expression", (tree) => {
    const columns = columnRefsIn(tree).flatMap(({ location, fields }, position) => {
      const found = printer.columnsOf(originals[position]);
      return found.length === 1
        ? { location: location!, parts: fields!.length, replacement: printColumn(printer, found[0]) }
        : [];
    });
    return [...columns, ...relationEdits(printer, tree, false)];
  });
}

/** Columns stay as they are, since renaming one could rename an output. */
export function queryAsWritten(printer: Printer, sql: string): string {
  return editSql(sql, "statements", (tree) => relationEdits(printer, tree, true));
}
