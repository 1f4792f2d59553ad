// Converts between two forms of one SQL type: numeric's fixed-scale forms, and a composite before and after
// it gained or lost fields.
import type { SqlType } from "../../../sql/core/type.js";
import type { Integer, Row, Value } from "../../../sql/core/value.js";
import type { Decimal } from "../../../sql/numeric/decimal.js";
import { withElements, type SqlArray } from "../../../sql/types/array.js";
import { decimalOfFixed, fixedOfDecimal } from "../../../sql/types/fixed.js";

export type Conversion = (value: NonNullable<Value>) => Value;

const applying = (convert: Conversion | undefined, value: Value): Value =>
  convert && value !== null ? convert(value) : value;

function numericConversion({ scale: from }: SqlType, { scale: to }: SqlType): Conversion {
  return (value) => {
    const decimal = from === undefined ? (value as Decimal) : decimalOfFixed(value as Integer, from);
    return to === undefined ? decimal : fixedOfDecimal(decimal, to);
  };
}

/** Fields keep their names when their number changes, and their places when it does not. */
function rowConversion({ fields: from = [] }: SqlType, { fields: to = [] }: SqlType): Conversion {
  const sources = to.map(({ name, type }, position) => {
    const source = from.length === to.length ? position : from.findIndex((field) => field.name === name);
    return { source, convert: source < 0 ? undefined : conversionBetween(from[source].type, type) };
  });
  return (row) =>
    sources.map(({ source, convert }) => (source < 0 ? null : applying(convert, (row as Row)[source])));
}

/** Undefined where values stay as they are. */
export function conversionBetween(from: SqlType, to: SqlType): Conversion | undefined {
  if (from === to) return undefined;
  if (from.base && to.base) return conversionBetween(from.base.type, to.base.type);
  if (from.scale !== to.scale) return numericConversion(from, to);
  if (from.fields && to.fields) return rowConversion(from, to);
  const convert = from.element && to.element && conversionBetween(from.element, to.element);
  return (
    convert &&
    ((array) =>
      withElements(
        array as SqlArray,
        (array as SqlArray).elements.map((element) => applying(convert, element)),
      ))
  );
}
