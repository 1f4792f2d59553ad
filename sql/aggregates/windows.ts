// The functions that only make sense with OVER.
import { SqlError, SqlState } from "../core/errors.js";
import { windowFunction, type WindowRow } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { float8 } from "../types/float.js";
import { int4, int8 } from "../types/integer.js";
import { anycompatible, anyelement } from "../types/pseudo.js";

function define(name: string, args: SqlType[], returns: SqlType, run: (row: WindowRow) => Value): void {
  windowFunction({ name, args, returns, strict: false, run });
}

define("row_number", [], int8, (row) => row.position + 1);
define("rank", [], int8, (row) => row.peerStart + 1);
define("dense_rank", [], int8, (row) => row.peerGroup + 1);
define("percent_rank", [], float8, (row) => row.peerStart / Math.max(row.partitionSize - 1, 1));
define("cume_dist", [], float8, (row) => row.peerEnd / row.partitionSize);

define("ntile", [int4], int4, (row) => {
  const buckets = row.argument(0, 0) as number | null;
  if (buckets === null) return null;
  if (buckets <= 0)
    throw new SqlError(
      SqlState.invalidArgumentForNtileFunction,
      "argument of ntile must be greater than zero",
    );
  // The first buckets hold one row more than the rest.
  const size = Math.floor(row.partitionSize / buckets);
  const larger = row.partitionSize % buckets;
  if (row.position < larger * (size + 1)) return Math.floor(row.position / (size + 1)) + 1;
  return Math.floor((row.position - larger) / size) + 1;
});

for (const [name, direction] of Object.entries({ lag: -1, lead: 1 })) {
  const shifted =
    (argumentCount: number) =>
    (row: WindowRow): Value => {
      const offset = argumentCount > 1 ? (row.argument(1, row.position) as number | null) : 1;
      if (offset === null) return null;
      const position = row.position + direction * offset;
      if (position >= 0 && position < row.partitionSize) return row.argument(0, position);
      return argumentCount > 2 ? row.argument(2, row.position) : null;
    };
  define(name, [anyelement], anyelement, shifted(1));
  define(name, [anyelement, int4], anyelement, shifted(2));
  define(name, [anycompatible, int4, anycompatible], anycompatible, shifted(3));
}

function valueInFrame(row: WindowRow, nth: number): Value {
  const position = row.framePosition(nth);
  return position === undefined ? null : row.argument(0, position);
}

define("first_value", [anyelement], anyelement, (row) => valueInFrame(row, 0));
define("last_value", [anyelement], anyelement, (row) => valueInFrame(row, -1));
define("nth_value", [anyelement, int4], anyelement, (row) => {
  const nth = row.argument(1, row.position) as number | null;
  if (nth === null) return null;
  if (nth > 0) return valueInFrame(row, nth - 1);
  throw new SqlError(
    SqlState.invalidArgumentForNthValueFunction,
    "argument of nth_value must be greater than zero",
  );
});
