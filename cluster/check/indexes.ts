// Compares an index's stored entries with those that its table's rows call for, in constant memory.
//
// Each side is summed into buckets by hash. Only if some differ are both read again, for the entries of a few of those.
import { crc32 } from "node:zlib";
import type { Ddl } from "../../exec/ddl/context.js";
import { forEachStoredBatch, planRows } from "../../exec/ddl/rows.js";
import { cellAt, keysOf } from "../../exec/dml/rows.js";
import { withWholeKey } from "../../exec/dml/unfinished-index.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import type { SecondaryIndex } from "../../sql/catalog/tables.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import type { Row } from "../../sql/core/value.js";
import { rowAt, type Batch } from "../../sql/data/batch.js";
import { Wait, type Task } from "../../sql/tasks/task.js";
import { cellFromValue } from "../../storage/format/cell.js";
import type { Gateway } from "../gateway.js";
import { storedRows } from "../shards/traversal.js";

const BUCKETS = 65_536;
const MAX_EXAMPLES = 10;

/** `side` is 1 for an entry that a row calls for, and -1 for one that is stored. */
type Visitor = (entries: Batch, side: 1 | -1) => void;

/** The same for two entries exactly if they have one key, and the same included values. */
function identitiesOf(layout: IndexLayout, entries: Batch): string[] {
  const identities = keysOf(withWholeKey(layout), entries);
  for (let position = layout.key.length; position < layout.columns.length; position++) {
    for (let row = 0; row < entries.count; row++) {
      const cell = cellFromValue(cellAt(entries, row, position), layout.columns[position].type);
      identities[row] += cell === null ? "\0" : `\x01${String(cell as string)}`;
    }
  }
  return identities;
}

function* visitBothSides(ddl: Ddl, index: SecondaryIndex, visit: Visitor): Task {
  const { layout, sources } = index.secondary;
  const program = yield* planRows(ddl, ddl.table(index.table), sources, index.predicateSql);
  yield* forEachStoredBatch(ddl.statement, program, layout, function* (batch) {
    visit(batch, 1);
  });
  for (const piece of storedRows(ddl.session.engine as Gateway, layout, ddl.statement.access.timestamp)) {
    if (piece instanceof Wait) yield piece;
    else for (const batch of piece.batches) visit(batch, -1);
  }
}

function* differingBuckets(ddl: Ddl, index: SecondaryIndex): Task<number[]> {
  const sums = new Float64Array(BUCKETS);
  yield* visitBothSides(ddl, index, (entries, side) => {
    for (const identity of identitiesOf(index.secondary.layout, entries)) {
      const hash = crc32(identity);
      sums[hash % BUCKETS] += side * (hash + 1);
    }
  });
  const differing: number[] = [];
  for (let bucket = 0; bucket < BUCKETS; bucket++) if (sums[bucket] !== 0) differing.push(bucket);
  return differing;
}

function describe({ columns }: IndexLayout, entry: Row): string {
  const texts = entry.map((value, position) =>
    value === null ? "null" : columns[position].type.format(value, DEFAULT_ENVIRONMENT),
  );
  return `(${texts.join(", ")})`;
}

export function* problemsOfIndex(ddl: Ddl, index: SecondaryIndex): Task<string[]> {
  const { layout } = index.secondary;
  const differing = yield* differingBuckets(ddl, index);
  if (differing.length === 0) return [];
  const examined = new Set(differing.slice(0, MAX_EXAMPLES));
  const balances = new Map<string, { entry: Row; balance: number }>();
  yield* visitBothSides(ddl, index, (entries, side) => {
    for (const [row, identity] of identitiesOf(layout, entries).entries()) {
      if (!examined.has(crc32(identity) % BUCKETS)) continue;
      balances.set(identity, {
        entry: rowAt(entries, row),
        balance: (balances.get(identity)?.balance ?? 0) + side,
      });
    }
  });
  const problems = [...balances.values()]
    .filter(({ balance }) => balance !== 0)
    .slice(0, MAX_EXAMPLES)
    .map(
      ({ entry, balance }) =>
        `entry ${describe(layout, entry)} ${balance > 0 ? "is missing" : "belongs to no row"}`,
    );
  const others = differing.length - problems.length;
  return others > 0 ? [...problems, `at least ${others} more entries differ`] : problems;
}
