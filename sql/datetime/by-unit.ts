// Functions such as extract and date_trunc take a unit's name first, and do something else for each unit.
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import type { CallSite } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import { invalidParameter } from "../types/value-errors.js";

import { unitNamed, type Unit } from "./units.js";

export type ByUnit<Item> = Partial<Record<Unit, Item>>;
export type UnitAction<Input, Result> = (value: Input, environment: Environment) => Result;

const POSITIONS: readonly Unit[] = ["dow", "doy", "epoch", "isodow", "isoyear", "julian"];

export function mapUnits<From, To>(table: ByUnit<From>, map: (item: From, unit: Unit) => To): ByUnit<To> {
  return Object.fromEntries(Object.entries(table).map(([unit, item]) => [unit, map(item, unit as Unit)]));
}

export function chooseByUnit<Item>(table: ByUnit<Item>, name: string, type: SqlType): Item {
  const unit = unitNamed(name);
  const item = unit && table[unit];
  if (item) return item;
  // Fields such as `dow` mean nothing to date_trunc, whose tables have no `epoch`.
  const isKnown = unit !== undefined && ("epoch" in table || !POSITIONS.includes(unit));
  const message = `unit "${name.toLowerCase()}" not ${isKnown ? "supported" : "recognized"} for type ${type.displayName}`;
  throw isKnown ? new SqlError(SqlState.featureNotSupported, message) : invalidParameter(message);
}

/** A `bind` that looks a constant unit up once, rather than for each row. */
export function bindByUnit<Input, Result>(table: ByUnit<UnitAction<Input, Result>>) {
  return (site: CallSite): { run(this: Environment, unit: string, value: Input): Result } => {
    const [constant] = site.constants;
    const unit = typeof constant === "string" ? unitNamed(constant) : undefined;
    const action = unit && table[unit];
    if (action) {
      return {
        run(_unit, value) {
          return action(value, this);
        },
      };
    }
    return {
      run(name, value) {
        return chooseByUnit(table, name, site.argTypes[1])(value, this);
      },
    };
  };
}
