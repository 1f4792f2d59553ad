// ALTER TABLE.
import type { AlterTableCmd, AlterTableType, Node, RangeVar } from "@pgsql/types";
import { unsupported } from "../../../../sql/core/errors.js";
import { readRelationName, readSpannerAlteration } from "../../spanner-clauses.js";
import { googleCall, listNode, pathNode } from "../nodes.js";
import type { Reader } from "../reader.js";
import { sampleOf } from "../types.js";
import { COLUMN_OPTIONS, lengthCheckName, readColumn, readValueExpression } from "./columns.js";
import { optionNode, readOptions, readSequenceClauses, type Options } from "./options.js";
import { readConstraint, readExisting } from "./tables.js";

const command = (subtype: AlterTableType, fields: AlterTableCmd = {}): AlterTableCmd => ({
  subtype,
  behavior: "DROP_RESTRICT",
  ...fields,
});

function optionCommands(name: string, options: Options): AlterTableCmd[] {
  return [...options].map(([option, value]) =>
    command(value === undefined ? "AT_ResetOptions" : "AT_SetOptions", {
      name,
      def: listNode([optionNode(option, value)]),
    }),
  );
}

/** `ALTER COLUMN c type …` says all that the column is to be, so what it leaves out is dropped. */
function readRedefinition(reader: Reader): AlterTableCmd[] {
  const { definition, type, constraints, options } = readColumn(reader);
  const { colname: name = "", typeName, location } = definition;
  const clause = (kind: string): (typeof constraints)[number] | undefined =>
    constraints.find(({ contype }) => contype === `CONSTR_${kind}`);
  if (clause("IDENTITY") ?? clause("PRIMARY"))
    throw unsupported("making a column an identity or a key in ALTER COLUMN", { location });
  const [generated, lengthCheck] = [clause("GENERATED"), clause("CHECK")];
  const conversion = generated
    ? undefined
    : googleCall("$cast", [pathNode([name], location), sampleOf(type)], location);
  return [
    command("AT_DropConstraint", { name: lengthCheckName(name) }),
    command("AT_AlterColumnType", {
      name,
      def: { ColumnDef: { typeName, raw_default: conversion, location } },
    }),
    command(clause("NOTNULL") ? "AT_SetNotNull" : "AT_DropNotNull", { name }),
    command(generated ? "AT_SetExpression" : "AT_ColumnDefault", {
      name,
      def: (generated ?? clause("DEFAULT"))?.raw_expr,
    }),
    ...(lengthCheck ? [command("AT_AddConstraint", { def: { Constraint: lengthCheck } })] : []),
    ...optionCommands(name, options),
  ];
}

function readColumnChange(reader: Reader): AlterTableCmd[] | undefined {
  if (!["set", "drop", "alter", "reset", "type", "add"].includes(reader.peek(1)!))
    return readRedefinition(reader);
  const name = reader.name();
  if (reader.accept("set", "default"))
    return [command("AT_ColumnDefault", { name, def: readValueExpression(reader) })];
  if (reader.accept("drop", "default")) return [command("AT_ColumnDefault", { name })];
  if (reader.accept("alter", "identity")) {
    reader.accept("set");
    return [command("AT_SetIdentity", { name, def: listNode(readSequenceClauses(reader, "restart")) })];
  }
  if (!reader.at("set", "options")) return undefined;
  reader.position++;
  return optionCommands(name, readOptions(reader, ...COLUMN_OPTIONS));
}

function readCommands(reader: Reader): AlterTableCmd[] | undefined {
  const alteration = readSpannerAlteration(reader);
  if (alteration) return [alteration];
  if (reader.peek(1) === "synonym") throw unsupported("a table's SYNONYM", { location: reader.location });
  if (reader.accept("add")) {
    const constraint = readConstraint(reader);
    if (constraint) return [command("AT_AddConstraint", { def: { Constraint: constraint } })];
    reader.accept("column");
    const missing_ok = reader.accept("if", "not", "exists");
    return [command("AT_AddColumn", { missing_ok, def: { ColumnDef: readColumn(reader).definition } })];
  }
  if (reader.accept("drop")) {
    const subtype =
      reader.acceptOneOf("constraint", "column") === "constraint" ? "AT_DropConstraint" : "AT_DropColumn";
    return [command(subtype, { missing_ok: reader.accept("if", "exists"), name: reader.name() })];
  }
  if (reader.at("set", "options")) {
    reader.position++;
    readOptions(reader);
    return [];
  }
  return reader.accept("alter", "column") || reader.accept("alter") ? readColumnChange(reader) : undefined;
}

export function renameTable(relation: RangeVar, reader: Reader): Node {
  const target = readRelationName(reader);
  if (target.schemaname !== relation.schemaname)
    throw unsupported("renaming a table into another schema", { location: target.location });
  if (reader.at(",")) throw unsupported("more than one action in a rename", { location: reader.location });
  return {
    RenameStmt: { renameType: "OBJECT_TABLE", relation, newname: target.relname, behavior: "DROP_RESTRICT" },
  };
}

/** After ALTER TABLE. Undefined for an action that only PostgreSQL has. */
export function readAlterTable(reader: Reader): Node | undefined {
  if (!reader.atIdentifier() || reader.at("only")) return undefined;
  const relation = readExisting(reader);
  if (reader.accept("rename", "to")) return renameTable(relation, reader);
  const cmds = readCommands(reader)?.map((fields) => ({ AlterTableCmd: fields }));
  return cmds && { AlterTableStmt: { relation, cmds, objtype: "OBJECT_TABLE" } };
}
