// CREATE TABLE. It makes a table without columns, and then takes the same steps as ALTER TABLE would.
import type { Constraint, IntoClause, RangeVar } from "@pgsql/types";
import { fieldsOf, listOf, sameSyntax } from "../../../planner/parser/nodes.js";
import type { SpannerColumnDef, SpannerCreateStmt } from "../../../planner/parser/spanner-nodes.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { claimRelationName, claimTypeName, placeRelation } from "../naming.js";
import { checkStorage, withParameters } from "../options.js";
import { adopt, inheritedColumnId, startPartition } from "../partitions/attach.js";
import { declarePartitioning } from "../partitions/keys.js";
import { columnClauses, type ColumnClauses } from "./column-clauses.js";
import { addRowDeletionPolicy, changeColumnOptions } from "./column-options.js";
import {
  appendColumns,
  checkColumnNames,
  checkGenerationOrder,
  declaredColumn,
  declareValue,
} from "./columns.js";
import { addConstraint } from "./constraints.js";
import { interleaveTable } from "./interleave.js";
import { tableLayout } from "./layouts.js";
import { copyColumns, copyProperties, type Likeness } from "./like.js";
import { takeColumnsOfType } from "./typed.js";

const ON_COMMIT = { ONCOMMIT_DELETE_ROWS: "deleteRows", ONCOMMIT_DROP: "drop" } as const;

type TableOptions = Pick<IntoClause, "options" | "onCommit" | "accessMethod" | "tableSpaceName">;

/** Undefined if the name is taken and `ifNotExists` excuses that. */
export function* createBareTable(
  ddl: Ddl,
  target: RangeVar,
  { options, onCommit = "ONCOMMIT_NOOP", accessMethod, tableSpaceName }: TableOptions,
  ifNotExists: boolean | undefined,
): Task<TableDefinition | undefined> {
  const place = yield* placeRelation(ddl, target);
  if (!claimRelationName(ddl, place, ifNotExists)) return undefined;
  claimTypeName(ddl, place);
  checkStorage(tableSpaceName, accessMethod);
  if (onCommit !== "ONCOMMIT_NOOP" && place.persistence !== "temporary")
    throw new SqlError(SqlState.invalidTableDefinition, "ON COMMIT can only be used on temporary tables");
  const table = ddl.put<TableDefinition>({
    kind: "table",
    oid: yield* ddl.newId(),
    ...place,
    owner: ddl.userOid,
    rowTypeOid: yield* ddl.newId(),
    rowArrayTypeOid: yield* ddl.newId(),
    lastColumnId: 0,
    columns: [],
    layout: tableLayout(yield* ddl.newId(), { name: place.name, columns: [] }),
    indexes: [],
    checks: [],
    foreignKeys: [],
    referencedBy: [],
    onCommit:
      onCommit === "ONCOMMIT_DROP" || onCommit === "ONCOMMIT_DELETE_ROWS" ? ON_COMMIT[onCommit] : undefined,
    options: withParameters("table", options),
  });
  ddl.newTables.add(table.oid);
  return table;
}

function refuseUnsupported({ partspec, partbound, inhRelations, interleave }: SpannerCreateStmt): void {
  if (inhRelations && !partbound) throw unsupported("table inheritance");
  if (interleave && (partspec ?? partbound)) throw unsupported("interleaving with partitioning");
}

/** The order in which constraints are added, which decides their made-up names. */
const CONSTRAINT_ORDER = [
  "CONSTR_CHECK",
  "CONSTR_NOTNULL",
  "CONSTR_PRIMARY",
  "CONSTR_UNIQUE",
  "CONSTR_EXCLUSION",
  "CONSTR_FOREIGN",
];

const keyOf = ({ keys, including, nulls_not_distinct, deferrable }: Constraint): unknown => [
  keys,
  including,
  nulls_not_distinct,
  deferrable,
];

