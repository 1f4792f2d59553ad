// Follows the renaming of an enum's label in stored SQL text.
//
// The syntax does not say which literals are of the enum, so each one that spells the label is tried:
// it is one if the text no longer resolves when that literal alone is given the new, not yet valid, label.
import { forEachNode } from "../../../planner/parser/nodes.js";
import type { CatalogObject, TypeDefinition } from "../../../sql/catalog/definitions.js";
import { quoteString } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { coerceToColumn } from "../../../planner/resolver/index.js";
import type { Ddl } from "../context.js";
import { resolveSql, subjectIn } from "../expressions.js";
import { resolveDefinition, storedQueryOf } from "../stored-queries.js";
import type { Edit } from "./source-text.js";
import { editSql, rewriteStoredSql } from "./stored-names.js";
import type { SqlForm } from "./stored-sql.js";

/** Resolves `variant` in the place that `sql` has in the object. */
function resolveInPlace(ddl: Ddl, object: CatalogObject, sql: string, form: SqlForm, variant: string): void {
  if (form === "statements") {
    const query = storedQueryOf(object);
    if (query) resolveDefinition(ddl, { ...query, sql: variant });
    return;
  }
  const domain = object.kind === "type" && object.shape.kind === "domain" ? object.shape : undefined;
  const { expr, scope } = resolveSql(ddl, variant, subjectIn(ddl.catalog, object, form));
  const holders =
    "columns" in object
      ? object.columns
      : object.kind === "function"
        ? object.parameters
        : domain
          ? [{ ...domain, ...domain.base }]
          : [];
  const target = holders.find(
    (holder) => holder.defaultSql === sql || ("generatedSql" in holder && holder.generatedSql === sql),
  );
  if (target) coerceToColumn(expr, { name: "", type: target.type, typmod: -1 }, scope);
}

/** Before the type itself is changed. */
export function followLabelRename(ddl: Ddl, type: TypeDefinition, from: string, to: string): void {
  function isRefused(resolve: () => void): boolean {
    try {
      resolve();
      return false;
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      return (
        error.code === SqlState.invalidTextRepresentation && error.message.includes(`enum ${type.name}:`)
      );
    }
  }
  function enumLiterals(tree: unknown, sql: string, form: SqlForm, object: CatalogObject): Edit[] {
    const candidates: Edit[] = [];
    forEachNode(tree, "A_Const", ({ sval, location }) => {
      if (sval && (sval.sval ?? "") === from)
        candidates.push({ location: location!, parts: 1, replacement: quoteString(to) });
    });
    return candidates.filter((edit) =>
      isRefused(() =>
        resolveInPlace(
          ddl,
          object,
          sql,
          form,
          editSql(sql, form, () => [edit]),
        ),
      ),
    );
  }
  rewriteStoredSql(
    ddl,
    () => true,
    (sql, form, object) => editSql(sql, form, (tree) => enumLiterals(tree, sql, form, object)),
  );
}
