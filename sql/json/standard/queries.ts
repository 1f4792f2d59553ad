// What JSON_EXISTS, JSON_VALUE, JSON_QUERY and JSON_TABLE resolve to. Each takes the clauses of its syntax as one
// constant, in JSON, and the values of PASSING as its last arguments.
import type { Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar, tableFunction } from "../../core/function.js";
import type { SqlType, Typed } from "../../core/type.js";
import type { Value } from "../../core/value.js";
import { bool } from "../../types/boolean.js";
import { int4 } from "../../types/integer.js";
import { any } from "../../types/pseudo.js";
import { record } from "../../types/record.js";
import { text } from "../../types/text.js";
import { writeArray } from "../canonical.js";
import { writerFor } from "../from-sql.js";
import { asText, isScalar, kindOf } from "../navigate.js";
import { orNull, pathExists, queryPath, type PathContext } from "../path/evaluate.js";
import { DATE_TIME_TYPES, jsonOfItem, type Item } from "../path/items.js";
import { jsonpath, pathOf } from "../path/type.js";
import { isDataError, parseAs, valueOfJson } from "../to-sql.js";
import { json, jsonb } from "../types.js";

export interface QueryClauses {
  readonly operation: "JSON_EXISTS" | "JSON_VALUE" | "JSON_QUERY";
  readonly variables: readonly string[];
  readonly typmod: number;
  readonly wrapper?: "always" | "several";
  readonly omitsQuotes?: boolean;
  readonly failsOnEmpty: boolean;
  readonly failsOnError: boolean;
}

type ContextMaker = (document: string, values: readonly Value[], environment: Environment) => PathContext;

function contextMaker(names: readonly string[], types: readonly SqlType[]): ContextMaker {
  const writers = types.map((type) => writerFor(jsonb, type));
  return (document, values, environment) => ({
    environment,
    document,
    usesTimeZone: true,
    variable(name) {
      const index = names.indexOf(name);
      if (index < 0) return undefined;
      const [type, value] = [types[index], values[index]];
      return value !== null && DATE_TIME_TYPES.includes(type)
        ? { type, value }
        : writers[index](value, environment);
    },
  });
}

function onlyItem(items: readonly Item[], { operation }: QueryClauses): Item {
  if (items.length === 1) return items[0];
  const message = `JSON path expression in ${operation} must return single item`;
  throw new SqlError(SqlState.moreThanOneSqlJsonItem, message, {
    hint:
      operation === "JSON_QUERY"
        ? "Use the WITH WRAPPER clause to wrap SQL/JSON items into an array."
        : undefined,
  });
}

function scalarResult(item: Item, target: Typed, environment: Environment): Value {
  if (typeof item === "string" && !isScalar(item))
    throw new SqlError(
      SqlState.sqlJsonScalarRequired,
      "JSON path expression in JSON_VALUE must return single scalar item",
    );
  if (item === "null") return null;
  if (target.type === json || target.type === jsonb) return jsonOfItem(item, environment);
  if (typeof item !== "string")
    return parseAs(item.type.format(item.value, environment), target, environment);
  return parseAs(kindOf(item) === "boolean" ? item[0] : asText(item)!, target, environment);
}

function queryResult(
  items: readonly Item[],
  clauses: QueryClauses,
  target: Typed,
  environment: Environment,
): Value {
  const wraps = clauses.wrapper === "always" || (clauses.wrapper === "several" && items.length > 1);
  const result = wraps
    ? writeArray(items.map((item) => jsonOfItem(item, environment)))
    : jsonOfItem(onlyItem(items, clauses), environment);
  if (kindOf(result) === "string")
    return parseAs(clauses.omitsQuotes ? asText(result)! : result, target, environment);
  const isContainer = target.type.element ?? target.type.fields;
  return isContainer ? valueOfJson(result, target, environment) : parseAs(result, target, environment);
}

/** Undefined if the path finds nothing. */
function answer(path: string, context: PathContext, clauses: QueryClauses, target: Typed): Value | undefined {
  const { environment } = context;
  if (clauses.operation === "JSON_EXISTS") {
    const found = pathExists(pathOf(path), context);
    if (target.type === bool) return found;
    return target.type === int4 ? Number(found) : parseAs(String(found), target, environment);
  }
  const items = queryPath(pathOf(path), context);
  if (items.length === 0) return undefined;
  if (clauses.operation === "JSON_QUERY") return queryResult(items, clauses, target, environment);
  return scalarResult(onlyItem(items, clauses), target, environment);
}

/** Takes the clauses, the document, the path, and the results ON EMPTY and ON ERROR. */
export const jsonQuery = scalar({
  schema: "internal",
  name: "json_query",
  args: [text, jsonb, jsonpath, any],
  variadic: true,
  strict: false,
  returns: any,
  bind({ constants, argTypes, returnType }) {
    const clauses = JSON.parse(constants[0] as string) as QueryClauses;
    const contextFor = contextMaker(clauses.variables, argTypes.slice(5));
    const target = { type: returnType, typmod: clauses.typmod };
    return {
      run(_, document, path, ...rest) {
        if (document === null || path === null) return null;
        const [onEmpty, onError, ...values]: Value[] = rest;
        let result: Value | undefined;
        try {
          result = answer(path, contextFor(document, values, this), clauses, target);
        } catch (error) {
          if (clauses.failsOnError || !isDataError(error)) throw error;
          return onError;
        }
        if (result !== undefined) return result;
        if (!clauses.failsOnEmpty) return onEmpty;
        throw new SqlError(SqlState.noSqlJsonItem, "no SQL/JSON item found for specified path");
      },
    };
  },
});

/** A path of JSON_TABLE, and those NESTED in it. Its item and the item's number go to `slot` and the next. */
export interface RowPath {
  readonly path: string;
  readonly slot: number;
  readonly nested: readonly RowPath[];
}

export interface TableClauses {
  readonly root: RowPath;
  readonly variables: readonly string[];
  readonly failsOnError: boolean;
}

/** Nested paths are outer-joined to their parent, and siblings follow one another. */
function* rowsOf(
  { path, slot, nested }: RowPath,
  context: PathContext,
  parent: Value[],
  fails: boolean,
): Iterable<Value[]> {
  const find = (): Item[] => queryPath(pathOf(path), context);
  for (const [index, item] of ((fails ? find() : orNull(find)) ?? []).entries()) {
    const document = jsonOfItem(item, context.environment);
    const row = parent.toSpliced(slot, 2, document, index + 1);
    let alone = true;
    for (const child of nested) {
      for (const joined of rowsOf(child, { ...context, document }, row, fails)) {
        alone = false;
        yield joined;
      }
    }
    if (alone) yield row;
  }
}

/** Gives records of the variables' values and then every path's slots, from which the columns are computed. */
export const jsonTableRows = tableFunction({
  schema: "internal",
  name: "json_table",
  args: [text, jsonb, any],
  variadic: true,
  strict: false,
  returns: record,
  bind({ constants, argTypes, returnType }) {
    const { root, variables, failsOnError } = JSON.parse(constants[0] as string) as TableClauses;
    const contextFor = contextMaker(variables, argTypes.slice(2));
    return {
      run(_, document, ...values) {
        if (document === null) return [];
        const start = returnType.fields!.map((_field, index): Value => values[index] ?? null);
        return rowsOf(root, contextFor(document, values, this), start, failsOnError);
      },
    };
  },
});
