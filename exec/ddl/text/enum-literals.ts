// Follows the renaming of an enum's label in stored SQL text.
//
// The syntax does not say which literals are of the enum, so each one that spells the label is tried:
// it is one if the text no longer resolves when that literal alone is given the new, not yet valid, label.
import { coerceToColumn } from "../../../planner/resolver/index.js";
import type { CatalogObject, TypeDefinition } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Ddl } from "../context.js";
import { resolveSql, subjectIn } from "../expressions.js";
import { resolveDefinition, storedQueryOf } from "../stored-queries.js";
import type { Edit } from "./source-text.js";
import { editSql, respelledLiterals, rewriteStoredSql } from "./stored-names.js";
import type { SqlForm } from "./stored-sql.js";

function resolveInPlace(ddl: Ddl, object: CatalogObject, sql: string, form: SqlForm, target?: SqlType): void {
  if (form === "statements") {
    const query = storedQueryOf(object);
    if (query) resolveDefinition(ddl, { ...query, sql });
    return;
  }
  const { expr, scope } = resolveSql(ddl, sql, subjectIn(ddl.catalog, object, form));
  if (target) coerceToColumn(expr, { name: "", type: target, typmod: -1 }, scope);
}

function refusesLabel(type: TypeDefinition, resolve: () => void): boolean {
  try {
    resolve();
    return false;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return error.code === SqlState.invalidTextRepresentation && error.message.includes(`enum ${type.name}:`);
  }
}

/** Before the type itself is changed. */
export function followLabelRename(ddl: Ddl, type: TypeDefinition, from: string, to: string): void {
  function relabel(object: CatalogObject, sql: string, form: SqlForm, target?: SqlType): string {
    function isOfTheEnum(edit: Edit): boolean {
      const variant = editSql(sql, form, () => [edit]);
      return refusesLabel(type, () => resolveInPlace(ddl, object, variant, form, target));
    }
    return editSql(sql, form, (tree) => respelledLiterals(tree, new Map([[from, to]])).filter(isOfTheEnum));
  }
  rewriteStoredSql(ddl, objectsInDatabase(ddl.catalog, ddl.databaseOid), relabel);
}
