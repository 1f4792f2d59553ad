// VALUES as a query.
import type { SelectStmt } from "@pgsql/types";
import { itemsOf, startOf } from "../../parser/nodes.js";
import { syntaxError } from "../errors.js";
import { resolveList } from "../expressions/expression.js";
import type { Scope } from "../scope.js";
import { inheritCollation } from "../typing/collations.js";
import { unify } from "../typing/common-type.js";
import type { ResolvedQuery } from "./query.js";
import { orderAndLimit } from "./set-operations.js";

export function resolveValues(select: SelectStmt, outer: Scope): ResolvedQuery {
  const scope = outer.in("values");
  const lists = select.valuesLists!;
  const given = lists.map((list) => resolveList(itemsOf(list), scope));
  const uneven = given.findIndex((row) => row.length !== given[0].length);
  if (uneven >= 0) throw syntaxError("VALUES lists must all be the same length", startOf(lists[uneven]));

  const unified = given[0].map((_, index) =>
    unify(
      given.map((row) => row[index]),
      "VALUES",
      scope,
    ),
  );
  const columns = unified.map((typed, index) =>
    inheritCollation(scope.state.newColumn(`column${index + 1}`, typed), typed.values, scope),
  );
  const rows = given.map((_, index) => unified.map(({ values }) => values[index]));
  const outputs = columns.map((column) => ({ name: column.name, column }));
  return orderAndLimit({ plan: { kind: "Values", columns, rows }, outputs }, select, outer);
}
