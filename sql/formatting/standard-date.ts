// Reading by template as the SQL standard has it, for jsonpath's `datetime()`: the template decides the type.
import type { Environment } from "../core/environment.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { checkedDate, checkedTimestamp, timestampOf } from "../datetime/instant.js";
import { date, time, timestamp, timestamptz, timetz } from "../datetime/types.js";
import { readByTemplate } from "./assemble-date.js";
import { parseDateTemplate } from "./date-template.js";
import { badDateText } from "./read-date.js";

export interface StandardDateTime {
  readonly type: SqlType;
  readonly value: NonNullable<Value>;
  /** Seconds east, for the types with a zone. */
  readonly offset?: number;
}

const SEPARATORS = "-./,':; ";
const OF_ZONE = /^(?:TZ[HM]?|OF)$/;
const OF_TIME = /^(?:[AP]\.?M\.?|HH\d*|MI|SS+|[MU]S|FF\d)$/;

export function parseStandardDateTime(
  text: string,
  templateText: string,
  environment: Environment,
): StandardDateTime {
  const template = parseDateTemplate(templateText);
  const names = template.flatMap((item) => {
    if (item.kind === "pattern") return item.name === "FX" ? [] : item.name;
    if (item.quoted || SEPARATORS.includes(item.text)) return [];
    throw badDateText(`invalid datetime format separator: "${item.text}"`);
  });
  const hasTime = names.some((name) => OF_TIME.test(name));
  const hasDate = names.some((name) => !OF_TIME.test(name) && !OF_ZONE.test(name));
  const { day, time: clock, zone } = readByTemplate(text, template, environment, true);
  if (!hasTime) {
    if (zone) throw badDateText("datetime format is zoned but not timed");
    if (!hasDate) throw badDateText("datetime format is not dated and not timed");
    return { type: date, value: checkedDate(day) };
  }
  const local = checkedTimestamp(timestampOf(day, clock));
  if (!zone) return hasDate ? { type: timestamp, value: local } : { type: time, value: clock };
  const instant = zone.fromLocal(local);
  const offset = zone.offsetOf(instant);
  return hasDate
    ? { type: timestamptz, value: instant, offset }
    : { type: timetz, value: { time: clock, offset }, offset };
}
