// Turns JSON into a SQL value of a given type, and the functions that fill rows that way.
import { checkDimensionCount, MAX_DIMENSIONS, shapedArray } from "../arrays/value.js";
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar, tableFunction, type AnyFunction, type CallSite } from "../core/function.js";
import { baseType, type Field, type SqlType, type Typed } from "../core/type.js";
import type { Row, Value } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { anyelement } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { invalidParameter } from "../types/value-errors.js";
import { asText, elementsOf, kindOf, membersOf } from "./navigate.js";
import { requireKind } from "./reading.js";
import { json, JSON_TYPES, jsonb } from "./types.js";

const malformed = (message: string, detail?: string): SqlError =>
  new SqlError(SqlState.invalidTextRepresentation, message, { detail });

/** The first element at each level says how many dimensions there are. */
function arrayOfJson(document: string, element: Typed, environment: Environment): Value {
  if (kindOf(document) !== "array") throw malformed("expected JSON array");
  const dimensions: number[] = [];
  let parts = [document];
  while (parts.length > 0 && kindOf(parts[0]) === "array" && dimensions.length <= MAX_DIMENSIONS) {
    if (parts.some((part) => kindOf(part) !== "array")) throw malformed("expected JSON array");
    const lists = parts.map((part) => elementsOf(part));
    if (lists.some((list) => list.length !== lists[0].length))
      throw malformed(
        "malformed JSON array",
        "Multidimensional arrays must have sub-arrays with matching dimensions.",
      );
    dimensions.push(lists[0].length);
    parts = lists.flat();
  }
  checkDimensionCount(dimensions.length);
  const elements = parts.map((part) => valueOfJson(part, element, environment));
  return shapedArray(
    dimensions,
    dimensions.map(() => 1),
    elements,
  );
}

/** Fields that the object does not name keep their values from `base`. */
function rowOfJson(document: string, fields: readonly Field[], base: Value, environment: Environment): Row {
  const members = new Map(membersOf(requireKind(document, "object", "populate_composite")));
  return fields.map((field, index) => {
    const inherited = (base as Row | null)?.[index] ?? null;
    const member = members.get(field.name);
    return member === undefined ? inherited : valueOfJson(member, field, environment, inherited);
  });
}

export function parseAs(text: string, { type, typmod }: Typed, environment: Environment): Value {
  const value = type.parse(text, environment);
  return typmod >= 0 && type.modifier ? type.modifier.apply(value, typmod, false) : value;
}

export function valueOfJson(
  document: string,
  target: Typed,
  environment: Environment,
  base: Value = null,
): Value {
  const { type, typmod } = target;
  if (document === "null") return null;
  if (type.base) return valueOfJson(document, type.base, environment, base);
  if (type === json || type === jsonb) return type.parse(document, environment);
  if (kindOf(document) !== "string") {
    if (type.element) return arrayOfJson(document, { type: type.element, typmod }, environment);
    if (type.fields) return rowOfJson(document, type.fields, base, environment);
  }
  return parseAs(asText(document)!, target, environment);
}

type Filler = (base: Value, document: string | null, environment: Environment) => Value;

function filler(functionName: string, rowType: SqlType): Filler {
  const { fields } = baseType(rowType);
  return (base, document, environment) => {
    if (fields) return document === null ? base : rowOfJson(document, fields, base, environment);
    if (rowType !== record)
      throw new SqlError(SqlState.datatypeMismatch, `first argument of ${functionName} must be a row type`);
    throw new SqlError(
      SqlState.featureNotSupported,
      `could not determine row type for result of ${functionName}`,
      {
        hint: "Provide a non-null record argument, or call it in the FROM clause using a column definition list.",
      },
    );
  };
}

/** The document is the last argument, and the row to start from, if any, the first. */
function bindRow(name: string, site: CallSite): { run(this: Environment, ...args: Value[]): Value } {
  const fill = filler(name, site.returnType);
  return {
    run(...args) {
      const [base, document] = args.length > 1 ? args : [null, args[0]];
      return fill(base, document as string | null, this);
    },
  };
}

function bindRows(name: string, site: CallSite): { run(this: Environment, ...args: Value[]): Value[] } {
  const fill = filler(name, site.returnType);
  return {
    run(...args) {
      const [base, document] = args.length > 1 ? args : [null, args[0]];
      if (document === null) return [];
      return elementsOf(requireKind(document as string, "array", name)).map((element) => {
        if (kindOf(element) !== "object")
          throw invalidParameter(`argument of ${name} must be an array of objects`);
        return fill(base, element, this);
      });
    },
  };
}

/** Their results may hold values of domains, whose constraints are left for the resolver to apply. */
export const ROW_FILLERS = new Set<AnyFunction>();

for (const type of JSON_TYPES) {
  for (const [verb, args, returns] of [
    ["populate", [anyelement, type], anyelement],
    ["to", [type], record],
  ] as [string, SqlType[], SqlType][]) {
    const name = `${type.name}_${verb}_record`;
    const common = { args, returns, strict: false, volatility: "stable" } as const;
    ROW_FILLERS.add(scalar({ ...common, name, bind: (site) => bindRow(name, site) }));
    ROW_FILLERS.add(
      tableFunction({ ...common, name: `${name}set`, bind: (site) => bindRows(`${name}set`, site) }),
    );
  }
}

/** Whether an error is one that SQL/JSON's ON ERROR clauses and the `_valid` functions absorb. */
export const isDataError = (error: unknown): error is SqlError =>
  error instanceof SqlError && error.code.startsWith("22");

scalar({
  name: "jsonb_populate_record_valid",
  args: [anyelement, jsonb],
  returns: bool,
  strict: false,
  volatility: "stable",
  bind({ argTypes }) {
    const fill = filler("jsonb_populate_record_valid", argTypes[0]);
    return {
      run(base, document) {
        try {
          fill(base, document, this);
          return true;
        } catch (error) {
          if (isDataError(error)) return false;
          throw error;
        }
      },
    };
  },
});
