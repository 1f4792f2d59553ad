// Exclusion constraints and deferrable unique ones. Their index lets any row in, and a query looks for conflicts later.
//
// Invariant: a key is checked on the latest data, under a lock that any conflicting key also takes and that is
// held until commit. So of two transactions with conflicting rows, the second to check sees the first's.
import { crc32 } from "node:zlib";
import { resolveKeyRule } from "../../planner/dml/row-rules.js";
import type { IndexDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteQualified } from "../../sql/catalog/identifiers.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { columnWithId } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { rowsOf, type Batch, type Stream } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { planText, type Program } from "../program.js";
import { consume, hasRows } from "../run.js";
import { resolveContextOf, type StatementContext } from "../session.js";
import { confirmInSnapshot, isDeferred, withLatestData } from "./checking.js";
import { RowFunction } from "./row-function.js";
import { cellAt, rowsWhere } from "./rows.js";
import { describeKey, tableFields } from "./violations.js";

export function isCheckedIndex({ deferral, exclusionOperators }: IndexDefinition): boolean {
  return deferral?.deferrable === true || exclusionOperators !== undefined;
}

export class CheckedIndex {
  /** The table's columns that decide its keys. */
  readonly positions: readonly number[];
  readonly #table: TableDefinition;
  readonly #types: readonly SqlType[];
  readonly #operators: readonly string[];
  readonly #names: readonly string[];
  readonly #keys: RowFunction;
  readonly #predicate: RowFunction | undefined;
  #programs: { readonly conflicts: Program; readonly exists: Program } | undefined;

  constructor(
    context: StatementContext,
    readonly index: IndexDefinition,
  ) {
    const table = context.session.catalog.expect("table", index.table);
    const { columns, keys, predicate, positions } = resolveKeyRule(table, index, resolveContextOf(context));
    this.positions = positions;
    this.#table = table;
    this.#types = keys.map(({ type }) => type);
    this.#operators = index.exclusionOperators ?? keys.map(() => "=");
    this.#names = index.keys.map(({ source }) =>
      "sql" in source ? source.sql : quoteIdentifier(columnWithId(table, source.columnId).name),
    );
    this.#keys = new RowFunction(columns, keys);
    this.#predicate = predicate && new RowFunction(columns, [predicate]);
  }

  /** Those that can conflict. */
  *keysOf(context: StatementContext, rows: Batch): Task<Row[]> {
    const verdicts = this.#predicate && (yield* this.#predicate.apply(context, rows));
    const covered = verdicts ? rowsWhere(rows, (row) => cellAt(verdicts, row, 0) === true) : rows;
    if (covered.count === 0) return [];
    const keys = rowsOf(yield* this.#keys.apply(context, covered));
    return this.index.nullsNotDistinct ? keys : keys.filter((key) => !key.includes(null));
  }

  *checkOrDefer(context: StatementContext, keys: readonly Row[]): Task {
    const { oid, constraintOid, deferral } = this.index;
    if (!isDeferred(context, constraintOid!, deferral)) return yield* this.check(context, keys);
    context.session.deferred.add(constraintOid!, function* (later) {
      const index = later.session.catalog.get(oid);
      if (index?.kind === "index") yield* new CheckedIndex(later, index).check(later, keys);
    });
  }

  *check(context: StatementContext, keys: readonly Row[]): Task {
    if (keys.length === 0) return;
    const latest = yield* this.#locked(context, keys);
    const { conflicts, exists } = (this.#programs ??= yield* this.#plan(latest));
    for (const key of keys) {
      const found: Row[] = [];
      yield* consume(conflicts.run(latest, key), (batch) => found.push(...rowsOf(batch)));
      // The row itself is among them if it conflicts with itself, as equal keys do and empty ranges do not.
      const isOnlyItself = found.length === 1 && found[0][0] === true;
      if (found.length > 0 && !isOnlyItself && (yield* hasRows(exists.run(latest, key))))
        throw this.#violation(context, key);
    }
  }

  /** For ON CONFLICT: whether a row that is not yet written would conflict with one that is. */
  *wouldConflict(context: StatementContext, row: Batch): Task<boolean> {
    const keys = yield* this.keysOf(context, row);
    if (keys.length === 0) return false;
    const latest = yield* this.#locked(context, keys);
    const { conflicts } = (this.#programs ??= yield* this.#plan(latest));
    const hasConflict = (view: StatementContext): Task<boolean> => hasRows(conflicts.run(view, keys[0]));
    if (!(yield* hasConflict(latest))) return false;
    yield* confirmInSnapshot(context, hasConflict);
    return true;
  }

  *#locked(context: StatementContext, keys: readonly Row[]): Task<StatementContext> {
    const locks = [...new Set(keys.map((key) => this.#lockFor(key)))].sort();
    yield* context.access.lockLatest(this.#table.layout, locks, "update");
    return yield* withLatestData(context);
  }

  /** Conflicting keys agree wherever the operator is `=`. No row's key starts with a zero byte. */
  #lockFor(key: Row): Key {
    const parts = key.map((value, part) =>
      this.#operators[part] === "=" && value !== null ? this.#types[part].ordering!.encodeKey(value) : "",
    );
    return `\x00${this.index.oid}/${crc32(parts.join(""))}`;
  }

  *#plan(context: StatementContext): Task<{ conflicts: Program; exists: Program }> {
    const { nullsNotDistinct, predicateSql = "true" } = this.index;
    const table = quoteQualified(
      schemaNameOf(context.session.catalog, this.#table.parent)!,
      this.#table.name,
    );
    const tests = (operatorAt: (part: number) => string): string =>
      this.#names
        .map(
          (name, part) =>
            `(${name}) ${nullsNotDistinct ? "IS NOT DISTINCT FROM" : operatorAt(part)} $${part + 1}`,
        )
        .join(" AND ");
    const [isSame, conflicts] = [tests(() => "="), tests((part) => this.#operators[part])];
    return {
      conflicts: yield* planText(
        context,
        `SELECT ${isSame} FROM ${table} WHERE (${predicateSql}) AND ${conflicts} LIMIT 2`,
        this.#types,
      ),
      exists: yield* planText(
        context,
        `SELECT FROM ${table} WHERE (${predicateSql}) AND ${isSame} LIMIT 1`,
        this.#types,
      ),
    };
  }

  #violation(context: StatementContext, key: Row): SqlError {
    const { name, exclusionOperators } = this.index;
    const fields = { ...tableFields(this.#table, context), constraint: name };
    const described = describeKey(
      this.#names,
      this.#types.map((type) => ({ type })),
      key,
      context,
    );
    if (!exclusionOperators) {
      const message = `duplicate key value violates unique constraint "${name}"`;
      return new SqlError(SqlState.uniqueViolation, message, {
        ...fields,
        detail: `${described} already exists.`,
      });
    }
    const message = `conflicting key value violates exclusion constraint "${name}"`;
    return new SqlError(SqlState.exclusionViolation, message, {
      ...fields,
      detail: `${described} conflicts with an existing key.`,
    });
  }
}

/** For a constraint added to a filled table. `rows` has all the columns of the table's layout. */
export function* validateCheckedIndex(
  context: StatementContext,
  index: IndexDefinition,
  rows: Stream<unknown>,
): Task {
  const checked = new CheckedIndex(context, index);
  for (const item of rows) {
    if (item instanceof Wait) yield item;
    else yield* checked.check(context, yield* checked.keysOf(context, item));
  }
}
