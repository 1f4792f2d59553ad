// What a statement writes. Naming a view means writing the relation under it, unless a trigger acts instead.
import type { RangeVar } from "@pgsql/types";
import type { TableDefinition, ViewDefinition } from "../../sql/catalog/definitions.js";
import { triggersOn, type TriggerEvent } from "../../sql/catalog/triggers.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";
import type { GoogleSqlTarget } from "../parser/googlesql/nodes.js";
import { columnRef, type Column, type Expr } from "../plan/expr.js";
import type { Plan } from "../plan/plan.js";
import { notAllowed, wrongObjectType } from "../resolver/errors.js";
import { sameName } from "../resolver/googlesql/structs.js";
import {
  and,
  constant,
  filtered,
  Projection,
  relationRange,
  requireRelation,
  resolveStoredQuery,
  scanTable,
  type Range,
  type Scope,
} from "../resolver/index.js";
import { actorWithin, viewOption, type Actor } from "../resolver/requirements.js";
import { barrier, Policies } from "../resolver/row-security.js";
import { visibleRows } from "./row-security.js";
import { declaredValue, storedValue, type Writable } from "./stored-row.js";
import { readSimpleView } from "./simple-view.js";

export type RowEvent = Exclude<TriggerEvent, "truncate">;

export interface ViewCondition {
  readonly view: string;
  readonly test: Expr;
  /** Whether new rows must pass it: WITH CHECK OPTION. */
  readonly isChecked: boolean;
}

/** The functions take a row of `relation` in stored types, and resolve afresh each time. */
export interface Target {
  /** What the statement names, and how. */
  readonly named: Writable;
  readonly alias: string | undefined;
  /** What is written. Its columns have the defaults of the views above it. */
  readonly relation: Writable;
  readonly events: readonly RowEvent[];
  /** ONLY: without partitions. */
  readonly isOnly?: boolean;
  /** Where each of the named relation's columns is in `relation`. Undefined for one that a view computes. */
  readonly positions: readonly (number | undefined)[];
  /** Those of `relation`, if they bind whoever reaches it. */
  readonly policies?: Policies;
  /** Whether one of the views above it is a security barrier. */
  readonly isBarrier?: boolean;
  /** The value of one of the named relation's columns. */
  valueOf(column: number, stored: readonly Expr[]): Expr;
  conditionsOf(stored: readonly Expr[], checkAll?: boolean): ViewCondition[];
  /** Notes the privilege to write one of the named relation's columns, there and in what lies under it. */
  noteWrite(event: RowEvent, column: number): void;
}

export function resolveTarget(name: RangeVar, events: readonly RowEvent[], scope: Scope): Target {
  const relation = requireRelation(name, scope.context);
  if (relation.kind !== "table" && relation.kind !== "view")
    throw wrongObjectType(`cannot change ${relation.kind} "${relation.name}"`);
  return { ...targetFor(relation, events, scope), alias: name.alias?.aliasname, isOnly: !name.inh };
}

export function targetFor(
  relation: Writable,
  events: readonly RowEvent[],
  scope: Scope,
  actor: Actor = scope.state.requirements.actor,
): Target {
  const { requirements } = scope.state;
  for (const event of events) requirements.add(relation.oid, event, undefined, actor);
  const target = reach(relation, events, scope);
  return {
    ...target,
    policies: relation.kind === "table" ? Policies.of(relation, actor, scope) : target.policies,
    noteWrite(event, column) {
      requirements.add(relation.oid, event, relation.columns[column].id, actor);
      target.noteWrite(event, column);
    },
  };
}

function reach(relation: Writable, events: readonly RowEvent[], scope: Scope): Target {
  if (relation.kind === "table" && relation.materialized)
    throw wrongObjectType(`cannot change materialized view "${relation.name}"`);
  if (relation.kind === "table" && relation.foreign)
    throw unsupported(`changing the rows of foreign table "${relation.name}"`);
  scope.state.dependencies.add(relation.oid);
  if (relation.kind === "view" && !actsInstead(relation, events)) return throughView(relation, events, scope);
  scope.state.writtenTables.add(relation.oid);
  return {
    named: relation,
    alias: undefined,
    relation,
    events,
    positions: [...relation.columns.keys()],
    valueOf: (column, stored) => declaredValue(stored[column], relation.columns[column]),
    conditionsOf: () => [],
    noteWrite: () => undefined,
  };
}

function actsInstead(view: ViewDefinition, events: readonly RowEvent[]): boolean {
  const handled = events.filter((event) => triggersOn(view, "insteadOf", "row", event).length > 0);
  if (handled.length === 0 || handled.length === events.length) return handled.length > 0;
  throw notAllowed(
    `cannot merge into view "${view.name}"`,
    undefined,
    "Give it an INSTEAD OF trigger for every action, or for none.",
  );
}

