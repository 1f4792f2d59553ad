// Importing this declares to_char, to_date, to_timestamp and to_number.
import { scalar } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { checkedDate, isInfinite, timestampOf } from "../datetime/instant.js";
import { isInfiniteInterval } from "../datetime/interval.js";
import { date, interval, timestamp, timestamptz } from "../datetime/types.js";
import { sessionZone } from "../datetime/zones.js";
import type { Environment } from "../core/environment.js";
import { rememberLast } from "../functions/declare.js";
import { decimal, type Decimal } from "../numeric/decimal.js";
import { parseDecimal } from "../numeric/formats.js";
import { float4, float8 } from "../types/float.js";
import { int4, int8 } from "../types/integer.js";
import { numeric } from "../types/numeric.js";
import { text } from "../types/text.js";
import { readByTemplate } from "./assemble-date.js";
import { parseDateTemplate } from "./date-template.js";
import { parseNumberTemplate } from "./number-template.js";
import { readNumber } from "./read-number.js";
import { compileDateWriter, momentOfInterval, momentOfTimestamp } from "./write-date.js";
import { writeNumber } from "./write-number.js";

/** Declares a function of a value and a template. Each call site keeps its last template ready. */
function defineTemplated<Input extends NonNullable<Value>, Output extends NonNullable<Value>, Template>(
  [name, input, output]: readonly [string, SqlType<Input>, SqlType<Output>],
  prepare: (template: string) => Template,
  apply: (value: Input, template: Template, environment: Environment) => Output | null,
): void {
  scalar({
    name,
    args: [input as SqlType, text],
    returns: output as SqlType,
    volatility: "stable",
    bind() {
      const prepared = rememberLast(prepare);
      return {
        run(value, template) {
          return apply(value as Input, prepared(template), this);
        },
      };
    },
  });
}

/** An empty template gives NULL. */
const dateWriter = (template: string) => (template === "" ? undefined : compileDateWriter(template));

defineTemplated(["to_char", timestamp, text], dateWriter, (value, write) =>
  !write || isInfinite(value) ? null : write(momentOfTimestamp(value)),
);
defineTemplated(["to_char", timestamptz, text], dateWriter, (value, write, environment) =>
  !write || isInfinite(value) ? null : write(momentOfTimestamp(value, sessionZone(environment))),
);
defineTemplated(["to_char", interval, text], dateWriter, (value, write) =>
  !write || isInfiniteInterval(value) ? null : write(momentOfInterval(value)),
);

defineTemplated(["to_date", text, date], parseDateTemplate, (value, template, environment) =>
  checkedDate(readByTemplate(value, template, environment).day),
);
defineTemplated(["to_timestamp", text, timestamptz], parseDateTemplate, (value, template, environment) => {
  const { day, time, zone = sessionZone(environment) } = readByTemplate(value, template, environment);
  return zone.fromLocal(timestampOf(day, time));
});

function defineNumberWriter<Input extends NonNullable<Value>>(
  type: SqlType<Input>,
  toDecimal: (value: Input) => Decimal,
  significantDigits?: number,
): void {
  defineTemplated(["to_char", type, text], parseNumberTemplate, (value, template) =>
    writeNumber(template, toDecimal(value), significantDigits),
  );
}

/** A float is rounded from its binary value, by which 2.675 lies below the half. */
const decimalOfFloat = (value: number): Decimal =>
  Number.isFinite(value) ? parseDecimal(value.toExponential(20)) : decimal(value);

defineNumberWriter(int4, (value) => decimal(value));
defineNumberWriter(int8, (value) => decimal(value));
defineNumberWriter(numeric, (value) => value);
defineNumberWriter(float4, decimalOfFloat, 6);
defineNumberWriter(float8, decimalOfFloat, 15);

defineTemplated(["to_number", text, numeric], parseNumberTemplate, (value, template) =>
  template.items.length === 0 ? null : readNumber(value, template),
);
