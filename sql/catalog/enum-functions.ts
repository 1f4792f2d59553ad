// The operators and functions of enums.
import { defineComparisons } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import { makeArray } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { anyarray, anyenum } from "../types/pseudo.js";
import { committedRank, enumRanks } from "./user-types.js";

defineComparisons("enum_", bool, anyenum);

for (const [name, position] of [
  ["enum_first", 0],
  ["enum_last", -1],
] as const) {
  scalar({
    name,
    args: [anyenum],
    returns: anyenum,
    strict: false,
    volatility: "stable",
    bind: ({ argTypes: [type] }) => ({
      run() {
        const rank = enumRanks(type).at(position);
        if (rank !== undefined) return committedRank(type.oid, rank, this);
        throw new SqlError(SqlState.objectNotInPrerequisiteState, `enum ${type.name} contains no values`);
      },
    }),
  });
}

const range = { name: "enum_range", returns: anyarray, strict: false, volatility: "stable" } as const;

scalar({
  ...range,
  args: [anyenum],
  bind: ({ argTypes: [type] }) => ({
    run() {
      return makeArray(enumRanks(type).map((rank) => committedRank(type.oid, rank, this)));
    },
  }),
});

scalar({
  ...range,
  args: [anyenum, anyenum],
  bind: ({ argTypes: [type] }) => ({
    run(low, high) {
      const isWithin = (rank: number): boolean => rank >= Number(low ?? rank) && rank <= Number(high ?? rank);
      return makeArray(
        enumRanks(type)
          .filter(isWithin)
          .map((rank) => committedRank(type.oid, rank, this)),
      );
    },
  }),
});
