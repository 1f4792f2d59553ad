// INSERT, UPDATE and DELETE. No constraint is checked: the caller sends only writes that break none.
import type { Modify } from "../../planner/plan/modify.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Row, Value } from "../../sql/core/value.js";
import type { Evaluation } from "./evaluation.js";
import { areAllIdentical, idsOf, valuesOf, type Relation } from "./relation.js";

/** Every table of the reference engine has the hidden key, as its last column. */
const rowIdOf = (row: Row): Value => row.at(-1)!;

export function modified(plan: Modify, input: Relation, evaluation: Evaluation): Relation {
  const { operation, table, columns } = plan;
  if (operation !== "insert" && operation !== "update" && operation !== "delete")
    throw unsupported("MERGE or ON CONFLICT in the reference engine");
  const [oldRows, newRows, returned] = [plan.oldRow, plan.newRow, columns].map((wanted) =>
    valuesOf(input, idsOf(wanted ?? [])),
  );
  const rows = new Map(
    (evaluation.written.get(table) ?? evaluation.tables.get(table)!).map((row) => [rowIdOf(row), row]),
  );
  const firstChanges = new Map<Value, Row>();
  const given: Row[] = [];
  for (const [index, newRow] of newRows.entries()) {
    const id = operation === "insert" ? evaluation.nextRowId() : rowIdOf(oldRows[index]);
    const change = [...newRow, ...returned[index]];
    const first = firstChanges.get(id);
    if (first) {
      if (!areAllIdentical([first, change])) evaluation.noteAmbiguity("a write that joins one row twice");
      continue;
    }
    firstChanges.set(id, change);
    if (operation === "delete") rows.delete(id);
    else rows.set(id, [...newRow, id]);
    given.push(returned[index]);
  }
  evaluation.written.set(table, [...rows.values()]);
  return { columns, rows: given };
}
