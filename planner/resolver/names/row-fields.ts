// The fields that names and stars see in a row. A stored query keeps to those that its type had when the query was defined.
import { columnsOfRowType, typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import type { Scope } from "../scope.js";

export interface VisibleField {
  readonly name: string;
  /** Among the type's fields now. Absent if the field has been dropped. */
  readonly position?: number;
}

export function visibleFields(rowType: SqlType, { context, state }: Scope): VisibleField[] {
  const { oid, fields } = baseType(rowType);
  const all = fields!.map(({ name }, position) => ({ name, position }));
  const owner = typeOwnerWithOid(context.catalog, oid);
  if (!owner) return all;
  const columns = columnsOfRowType(owner).map(({ id, name }) => ({ id, name }));
  const bound = state.surroundings.rowTypes?.find((binding) => binding.oid === oid);
  if (!bound) {
    state.rowTypes.set(oid, { oid, columns });
    return all;
  }
  return bound.columns.map(({ id, name }) => {
    const current = columns.find((column) => column.id === id);
    return all.find((field) => field.name === current?.name) ?? { name };
  });
}

export function refuseDropped({ name }: VisibleField): never {
  throw new SqlError(SqlState.undefinedColumn, `column "${name}" has been dropped`);
}
