// A foreign key as writes use it. An interleaved table's tie to its parent row is one too.
import { makeArray } from "../../sql/arrays/value.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { ForeignKey, TableDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteQualified } from "../../sql/catalog/identifiers.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { inheritedForeignKeysTo } from "../../sql/catalog/partitions.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import {
  columnPosition,
  columnWithId,
  foreignKeysTo,
  interleavedChildrenOf,
  keyColumnIds,
  primaryKeyOf,
} from "../../sql/catalog/tables.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row, Value } from "../../sql/core/value.js";
import type { Stream } from "../../sql/data/batch.js";
import { encodeKeyPrefix, type Key } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import { arrayOf } from "../../sql/types/array.js";
import { numeric } from "../../sql/types/numeric.js";
import { planText, type Program, type RunOptions } from "../program.js";
import type { StatementContext } from "../session.js";
import { describeKey, tableFields } from "./violations.js";

/** The values of a reference's columns, in the stored types of the side that they were read on. */
export interface ReferenceValues {
  readonly side: "child" | "parent";
  readonly values: Row;
}

/** What can be done to the child rows that refer to some values. */
export type ChildStatement = "find" | "delete" | "cascade" | "setNull" | "setDefault";

export class Reference {
  readonly parent: TableDefinition;
  readonly childPositions: readonly number[];
  readonly parentPositions: readonly number[];
  /** The parent's index in which referenced keys are locked and looked up. */
  readonly parentLayout: IndexLayout;
  /** For each of that index's key columns, which of the reference's columns it is. */
  readonly #keyOrder: readonly number[];
  readonly #programs = new Map<string, Program>();

  constructor(
    catalog: Catalog,
    readonly child: TableDefinition,
    readonly key: ForeignKey,
  ) {
    this.parent = catalog.expect("table", key.parentTable);
    this.childPositions = key.columnIds.map((id) => columnPosition(child, id));
    this.parentPositions = key.parentColumnIds.map((id) => columnPosition(this.parent, id));
    const index = catalog.expect("index", key.parentIndex);
    this.parentLayout = index.secondary?.layout ?? this.parent.layout;
    this.#keyOrder = index.keys.map(({ source }) =>
      key.parentColumnIds.indexOf((source as { columnId: number }).columnId),
    );
  }

  #storedColumns(side: ReferenceValues["side"]): IndexLayout["columns"] {
    const [table, positions] =
      side === "child" ? [this.child, this.childPositions] : [this.parent, this.parentPositions];
    return positions.map((position) => table.layout.columns[position]);
  }

  /** The key in `parentLayout`. Undefined if the parent's types have no such values. */
  parentKey(found: ReferenceValues, environment: Environment): Key | undefined {
    const values = this.parentValues(found, environment);
    return (
      values &&
      encodeKeyPrefix(
        this.parentLayout,
        this.#keyOrder.map((part) => values[part]),
      )
    );
  }

  /** Undefined if the parent's types have no such values. */
  parentValues({ side, values }: ReferenceValues, environment: Environment): Row | undefined {
    const keyValues: Value[] = [];
    for (const part of values.keys()) {
      const from = this.child.layout.columns[this.childPositions[part]].type;
      const to = this.parent.layout.columns[this.parentPositions[part]].type;
      const value = side === "parent" ? values[part] : convertExactly(values[part], from, to, environment);
      if (value === undefined) return undefined;
      keyValues.push(value);
    }
    return keyValues;
  }

  /** Its parameters are `parametersFor` the values referred to, and for `cascade` then their replacements. */
  *program(
    context: StatementContext,
    statement: ChildStatement,
    side: ReferenceValues["side"],
    onDelete = false,
  ): Task<Program> {
    const name = `${side} ${statement} ${onDelete}`;
    if (!this.#programs.has(name)) {
      const types = this.#storedColumns(side).map(({ type }) => declaredType(type));
      const sql = this.#sql(context.session.catalog, statement, onDelete, false);
      this.#programs.set(
        name,
        yield* planText(context, sql, statement === "cascade" ? [...types, ...types] : types),
      );
    }
    return this.#programs.get(name)!;
  }

  /** Whether `runForAll` can be used: the key is one column, of a type that has arrays. */
  get takesLists(): boolean {
    const columns = this.#storedColumns("parent");
    return columns.length === 1 && declaredType(columns[0].type).arrayOid !== 0;
  }

  /** One statement for the children of all these parents. */
  *runForAll(
    context: StatementContext,
    statement: "find" | "delete",
    parents: readonly ReferenceValues[],
    options?: RunOptions,
  ): Stream<unknown> {
    const name = `all ${statement}`;
    if (!this.#programs.has(name)) {
      const type = arrayOf(declaredType(this.#storedColumns("parent")[0].type));
      this.#programs.set(
        name,
        yield* planText(context, this.#sql(context.session.catalog, statement, true, true), [type]),
      );
    }
    const keys = makeArray(parents.map((parent) => this.parametersFor(parent, context.environment)[0]));
    return yield* this.#programs.get(name)!.run(context, [keys], options);
  }

  parametersFor({ side, values }: ReferenceValues, environment: Environment): Value[] {
    return this.#storedColumns(side).map(({ type }, part) =>
      convertExactly(values[part], type, declaredType(type), environment)!,
    );
  }

  #sql(catalog: Catalog, statement: ChildStatement, onDelete: boolean, takesList: boolean): string {
    const { child, key } = this;
    const table = quoteQualified(schemaNameOf(catalog, child.parent)!, child.name);
    const nameOf = (id: number): string => quoteIdentifier(columnWithId(child, id).name);
    const where = key.columnIds
      .map((id, part) => `${nameOf(id)} = ${takesList ? "ANY ($1)" : `$${part + 1}`}`)
      .join(" AND ");
    if (statement === "find") return `SELECT FROM ${table} WHERE ${where} LIMIT 1`;
    if (statement === "delete") return `DELETE FROM ${table} WHERE ${where}`;
    const assignments = ((onDelete && key.onDeleteColumnIds) || key.columnIds).map((id, part) => {
      const value = {
        cascade: `$${key.columnIds.length + part + 1}`,
        setNull: "NULL",
        setDefault: "DEFAULT",
      }[statement];
      return `${nameOf(id)} = ${value}`;
    });
    return `UPDATE ${table} SET ${assignments.join(", ")} WHERE ${where}`;
  }

  /** Without `values`, it is about a MATCH FULL key that is partly NULL. */
  violation(context: StatementContext, found?: ReferenceValues, restricts = false): SqlError {
    const { child, parent, key } = this;
    const fields = { ...tableFields(child, context), constraint: key.name };
    if (found?.side === "parent") {
      const what = restricts ? "RESTRICT setting of foreign key constraint" : "foreign key constraint";
      const message = `update or delete on table "${parent.name}" violates ${what} "${key.name}" on table "${child.name}"`;
      const detail = `${this.#describe(found, context)} is ${restricts ? "" : "still "}referenced from table "${child.name}".`;
      return new SqlError(restricts ? SqlState.restrictViolation : SqlState.foreignKeyViolation, message, {
        ...fields,
        detail,
      });
    }
    const detail = found
      ? `${this.#describe(found, context)} is not present in table "${parent.name}".`
      : "MATCH FULL does not allow mixing of null and nonnull key values.";
    const message = `insert or update on table "${child.name}" violates foreign key constraint "${key.name}"`;
    return new SqlError(SqlState.foreignKeyViolation, message, { ...fields, detail });
  }

  #describe({ side, values }: ReferenceValues, context: StatementContext): string {
    const [table, positions] =
      side === "child" ? [this.child, this.childPositions] : [this.parent, this.parentPositions];
    const names = positions.map((position) => table.columns[position].name);
    return describeKey(names, this.#storedColumns(side), values, context);
  }
}

