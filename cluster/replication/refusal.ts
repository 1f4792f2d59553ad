import { SqlError, SqlState } from "../../sql/core/errors.js";

/** Why a node does not start, as one line for its operator. */
export const refusal = (message: string): SqlError =>
  new SqlError(SqlState.objectNotInPrerequisiteState, message);
