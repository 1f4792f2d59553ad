// A join's keys as a filter on the scan below it.
import type { WantedValues } from "../../storage/store.js";
import { mayHaveKeyBetween, type KeySet } from "./key-set.js";

/** A row is of no use unless the column at `position` has a value that key `part` has in the table of `stage`. */
export interface JoinFilter {
  readonly position: number;
  readonly stage: number;
  readonly part: number;
}

/** A scan of so few blocks does not repay making a key set. */
const UNTESTED_BLOCKS = 2;

export function wantedKeys({ position }: JoinFilter, keySet: () => KeySet | undefined): WantedValues {
  let blocks = 0;
  let set: KeySet | undefined;
  return {
    column: position,
    mayBeBetween(min, max) {
      if (blocks++ === UNTESTED_BLOCKS) set = keySet();
      return !set || mayHaveKeyBetween(set, min, max);
    },
  };
}
