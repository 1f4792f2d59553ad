// Functions in FROM, with ROWS FROM, WITH ORDINALITY and column definition lists.
import type { ColumnDef, Node, RangeFunction } from "@pgsql/types";
import type { FunctionParameter } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { AnyFunction } from "../../../sql/core/function.js";
import { baseType, type Field, type SqlType } from "../../../sql/core/type.js";
import { int8 } from "../../../sql/types/integer.js";
import { record, recordOf } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { fieldsOf, itemsOf, listOf, nameNode, namesOf, startOf } from "../../parser/nodes.js";
import { columnRef, type Column, type Expr } from "../../plan/expr.js";
import type { Assignment, FunctionScan, Plan } from "../../plan/plan.js";
import { constant, extended, plain, relabel } from "../build.js";
import { datatypeMismatch, syntaxError } from "../errors.js";
import {
  checkedResult,
  checkPlainSyntax,
  finishCall,
  isBoundCall,
  resolveCallee,
} from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import { outputName } from "../expressions/output-name.js";
import { fieldValue } from "../expressions/rows.js";
import { UseTracker } from "../expressions/use-tracker.js";
import { bindCall, candidatesFor, matchesFor } from "../names/functions.js";
import { refuseDropped, visibleFields } from "../names/row-fields.js";
import { resolveTypeName } from "../names/types.js";
import type { TableCall } from "../query/set-calls.js";
import { inlinedQuery } from "../routines/inlining.js";
import { outputParameters, userFunctionOf } from "../routines/user-functions.js";
import { singleRow } from "../runtime-functions.js";
import { newRange, type RangeColumn, type Scope } from "../scope.js";
import { coerce, settle } from "../typing/coerce.js";
import { inheritCollation } from "../typing/collations.js";
import { isAnonymousRecord } from "../typing/kinds.js";
import type { Source } from "./from.js";

interface WrittenFunction {
  readonly node: Node;
  readonly definitions: readonly ColumnDef[];
}

interface NamedCall extends TableCall {
  /** A user's function's OUT parameters. */
  readonly outputs?: readonly FunctionParameter[];
}

interface ScannedFunction {
  readonly call: FunctionScan["calls"][number];
  /** What names see: the call's own columns, or the fields of its one column. */
  readonly visible: readonly RangeColumn[];
  readonly fields: readonly Assignment[];
  readonly scalar: boolean;
}

const asRangeColumn = (column: Column): RangeColumn => ({ name: column.name, value: columnRef(column) });

export function resolveFunctionSource(syntax: RangeFunction, outer: Scope): Source {
  const scope = outer.in("fromFunction");
  const written = writtenFunctions(syntax);
  const alone = written.length === 1;
  const functions = written.map((each) =>
    scanFunction(each, alone ? syntax.alias?.aliasname : undefined, scope),
  );
  const ordinality = syntax.ordinality ? scope.state.newColumn("ordinality", plain(int8)) : undefined;
  const scan: FunctionScan = { kind: "FunctionScan", calls: functions.map(({ call }) => call), ordinality };

  const visible = [
    ...functions.flatMap((each) => each.visible),
    ...(ordinality ? [asRangeColumn(ordinality)] : []),
  ];
  const single = alone && !ordinality ? functions[0] : undefined;
  const range = newRange({
    name: outputName(written[0].node),
    columns: visible,
    rowColumns: single?.fields.length ? single.fields.map(({ column }) => asRangeColumn(column)) : undefined,
    scalar: single?.scalar,
    rowType: single?.fields.length ? () => baseType(single.call.columns[0].type) : undefined,
  });
  return {
    plan:
      (single && inlinedScan(single, scope)) ??
      extended(
        scan,
        functions.flatMap(({ fields }) => fields),
      ),
    range,
  };
}

/** A domain over a composite type checks whole rows, which only a call makes. */
function inlinedScan({ call, fields }: ScannedFunction, scope: Scope): Plan | undefined {
  if (fields.length === 0) return inlinedQuery(call, call.columns, scope);
  const [{ type }] = call.columns;
  return type === baseType(type)
    ? inlinedQuery(
        call,
        fields.map(({ column }) => column),
        scope,
      )
    : undefined;
}

function writtenFunctions({ functions, coldeflist, ordinality }: RangeFunction): WrittenFunction[] {
  const written = functions!.flatMap((item): WrittenFunction[] => {
    const [node, list] = itemsOf(item);
    const definitions = listOf(itemsOf(list), "ColumnDef");
    const call = fieldsOf(node, "FuncCall");
    const unnestsSeveral =
      call &&
      namesOf(call.funcname).join() === "unnest" &&
      (call.args?.length ?? 0) > 1 &&
      !call.func_variadic;
    if (!unnestsSeveral || definitions.length > 0) return [{ node, definitions }];
    const funcname = ["pg_catalog", "unnest"].map(nameNode);
    return call.args!.map((arg) => ({ node: { FuncCall: { ...call, funcname, args: [arg] } }, definitions }));
  });
  if (!coldeflist) return written;
  const location = startOf(coldeflist[0]);
  if (written.length > 1)
    throw syntaxError("ROWS FROM() with multiple functions cannot have a column definition list", location);
  if (written[0].definitions.length > 0)
    throw syntaxError("multiple column definition lists are not allowed for the same function", location);
  if (ordinality) throw syntaxError("WITH ORDINALITY cannot be used with a column definition list", location);
  return [{ node: written[0].node, definitions: listOf(coldeflist, "ColumnDef") }];
}

