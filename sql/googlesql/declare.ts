// GoogleSQL's functions are in the one library, in a schema of their own. It holds only those whose meaning is not
// PostgreSQL's: any other name, such as ABS or COUNT, is looked for as PostgreSQL would.
import { scalar, type ScalarFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import type { Run } from "../functions/declare.js";
import { arrayOf, withElements, type SqlArray } from "../types/array.js";
import { bytea } from "../types/bytea.js";
import { text } from "../types/text.js";

/** No user's schema can have this name. A function whose name begins with `$` stands for syntax. */
export const GOOGLESQL_SCHEMA = "pg_googlesql";
export const inGoogleSql = { schema: GOOGLESQL_SCHEMA } as const;

interface Options {
  /** `internal` for one whose result only the resolver can give a type. */
  readonly schema?: "internal";
  readonly defaults?: readonly Value[];
  readonly argNames?: readonly string[];
  readonly variadic?: boolean;
}

/** An immutable, strict function, under each of the names that spaces part. Gives the first. */
export function define<const Types extends readonly SqlType[], Returns extends SqlType>(
  names: string,
  args: Types,
  returns: Returns,
  run: Run<Types, Returns>,
  options: Options = {},
): ScalarFunction {
  const declare = (name: string): ScalarFunction =>
    scalar<Types, Returns>({ ...inGoogleSql, ...options, name, args, returns, run });
  return names.split(" ").map(declare)[0];
}

const bytesFor = (type: SqlType): SqlType =>
  type === text ? bytea : type.element === text ? arrayOf(bytea) : type;
const asCharacters = (value: Value): Value => (Buffer.isBuffer(value) ? value.toString("latin1") : value);
const asBytes = (value: Value): Value => (typeof value === "string" ? Buffer.from(value, "latin1") : value);

/** Also with BYTES wherever it has STRING. `run` then sees each byte as one character. */
export function defineForBytesToo<const Types extends readonly SqlType[], Returns extends SqlType>(
  names: string,
  args: Types,
  returns: Returns,
  run: Run<Types, Returns>,
  options: Options = {},
): void {
  define(names, args, returns, run, options);
  defineForBytes(names, args, returns, run, options);
}

export function defineForBytes<const Types extends readonly SqlType[], Returns extends SqlType>(
  names: string,
  args: Types,
  returns: Returns,
  run: Run<Types, Returns>,
  options: Options = {},
): void {
  function runOnBytes(...values: Value[]): Value {
    const result = (run as (...values: Value[]) => Value)(...values.map(asCharacters));
    if (result === null || returns.element !== text) return asBytes(result);
    return withElements(result as SqlArray, (result as SqlArray).elements.map(asBytes));
  }
  const defaults = options.defaults?.map(asBytes);
  define(names, args.map(bytesFor), bytesFor(returns), runOnBytes, { ...options, defaults });
}
