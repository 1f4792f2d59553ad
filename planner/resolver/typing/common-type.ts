// The one type that the branches of CASE, UNION, VALUES and their kin are all cast to.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { record, recordOf } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import type { Expr } from "../../plan/expr.js";
import { plain } from "../build.js";
import { datatypeMismatch } from "../errors.js";
import { adoptLiterals } from "../googlesql/literals.js";
import type { Scope } from "../scope.js";
import { tryCoerce } from "./coerce.js";
import { isAnonymousRecord } from "./kinds.js";
import { canCoerce } from "./pathways.js";

/** The type at `index` is of another category than `chosen`, the best before it. */
interface Conflict {
  readonly chosen: SqlType;
  readonly index: number;
}

function chooseType(types: readonly SqlType[]): SqlType | Conflict {
  if (types[0] !== unknown && types.every((type) => type === types[0]) && !isAnonymousRecord(types[0]))
    return types[0];
  let chosen: SqlType = unknown;
  for (const [index, declared] of types.entries()) {
    const type = baseType(declared);
    if (type === unknown || type === chosen) continue;
    if (chosen === unknown) chosen = type;
    else if (type.category !== chosen.category) return { chosen, index };
    else if (!chosen.preferred && canCoerce(chosen, type) && !canCoerce(type, chosen)) chosen = type;
  }
  if (chosen === unknown) return text;
  const known = types.filter((type) => type !== unknown);
  if (isAnonymousRecord(chosen)) return commonRecord(known) ?? chosen;
  if (!chosen.element || !isAnonymousRecord(chosen.element)) return chosen;
  return arrayOf(commonRecord(known.map((type) => baseType(type).element ?? record)) ?? chosen.element);
}

/** PostgreSQL's records describe themselves. Ours are described by their type, so it must suit them all. */
function commonRecord(types: readonly SqlType[]): SqlType | undefined {
  const shapes = types.flatMap(({ fields }) => (fields ? [fields] : []));
  if (shapes.length === 0 || shapes.some((fields) => fields.length !== shapes[0].length)) return undefined;
  const fields = shapes[0].map(({ name }, index) => {
    const column = shapes.map((shape) => shape[index]);
    const type = findCommonType(column.map((field) => field.type)) ?? column[0].type;
    return { name, type, typmod: commonTypmod(column, type) };
  });
  return recordOf(fields);
}

/** Undefined unless every type can be cast to it implicitly. */
export function findCommonType(types: readonly SqlType[]): SqlType | undefined {
  const chosen = chooseType(types);
  return "index" in chosen || !types.every((type) => canCoerce(type, chosen)) ? undefined : chosen;
}

function commonTypmod(values: readonly Typed[], type: SqlType): number {
  const { typmod } = values[0];
  return values.every((value) => value.type === type && value.typmod === typmod) ? typmod : -1;
}

export function commonType(values: readonly Expr[], construct: string, scope: Scope): Typed {
  const type = chooseType(values.map((value) => value.type));
  if (!("index" in type)) return { type, typmod: commonTypmod(values, type) };
  const value = values[type.index];
  const message = `${construct} types ${type.chosen.displayName} and ${baseType(value.type).displayName} cannot be matched`;
  throw datatypeMismatch(message, scope.state.locationOf(value));
}

export function coerceToCommon(value: Expr, type: SqlType, construct: string, scope: Scope): Expr {
  const coerced = tryCoerce(value, plain(type), "implicit", scope);
  if (coerced) return coerced;
  const message = `${construct} could not convert type ${value.type.displayName} to ${type.displayName}`;
  throw new SqlError(SqlState.cannotCoerce, message, { location: scope.state.locationOf(value) });
}

export function unify(given: readonly Expr[], construct: string, scope: Scope): Typed & { values: Expr[] } {
  const values = adoptLiterals(given);
  const { type, typmod } = commonType(values, construct, scope);
  return { type, typmod, values: values.map((value) => coerceToCommon(value, type, construct, scope)) };
}