/** A unique constraint that repeats an earlier key adds nothing but perhaps a name. */
export function inOrderOfCreation(constraints: readonly Constraint[]): Constraint[] {
  const rank = ({ contype }: Constraint): number => CONSTRAINT_ORDER.indexOf(contype!);
  const kept: Constraint[] = [];
  for (const constraint of constraints.toSorted((a, b) => rank(a) - rank(b))) {
    const repeats = (earlier: Constraint): boolean =>
      constraint.contype === "CONSTR_UNIQUE"
        ? /PRIMARY|UNIQUE/.test(earlier.contype!) && sameSyntax(keyOf(earlier), keyOf(constraint))
        : constraint.contype === "CONSTR_NOTNULL" &&
          earlier.contype === "CONSTR_NOTNULL" &&
          sameSyntax(earlier.keys, constraint.keys);
    const original = kept.find(repeats);
    if (original) original.conname ??= constraint.conname;
    else kept.push({ ...constraint });
  }
  return kept;
}

function* fillTable(ddl: Ddl, { oid, name }: TableDefinition, statement: SpannerCreateStmt): Task {
  const declared = new Map<number, ColumnClauses>();
  const likenesses: Likeness[] = [];
  const constraints: Constraint[] = [];
  const parent = statement.partbound && (yield* startPartition(ddl, oid, statement));
  if (statement.ofTypename) takeColumnsOfType(ddl, oid, statement.ofTypename);
  if (parent ?? statement.ofTypename)
    checkColumnNames(
      (statement.tableElts ?? []).flatMap((element) => fieldsOf(element, "ColumnDef")?.colname ?? []),
    );
  for (const element of statement.tableElts ?? []) {
    if ((parent ?? statement.ofTypename) && "ColumnDef" in element) {
      const clauses = columnClauses({ ...element.ColumnDef, typeName: {} }, name);
      if (!parent && clauses.value && clauses.value.contype !== "CONSTR_DEFAULT")
        throw unsupported("an identity or generated column of a typed table");
      declared.set(inheritedColumnId(ddl.table(oid), clauses), clauses);
      constraints.push(...clauses.constraints);
    } else if ("ColumnDef" in element) {
      const clauses = columnClauses(element.ColumnDef, name);
      const [column] = appendColumns(ddl, oid, [declaredColumn(ddl, element.ColumnDef, clauses.typeName)]);
      changeColumnOptions(ddl, oid, column.id, (element.ColumnDef as SpannerColumnDef).options);
      declared.set(column.id, clauses);
      constraints.push(...clauses.constraints);
    } else if ("TableLikeClause" in element) likenesses.push(copyColumns(ddl, oid, element.TableLikeClause));
    else constraints.push(...listOf([element], "Constraint"));
  }
  if (constraints.some(({ indexname }) => indexname !== undefined))
    throw new SqlError(SqlState.featureNotSupported, "cannot use an existing index in CREATE TABLE");
  for (const [columnId, clauses] of declared) yield* declareValue(ddl, oid, columnId, clauses);
  if (statement.partspec) declarePartitioning(ddl, oid, statement.partspec, constraints);

  const ordered = inOrderOfCreation(constraints);
  const foreignKeys = ordered.filter(({ contype }) => contype === "CONSTR_FOREIGN");
  for (const constraint of ordered)
    if (!foreignKeys.includes(constraint)) yield* addConstraint(ddl, oid, constraint);
  for (const likeness of likenesses) yield* copyProperties(ddl, oid, likeness);
  checkGenerationOrder(ddl.table(oid));
  if (statement.interleave) yield* interleaveTable(ddl, oid, statement.interleave);
  for (const constraint of foreignKeys) yield* addConstraint(ddl, oid, constraint);
  if (statement.rowDeletionPolicy) addRowDeletionPolicy(ddl, oid, statement.rowDeletionPolicy);
  if (parent) yield* adopt(ddl, parent.oid, oid, statement.partbound!);
}

/** Undefined if IF NOT EXISTS found it there. */
export function* createFilledTable(
  ddl: Ddl,
  statement: SpannerCreateStmt,
): Task<TableDefinition | undefined> {
  refuseUnsupported(statement);
  const { options, oncommit: onCommit, accessMethod, tablespacename: tableSpaceName } = statement;
  const tableOptions = { options, onCommit, accessMethod, tableSpaceName };
  const table = yield* createBareTable(ddl, statement.relation!, tableOptions, statement.if_not_exists);
  if (table) yield* fillTable(ddl, table, statement);
  return table;
}

export function* createTable(ddl: Ddl, statement: SpannerCreateStmt): Task<string> {
  yield* createFilledTable(ddl, statement);
  return "CREATE TABLE";
}
