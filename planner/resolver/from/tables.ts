// A name in FROM: a common table, a table, a view or a system table.
import type { RangeVar } from "@pgsql/types";
import {
  BUILT_IN_SCHEMAS,
  isRelation,
  type RelationBinding,
  type Relation,
  type TableDefinition,
  type ViewDefinition,
} from "../../../sql/catalog/definitions.js";

import { rowTypeOfSystemTable, type SystemTable } from "../../../sql/catalog/system-table.js";
import { indexesOf } from "../../../sql/catalog/tables.js";
import { rowTypeOf } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { functionsNamed, type TableFunction } from "../../../sql/core/function.js";
import { fixedToNumeric } from "../../../sql/types/fixed.js";
import type { SpannerRangeVar } from "../../parser/spanner-nodes.js";
import { scanPartitions } from "../../partitions/scan.js";
import { columnRef, type Column, type Expr } from "../../plan/expr.js";
import type { Assignment, Plan, Scan } from "../../plan/plan.js";
import { call, constant, extended } from "../build.js";
import { wrongObjectType } from "../errors.js";
import { findRelationOrSystemTable, isSystemTable, undefinedRelation } from "../names/relations.js";
import { scanCommonTable } from "../query/common-tables.js";
import { lockFor, lockTable } from "../query/locking.js";
import { viewOption } from "../requirements.js";
import { barrier, Policies } from "../row-security.js";
import { newRange, type Range, type RangeColumn, type Scope } from "../scope.js";
import { resolveStoredQuery } from "../stored-text.js";
import { setCollation } from "../typing/collations.js";
import { scanForeignTable } from "./external.js";
import type { FromPlace, Source } from "./from.js";
import { scanArrayOfRows } from "./functions.js";

export interface ScannedTable extends Source {
  readonly table: TableDefinition;
  /** One for each of `table.layout.columns`, the hidden key included, in stored types. `plan` gives these too. */
  readonly stored: readonly Column[];
  /** One for each of `table.columns`, in declared types. Where the types agree, it is the stored column itself. */
  readonly columns: readonly Column[];
}

/** Lets names see `values`, one for each column, as a row of a table or view. */
export function relationRange(
  relation: TableDefinition | ViewDefinition,
  values: readonly Expr[],
  alias?: string,
): Range {
  const { oid, name, parent } = relation;
  return newRange({
    name: alias ?? name,
    aliased: alias !== undefined,
    relation: { oid, name, schema: parent },
    rowType: () => rowTypeOf(relation),
    columns: relation.columns.map((column, position) => ({
      name: column.name,
      value: values[position],
      origin: { table: oid, columnId: column.id },
    })),
  });
}

/** With `isOnly`, a partitioned table is read without its partitions, and so has no rows. */
export function scanTable(
  table: TableDefinition,
  scope: Scope,
  alias?: string,
  forcedIndex?: string,
  isOnly = false,
): ScannedTable {
  const { state } = scope;
  state.dependencies.add(table.oid);
  const stored = table.layout.columns.map(({ type }, position) => {
    const declared = table.columns.at(position);
    return state.newColumn(declared?.name ?? "rowid", { type, typmod: declared?.typmod ?? -1 });
  });
  const conversions: Assignment[] = [];
  const columns = table.columns.map((declared, position) => {
    setCollation(stored[position], declared.collation, scope);
    if (stored[position].type === declared.type) return stored[position];
    const column = state.newColumn(declared.name, declared);
    conversions.push({
      column,
      value: call(fixedToNumeric, [columnRef(stored[position])], declared.type, declared.typmod),
    });
    return column;
  });
  const scan: Scan = {
    kind: "Scan",
    table: table.oid,
    alias: alias ?? table.name,
    index: table.layout,
    columns: stored.map((column, position) => ({ column, position })),
    order: "any",
    forcedIndex,
  };
  return {
    table,
    stored,
    columns,
    plan: extended(table.partitioning && !isOnly ? scanPartitions(table, stored, scope) : scan, conversions),
    range: { ...relationRange(table, columns.map(columnRef), alias), stored: stored.map(columnRef) },
  };
}

export function resolveNamedSource(name: SpannerRangeVar, place: FromPlace, scope: Scope): Source {
  const common = name.schemaname ? undefined : scope.commonTables.get(name.relname!);
  if (common) return scanCommonTable(common, name, scope);
  const transition = name.schemaname ? undefined : scope.state.surroundings.variables?.table?.(name.relname!);
  if (transition) return scanArrayOfRows(transition, name.relname!, scope);

  const binding = scope.state.surroundings.bindings?.find(
    (each) => each.name === name.relname && each.schemaName === name.schemaname,
  );
  const bound = binding && scope.context.catalog.get(binding.oid);
  const relation = bound && isRelation(bound) ? bound : findRelationOrSystemTable(name, scope.context);
  if (!relation) throw undefinedRelation(name);
  scope.state.requirements.add(relation.oid, "select");
  if (lockFor(name.alias?.aliasname ?? name.relname, place))
    scope.state.requirements.add(relation.oid, "update");
  const source = isSystemTable(relation)
    ? scanSystemTable(relation, scope)
    : resolveRelation(relation, name, place, scope);
  return bound && "columns" in bound ? { ...source, range: asBound(source.range, binding) } : source;
}

