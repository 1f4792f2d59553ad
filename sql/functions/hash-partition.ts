// Which rows of a repartitioned join belong together. The hashes are never stored.
import { crc32 } from "node:zlib";
import { orderingOf } from "../core/comparison.js";
import { scalar } from "../core/function.js";
import type { Value } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { int4 } from "../types/integer.js";
import { anyelement } from "../types/pseudo.js";

/** Whether a value is in one of so many partitions. Types that share an ordering agree on it. */
export const hashPartition = scalar({
  schema: "internal",
  name: "in_hash_partition",
  args: [anyelement, int4, int4],
  returns: bool,
  strict: false,
  bind({ argTypes: [type] }) {
    const ordering = orderingOf(type, "=");
    const isInteger = type.representation === "integer";
    function hashOf(value: Value): number {
      if (value === null) return 0;
      return isInteger && typeof value === "number"
        ? Math.imul(value, 0x9e3779b1) >>> 12
        : crc32(ordering.encodeKey(value));
    }
    return { run: (value, partition, count) => hashOf(value) % count! === partition };
  },
});
