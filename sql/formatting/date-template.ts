// The patterns for dates and times, as in `FMDDth Month YYYY`.
import { anyOf, parseTemplate, type Literal } from "./template.js";

// prettier-ignore
const WORD_PATTERNS = [
  "A.D.", "B.C.", "AD", "BC", "A.M.", "P.M.", "AM", "PM",
  "MONTH", "MON", "RM", "DAY", "DY", "TZ", "TZH", "OF", "FX",
] as const;

// prettier-ignore
const NUMBER_PATTERNS = [
  "CC", "Y,YYY", "YYYY", "YYY", "YY", "Y", "Q", "MM", "WW", "W", "DDD", "DD", "D", "J",
  "IYYY", "IYY", "IY", "I", "IW", "IDDD", "ID",
  "HH24", "HH12", "HH", "MI", "SS", "SSSS", "SSSSS", "MS", "US", "TZM",
  "FF1", "FF2", "FF3", "FF4", "FF5", "FF6",
] as const;

export type DatePatternName = (typeof WORD_PATTERNS)[number] | (typeof NUMBER_PATTERNS)[number];

export interface DatePattern {
  readonly kind: "pattern";
  readonly name: DatePatternName;
  readonly spelling: string;
  readonly isNumber: boolean;
  /** FM: no padding. */
  readonly fill: boolean;
  /** TM: names in the locale's language, which is English, and without padding. */
  readonly translate: boolean;
  /** `TH` or `th`. */
  readonly ordinal?: string;
}

export type DateTemplate = readonly (DatePattern | Literal)[];

const PATTERN = new RegExp(
  `(FM|fm|TM|tm)?(${anyOf([...WORD_PATTERNS, ...NUMBER_PATTERNS], "Month", "Mon", "Day", "Dy")})(?:(TH|th)|SP)?`,
  "y",
);

export function parseDateTemplate(template: string): DateTemplate {
  return parseTemplate<DatePattern>(template, PATTERN, ([, prefix = "", spelling, ordinal]) => {
    const name = spelling.toUpperCase() as DatePatternName;
    return {
      kind: "pattern",
      name,
      spelling,
      isNumber: (NUMBER_PATTERNS as readonly string[]).includes(name),
      fill: prefix.toUpperCase() === "FM",
      translate: prefix.toUpperCase() === "TM",
      ordinal,
    };
  });
}
