// What DML and DDL build on.
export {
  and,
  call,
  constant,
  extended,
  filtered,
  isNull,
  not,
  ONE_ROW,
  or,
  plain,
  Projection,
  sharing,
} from "./build.js";
export { callBuiltIn } from "./expressions/calls.js";
export { notDistinct } from "./expressions/comparisons.js";
export {
  MERGE_ACTION_COLUMN,
  resolveCondition,
  resolveExpression,
  resolveList,
} from "./expressions/expression.js";
export { resolveJsonbPath, resolveSubscripts } from "./expressions/indirection.js";
export { applyOperator } from "./expressions/operators.js";
export { outputName } from "./expressions/output-name.js";
export { fieldValue, makeRow } from "./expressions/rows.js";
export { resolveSubqueryRows } from "./expressions/subqueries.js";
export { checkDistinctNames, resolveFrom, resolveFromItem, type FromItem } from "./from/from.js";
export { relationRange, scanTable, type ScannedTable } from "./from/tables.js";
export {
  findRelation,
  findRelationOrSystemTable,
  requireRelation,
  undefinedRelation,
} from "./names/relations.js";
export { findType, resolveTypeName } from "./names/types.js";
export { outputValue, resolveQuery, resolveSelect, type Output, type ResolvedQuery } from "./query/query.js";
export { expandSetCalls } from "./query/set-calls.js";
export { resolveReturning } from "./query/targets.js";
export { newRange, Scope, type Range, type RangeColumn } from "./scope.js";
export { finishQuery, newScope, resolveStatement } from "./statement.js";
export { resolveStoredExpression, resolveStoredQuery } from "./stored-text.js";
export { isVolatile, sameExpression } from "./trees.js";
export { coerce, coerceArgument, coerceToColumn, settle, tryCoerce } from "./typing/coerce.js";