const declaredType = (stored: SqlType): SqlType => (stored.scale === undefined ? stored : numeric);

/** Undefined if `to` cannot hold the value as it is. */
function convertExactly(
  value: Value,
  from: SqlType,
  to: SqlType,
  environment: Environment,
): Value | undefined {
  const sharesValues =
    from === to ||
    (from.ordering === to.ordering && (from.scale ?? 0) === (to.scale ?? 0) && from.category !== "D");
  if (value === null || sharesValues) return value;
  try {
    const converted = to.parse(from.format(value, environment), environment);
    const back = from.parse(
      to.format(converted, environment).replace(to.category === "N" ? /\.0*$/ : /^$/, ""),
      environment,
    );
    return from.ordering!.compare(back, value) === 0 ? converted : undefined;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

/** The foreign key that INTERLEAVE IN PARENT amounts to. */
export function tieToParent(catalog: Catalog, child: TableDefinition): ForeignKey | undefined {
  const { interleave } = child;
  if (!interleave?.onDelete) return undefined;
  const parent = catalog.expect("table", interleave.parentTable);
  const parentColumnIds = keyColumnIds(parent);
  return {
    oid: child.oid,
    name: `${child.name}_interleave`,
    columnIds: keyColumnIds(child).slice(0, parentColumnIds.length),
    parentTable: parent.oid,
    parentColumnIds,
    parentIndex: primaryKeyOf(catalog, parent)!.oid,
    matchFull: false,
    onDelete: interleave.onDelete,
    onUpdate: "noAction",
    deferrable: false,
    initiallyDeferred: false,
  };
}

function interleaving(catalog: Catalog, child: TableDefinition): Reference[] {
  const key = tieToParent(catalog, child);
  return key ? [new Reference(catalog, child, key)] : [];
}

export function referencesFrom(catalog: Catalog, table: TableDefinition): Reference[] {
  return [
    ...interleaving(catalog, table),
    ...table.foreignKeys.map((key) => new Reference(catalog, table, key)),
  ];
}

export function referencesTo(catalog: Catalog, table: TableDefinition): Reference[] {
  return [
    ...interleavedChildrenOf(catalog, table).flatMap((child) => interleaving(catalog, child)),
    // A partitioned child's own key reaches the rows of all its partitions.
    ...[...foreignKeysTo(catalog, table), ...inheritedForeignKeysTo(catalog, table)]
      .filter(({ foreignKey }) => !foreignKey.partitionOf)
      .map(({ child, foreignKey }) => new Reference(catalog, child, foreignKey)),
  ];
}