function resolveTableCall(node: Node, scope: Scope): NamedCall {
  const syntax = fieldsOf(node, "FuncCall");
  const uses = new UseTracker(scope);
  const target = syntax ? resolveCallee(syntax, scope) : resolveExpression(node, scope);
  const definition = isBoundCall(target) ? userFunctionOf(target.fn) : undefined;
  const outputs = definition && outputParameters(definition);
  if (isBoundCall(target) && target.fn.kind === "table") {
    checkPlainSyntax(syntax!);
    return { ...target, fn: target.fn, outputs };
  }
  const value: Expr = settle(isBoundCall(target) ? finishCall(syntax!, target, uses, scope) : target, scope);
  return { fn: singleRow, args: [value], returns: value.type, outputs };
}

function scanFunction(
  { node, definitions }: WrittenFunction,
  alias: string | undefined,
  scope: Scope,
): ScannedFunction {
  const { state } = scope;
  const resolved = resolveTableCall(node, scope);
  const {
    fn,
    args,
    returns,
    columns: declared,
  } = definitions.length > 0 ? withDefinitions(resolved, definitions, scope) : resolved;
  if (declared) {
    const columns = declared.map((field) => state.newColumn(field.name, field));
    return {
      call: { fn, args, columns },
      visible: columns.map(asRangeColumn),
      fields: [],
      scalar: columns.length === 1,
    };
  }
  if (returns === record)
    throw syntaxError('a column definition list is required for functions returning "record"', startOf(node));

  const column = state.newColumn(
    resolved.outputs?.[0]?.name ?? alias ?? outputName(node) ?? "?column?",
    plain(returns),
  );
  const call = { fn, args, columns: [inheritCollation(column, args, scope)] };
  if (!baseType(returns).fields) return { call, visible: [asRangeColumn(column)], fields: [], scalar: true };
  const fields = fieldsOfColumn(column, fn, scope);
  const visible = visibleFields(returns, scope).map((field): RangeColumn =>
    field.position === undefined
      ? { name: field.name, value: constant(text, null), noteUse: () => refuseDropped(field) }
      : asRangeColumn(fields[field.position].column),
  );
  return { call, visible, fields, scalar: false };
}

/** A function that returns `record` learns the fields from its call's type. */
function withDefinitions(call: NamedCall, definitions: readonly ColumnDef[], scope: Scope): TableCall {
  const { location } = definitions[0];
  if (call.columns ?? (call.outputs?.length ?? 0) > 1)
    throw syntaxError("a column definition list is redundant for a function with OUT parameters", location);
  if (!isAnonymousRecord(call.returns)) {
    const message = baseType(call.returns).fields
      ? "a column definition list is redundant for a function returning a named composite type"
      : 'a column definition list is only allowed for functions returning "record"';
    throw syntaxError(message, location);
  }
  const fields = definitions.map(({ colname, typeName }, index): Field => {
    if (definitions.findIndex((other) => other.colname === colname) < index) {
      throw new SqlError(SqlState.duplicateColumn, `column name "${colname}" specified more than once`);
    }
    const declared = resolveTypeName(typeName!, scope.context);
    // A column declared as `record` takes its fields from the row that the function gives.
    const actual = call.returns.fields?.at(index)?.type;
    const isOpen = (declared.type.element ?? declared.type) === record && actual?.oid === declared.type.oid;
    return { name: colname!, ...(isOpen ? plain(actual) : declared) };
  });
  const returns = recordOf(fields);
  const given = call.returns.fields;
  if (
    given &&
    (given.length !== fields.length || given.some(({ type }, index) => type.oid !== fields[index].type.oid))
  ) {
    throw datatypeMismatch("function return row and query-specified return row do not match", location);
  }
  if (call.fn !== singleRow) return { ...call, returns };
  const [value] = call.args;
  return {
    ...call,
    returns,
    args: [given ? coerce(value, plain(returns), "implicit", scope) : withFields(value, returns, scope)],
  };
}

function withFields(value: Expr, type: SqlType, scope: Scope): Expr {
  return value.kind === "Call"
    ? checkedResult(value.fn, { ...value, type }, scope)
    : relabel(value, plain(type));
}

export function scanArrayOfRows(rows: Expr, name: string, scope: Scope): Source {
  const written = { name: ["pg_catalog", "unnest"], args: [rows] };
  const { fn, args, returns } = bindCall(
    written,
    matchesFor(written, candidatesFor(written, scope))[0],
    scope,
  );
  const row = scope.state.newColumn(name, plain(returns));
  const fields = fieldsOfColumn(row, fn, scope);
  const scan: FunctionScan = {
    kind: "FunctionScan",
    calls: [{ fn: fn as TableCall["fn"], args, columns: [row] }],
  };
  const columns = fields.map(({ column }) => asRangeColumn(column));
  return { plan: extended(scan, fields), range: newRange({ name, columns, rowType: () => returns }) };
}

function fieldsOfColumn(row: Column, producer: AnyFunction, scope: Scope): Assignment[] {
  return baseType(row.type).fields!.map(({ name }, position) => {
    const value = fieldValue(checkedResult(producer, columnRef(row), scope), position);
    return { column: scope.columnFor(value, name), value };
  });
}
