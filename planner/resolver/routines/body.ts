// The statements of a function in language SQL, for given argument and result types.
import type { Node } from "@pgsql/types";
import { inputParameters, type FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { CallSite } from "../../../sql/core/function.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import { bool } from "../../../sql/types/boolean.js";
import { describedRecord } from "../../../sql/types/described-record.js";
import { int8 } from "../../../sql/types/integer.js";
import { voidType } from "../../../sql/types/pseudo.js";
import { record, recordOf } from "../../../sql/types/record.js";
import { parseStatements, type ParsedStatement } from "../../parser/parse.js";
import { columnRef, type Expr } from "../../plan/expr.js";
import type { Query } from "../../plan/query.js";
import type { ResolveContext } from "../../resolve-context.js";
import { constant, plain, Projection } from "../build.js";
import { makeRow } from "../expressions/rows.js";
import type { Variables } from "../names/variables.js";
import { resolveQuery, type Output } from "../query/query.js";
import { demanding } from "../runtime-functions.js";
import type { Scope } from "../scope.js";
import { commandOf, finishQuery, newScope, resolveWholeStatement } from "../statement.js";
import { tryCoerce } from "../typing/coerce.js";
import { isAnonymousRecord, isRowType } from "../typing/kinds.js";
import { isPolymorphic } from "../typing/polymorphic.js";
import { outputParameters } from "./user-functions.js";

type Signature = Pick<CallSite, "argTypes" | "returnType">;

const parsedBodies = new WeakMap<FunctionDefinition, ParsedStatement[]>();

export function statementsOf(definition: FunctionDefinition): ParsedStatement[] {
  if (!parsedBodies.has(definition)) parsedBodies.set(definition, parseStatements(definition.body));
  return parsedBodies.get(definition)!;
}

export function parametersAsVariables(definition: FunctionDefinition, values: readonly Expr[]): Variables {
  const parameters = inputParameters(definition);
  const named = (name: string): Expr | undefined =>
    values[parameters.findIndex((parameter, index) => name === parameter.name || name === `$${index + 1}`)];
  return {
    conflicts: "useColumn",
    find([first, second]) {
      const qualified = first === definition.name && second !== undefined ? named(second) : undefined;
      const value = qualified ?? named(first);
      return value && { value, length: qualified ? 2 : 1 };
    },
  };
}

/** The last statement's only result column is the function's value, unless it returns void. */
export function resolveBodyStatement(
  definition: FunctionDefinition,
  index: number,
  { argTypes, returnType }: Signature,
  context: ResolveContext,
): Query {
  const statements = statementsOf(definition);
  const { node } = statements[index];
  const scope = newScope({ ...context, observe: undefined }, argTypes);
  const parameters = argTypes.map((_, position) => scope.state.parameter(position + 1, undefined));
  return scope.state.readingStoredText(
    () => {
      if (index < statements.length - 1 || returnType === voidType) return resolveWholeStatement(node, scope);
      if ("CallStmt" in node) throw lacksResult(returnType);
      const query = resolveQuery(node, scope);
      if (query.outputs.length === 0) throw lacksResult(returnType);
      // A function that returns one value reads no further than its first row.
      const firstOnly = !definition.returnsSet && "SelectStmt" in node;
      const projection = new Projection(
        firstOnly ? { kind: "Limit", input: query.plan, count: constant(int8, 1) } : query.plan,
        scope,
      );
      const column = projection.column(resultOf(query.outputs, returnType, scope));
      return finishQuery(
        commandOf(node)!,
        { plan: projection.plan(), outputs: [{ name: definition.name, column }] },
        scope,
      );
    },
    { variables: parametersAsVariables(definition, parameters) },
  );
}

function returnTypeMismatch(type: SqlType, detail: string): SqlError {
  const message = `return type mismatch in function declared to return ${type.displayName}`;
  return new SqlError(SqlState.invalidFunctionDefinition, message, { detail });
}

export const lacksResult = (type: SqlType): SqlError =>
  returnTypeMismatch(
    type,
    "Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.",
  );

function resultOf(outputs: readonly Output[], type: SqlType, scope: Scope): Expr {
  const values = outputs.map(({ column }) => columnRef(column));
  function fit(value: Expr, target: Typed): Expr {
    const coerced = tryCoerce(value, target, "assignment", scope);
    if (coerced) return coerced;
    throw returnTypeMismatch(
      type,
      `Final statement returns ${value.type.displayName} instead of ${target.type.displayName}.`,
    );
  }
  if (!isRowType(type)) {
    if (values.length === 1) return fit(values[0], plain(type));
    throw returnTypeMismatch(type, "Final statement must return exactly one column.");
  }

  const { fields } = baseType(type);
  const [only] = values;
  // As in PostgreSQL, one anonymous record is taken on trust until the function runs.
  if (values.length === 1 && fields && isAnonymousRecord(type) && isAnonymousRecord(only.type)) {
    const matches =
      only.type.fields?.length === fields.length &&
      only.type.fields.every((field, index) => field.type.oid === fields[index].type.oid);
    const message = "function return row and query-specified return row do not match";
    if (!matches)
      return demanding(constant(type, null), constant(bool, false), SqlState.datatypeMismatch, message);
  }
  const isWholeRow =
    values.length === 1 &&
    isRowType(only.type) &&
    (!fields || baseType(only.type).fields?.length === fields.length);
  if (isWholeRow && !(fields?.length === 1 && isRowType(fields[0].type))) return fit(only, plain(type));
  if (!fields)
    return makeRow(
      values,
      outputs.map(({ name }) => name),
    );
  if (values.length !== fields.length) {
    throw returnTypeMismatch(
      type,
      `Final statement returns too ${values.length < fields.length ? "few" : "many"} columns.`,
    );
  }
  return fit(
    makeRow(
      values.map((value, index) => fit(value, fields[index])),
      [],
      baseType(type),
    ),
    plain(type),
  );
}

/** `concrete` says what polymorphic types stand for. */
export function declaredResult(
  definition: FunctionDefinition,
  concrete: (type: SqlType) => SqlType,
): SqlType {
  const outputs = outputParameters(definition);
  if (outputs.length < (definition.isProcedure ? 1 : 2)) return concrete(definition.returns);
  return recordOf(
    outputs.map(({ name, type }, index) => ({
      name: name ?? `column${index + 1}`,
      ...plain(concrete(type)),
    })),
  );
}

const inferring = new Set<FunctionDefinition>();

/** The fields of what a function that is declared to return `record` really returns. */
export function inferredResult(
  definition: FunctionDefinition,
  argTypes: readonly SqlType[],
  context: ResolveContext,
): SqlType {
  if (definition.language !== "sql") return describedRecord;
  const last = statementsOf(definition).length - 1;
  if (last < 0 || inferring.has(definition)) return record;
  inferring.add(definition);
  try {
    return resolveBodyStatement(definition, last, { argTypes, returnType: record }, context).results![0]
      .column.type;
  } finally {
    inferring.delete(definition);
  }
}

const isQuery = (node: Node): boolean => commandOf(node) !== undefined;

/** For CREATE FUNCTION. Gives the OIDs of what the body uses. A polymorphic function's body can only be parsed. */
export function checkFunctionBody(definition: FunctionDefinition, context: ResolveContext): number[] {
  const statements = statementsOf(definition);
  const argTypes = inputParameters(definition).map(({ type }) => type);
  if (argTypes.some(isPolymorphic)) return [];
  const returnType = declaredResult(definition, (type) => type);
  const last = statements.at(-1);
  if (returnType !== voidType && !(last && isQuery(last.node))) throw lacksResult(returnType);
  return statements.flatMap(({ node }, index) =>
    isQuery(node)
      ? resolveBodyStatement(definition, index, { argTypes, returnType }, context).dependencies
      : [],
  );
}