function throughView(view: ViewDefinition, events: readonly RowEvent[], scope: Scope): Target {
  const simple = readSimpleView(view, events[0] ?? "update", scope);
  scope.state.descend();
  const below = targetFor(simple.base, events, scope, actorWithin(view));
  scope.state.ascend();
  const positions = simple.baseColumns.map((column) =>
    column === undefined ? undefined : below.positions[column],
  );
  const columns = below.relation.columns.map((column, position) => {
    const defaultSql = view.columns.find(
      (own, index) => positions[index] === position && own.defaultSql,
    )?.defaultSql;
    return defaultSql === undefined ? column : { ...column, defaultSql };
  });
  const baseValues = (stored: readonly Expr[]) => (column: number) => below.valueOf(column, stored);
  return {
    ...below,
    named: view,
    isBarrier: below.isBarrier === true || viewOption(view, "security_barrier"),
    relation: { ...below.relation, columns },
    positions,
    valueOf: (column, stored) => simple.valueOf(column, baseValues(stored)),
    noteWrite: (event, column) => below.noteWrite(event, simple.baseColumns[column]!),
    conditionsOf(stored, checkAll) {
      const test = simple.conditionOf(baseValues(stored));
      const own = test
        ? [{ view: view.name, test, isChecked: checkAll === true || view.checkOption !== undefined }]
        : [];
      return [...below.conditionsOf(stored, checkAll || view.checkOption === "cascaded"), ...own];
    },
  };
}

/** Lets names see a stored row as a row of the named relation. */
export function targetRange(target: Target, stored: readonly Expr[], alias = target.alias): Range {
  const range = relationRange(target.named, [], alias);
  // A view's column may hold a subquery, whose columns each use must have for itself.
  const columns = range.columns.map(({ name, origin }, column) => ({
    name,
    origin,
    get value(): Expr {
      return target.valueOf(column, stored);
    },
  }));
  return { ...range, columns, stored };
}

export interface ScannedTarget {
  readonly plan: Plan;
  readonly stored: readonly Column[];
  readonly range: Range;
}

/** The rows that the named relation shows. */
export function scanTarget(target: Target, scope: Scope): ScannedTarget {
  const { relation, named, alias } = target;
  const { plan, stored } =
    relation.kind === "table"
      ? scanTable(relation, scope, named.kind === "table" ? alias : undefined, undefined, target.isOnly)
      : scanView(relation, scope);
  const row = stored.map(columnRef);
  const range = targetRange(target, row);
  scope.level.ranges.push(range);
  const tests = target.conditionsOf(row).map(({ test }) => test);
  const visible = visibleRows(plan, target, row, scope);
  const shown = target.isBarrier
    ? tests.reduce((input, test) => barrier(filtered(input, test)), visible)
    : filtered(visible, tests.length > 0 ? and(tests) : undefined);
  return { plan: shown, stored, range };
}

function scanView(view: ViewDefinition, scope: Scope): Pick<ScannedTarget, "plan" | "stored"> {
  const { plan, outputs } = resolveStoredQuery(view, scope);
  const projection = new Projection(plan, scope);
  const values = outputs.map(({ column }, position) =>
    storedValue(columnRef(column), view.columns[position]),
  );
  const stored = [...values, constant(bool, true)].map((value) => projection.distinctColumn(value));
  return {
    plan: viewOption(view, "security_barrier") ? barrier(projection.plan()) : projection.plan(),
    stored,
  };
}

export function positionOf(
  { name, location, isGoogleSql }: GoogleSqlTarget,
  { named, positions, noteWrite }: Target,
  verb: string,
): number {
  const exact = named.columns.findIndex((candidate) => candidate.name === name);
  const column =
    exact < 0 && isGoogleSql
      ? named.columns.findIndex((candidate) => sameName(candidate.name, name!))
      : exact;
  if (column < 0)
    throw new SqlError(
      SqlState.undefinedColumn,
      `column "${name}" of relation "${named.name}" does not exist`,
      { location },
    );
  if (positions[column] !== undefined) {
    noteWrite(verb === "update" ? "update" : "insert", column);
    return positions[column];
  }
  throw new SqlError(
    SqlState.featureNotSupported,
    `cannot ${verb} column "${name}" of view "${named.name}"`,
    {
      detail: "View columns that are not columns of their base relation are not updatable.",
    },
  );
}

/** For what needs a table's indexes. */
export function writtenTable({ relation }: Target, feature: string): TableDefinition {
  if (relation.kind === "table") return relation;
  throw unsupported(`${feature} on a view with an INSTEAD OF trigger`);
}
