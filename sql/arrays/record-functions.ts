// Comparing whole rows, where NULL fields are equal to each other and sort last.
import { COMPARISONS, orderingOf } from "../core/comparison.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar, type CallSite, type Comparison } from "../core/function.js";
import type { Field } from "../core/type.js";
import type { Row } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { record } from "../types/record.js";
import { compareMembers } from "./members.js";

type CompareField = (field: Field, left: Row[number], right: Row[number]) => number;

/** As in PostgreSQL, the two row types may differ, which is an error only once the comparison gets that far. */
function bindCompare({ argTypes }: CallSite, compareField: CompareField): (left: Row, right: Row) => number {
  const [leftFields, rightFields] = argTypes.map((type) => type.fields ?? []);
  return (left, right) => {
    for (let index = 0; index < leftFields.length && index < rightFields.length; index++) {
      const [leftType, rightType] = [leftFields[index].type, rightFields[index].type];
      if (leftType.oid !== rightType.oid) {
        throw new SqlError(
          SqlState.datatypeMismatch,
          `cannot compare dissimilar column types ${leftType.displayName} and ${rightType.displayName} ` +
            `at record column ${index + 1}`,
        );
      }
      const order = compareField(leftFields[index], left[index], right[index]);
      if (order !== 0) return order;
    }
    if (leftFields.length === rightFields.length) return 0;
    throw new SqlError(
      SqlState.datatypeMismatch,
      "cannot compare record types with different numbers of columns",
    );
  };
}

const compareImages: CompareField = ({ type }, left, right) => {
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  return Buffer.compare(type.send(left), type.send(right));
};

for (const [operator, { suffix, holds }] of Object.entries(COMPARISONS)) {
  const compareValues: CompareField = ({ type }, left, right) =>
    compareMembers(orderingOf(type, operator), left, right);
  const bindTo = (compareField: CompareField) => (site: CallSite) => {
    const compare = bindCompare(site, compareField);
    return { run: (left: Row, right: Row) => holds(compare(left, right)) };
  };
  const signature = { args: [record, record], returns: bool } as const;
  scalar({
    ...signature,
    name: `record_${suffix}`,
    operator,
    comparison: operator as Comparison,
    bind: bindTo(compareValues),
  });
  scalar({
    ...signature,
    name: `record_image_${suffix}`,
    operator: `*${operator}`,
    bind: bindTo(compareImages),
  });
}
