// What sort of type a type is, as far as type resolution cares.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import { record } from "../../../sql/types/record.js";

/** Looks through domains. */
export function baseOf(typed: Typed): Typed {
  return typed.type.base ? baseOf(typed.type.base) : typed;
}

/** The type of ROW(…), of a subquery's row, and `record` itself, whose fields are not known. */
export const isAnonymousRecord = (type: SqlType): boolean => type.oid === record.oid;

export const isRowType = (type: SqlType): boolean => baseType(type).fields !== undefined || type === record;

export function arrayTypeOf(element: SqlType, location?: number): SqlType {
  if (element.arrayOid !== 0) return arrayOf(element);
  const message = `could not find array type for data type ${element.displayName}`;
  throw new SqlError(SqlState.undefinedObject, message, { location });
}
