// CREATE CAST.

import type { CreateCastStmt, TypeName } from "@pgsql/types";
import { findPathway } from "../../../planner/resolver/typing/pathways.js";
import { denied } from "../../../sql/access/authority.js";
import type { CastDefinition, FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import { formatType, inputTypesOf, kindName } from "../../../sql/catalog/visibility.js";
import { findCast } from "../../../sql/core/cast.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4 } from "../../../sql/types/integer.js";
import type { Ddl } from "../context.js";
import { resolveType } from "../expressions.js";
import { requireFunction } from "../lookup.js";

const invalid = (message: string): SqlError => new SqlError(SqlState.invalidObjectDefinition, message);

function castBetween(ddl: Ddl, [source, target]: readonly SqlType[]): CastDefinition | undefined {
  return ddl.catalog
    .list("cast", ddl.databaseOid)
    .find((cast) => cast.source === source.oid && cast.target === target.oid);
}

function describe(ddl: Ddl, [source, target]: readonly SqlType[]): string {
  return `cast from type ${formatType(ddl.scope, source)} to type ${formatType(ddl.scope, target)}`;
}

export function requireCast(ddl: Ddl, names: readonly TypeName[]): CastDefinition {
  const types = names.map((name) => resolveType(ddl, name).type);
  const cast = castBetween(ddl, types);
  if (cast) return cast;
  if (findCast(types[0], types[1]))
    throw new SqlError(
      SqlState.dependentObjectsStillExist,
      `${describe(ddl, types)} is required by the database system`,
    );
  throw new SqlError(SqlState.undefinedObject, `${describe(ddl, types)} does not exist`);
}

const isRelabelled = (from: SqlType, to: SqlType): boolean =>
  findPathway(from, to, "implicit")?.kind === "relabel";

/** After the value, it may take the target's modifier, and whether the cast is explicit. */
function checkFunction(fn: FunctionDefinition, source: SqlType, target: SqlType): void {
  const [value, ...others] = inputTypesOf(fn);
  if (kindName(fn) !== "function" || fn.returnsSet)
    throw invalid("cast function must be a normal function that returns one value");
  if (!value || others.some((type, position) => type !== [int4, bool].at(position)))
    throw invalid("cast function must take the value, and then at most an integer and a boolean");
  if (!isRelabelled(source, value))
    throw invalid("argument of cast function must match or be binary-coercible from source data type");
  if (!isRelabelled(fn.returns, target))
    throw invalid("return data type of cast function must match or be binary-coercible to target data type");
}

function checkTypes(ddl: Ddl, types: readonly SqlType[]): void {
  const pseudo = types.find(({ category }) => category === "P");
  if (pseudo)
    throw new SqlError(SqlState.wrongObjectType, `data type ${pseudo.displayName} is a pseudo-type`);
  if (!ddl.authority.ownsEitherType(...types.map(({ oid }) => oid)))
    throw denied(
      `must be owner of type ${types.map((type) => formatType(ddl.scope, type)).join(" or type ")}`,
    );
  for (const { oid } of types) {
    const owner = typeOwnerWithOid(ddl.catalog, oid);
    if (owner?.kind === "type") ddl.authority.require(owner, "usage");
  }
  if (types.some((type) => type !== baseType(type)))
    ddl.session.notice({
      severity: "WARNING",
      code: SqlState.wrongObjectType,
      message: "cast will be ignored because one of its data types is a domain",
    });
}

export function* createCast(
  ddl: Ddl,
  { sourcetype, targettype, func, inout, context }: CreateCastStmt,
): Task<string> {
  const types = [sourcetype!, targettype!].map((name) => resolveType(ddl, name).type);
  const [source, target] = types;
  checkTypes(ddl, types);
  if (!func && !inout) throw unsupported("a cast WITHOUT FUNCTION", { hint: "Use WITH INOUT." });
  const fn = func && requireFunction(ddl, func);
  if (fn) checkFunction(fn, source, target);
  if (source === target) throw invalid("source data type and target data type are the same");
  if (castBetween(ddl, types) ?? findCast(source, target))
    throw new SqlError(SqlState.duplicateObject, `${describe(ddl, types)} already exists`);
  ddl.put({
    kind: "cast",
    oid: yield* ddl.newId(),
    parent: ddl.databaseOid,
    name: `${source.oid}/${target.oid}`,
    source: source.oid,
    target: target.oid,
    context:
      context === "COERCION_IMPLICIT"
        ? "implicit"
        : context === "COERCION_ASSIGNMENT"
          ? "assignment"
          : "explicit",
    function: fn?.oid,
  });
  return "CREATE CAST";
}
