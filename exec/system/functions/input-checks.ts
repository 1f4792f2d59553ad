// Whether text would be accepted as a value of some type, without raising the error if not.
import { formatType } from "../../../sql/catalog/visibility.js";
import type { Environment } from "../../../sql/core/environment.js";
import { SqlError } from "../../../sql/core/errors.js";
import { waitingScalar, waitingTableFunction } from "../../../sql/core/function.js";
import { parseAs } from "../../../sql/json/to-sql.js";
import { holdsDomains } from "../../../planner/resolver/typing/domains.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { queryRows } from "../../program.js";
import { statementOf } from "../../session.js";
import { IN_SESSION, scopeOf } from "../scope.js";
import { typeNamed } from "../types/object-names.js";

/** The classes of SQLSTATE that blame the input: bad data, a broken constraint, bad syntax or a name, a limit. */
const INPUT_ERROR = /^(22|23|3F|42|54)/;

function* inputError(input: string, typeName: string, environment: Environment): Task<SqlError | undefined> {
  const scope = scopeOf(environment);
  const target = typeNamed(scope, typeName);
  try {
    parseAs(input, target, environment);
    // A domain's constraints are expressions, so only a query can apply them.
    if (holdsDomains(target.type))
      yield* queryRows(statementOf(environment), `SELECT $1::text::${formatType(scope, target.type)}`, [
        input,
      ]);
    return undefined;
  } catch (error) {
    if (error instanceof SqlError && INPUT_ERROR.test(error.code)) return error;
    throw error;
  }
}

waitingScalar({
  ...IN_SESSION,
  name: "pg_input_is_valid",
  args: [text, text],
  returns: bool,
  *run(input, typeName) {
    return !(yield* inputError(input, typeName, this));
  },
});

waitingTableFunction({
  ...IN_SESSION,
  name: "pg_input_error_info",
  args: [text, text],
  returns: record,
  columns: ["message", "detail", "hint", "sql_error_code"].map((name) => ({ name, type: text, typmod: -1 })),
  *run(input, typeName) {
    const error = yield* inputError(input, typeName, this);
    return [
      [error?.message, error?.fields.detail, error?.fields.hint, error?.code].map((part) => part ?? null),
    ];
  },
});
