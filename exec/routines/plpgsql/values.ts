// Evaluating expressions, declaring variables and assigning to them.
import type { Node } from "@pgsql/types";
import { withPart } from "../../../planner/dml/assign-part.js";
import { fieldsOf, nameNode } from "../../../planner/parser/nodes.js";
import type { Declaration, Sql, Target, TypeSyntax } from "../../../planner/parser/plpgsql/syntax.js";
import type { Expr } from "../../../planner/plan/expr.js";
import { call, constant, nullWith, plain, sharing } from "../../../planner/resolver/build.js";
import { resolveExpression } from "../../../planner/resolver/expressions/expression.js";
import { fieldValues, makeRow } from "../../../planner/resolver/expressions/rows.js";
import { findRelationOrSystemTable, requireRelation } from "../../../planner/resolver/names/relations.js";
import { resolveTypeName } from "../../../planner/resolver/names/types.js";
import { variableField } from "../../../planner/resolver/names/variables.js";
import type { Scope } from "../../../planner/resolver/scope.js";
import { coerce, settle, tryCoerce } from "../../../planner/resolver/typing/coerce.js";
import { arrayTypeOf, baseOf, isRowType } from "../../../planner/resolver/typing/kinds.js";
import { rowTypeOfSystemTable } from "../../../sql/catalog/system-table.js";
import { isTypeOwner, typeOf } from "../../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type Field, type SqlType, type Typed } from "../../../sql/core/type.js";
import type { Row, Value } from "../../../sql/core/value.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { describedRecord, type DescribedRow } from "../../../sql/types/described-record.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { record, recordOf } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { castThroughText } from "../../../sql/types/through-text.js";
import { resolveContextOf } from "../../session.js";
import type { Activation, Site, TypedValue } from "./activation.js";
import { reportExtraCheck } from "./extra-checks.js";

/** An expression may be anything that can follow SELECT, with FROM and all. */
export function resolveValue({ node }: Sql, scope: Scope): Expr {
  const select = fieldsOf(node, "SelectStmt")!;
  const isBare =
    select.targetList?.length === 1 &&
    Object.keys(select).every((clause) => ["targetList", "op", "limitOption"].includes(clause));
  if (isBare) {
    const inner = scope.nested().in("select");
    const value = resolveExpression(fieldsOf(select.targetList![0], "ResTarget")!.val!, inner);
    const { aggregates, windows, sets } = inner.level.uses;
    if (aggregates + windows + sets === 0) return value;
  }
  return resolveExpression({ SubLink: { subLinkType: "EXPR_SUBLINK", subselect: node } }, scope);
}

/** As an assignment cast where there is one, and otherwise through text. Rows go field by field, however many each has. */
export function convert(value: Expr, target: Typed, scope: Scope): Expr {
  const { type } = target;
  const { fields } = baseType(type);
  if (type === record) {
    if (value.type === describedRecord) return value;
    if (value.kind === "Constant" && value.value === null && !value.type.fields)
      return constant(record, null);
    if (!isRowType(value.type))
      throw new SqlError(SqlState.datatypeMismatch, "cannot assign non-composite value to a record variable");
    return coerce(value, target, "assignment", scope);
  }
  if (fields && value.type === record) return coerce(constant(unknown, null), target, "assignment", scope);
  if (fields && baseType(value.type).fields && baseType(value.type) !== baseType(type)) {
    const row = sharing(settle(value, scope), scope, (shared) =>
      nullWith(shared, rowFrom(fieldValues(shared), baseType(type), scope)),
    );
    return coerce(row, target, "assignment", scope);
  }
  const cast = tryCoerce(value, target, "assignment", scope);
  if (cast) return cast;
  const base = baseType(type);
  return coerce(
    call(castThroughText(value.type, base), [settle(value, scope)], base),
    target,
    "assignment",
    scope,
  );
}

const NULL = constant(unknown, null);

