import { SqlError, SqlState } from "../../sql/core/errors.js";

/** Gives a position to errors from code that knows nothing of the statement's text. */
export function locating<Result>(
  location: number | undefined | (() => number | undefined),
  run: () => Result,
): Result {
  try {
    return run();
  } catch (error) {
    if (error instanceof SqlError)
      error.fields.location ??= typeof location === "function" ? location() : location;
    throw error;
  }
}

type ErrorMaker = (message: string, location?: number, hint?: string) => SqlError;

const withCode =
  (code: string): ErrorMaker =>
  (message, location, hint) =>
    new SqlError(code, message, { location, hint });

export const syntaxError = withCode(SqlState.syntaxError);
export const datatypeMismatch = withCode(SqlState.datatypeMismatch);
export const wrongObjectType = withCode(SqlState.wrongObjectType);
export const groupingError = withCode(SqlState.groupingError);
export const windowingError = withCode(SqlState.windowingError);
export const invalidColumnReference = withCode(SqlState.invalidColumnReference);
export const invalidRecursion = withCode(SqlState.invalidRecursion);
/** For what PostgreSQL itself refuses with this code, in its words. */
export const notAllowed = withCode(SqlState.featureNotSupported);
