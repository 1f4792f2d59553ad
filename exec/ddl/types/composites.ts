// CREATE TYPE … AS (…), and changes to its attributes.
import type { AlterTableCmd, ColumnDef, CompositeTypeStmt, RangeVar } from "@pgsql/types";
import { fieldsOf, listOf, nameNode } from "../../../planner/parser/nodes.js";
import { findType } from "../../../planner/resolver/names/types.js";
import type { Attribute, TypeDefinition } from "../../../sql/catalog/definitions.js";
import type { Part } from "../../../sql/catalog/dependencies.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Field } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { ifExists, requireUserType } from "../lookup.js";
import { claimRelationName, claimTypeName, placeRelation } from "../naming.js";
import { renameColumn } from "../rename.js";
import { alterRelation } from "../tables/alter.js";
import { checkColumnNames, checkColumnType, claimColumnName, declaredColumn } from "../tables/columns.js";
import { tablesToFollow } from "../tables/typed.js";
import { putType, type ShapeOf } from "./create.js";
import { changingRowType, refuseIfRowTypeIsStored } from "./propagate.js";

function declaredField(ddl: Ddl, node: ColumnDef, ownerOid?: number): Field {
  const { name, type, typmod } = declaredColumn(ddl, node);
  checkColumnType(ddl, { name, type, typmod }, ownerOid);
  return { name, type, typmod };
}

export function* createComposite(ddl: Ddl, { typevar, coldeflist }: CompositeTypeStmt): Task<string> {
  const place = yield* placeRelation(ddl, typevar!);
  claimTypeName(ddl, place);
  claimRelationName(ddl, place);
  const fields = listOf(coldeflist, "ColumnDef").map((node, position) => ({
    ...declaredField(ddl, node),
    id: position + 1,
  }));
  checkColumnNames(fields.map(({ name }) => name));
  yield* putType(ddl, place, {
    kind: "composite",
    relationOid: yield* ddl.newId(),
    fields,
    lastFieldId: fields.length,
  });
  return "CREATE TYPE";
}

function requireComposite(ddl: Ddl, { schemaname, relname }: RangeVar): TypeDefinition {
  const names = schemaname ? [schemaname, relname!] : [relname!];
  if (!findType(names, ddl.scope))
    throw new SqlError(SqlState.undefinedTable, `relation "${relname}" does not exist`);
  return requireUserType(ddl, names.map(nameNode), "composite");
}

const shapeOf = (type: TypeDefinition): ShapeOf<"composite"> => type.shape as ShapeOf<"composite">;
const fieldsOfType = (type: TypeDefinition): readonly Attribute[] => shapeOf(type).fields;

function positionOf(type: TypeDefinition, name: string): number {
  const position = fieldsOfType(type).findIndex((field) => field.name === name);
  if (position < 0)
    throw new SqlError(
      SqlState.undefinedColumn,
      `column "${name}" of relation "${type.name}" does not exist`,
    );
  return position;
}

function setFields(ddl: Ddl, type: TypeDefinition, fields: readonly Attribute[], cascade = false): Task {
  const lastFieldId = Math.max(shapeOf(type).lastFieldId, ...fields.map(({ id }) => id));
  const shape = { ...shapeOf(type), fields, lastFieldId };
  return changingRowType(ddl, type.oid, () => ddl.put({ ...type, shape }), cascade);
}

function changedFields(
  ddl: Ddl,
  type: TypeDefinition,
  { subtype, name, def, missing_ok }: AlterTableCmd,
): readonly Attribute[] {
  const fields = fieldsOfType(type);
  const node = { colname: name, ...fieldsOf(def, "ColumnDef") };
  if (subtype === "AT_AddColumn") {
    claimColumnName({ name: type.name, columns: fields }, node.colname!);
    return [...fields, { ...declaredField(ddl, node, type.oid), id: shapeOf(type).lastFieldId + 1 }];
  }
  const position = ifExists(ddl, missing_ok, () => positionOf(type, name!));
  if (position === undefined) return fields;
  if (subtype === "AT_DropColumn") return fields.toSpliced(position, 1);
  const field = declaredField(ddl, node, type.oid);
  refuseIfRowTypeIsStored(ddl, type);
  return fields.with(position, { ...fields[position], ...field });
}

export function* alterComposite(ddl: Ddl, target: RangeVar, commands: readonly AlterTableCmd[]): Task {
  for (const command of commands) {
    const type = requireComposite(ddl, target);
    const cascade = command.behavior === "DROP_CASCADE";
    const tables = tablesToFollow(ddl, type, cascade);
    yield* setFields(
      ddl,
      type,
      changedFields(ddl, type, command),
      cascade && command.subtype === "AT_DropColumn",
    );
    for (const table of tables) yield* alterRelation(ddl, ddl.table(table.oid), [command], true);
  }
}

export function* renameAttribute(
  ddl: Ddl,
  target: RangeVar,
  from: string,
  name: string,
  cascade: boolean,
): Task {
  const type = requireComposite(ddl, target);
  const fields = fieldsOfType(type);
  const position = positionOf(type, from);
  claimColumnName({ name: type.name, columns: fields }, name);
  const tables = tablesToFollow(ddl, type, cascade);
  yield* setFields(ddl, type, fields.with(position, { ...fields[position], name }));
  for (const table of tables) yield* renameColumn(ddl, ddl.table(table.oid), from, name);
}

export function commentOnAttribute(
  ddl: Ddl,
  type: TypeDefinition,
  name: string,
  comment: string | undefined,
): void {
  const shape = shapeOf(type);
  const position = positionOf(type, name);
  ddl.put({
    ...type,
    shape: { ...shape, fields: shape.fields.with(position, { ...shape.fields[position], comment }) },
  });
}

/** For CASCADE: a composite's attribute, or a domain's check. */
export function* dropTypePart(ddl: Ddl, type: TypeDefinition, part: Part): Task {
  if ("columnId" in part)
    return yield* setFields(ddl, type, fieldsOfType(type).toSpliced(part.columnId - 1, 1));
  const shape = type.shape as ShapeOf<"domain">;
  ddl.put({ ...type, shape: { ...shape, checks: shape.checks.filter(({ oid }) => oid !== part.oid) } });
}
