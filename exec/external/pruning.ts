// Skips the row groups whose extremes show that no row can pass a filter. Each column is taken as the key of an index
// of its own, so that range extraction says which of its values the filter allows.
import type { Expr } from "../../planner/plan/expr.js";
import type { ExternalScan } from "../../planner/plan/plan.js";
import { keyAccesses } from "../../planner/ranges/key-filter.js";
import { isRepeatable } from "../../planner/expressions/facts.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { SqlError } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import { afterPrefix, encodeKeyColumn, firstEndingAfter, type KeyRange } from "../../sql/data/key.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Extent } from "../columnar/file.js";
import type { Compiler } from "../compiler.js";
import { KeyRanges } from "../operators/key-ranges.js";
import type { Run } from "../run.js";

/** Whether a row group may have a row that passes, as far as one of the scan's fields tells. */
export interface FieldTest {
  readonly position: number;
  mayPass(extent: Extent): boolean;
}

const KEY = { position: 0, descending: false, nullsFirst: true };

function mayPass({ columns: [{ type }] }: IndexLayout, ranges: readonly KeyRange[], extent: Extent): boolean {
  function allows(min: Value, max = min): boolean {
    const range = ranges.at(firstEndingAfter(ranges, encodeKeyColumn(KEY, type, min)));
    return range !== undefined && range.start < afterPrefix(encodeKeyColumn(KEY, type, max));
  }
  if (extent.mayHaveNulls && allows(null)) return true;
  if (!extent.mayHaveValues) return false;
  if (extent.min === undefined) return true;
  // Extremes leave NaN out.
  return allows(extent.min, extent.max) || (type.representation === "float" && allows(NaN));
}

export function compilePruning(
  compiler: Compiler,
  scan: ExternalScan,
  conjuncts: readonly Expr[],
): (run: Run) => Task<FieldTest[]> {
  const rowColumns = new Set(scan.columns.map(({ column }) => column.id));
  const repeatable = conjuncts.filter(isRepeatable);
  const restricted = scan.columns.flatMap(({ column, position }) => {
    if (!column.type.ordering) return [];
    const columns = [{ id: 0, type: column.type, missing: null }];
    const index: IndexLayout = { id: 0, keyspace: 0, name: "", columns, key: [KEY], shardingKeyLength: 0 };
    const keyed = { index, columns: [{ column, position: 0 }], names: [column.name] };
    const [{ keyFilter }] = keyAccesses(keyed, rowColumns, repeatable);
    return keyFilter ? [{ position, keys: new KeyRanges(compiler, index, keyFilter) }] : [];
  });
  return function* (run) {
    const tests: FieldTest[] = [];
    for (const { position, keys } of restricted) {
      try {
        const ranges = keys.immediately(run) ?? (yield* keys.evaluate(run));
        tests.push({ position, mayPass: (extent) => mayPass(keys.index, ranges, extent) });
      } catch (error) {
        // The filter raises it, if a row gets that far.
        if (!(error instanceof SqlError && error.code.startsWith("22"))) throw error;
      }
    }
    return tests;
  };
}
