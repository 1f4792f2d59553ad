// pg_constraint.
import { constraintsOf, keyColumnIdsOf, type TableConstraint } from "../../../sql/catalog/constraints.js";
import type {
  CatalogObject,
  Constraint,
  TableDefinition,
  TypeDefinition,
} from "../../../sql/catalog/definitions.js";
import { originalOf } from "../../../sql/catalog/partitions.js";
import { columnsNamedIn } from "../../ddl/text/stored-names.js";
import { nodeTree } from "../printing/node-tree.js";
import { objectTable, type Database, type Fields } from "./define.js";
import { CLASS } from "./oids.js";

const KIND_LETTERS = {
  notNull: "n",
  check: "c",
  primaryKey: "p",
  unique: "u",
  exclusion: "x",
  foreignKey: "f",
};
const ACTION_LETTERS = { noAction: "a", restrict: "r", cascade: "c", setNull: "n", setDefault: "d" };

export function constrainedColumnIds(table: TableDefinition, constraint: TableConstraint): number[] {
  if (constraint.kind === "notNull") return [constraint.column.id];
  if (constraint.kind === "check") return columnsNamedIn(constraint.sql, table).map(({ id }) => id);
  return constraint.kind === "foreignKey" ? [...constraint.columnIds] : keyColumnIdsOf(constraint.index);
}

function commonFields(owner: CatalogObject, { oid, name, notValid }: Constraint): Fields {
  return {
    oid,
    conname: name,
    connamespace: owner.parent,
    conenforced: true,
    convalidated: !notValid,
    conislocal: true,
    confupdtype: " ",
    confdeltype: " ",
    confmatchtype: " ",
  };
}

function inheritanceFields({ kind }: TableConstraint, original: Constraint | undefined): Fields {
  if (!original) return {};
  return {
    conislocal: false,
    coninhcount: 1,
    conparentid: kind === "check" || kind === "notNull" ? 0 : original.oid,
  };
}

function ownFields(table: TableDefinition, constraint: TableConstraint): Fields {
  if (constraint.kind === "notNull") return {};
  if (constraint.kind === "check")
    return { conbin: nodeTree([constraint.sql], table.oid), connoinherit: constraint.noInherit };
  if (constraint.kind !== "foreignKey") {
    const { oid, deferral } = constraint.index;
    return {
      conindid: oid,
      connoinherit: true,
      condeferrable: deferral?.deferrable,
      condeferred: deferral?.initiallyDeferred,
    };
  }
  return {
    condeferrable: constraint.deferrable,
    condeferred: constraint.initiallyDeferred,
    conindid: constraint.parentIndex,
    connoinherit: true,
    confrelid: constraint.parentTable,
    confupdtype: ACTION_LETTERS[constraint.onUpdate],
    confdeltype: ACTION_LETTERS[constraint.onDelete],
    confmatchtype: constraint.matchFull ? "f" : "s",
    confkey: constraint.parentColumnIds,
    confdelsetcols: constraint.onDeleteColumnIds,
  };
}

function tableRows({ catalog }: Database, table: TableDefinition): Fields[] {
  return constraintsOf(catalog, table).map((constraint) => ({
    ...commonFields(table, constraint),
    contype: KIND_LETTERS[constraint.kind],
    conrelid: table.oid,
    conkey: constrainedColumnIds(table, constraint),
    ...ownFields(table, constraint),
    ...inheritanceFields(constraint, originalOf(catalog, table, constraint)),
  }));
}

function domainRows(domain: TypeDefinition): Fields[] {
  if (domain.shape.kind !== "domain") return [];
  const { notNull, checks } = domain.shape;
  const rows = checks.map((check) => ({
    ...commonFields(domain, check),
    contype: "c",
    conbin: nodeTree([check.sql], domain.oid),
  }));
  return [...(notNull ? [{ ...commonFields(domain, notNull), contype: "n" }] : []), ...rows].map((row) => ({
    ...row,
    contypid: domain.oid,
  }));
}

objectTable(
  CLASS.pg_constraint,
  "pg_constraint",
  `oid, conname, connamespace oid, contype char, condeferrable bool, condeferred bool, conenforced bool,
  convalidated bool, conrelid oid, contypid oid, conindid oid, conparentid oid, confrelid oid, confupdtype char,
  confdeltype char, confmatchtype char, conislocal bool, coninhcount int2, connoinherit bool, conperiod bool,
  conkey _int2, confkey _int2, conpfeqop _oid, conppeqop _oid, conffeqop _oid, confdelsetcols _int2,
  conexclop _oid, conbin pg_node_tree`,
  (database) => [
    ...database.all("table").flatMap((table) => tableRows(database, table)),
    ...database.all("type").flatMap(domainRows),
  ],
);
