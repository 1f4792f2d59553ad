// The fields that names and stars see in a row. A stored query keeps to those that its type had when the query was defined.
import { columnsOfRowType, typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { compositeType } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { plain } from "../build.js";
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

/** The type that a stored query's literals were written for. */
export function rowTypeAsBound(type: SqlType, scope: Scope): SqlType {
  const fields = type.fields!;
  const visible = visibleFields(type, scope);
  const isUnchanged =
    visible.length === fields.length && visible.every(({ position }, index) => position === index);
  if (isUnchanged) return type;
  const written = visible.map(({ name, position }) =>
    position === undefined ? { name, ...plain(text) } : fields[position],
  );
  return compositeType(type.oid, type.arrayOid, type.name, written);
}

export function refuseDropped({ name }: VisibleField): never {
  throw new SqlError(SqlState.undefinedColumn, `column "${name}" has been dropped`);
}
