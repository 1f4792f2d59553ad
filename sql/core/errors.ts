// What a user did wrong is a SqlError. Any other exception is our own bug, and reaches the client as XX000.
import { inspect } from "node:util";
import { SqlState } from "./sql-state.js";

export { SqlState };

export interface ErrorFields {
  detail?: string;
  hint?: string;
  /** Where in the statement's text, as a zero-based offset in UTF-8 bytes (the parser's `location`). */
  location?: number;
  /** PostgreSQL's CONTEXT line. */
  where?: string;
  schema?: string;
  table?: string;
  column?: string;
  dataType?: string;
  constraint?: string;
  /** Some drivers recognise an error by the name of the PostgreSQL routine that raises it. */
  routine?: string;
}

/** For what is no bug of ours. A stack trace takes longer to make than a statement does to run, and routines catch errors in loops. */
export class StacklessError extends Error {
  constructor(message: string) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      super(message);
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }
}

export class SqlError extends StacklessError {
  constructor(
    readonly code: string,
    message: string,
    readonly fields: ErrorFields = {},
  ) {
    super(message);
  }
}

/** Refuses a feature by name: `unsupported("TABLESAMPLE")`. */
export function unsupported(feature: string, fields?: ErrorFields): SqlError {
  return new SqlError(SqlState.featureNotSupported, `${feature} is not supported`, fields);
}

export function unreachable(value: never): never {
  throw new Error(`unexpected case: ${inspect(value, { depth: 0 })}`);
}
