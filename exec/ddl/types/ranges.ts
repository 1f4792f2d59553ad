// CREATE TYPE … AS RANGE.
import type { CreateRangeStmt, DefElem } from "@pgsql/types";
import { fieldsOf, itemsOf, namesOf } from "../../../planner/parser/nodes.js";
import { quoteQualified } from "../../../sql/catalog/identifiers.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { localeOf } from "../../../sql/types/collation.js";
import { float8 } from "../../../sql/types/float.js";
import type { Ddl } from "../context.js";
import { resolveSql, resolveType } from "../expressions.js";
import { placeObject } from "../naming.js";
import { optionsByName, optionText } from "../options.js";
import { putType } from "./create.js";

/** SUBTYPE_DIFF only helps PostgreSQL's GiST indexes. */
const KNOWN_OPTIONS = new Set(["subtype", "subtype_diff", "collation"]);

function checkDifference(ddl: Ddl, option: DefElem, subtype: SqlType): void {
  const name = quoteQualified(...optionText(option).split("."));
  const operand = `NULL::${formatType(ddl.scope, subtype)}`;
  if (resolveSql(ddl, `${name}(${operand}, ${operand})`, undefined).expr.type === float8) return;
  throw new SqlError(
    SqlState.invalidObjectDefinition,
    `range subtype diff function ${name} must return type double precision`,
  );
}

export function* createRange(ddl: Ddl, { typeName, params }: CreateRangeStmt): Task<string> {
  const place = yield* placeObject(ddl, namesOf(typeName));
  const options = optionsByName(params);
  for (const [name, option] of options) {
    if (!KNOWN_OPTIONS.has(name) || (name === "collation" && localeOf(optionText(option))))
      throw unsupported(`a range type with ${name.toUpperCase()} ${optionText(option)}`);
  }
  const given = options.get("subtype")?.arg;
  if (!given) throw new SqlError(SqlState.syntaxError, 'type attribute "subtype" is required');
  const { type: subtype } = resolveType(
    ddl,
    fieldsOf(given, "TypeName") ?? { names: "String" in given ? [given] : itemsOf(given) },
  );
  const name = formatType(ddl.scope, subtype);
  if (subtype.category === "P")
    throw new SqlError(SqlState.datatypeMismatch, `range subtype cannot be ${name}`);
  if (!subtype.ordering)
    throw new SqlError(
      SqlState.undefinedObject,
      `data type ${name} has no default operator class for access method "btree"`,
    );
  if (options.has("subtype_diff")) checkDifference(ddl, options.get("subtype_diff")!, subtype);
  yield* putType(ddl, place, { kind: "range", subtype });
  return "CREATE TYPE";
}
