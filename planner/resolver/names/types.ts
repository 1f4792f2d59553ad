// Types by name, with their modifiers.
import type { Node, TypeName } from "@pgsql/types";
import { protoTypeNamed } from "../../../sql/catalog/proto-bundles.js";
import { typeInSchema } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { SqlType, Typed } from "../../../sql/core/type.js";
import { arrayOf } from "../../../sql/types/array.js";
import { int4 } from "../../../sql/types/integer.js";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import { fieldsOf, namesOf } from "../../parser/nodes.js";
import type { ResolveContext } from "../../resolve-context.js";
import { plain } from "../build.js";
import { locating } from "../errors.js";
import { findRelationOrSystemTable, undefinedRelation } from "./relations.js";
import { findSchema, schemasToSearch } from "./schemas.js";

/** A user's type of the same name comes first. */
const SPANNER_TYPES = new Map([
  ["int64", "int8"],
  ["float64", "float8"],
  ["float32", "float4"],
  ["string", "text"],
  ["bytes", "bytea"],
]);

/** PostgreSQL's types that are missing here. Naming one is not the user's mistake. */
const POSTGRES_TYPES = new Set(
  "line lseg box path polygon circle xml pg_lsn cid regoper regoperator regcollation".split(" "),
);

export function findType(
  names: readonly string[],
  context: ResolveContext,
  location?: number,
): SqlType | undefined {
  const name = names.at(-1)!;
  const fromBundle = findProtoType(names, context);
  const isInSchema = names.length === 2 && findSchema(names[0], context) !== undefined;
  if (fromBundle && !isInSchema) return fromBundle;
  for (const schema of schemasToSearch(names, context, location)) {
    const type = typeInSchema(context, schema, name);
    if (type) return type;
  }
  return fromBundle;
}

/** By its full name in its .proto, which may follow a schema's. */
function findProtoType(names: readonly string[], context: ResolveContext): SqlType | undefined {
  const { catalog, searchPath } = context;
  if (names.length === 1) return undefined;
  const schema = findSchema(names[0], context);
  const inSchema =
    schema === undefined ? undefined : protoTypeNamed(catalog, schema, names.slice(1).join("."));
  return inSchema ?? searchPath.flatMap((each) => protoTypeNamed(catalog, each, names.join(".")) ?? []).at(0);
}

export function resolveTypeName(typeName: TypeName, context: ResolveContext): Typed {
  if (typeName.pct_type) return columnType(typeName, context);
  const { type, typmod } = locating(typeName.location, () => elementType(typeName, context));
  if (!typeName.arrayBounds) return { type, typmod };
  if (type.arrayOid === 0) throw undefinedType(typeName);
  return { type: arrayOf(type), typmod };
}

function elementType(typeName: TypeName, context: ResolveContext): Typed {
  const names = namesOf(typeName.names);
  const modifiers = (typeName.typmods ?? []).map(modifierText);
  const type = findType(names, context);
  if (type) return withModifiers(type, modifiers, context);

  const spannerType = names.length === 1 && SPANNER_TYPES.get(names[0]);
  if (!spannerType)
    throw POSTGRES_TYPES.has(names.at(-1)!) ? unsupported(`type ${names.at(-1)}`) : undefinedType(typeName);
  const sized = spannerType === "text" || spannerType === "bytea";
  if (modifiers.length === 0 || (sized && modifiers.join() === "max"))
    return plain(builtInTypeNamed(spannerType)!);
  if (spannerType === "bytea")
    throw unsupported("BYTES with a length", { hint: "Use BYTES(MAX), with a CHECK on its length." });
  return withModifiers(builtInTypeNamed(sized ? "varchar" : spannerType)!, modifiers, context);
}

function withModifiers(type: SqlType, modifiers: readonly string[], { environment }: ResolveContext): Typed {
  if (modifiers.length === 0) return plain(type);
  const { modifier } = type.element ?? type;
  if (!modifier || type.base) {
    throw new SqlError(SqlState.syntaxError, `type modifier is not allowed for type "${type.name}"`);
  }
  return { type, typmod: modifier.parse(modifiers.map((text) => Number(int4.parse(text, environment)))) };
}

function modifierText(node: Node): string {
  const literal = fieldsOf(node, "A_Const");
  if (literal?.ival) return String(literal.ival.ival ?? 0);
  const names = namesOf(fieldsOf(node, "ColumnRef")?.fields);
  const text = literal?.fval?.fval ?? literal?.sval?.sval ?? (names.length === 1 ? names[0] : undefined);
  if (text === undefined)
    throw new SqlError(SqlState.syntaxError, "type modifiers must be simple constants or identifiers");
  return text;
}

/** `table.column%TYPE` */
function columnType({ names, location }: TypeName, context: ResolveContext): Typed {
  const [columnName, relname, schemaname, catalogname] = namesOf(names).reverse();
  const name = { relname, schemaname, catalogname, location };
  const found = findRelationOrSystemTable(name, context);
  const relation = found && "rows" in found ? found.rows : found;
  if (!relation || !("columns" in relation)) throw undefinedRelation(name);
  const column = relation.columns!.find((each) => each.name === columnName);
  if (!column) {
    const message = `column "${columnName}" of relation "${relname}" does not exist`;
    throw new SqlError(SqlState.undefinedColumn, message, { location });
  }
  return { type: column.type, typmod: column.typmod };
}

function undefinedType({ names, arrayBounds, location }: TypeName): SqlError {
  const name = namesOf(names).join(".") + (arrayBounds ? "[]" : "");
  return new SqlError(SqlState.undefinedObject, `type "${name}" does not exist`, { location });
}
