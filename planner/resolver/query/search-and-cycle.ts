// SEARCH and CYCLE are shorthand for extra columns in a recursive query, and are spelled out before it is resolved.
import type { CommonTableExpr, CTECycleClause, CTESearchClause, Node, SelectStmt } from "@pgsql/types";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { fieldsOf, nameNode, namesOf } from "../../parser/nodes.js";
import { parseExpression } from "../../parser/parse.js";
import { notAllowed, syntaxError } from "../errors.js";

/** A column that a clause adds. It is computed from a term's row, and in the step also from its own last value. */
interface AddedColumn {
  readonly name: string;
  readonly start: Node;
  readonly step: Node;
}

const previous = (name: string): string => `previous.${quoteIdentifier(name)}`;
const listOfColumns = (names: readonly string[]): string => names.map(previous).join();

function pathColumn(name: string, row: string): AddedColumn {
  return {
    name,
    start: parseExpression(`ARRAY[${row}]`),
    step: parseExpression(`${previous(name)} || ARRAY[${row}]`),
  };
}

function searchColumns({
  search_col_list,
  search_breadth_first,
  search_seq_column,
}: CTESearchClause): AddedColumn[] {
  const name = search_seq_column!;
  const keys = listOfColumns(namesOf(search_col_list));
  if (!search_breadth_first) return [pathColumn(name, `ROW(${keys})`)];
  const step = parseExpression(`ROW((${previous(name)}).f1 + 1, ${keys})`);
  return [{ name, start: parseExpression(`ROW(0::int8, ${keys})`), step }];
}

function cycleColumns(cycle: CTECycleClause): AddedColumn[] {
  const row = `ROW(${listOfColumns(namesOf(cycle.cycle_col_list))})`;
  const mark = (condition: string): Node => ({
    CaseExpr: {
      args: [{ CaseWhen: { expr: parseExpression(condition), result: cycle.cycle_mark_value } }],
      defresult: cycle.cycle_mark_default,
    },
  });
  const step = mark(`${row} = ANY (${previous(cycle.cycle_path_column!)})`);
  return [
    { name: cycle.cycle_mark_column!, start: mark("false"), step },
    pathColumn(cycle.cycle_path_column!, row),
  ];
}

function checkNames(
  { search_clause: search, cycle_clause: cycle, location }: CommonTableExpr,
  columns: readonly string[],
  added: readonly AddedColumn[],
): void {
  for (const [clause, list] of [
    ["search", search?.search_col_list],
    ["cycle", cycle?.cycle_col_list],
  ] as const) {
    const names = namesOf(list);
    for (const [index, name] of names.entries()) {
      if (!columns.includes(name))
        throw syntaxError(`${clause} column "${name}" not in WITH query column list`, location);
      if (names.indexOf(name) < index) {
        throw new SqlError(SqlState.duplicateColumn, `${clause} column "${name}" specified more than once`, {
          location,
        });
      }
    }
  }
  const taken = new Set(columns);
  for (const { name } of added) {
    if (taken.has(name))
      throw syntaxError(
        `SEARCH or CYCLE column name "${name}" already used in WITH query column list`,
        location,
      );
    taken.add(name);
  }
}

const target = (val: Node): Node => ({ ResTarget: { val } });
const qualified = (table: string, column: string): Node => ({
  ColumnRef: { fields: [table, column].map(nameNode) },
});

/** `SELECT columns, values FROM (term) AS previous (names)` */
function selectFrom(
  term: SelectStmt,
  names: readonly string[],
  columns: readonly string[],
  values: readonly Node[],
): SelectStmt {
  const alias = { aliasname: "previous", colnames: names.map(nameNode) };
  return {
    targetList: [...columns.map((name) => qualified("previous", name)), ...values].map(target),
    fromClause: [{ RangeSubselect: { subquery: { SelectStmt: term }, alias } }],
  };
}

/** The name under which the recursive term reads the table. */
function ownAlias({ ctename, location }: CommonTableExpr, step: SelectStmt): string {
  const inJoin = (item: Node | undefined): string | undefined => {
    const table = fieldsOf(item, "RangeVar");
    if (table && table.relname === ctename && !table.schemaname) return table.alias?.aliasname ?? ctename;
    const join = fieldsOf(item, "JoinExpr");
    return join && (inJoin(join.larg) ?? inJoin(join.rarg));
  };
  const alias = step.fromClause?.map(inJoin).find((name) => name !== undefined);
  if (alias !== undefined) return alias;
  const message = `with a SEARCH or CYCLE clause, the recursive reference to WITH query "${ctename}" must be at the top level of its right-hand SELECT`;
  throw notAllowed(message, location);
}

/** `columns` are the names of the table's own columns. Gives its UNION with the added ones, and all the names. */
export function withSearchAndCycle(table: CommonTableExpr, columns: readonly string[]): CommonTableExpr {
  const { search_clause: search, cycle_clause: cycle, location } = table;
  const union = fieldsOf(table.ctequery, "SelectStmt")!;
  for (const [side, term] of [
    ["left", union.larg!],
    ["right", union.rarg!],
  ] as const) {
    if (term.larg)
      throw syntaxError(
        `with a SEARCH or CYCLE clause, the ${side} side of the UNION must be a SELECT`,
        location,
      );
  }
  const added = [...(search ? searchColumns(search) : []), ...(cycle ? cycleColumns(cycle) : [])];
  checkNames(table, columns, added);

  const names = [...columns, ...added.map(({ name }) => name)];
  const alias = ownAlias(table, union.rarg!);
  const carrying = {
    ...union.rarg,
    targetList: [...union.rarg!.targetList!, ...added.map(({ name }) => target(qualified(alias, name)))],
  };
  const larg = selectFrom(
    union.larg!,
    columns,
    columns,
    added.map(({ start }) => start),
  );
  const rarg = selectFrom(
    carrying,
    names,
    columns,
    added.map(({ step }) => step),
  );
  if (cycle) {
    const lexpr = qualified("previous", cycle.cycle_mark_column!);
    rarg.whereClause = {
      A_Expr: { kind: "AEXPR_OP", name: [nameNode("<>")], lexpr, rexpr: cycle.cycle_mark_value },
    };
  }
  return { ...table, aliascolnames: names.map(nameNode), ctequery: { SelectStmt: { ...union, larg, rarg } } };
}