function rowFrom(values: readonly Expr[], type: SqlType, scope: Scope): Expr {
  return makeRow(
    type.fields!.map((field, index) => convert(values[index] ?? NULL, field, scope)),
    [],
    type,
  );
}

export function evaluate(activation: Activation, sql: Sql): Task<TypedValue> {
  return activation.evaluate(sql, sql.scope, ({ scope }) => settle(resolveValue(sql, scope), scope));
}

export function* evaluateAs<T>(activation: Activation, sql: Sql, type: SqlType<T>): Task<T | null> {
  const { value } = yield* activation.evaluate(sql, sql.scope, ({ scope }) =>
    convert(resolveValue(sql, scope), plain(type as SqlType), scope),
  );
  return value as T | null;
}

export function* isTrue(activation: Activation, sql: Sql): Task<boolean> {
  return (yield* evaluateAs(activation, sql, bool)) === true;
}

export function* evaluateText(activation: Activation, sql: Sql): Task<string | null> {
  const { type, value } = yield* evaluate(activation, sql);
  return value === null ? null : type.format(value, activation.context.environment);
}

function declaredType(activation: Activation, syntax: TypeSyntax): Typed {
  const context = resolveContextOf(activation.context);
  if (syntax.kind === "named") return resolveTypeName(syntax.name, context);
  const { type, typmod } = copiedType(activation, syntax);
  return { type: syntax.array && !type.element ? arrayTypeOf(type) : type, typmod };
}

function copiedType(
  activation: Activation,
  { kind, names, scope }: Exclude<TypeSyntax, { kind: "named" }>,
): Typed {
  const context = resolveContextOf(activation.context);
  if (kind === "row") {
    const [relname, schemaname] = names.toReversed();
    const found = findRelationOrSystemTable({ relname, schemaname }, context);
    if (found && "rows" in found) return plain(rowTypeOfSystemTable(found));
    const relation = requireRelation({ relname, schemaname }, context);
    if (!isTypeOwner(relation))
      throw new SqlError(SqlState.wrongObjectType, `relation "${relname}" does not have a composite type`);
    return plain(typeOf(relation));
  }
  const found = scope.find(names);
  if (found?.length === names.length)
    return activation.isRecord[found.variable.slot] ? plain(record) : activation.types[found.variable.slot];
  if (names.length === 1)
    throw new SqlError(SqlState.undefinedObject, `variable "${names[0]}" does not exist`);
  return resolveTypeName({ names: names.map(nameNode), pct_type: true }, context);
}

export function* declare(activation: Activation, declaration: Declaration, names: Target["scope"]): Task {
  if (resetVariable(activation, declaration)) yield* assignInitial(activation, declaration, names);
}

/** Gives whether `assignInitial` must follow, which for a domain checks even a NULL. */
export function resetVariable(activation: Activation, { variable, type, initial }: Declaration): boolean {
  const { declaredTypes } = activation.cache;
  let typed = declaredTypes.get(type);
  if (!typed) declaredTypes.set(type, (typed = declaredType(activation, type)));
  if (typed.type.category === "P" && typed.type.oid !== record.oid) {
    throw new SqlError(
      SqlState.featureNotSupported,
      `variable "${variable.name}" has pseudo-type ${typed.type.displayName}`,
    );
  }
  activation.types[variable.slot] = typed;
  activation.values[variable.slot] = null;
  if (typed.type === record) activation.isRecord[variable.slot] = true;
  return initial !== undefined || typed.type.base !== undefined;
}

export function assignInitial(
  activation: Activation,
  declaration: Declaration,
  names: Target["scope"],
): Task {
  const { variable, initial } = declaration;
  const target = { variable, path: [], scope: initial?.scope ?? names };
  return assign(activation, target, declaration, ({ scope }) =>
    initial ? resolveValue(initial, scope) : NULL,
  );
}

