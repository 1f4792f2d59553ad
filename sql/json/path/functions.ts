// The jsonb_path_ functions and their operators.
import type { Environment } from "../../core/environment.js";
import { SqlError, SqlState } from "../../core/errors.js";
import { scalar, tableFunction } from "../../core/function.js";
import type { SqlType } from "../../core/type.js";
import type { Value } from "../../core/value.js";
import { bool } from "../../types/boolean.js";
import { invalidParameter } from "../../types/value-errors.js";
import { writeArray } from "../canonical.js";
import { kindOf } from "../navigate.js";
import { jsonbMember } from "../reading.js";
import { jsonb } from "../types.js";
import { orNull, pathExists, queryPath, type PathContext } from "./evaluate.js";
import { jsonOfItem } from "./items.js";
import type { Path } from "./tree.js";
import { jsonpath, pathOf } from "./type.js";

type Answer<T> = (path: Path, context: PathContext, silent: boolean) => T;

const query: Answer<string[]> = (path, context, silent) =>
  queryPath(path, context, silent).map((item) => jsonOfItem(item, context.environment));

const exists: Answer<boolean | null> = (path, context, silent) =>
  silent ? orNull(() => pathExists(path, context)) : pathExists(path, context);

const match: Answer<boolean | null> = (path, context, silent) => {
  const [only, ...others] = query(path, context, silent);
  if (others.length === 0 && (only === "true" || only === "false")) return only === "true";
  if (silent || (others.length === 0 && only === "null")) return null;
  throw new SqlError(SqlState.singletonSqlJsonItemRequired, "single boolean result is expected");
};

/** The operators have no variables, and are silent. */
function runner<T>(answer: Answer<T>, usesTimeZone: boolean) {
  return function run(this: Environment, document: string, path: string, variables = "{}", silent = true): T {
    if (kindOf(variables) !== "object") {
      throw invalidParameter('"vars" argument is not an object', {
        detail: 'Jsonpath parameters should be encoded as key-value pairs of "vars" object.',
      });
    }
    const variable = (name: string): string | undefined => jsonbMember(variables, name) ?? undefined;
    return answer(pathOf(path), { environment: this, usesTimeZone, document, variable }, silent);
  };
}

const SCALAR_ANSWERS: readonly (readonly [string, SqlType, Answer<Value>])[] = [
  ["exists", bool, exists],
  ["match", bool, match],
  ["query_array", jsonb, (...args) => writeArray(query(...args))],
  ["query_first", jsonb, (...args) => query(...args)[0] ?? null],
];

for (const usesTimeZone of [false, true]) {
  const suffix = usesTimeZone ? "_tz" : "";
  const signature = {
    args: [jsonb, jsonpath, jsonb, bool],
    argNames: ["target", "path", "vars", "silent"],
    defaults: ["{}", false],
    volatility: usesTimeZone ? "stable" : "immutable",
  } as const;
  tableFunction({
    ...signature,
    name: `jsonb_path_query${suffix}`,
    returns: jsonb,
    run: runner(query, usesTimeZone),
  });
  for (const [name, returns, answer] of SCALAR_ANSWERS)
    scalar({ ...signature, name: `jsonb_path_${name}${suffix}`, returns, run: runner(answer, usesTimeZone) });
}

scalar({
  name: "jsonb_path_exists_opr",
  operator: "@?",
  args: [jsonb, jsonpath],
  returns: bool,
  run: runner(exists, false),
});
scalar({
  name: "jsonb_path_match_opr",
  operator: "@@",
  args: [jsonb, jsonpath],
  returns: bool,
  run: runner(match, false),
});
