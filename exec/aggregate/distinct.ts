import type { Expr } from "../../planner/plan/expr.js";
import { js, type Code } from "../codegen/code.js";
import type { Emitter } from "../codegen/emitter.js";
import type { Stage } from "../pipeline/pipeline.js";
import type { Run } from "../run.js";
import { emitGroupLookup, GroupTable } from "./group-table.js";

/** Whether `table`, a GroupTable as wide as the keys, has not met the current row's keys before. */
export function emitIsFirst(emitter: Emitter, table: Code, keys: readonly Expr[]): Code {
  const isFirst = emitter.variable(js`false`);
  emitGroupLookup(emitter, table, keys.length, keys, () => emitter.line(js`${isFirst} = true;`));
  return isFirst;
}

/** Passes the first row of each key. With `tableFor`, several passes can share what has been met. */
export function distinctStage(
  keys: readonly Expr[],
  tableFor = (_run: Run): GroupTable => new GroupTable(keys.length),
): Stage<GroupTable> {
  return {
    *open(run) {
      return tableFor(run);
    },
    emit(loop, table, emitRest) {
      loop.block(js`if (${emitIsFirst(loop, table, keys)})`, emitRest);
    },
  };
}