/** What is assigned to an array's element or slice. */
function partType(whole: Expr, path: readonly Node[]): Typed | undefined {
  const { type, typmod } = baseOf(whole);
  const subscripts = path.map((step) => fieldsOf(step, "A_Indices"));
  if (!type.element || subscripts.includes(undefined)) return undefined;
  return { type: subscripts.some((indices) => indices!.is_slice) ? type : type.element, typmod };
}

/** `key` stands for the target and `source` together. */
export function* assign(
  activation: Activation,
  target: Target,
  key: object,
  source: (site: Site) => Expr,
): Task {
  const { variable, path } = target;
  const { slot, name } = variable;
  const isRecord = path.length === 0 && activation.isRecord[slot];
  const assigned = yield* activation.evaluate(
    key,
    target.scope,
    (site) => {
      const { scope, valueOf } = site;
      if (isRecord) return convert(source(site), plain(record), scope);
      const whole = valueOf(slot);
      if (path.length === 0) return convert(source(site), whole, scope);
      const fieldName = isRowType(whole.type) ? fieldsOf(path[0], "String")?.sval : undefined;
      const field = fieldName === undefined ? undefined : variableField(whole, name, fieldName, scope);
      const part = path.length === 1 && field ? field : partType(whole, path);
      const value = part ? convert(source(site), part, scope) : source(site);
      return coerce(withPart(whole, name, path, value, scope), whole, "assignment", scope);
    },
    slot,
  );
  if (assigned.value === null && variable.notNull) {
    throw new SqlError(
      SqlState.nullValueNotAllowed,
      `null value cannot be assigned to variable "${name}" declared NOT NULL`,
    );
  }
  if (isRecord) activation.set(variable, undescribed(assigned));
  else activation.values[slot] = assigned.value;
}

/** The common case of `assign`, without a generator. False if it did nothing. */
function assignNow(activation: Activation, target: Target): boolean {
  const { notNull, slot } = target.variable;
  const formula = notNull || activation.isRecord[slot] ? undefined : activation.formulaFor(target);
  if (formula) activation.values[slot] = formula(activation.frame);
  return formula !== undefined;
}

export function undescribed(given: TypedValue): TypedValue {
  if (given.type !== describedRecord) return given;
  const described = given.value as DescribedRow | null;
  return { type: described?.type ?? record, value: described?.row ?? null };
}

export function assignValue(activation: Activation, target: Target, type: SqlType, value: Value): Task {
  activation.set({ slot: activation.incoming }, { type, value });
  return assignIncoming(activation, target);
}

function assignIncoming(activation: Activation, target: Target): Task {
  return assign(activation, target, target, ({ valueOf }) => valueOf(activation.incoming));
}

const rowTypes = new WeakMap<readonly Field[], SqlType>();

export function rowTypeFor(fields: readonly Field[]): SqlType {
  if (!rowTypes.has(fields)) rowTypes.set(fields, recordOf(fields));
  return rowTypes.get(fields)!;
}

/** One row variable takes the whole row, and otherwise each target takes a column. No row counts as one of NULLs. */
export function* assignRow(
  activation: Activation,
  targets: readonly Target[],
  fields: readonly Field[],
  given: Row | undefined,
): Task {
  const row = given ?? fields.map(() => null);
  const [{ variable, path }] = targets;
  const { type } = activation.types[variable.slot];
  const takesRow = targets.length === 1 && path.length === 0 && isRowType(type);
  const width = takesRow
    ? (activation.isRecord[variable.slot] ? fields : baseType(type).fields!).length
    : targets.length;
  if (width !== fields.length) {
    const message = "number of source and target fields in assignment does not match";
    reportExtraCheck(
      activation.context.session,
      "strict_multi_assignment",
      SqlState.datatypeMismatch,
      message,
    );
  }
  if (takesRow) return yield* assignValue(activation, targets[0], rowTypeFor(fields), row);
  for (const [index, target] of targets.entries()) {
    activation.set(
      { slot: activation.incoming },
      { type: fields.at(index)?.type ?? text, value: row[index] ?? null },
    );
    if (!assignNow(activation, target)) yield* assignIncoming(activation, target);
  }
}
