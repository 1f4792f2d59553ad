// Column references: the innermost query that has the name wins.
import type { ColumnRef, Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType } from "../../../sql/core/type.js";
import { fieldsOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { nullWith } from "../build.js";
import { CLAUSES } from "../clause.js";
import { notAllowed } from "../errors.js";
import { callOnRow } from "../expressions/calls.js";
import { messageIn, requireMessageField } from "../expressions/messages.js";
import { fieldValue, makeRow } from "../expressions/rows.js";
import type { Range, RangeColumn, Scope } from "../scope.js";
import { checkDatabaseName, findSchema, tooManyDottedNames } from "./schemas.js";
import { systemColumn } from "./system-columns.js";
import { variableValue } from "./variables.js";

export const endsWithStar = (parts: readonly Node[] | undefined): boolean =>
  fieldsOf(parts?.at(-1), "A_Star") !== undefined;

const partsOf = ({ fields }: ColumnRef): string[] =>
  fields!.map((part) => fieldsOf(part, "String")?.sval ?? "*");

export function resolveColumnRef(reference: ColumnRef, scope: Scope): RangeColumn {
  const { location } = reference;
  const { refusesColumns } = scope.clause;
  if (refusesColumns) throw notAllowed(`cannot use column reference in ${refusesColumns}`, location);
  const names = partsOf(reference);
  const name = names.at(-1)!;
  const variable = findVariable(names, scope, location);
  if (variable) return { name, value: variable };
  if (names.length === 1) {
    const column = findColumn(name, scope, location, reference);
    if (column) return column;
    const range = findRange(names, scope, location);
    if (!range) throw undefinedColumn(name, scope, location);
    return { name, value: readWholeRow(range, scope) };
  }

  const range = requireRange(names, scope, location);
  if (endsWithStar(reference.fields)) return { name: range.name!, value: readWholeRow(range, scope) };
  const column = columnOfRange(range, name, location, scope);
  if (column) return referTo(reference, range, column, scope);
  const row = readWholeRow(range, scope);
  const value = messageIn(row.type)
    ? requireMessageField(row, name, scope, location)
    : callOnRow(name, row, scope, location);
  if (value) return { name, value };
  throw new SqlError(SqlState.undefinedColumn, `column ${range.name}.${name} does not exist`, {
    location,
    hint: suggestion(name, [range]),
  });
}

/** Within a routine: the variable that a name means, unless a column takes precedence. */
function findVariable(
  names: readonly string[],
  scope: Scope,
  location: number | undefined,
): Expr | undefined {
  const { variables } = scope.state.surroundings;
  if (!variables?.find(names)) return undefined;
  if (variables.conflicts === "useVariable" || !namesColumn(names, scope, location))
    return variableValue(names, variables, scope);
  const isAmbiguous = variables.conflicts === "error" && variableValue(names, variables, scope) !== undefined;
  if (!isAmbiguous) return undefined;
  throw new SqlError(SqlState.ambiguousColumn, `column reference "${names.join(".")}" is ambiguous`, {
    detail: "It could refer to either a PL/pgSQL variable or a table column.",
  });
}

function namesColumn(names: readonly string[], scope: Scope, location: number | undefined): boolean {
  const name = names.at(-1)!;
  if (names.length === 1)
    return (findColumn(name, scope, location) ?? findRange(names, scope, location)) !== undefined;
  const range = findRange(names.slice(0, -1).slice(-2), scope, location);
  return range !== undefined && (name === "*" || columnOfRange(range, name, location, scope) !== undefined);
}

/** The columns of `*` or `name.*`. */
export function expandStar(reference: ColumnRef, scope: Scope): RangeColumn[] {
  const { location } = reference;
  const names = partsOf(reference);
  const row = names.length > 1 ? findVariable(names, scope, location) : undefined;
  const fields = row && baseType(row.type).fields;
  if (fields) return fields.map(({ name }, position) => ({ name, value: fieldValue(row, position) }));
  const ranges =
    names.length > 1
      ? [requireRange(names, scope, location)]
      : scope.ranges.filter((range) => !range.qualifiedOnly).map((range) => use(range, scope, location));
  if (ranges.length === 0)
    throw new SqlError(SqlState.syntaxError, "SELECT * with no tables specified is not valid", { location });
  const columns = ranges.flatMap((range) =>
    range.columns.slice(0, range.listedColumns).map((column) => referTo(reference, range, column, scope)),
  );
  for (const { value } of columns) scope.state.sources.set(value, { ColumnRef: reference });
  return columns;
}

/** Each use gets an expression of its own, which errors can then place. */
function referTo(
  reference: ColumnRef | undefined,
  range: Range,
  column: RangeColumn,
  { context, state }: Scope,
): RangeColumn {
  state.requirements.read(column);
  if (reference) context.observeColumn?.(reference, range, column);
  return { ...column, value: { ...column.value } };
}

function findColumn(
  name: string,
  scope: Scope,
  location: number | undefined,
  reference?: ColumnRef,
): RangeColumn | undefined {
  for (let place: Scope | undefined = scope; place; place = place.parent) {
    const column = findLocalColumn(name, place, location, reference);
    if (column) return column;
  }
  return undefined;
}

/** Looks at the scope's own query only. */
export function findLocalColumn(
  name: string,
  scope: Scope,
  location: number | undefined,
  reference?: ColumnRef,
): RangeColumn | undefined {
  let found: RangeColumn | undefined;
  for (const range of scope.ranges) {
    const column = range.qualifiedOnly ? undefined : columnOfRange(range, name, location, scope);
    if (!column) continue;
    if (found) throw ambiguousColumn(name, location);
    use(range, scope, location);
    found = referTo(reference, range, column, scope);
  }
  return found;
}

function columnOfRange(
  range: Range,
  name: string,
  location: number | undefined,
  scope: Scope,
): RangeColumn | undefined {
  let found: RangeColumn | undefined;
  for (const column of range.columns) {
    if (column.name !== name) continue;
    if (found) throw ambiguousColumn(name, location);
    found = column;
  }
  if (found) return found;
  const value = systemColumn(range, name, scope, location);
  return value && { name, value: whenPresent(range, value) };
}

const whenPresent = ({ witness }: Range, value: Expr): Expr => (witness ? nullWith(witness, value) : value);

function readWholeRow(range: Range, { state }: Scope): Expr {
  for (const column of range.rowColumns ?? range.columns) state.requirements.read(column);
  return wholeRow(range);
}

export function wholeRow(range: Range): Expr {
  const columns = range.rowColumns ?? range.columns;
  const values = columns.map(({ value }) => value);
  if (range.scalar) return { ...values[0] };
  const names = columns.map(({ name }) => name);
  return whenPresent(range, makeRow(values, names, range.rowType?.()));
}

/** `names` is a reference whose last part is a column or a star. */
function requireRange(names: readonly string[], scope: Scope, location: number | undefined): Range {
  if (names.length > 4) throw tooManyDottedNames(names, location);
  if (names.length === 4) checkDatabaseName(names, scope.context, location);
  const qualifier = names.slice(0, -1).slice(-2);
  const range = findRange(qualifier, scope, location);
  if (!range) throw missingRange(qualifier.at(-1)!, scope, location);
  return range;
}

function findRange(names: readonly string[], scope: Scope, location: number | undefined): Range | undefined {
  const name = names.at(-1)!;
  const schema = names.length > 1 ? findSchema(names[0], scope.context) : undefined;
  const inSchema = ({ relation, aliased }: Range): boolean =>
    !aliased && relation !== undefined && relation.schema === schema;
  for (let place: Scope | undefined = scope; place; place = place.parent) {
    const matches = place.ranges.filter(
      (range) => range.name === name && (names.length === 1 || inSchema(range)),
    );
    if (matches.length > 1) {
      throw new SqlError(SqlState.ambiguousAlias, `table reference "${name}" is ambiguous`, { location });
    }
    if (matches.length === 1) return use(matches[0], place, location);
  }
  return undefined;
}

function use(range: Range, scope: Scope, location: number | undefined): Range {
  if (range.forbidden) {
    throw new SqlError(SqlState.invalidColumnReference, invalidReference(range.name ?? "unnamed_join"), {
      detail: "The combining JOIN type must be INNER or LEFT for a LATERAL reference.",
      location,
    });
  }
  range.usage.count++;
  scope.level.uses.columns++;
  return range;
}

const invalidReference = (name: string): string =>
  `invalid reference to FROM-clause entry for table "${name}"`;

const everyRange = (scope: Scope): Range[] =>
  scope.outwards().flatMap(({ level, ranges }) => [...ranges, ...level.ranges]);

function missingRange(name: string, scope: Scope, location: number | undefined): SqlError {
  const hidden = everyRange(scope).find((range) => range.name === name || range.relation?.name === name);
  if (!hidden)
    return new SqlError(SqlState.undefinedTable, `missing FROM-clause entry for table "${name}"`, {
      location,
    });
  const advice =
    hidden.name === name
      ? {
          detail: `There is an entry for table "${name}", but it cannot be referenced from this part of the query.`,
        }
      : { hint: `Perhaps you meant to reference the table alias "${hidden.name}".` };
  const needsLateral = scope
    .outwards()
    .slice(1)
    .some(({ clause, level }) => clause === CLAUSES.from && level.ranges.includes(hidden));
  const hint = needsLateral
    ? "To reference that table, you must mark this subquery with LATERAL."
    : undefined;
  return new SqlError(SqlState.undefinedTable, invalidReference(name), { hint, ...advice, location });
}

function ambiguousColumn(name: string, location: number | undefined): SqlError {
  return new SqlError(SqlState.ambiguousColumn, `column reference "${name}" is ambiguous`, { location });
}

function undefinedColumn(name: string, scope: Scope, location: number | undefined): SqlError {
  const ranges = everyRange(scope);
  const owner = ranges.find((range) => range.name && range.columns.some((column) => column.name === name));
  const advice = owner
    ? {
        detail: `There is a column named "${name}" in table "${owner.name}", but it cannot be referenced from this part of the query.`,
      }
    : { hint: suggestion(name, ranges) };
  return new SqlError(SqlState.undefinedColumn, `column "${name}" does not exist`, {
    ...advice,
    location,
    routine: "errorMissingColumn",
  });
}

/** Names a column that differs only in case, or by one slip of the keyboard. */
function suggestion(name: string, ranges: readonly Range[]): string | undefined {
  for (const range of ranges) {
    const near =
      range.name && range.columns.find((column) => isSlip(name.toLowerCase(), column.name.toLowerCase()));
    if (near) return `Perhaps you meant to reference the column "${range.name}.${near.name}".`;
  }
  return undefined;
}

function isSlip(written: string, meant: string): boolean {
  if (written === meant) return true;
  if (written.length < 3) return false;
  let same = 0;
  while (written[same] === meant[same]) same++;
  const [a, b] = [written.slice(same), meant.slice(same)];
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || a === b[1] + b[0] + b.slice(2);
}
