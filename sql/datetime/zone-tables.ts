// pg_timezone_names and pg_timezone_abbrevs, as of the start of the transaction.
import { defineSystemTable } from "../catalog/system-table.js";
import type { Environment } from "../core/environment.js";
import { tableFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Row } from "../core/value.js";
import { bool } from "../types/boolean.js";
import { record } from "../types/record.js";
import { text } from "../types/text.js";
import { MICROS_PER_SECOND, SECONDS_PER_DAY, secondsOf } from "./instant.js";
import { interval } from "./types.js";
import { zoneAbbreviated, zoneNamed } from "./zones.js";
import { CHANGING_ABBREVIATIONS, FIXED_ABBREVIATIONS } from "./zones/abbreviations.js";
import type { Zone } from "./zones/zone.js";

const HALF_A_YEAR = 182 * SECONDS_PER_DAY;
const STATE_COLUMNS = { abbrev: text, utc_offset: interval, is_dst: bool };

function stateOf(zone: Zone, { transactionStart }: Environment, isDaylight = false): Row {
  const now = secondsOf(transactionStart);
  const offset = zone.offsetAt(now);
  const span = { months: 0, days: 0, micros: offset * MICROS_PER_SECOND };
  return [zone.abbreviationAt(now), span, isDaylight || offset > zone.offsetAt(now + HALF_A_YEAR)];
}

function defineZoneTable(
  oid: number,
  name: string,
  types: Record<string, SqlType>,
  run: (this: Environment) => Row[],
): void {
  const columns = Object.entries(types).map(([column, type]) => ({ name: column, type, typmod: -1 }));
  const rows = tableFunction({ name, args: [], returns: record, volatility: "stable", columns, run });
  defineSystemTable({ oid, schema: "pg_catalog", name, rows });
}

defineZoneTable(12_126, "pg_timezone_names", { name: text, ...STATE_COLUMNS }, function () {
  const names = [...Intl.supportedValuesOf("timeZone"), "Etc/UTC", "GMT", "UTC"];
  return names.map((name) => [name, ...stateOf(zoneNamed(name)!, this)]);
});

defineZoneTable(12_122, "pg_timezone_abbrevs", STATE_COLUMNS, function () {
  const words = [...FIXED_ABBREVIATIONS.keys(), ...CHANGING_ABBREVIATIONS.keys()].sort();
  return words.map((word) =>
    stateOf(zoneAbbreviated(word, this)!, this, FIXED_ABBREVIATIONS.get(word)?.daylight),
  );
});