/** A stored query sees a relation under the names that it had when the query was defined. Its whole row is today's. */
export function asBound(range: Range, binding: RelationBinding): Range {
  const columns = binding.columns.flatMap(({ id, name }): RangeColumn[] => {
    const column = range.columns.find(({ origin }) => origin?.columnId === id);
    return column ? [{ ...column, name }] : [];
  });
  return {
    ...range,
    name: range.aliased ? range.name : binding.name,
    columns,
    rowColumns: range.columns,
  };
}

function resolveRelation(relation: Relation, name: SpannerRangeVar, place: FromPlace, scope: Scope): Source {
  const { location } = name;
  switch (relation.kind) {
    case "table":
      return resolveTable(relation, name, place, scope);
    case "view":
      return expandView(relation, name, place, scope);
    case "sequence":
      return scanSequence(relation, scope);
    case "index":
      throw wrongObjectType(`cannot open relation "${relation.name}"`, location);
  }
}

function resolveTable(table: TableDefinition, name: SpannerRangeVar, place: FromPlace, scope: Scope): Source {
  if (table.materialized?.populated === false) {
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      `materialized view "${table.name}" has not been populated`,
      {
        hint: "Use the REFRESH MATERIALIZED VIEW command.",
      },
    );
  }
  const { forcedIndex, location } = name;
  const known = (index: string): boolean =>
    index === "_base_table" ||
    indexesOf(scope.context.catalog, table).some((each) => each.name === index && !each.transition);
  if (forcedIndex !== undefined && !known(forcedIndex)) {
    throw new SqlError(SqlState.undefinedObject, `table "${table.name}" has no index "${forcedIndex}"`, {
      location,
    });
  }
  if (table.foreign) return scanForeignTable(table, name.alias?.aliasname, scope);
  const scanned = scanTable(table, scope, name.alias?.aliasname, forcedIndex, !name.inh);
  scope.level.tables.push(scanned);
  const visibleName = name.alias?.aliasname ?? name.relname!;
  const all = lockTable(scanned, visibleName, place, scope);
  const policies = Policies.of(table, scope.state.requirements.actor, scope);
  const plan =
    policies?.filter(all, scanned.range, lockFor(visibleName, place) ? ["select", "update"] : ["select"]) ??
    all;
  const witness = place.nullable ? columnRef(scanned.stored[table.layout.key[0].position]) : undefined;
  return { plan, range: { ...scanned.range, witness } };
}

function expandView(view: ViewDefinition, name: RangeVar, place: FromPlace, scope: Scope): Source {
  const { dependencies, openDefinitions } = scope.state;
  if (openDefinitions.includes(view.oid)) {
    throw new SqlError(
      SqlState.invalidObjectDefinition,
      `infinite recursion detected in rules for relation "${view.name}"`,
    );
  }
  dependencies.add(view.oid);
  openDefinitions.push(view.oid);
  const { plan, outputs } = resolveStoredQuery(view, scope, {
    lock: lockFor(name.alias?.aliasname ?? name.relname, place),
  });
  openDefinitions.pop();
  return {
    plan: viewOption(view, "security_barrier") ? barrier(plan) : plan,
    range: relationRange(
      view,
      outputs.map(({ column }) => columnRef(column)),
      name.alias?.aliasname,
    ),
  };
}

function scanSystemTable(table: SystemTable, scope: Scope): Source {
  const { oid, schema, name, rows } = table;
  const { plan, range } = scanComputedRows({ oid, name, schema: BUILT_IN_SCHEMAS[schema] }, rows, [], scope);
  return { plan, range: { ...range, rowType: () => rowTypeOfSystemTable(table) } };
}

/** A sequence reads as one row, which the executor's function of this name gives. */
function scanSequence({ oid, name, parent }: Relation, scope: Scope): Source {
  const fn = functionsNamed("sequence_row")[0] as TableFunction;
  scope.state.dependencies.add(oid);
  return scanComputedRows({ oid, name, schema: parent }, fn, [constant(fn.args[0], oid)], scope);
}

function scanComputedRows(
  relation: NonNullable<Range["relation"]>,
  fn: TableFunction,
  args: Expr[],
  { state }: Scope,
): Source {
  const { oid, name } = relation;
  const columns = fn.columns!.map((field) => state.newColumn(field.name, field));
  const plan: Plan = { kind: "FunctionScan", calls: [{ fn, args, columns }] };
  const range = newRange({
    name,
    relation,
    columns: columns.map((column, index) => ({
      name: column.name,
      value: columnRef(column),
      origin: { table: oid, columnId: index + 1 },
    })),
  });
  return { plan, range };
}
