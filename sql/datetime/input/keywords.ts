// The words that may appear in a date or time, other than zones.
import { MONTH_NAMES, WEEKDAY_NAMES } from "../calendar.js";

export type Keyword =
  | { readonly kind: "month"; readonly month: number }
  | { readonly kind: "relativeDay"; readonly days: number }
  | { readonly kind: "special"; readonly value: "epoch" | "infinity" | "-infinity" }
  /** Says what the next number is. `other` labels are reserved, and valid nowhere. */
  | { readonly kind: "label"; readonly label: "julian" | "time" | "other" }
  | { readonly kind: "weekday" | "now" | "midnightUtc" | "am" | "pm" | "ad" | "bc" | "dst" | "noise" };

const keywords = new Map<string, Keyword>();

function define(words: string, keyword: Keyword): void {
  for (const word of words.toLowerCase().split(" ")) keywords.set(word, keyword);
}

for (const [index, name] of MONTH_NAMES.entries()) {
  define(`${name} ${name.slice(0, 3)}`, { kind: "month", month: index + 1 });
}
for (const name of WEEKDAY_NAMES) define(`${name} ${name.slice(0, 3)}`, { kind: "weekday" });
for (const kind of ["now", "am", "pm", "ad", "bc", "dst"] as const) define(kind, { kind });
define("sept", { kind: "month", month: 9 });
define("tues weds thur thurs", { kind: "weekday" });
define("yesterday", { kind: "relativeDay", days: -1 });
define("today", { kind: "relativeDay", days: 0 });
define("tomorrow", { kind: "relativeDay", days: 1 });
define("epoch", { kind: "special", value: "epoch" });
define("infinity +infinity", { kind: "special", value: "infinity" });
define("-infinity", { kind: "special", value: "-infinity" });
define("allballs", { kind: "midnightUtc" });
define("at on", { kind: "noise" });
define("j jd julian", { kind: "label", label: "julian" });
define("t", { kind: "label", label: "time" });
define("y m d h mm s dow doy isodow isoyear", { kind: "label", label: "other" });

export const keywordNamed = (word: string): Keyword | undefined => keywords.get(word);
