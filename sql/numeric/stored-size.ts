// How large a number is in PostgreSQL's stored form, which some of its functions show.

import { isFinite, type Decimal } from "./decimal.js";

const GROUP_DIGITS = 4;
const GROUP_BYTES = 2;
/** A short header has room for a scale and a weight up to this. */
const MAX_SHORT = 63;

/** Without the length word. Digits are kept in groups counted from the point, less those of zeros at either end. */
export function storedNumericBytes(value: Decimal): number {
  const { unscaled, scale } = value;
  if (!isFinite(value)) return GROUP_BYTES;
  const fractionGroups = Math.ceil(scale / GROUP_DIGITS);
  const digits = String(unscaled).replace("-", "") + "0".repeat(fractionGroups * GROUP_DIGITS - scale);
  const allGroups = Math.ceil(digits.length / GROUP_DIGITS);
  const zeroGroups = Math.floor((digits.length - digits.search(/[1-9]0*$/) - 1) / GROUP_DIGITS);
  const groups = unscaled === 0 ? 0 : allGroups - zeroGroups;
  const isShort = scale <= MAX_SHORT && allGroups - fractionGroups - 1 <= MAX_SHORT;
  return GROUP_BYTES * (groups + (isShort ? 1 : 2));
}
