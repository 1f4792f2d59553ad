// The comparison operators of the basic types, in the pairs that PostgreSQL has them for.
import { defineComparisons } from "../core/comparison.js";
import { scalar } from "../core/function.js";
import { bool } from "../types/boolean.js";
import { bytea } from "../types/bytea.js";
import { float4, float8 } from "../types/float.js";
import { int2, int4, int8, oid } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { any } from "../types/pseudo.js";
import { bpchar, char, name, text } from "../types/text.js";
import { uuid } from "../types/uuid.js";
import { operator } from "./declare.js";
import { widthPairs } from "./numbers/width-pairs.js";

for (const type of [bool, oid, char, name, bpchar, bytea]) defineComparisons(type.name, bool, type);
for (const type of [text, numeric, uuid]) defineComparisons(`${type.name}_`, bool, type);
defineComparisons("nametext_", bool, name, text);
defineComparisons("textname_", bool, text, name);

for (const { prefix, left, right } of [...widthPairs([int2, int4, int8]), ...widthPairs([float4, float8])])
  defineComparisons(prefix, bool, left, right);

// These compare bytes whatever the collation, which the default ordering does too.
for (const type of [text, bpchar]) {
  const { compare } = type.ordering!;
  operator("~<~", `${type.name}_pattern_lt`, [type, type], bool, (a, b) => compare(a, b) < 0);
  operator("~<=~", `${type.name}_pattern_le`, [type, type], bool, (a, b) => compare(a, b) <= 0);
  operator("~>=~", `${type.name}_pattern_ge`, [type, type], bool, (a, b) => compare(a, b) >= 0);
  operator("~>~", `${type.name}_pattern_gt`, [type, type], bool, (a, b) => compare(a, b) > 0);
}

for (const [functionName, countsNulls] of [
  ["num_nulls", true],
  ["num_nonnulls", false],
] as const) {
  scalar({
    name: functionName,
    args: [any],
    variadic: true,
    strict: false,
    returns: int4,
    run: (...values) => values.filter((value) => (value === null) === countsNulls).length,
  });
}
