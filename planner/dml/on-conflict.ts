// INSERT … ON CONFLICT: a search for each row's conflict, and then a write that depends on what it found.
import type { Node, OnConflictClause } from "@pgsql/types";
import type { IndexDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { columnWithId, indexesOf, keyColumnIds, takesEntries } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";
import { conjunctsOf } from "../expressions/build.js";
import { implies } from "../expressions/implication.js";
import type { GoogleSqlInferClause } from "../parser/googlesql/nodes.js";
import { fieldsOf, listOf, nameNode } from "../parser/nodes.js";
import { columnRef, type Expr } from "../plan/expr.js";
import type { Modify } from "../plan/modify.js";
import { invalidColumnReference, syntaxError, wrongObjectType } from "../resolver/errors.js";
import {
  constant,
  filtered,
  isNull,
  resolveCondition,
  resolveExpression,
  resolveStoredExpression,
  sameExpression,
  type Range,
  type Scope,
} from "../resolver/index.js";
import { resolveSetList } from "./assignments.js";
import { writeByBranch } from "./branches.js";
import type { ComputedRow } from "./new-row.js";
import type { Write } from "./returning.js";
import { keyValue } from "./row-rules.js";
import { checkedProposal } from "./row-security.js";
import { newStoredColumns, rowRange, witnessOf } from "./stored-row.js";
import { targetRange, writtenTable, type Target } from "./target.js";

export function plainInsert(target: Target, { plan, row }: ComputedRow): Write {
  const values = row.map(columnRef);
  return { target, modify: { operation: "insert", input: plan, newRow: row }, new: { values }, row: values };
}

export function insertOnConflict(
  clause: OnConflictClause,
  target: Target,
  { plan, row }: ComputedRow,
  scope: Scope,
): Write {
  const table = writtenTable(target, "ON CONFLICT");
  const updates = clause.action === "ONCONFLICT_UPDATE";
  if (updates && !clause.infer) {
    const hint = "For example, ON CONFLICT (column_name).";
    throw syntaxError(
      "ON CONFLICT DO UPDATE requires inference specification or constraint name",
      clause.location,
      hint,
    );
  }
  const found = newStoredColumns(table, scope);
  const existing = found.map(columnRef);
  const range = targetRange(target, existing);
  const search: Modify = {
    kind: "Modify",
    operation: "findConflicts",
    events: [],
    table: table.oid,
    tableName: table.name,
    input: checkedProposal({ plan, row }, target, scope),
    newRow: row,
    arbiters: chooseArbiters(clause.infer, table, rowRange(table, existing), scope.seeing([range])).map(
      (index) => arbiterOid(index, updates),
    ),
    found,
    columns: [...new Set(row), ...found],
    returnsRows: true,
    anyConflict: !clause.infer,
    skipsConflicts: !updates,
  };
  const isNew = isNull(witnessOf(table, existing));
  if (!updates) return plainInsert(target, { plan: filtered(search, isNew), row });

  const proposed = row.map(columnRef);
  const inSight = scope.seeing([range, targetRange(target, proposed, "excluded")]);
  const setList = resolveSetList(assignmentsOf(clause, table), target, existing, inSight);
  const when = clause.whereClause
    ? resolveCondition(clause.whereClause, "WHERE", inSight.in("where"))
    : constant(bool, true);
  const branches = [
    { when: isNew, action: "insert", values: new Map(proposed.entries()) },
    { when, action: "update", ...setList },
  ] as const;
  return writeByBranch(search, target, found, branches, "ON CONFLICT DO UPDATE", scope);
}

/** `range` is the table's own row, and `scope` sees it as the statement does. */
function chooseArbiters(
  infer: GoogleSqlInferClause | undefined,
  table: TableDefinition,
  range: Range,
  scope: Scope,
): IndexDefinition[] {
  const unique = indexesOf(scope.context.catalog, table).filter(
    (index) =>
      (index.unique || (index.exclusionOperators && !infer?.indexElems)) &&
      (infer ? !index.transition : takesEntries(index)),
  );
  if (!infer) return unique;
  const name = infer.isPrimaryKey ? primaryKeyName(table, unique) : infer.conname;
  if (name !== undefined) {
    const named = infer.isAnyIndex ? unique.find((each) => each.name === name) : undefined;
    const index = named ?? constraintIndex(name, table, unique);
    for (const { source } of index.keys)
      if ("columnId" in source) scope.state.requirements.add(table.oid, "select", source.columnId);
    return [index];
  }

  const wanted = listOf(infer.indexElems, "IndexElem").map(
    ({ name, expr, ordering, nulls_ordering: nulls }) => {
      if (ordering !== "SORTBY_DEFAULT" || nulls !== "SORTBY_NULLS_DEFAULT") {
        throw invalidColumnReference(
          "ASC/DESC and NULLS FIRST/LAST are not allowed in ON CONFLICT clause",
          infer.location,
        );
      }
      return resolveExpression(
        expr ?? { ColumnRef: { fields: [nameNode(name!)], location: infer.location } },
        scope.in("indexExpression"),
      );
    },
  );
  const known = infer.whereClause
    ? conjunctsOf(resolveCondition(infer.whereClause, "WHERE", scope.in("indexPredicate")))
    : [];
  const arbiters = unique.filter(({ keys, predicateSql }) => {
    const indexed = keys.map(({ source }) => keyValue(source, table, range, scope));
    const required =
      predicateSql === undefined ? [] : conjunctsOf(resolveStoredExpression(predicateSql, scope, range));
    return (
      includesAll(indexed, wanted) &&
      includesAll(wanted, indexed) &&
      required.every((part) => includesAll(known, [part]) || implies(known, part))
    );
  });
  if (arbiters.length > 0) return arbiters;
  throw invalidColumnReference(
    "there is no unique or exclusion constraint matching the ON CONFLICT specification",
  );
}

function primaryKeyName(table: TableDefinition, unique: readonly IndexDefinition[]): string {
  const key = unique.find(({ constraint }) => constraint === "primaryKey");
  if (!key) throw invalidColumnReference(`table "${table.name}" has no primary key to look for conflicts on`);
  return key.name;
}

/** INSERT OR UPDATE sets all that it inserts. The key already has those values, so it is left alone if it can be. */
function assignmentsOf({ infer, targetList }: OnConflictClause, table: TableDefinition): Node[] | undefined {
  if (!(infer as GoogleSqlInferClause | undefined)?.isPrimaryKey) return targetList;
  const key = keyColumnIds(table).map((id) => columnWithId(table, id).name);
  const others = targetList!.filter((target) => !key.includes(fieldsOf(target, "ResTarget")!.name!));
  return others.length > 0 ? others : targetList;
}

function arbiterOid({ oid, deferral, exclusionOperators }: IndexDefinition, updates: boolean): number {
  if (exclusionOperators && updates)
    throw wrongObjectType("ON CONFLICT DO UPDATE not supported with exclusion constraints");
  if (!deferral?.deferrable) return oid;
  throw new SqlError(
    SqlState.objectNotInPrerequisiteState,
    "ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters",
  );
}

function constraintIndex(
  name: string,
  table: TableDefinition,
  unique: readonly IndexDefinition[],
): IndexDefinition {
  const index = unique.find((candidate) => candidate.constraint && candidate.name === name);
  if (index) return index;
  if ([...table.checks, ...table.foreignKeys].some((constraint) => constraint.name === name)) {
    throw wrongObjectType("constraint in ON CONFLICT clause has no associated index");
  }
  throw new SqlError(
    SqlState.undefinedObject,
    `constraint "${name}" for table "${table.name}" does not exist`,
  );
}

function includesAll(whole: readonly Expr[], parts: readonly Expr[]): boolean {
  return parts.every((part) => whole.some((candidate) => sameExpression(candidate, part)));
}
