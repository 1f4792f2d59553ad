// The patterns for numbers, as in `FM9,999.00MI`. The locale is always C: `D` is a point, `G` a comma, `L` a blank.
import { SqlError, SqlState } from "../core/errors.js";
import { anyOf, parseTemplate, type Literal } from "./template.js";

const NAMES = [
  "9",
  "0",
  ".",
  ",",
  "B",
  "C",
  "D",
  "EEEE",
  "FM",
  "G",
  "L",
  "MI",
  "PL",
  "PR",
  "RN",
  "SG",
  "SP",
  "S",
  "TH",
  "V",
] as const;

export type NumberPatternName = Exclude<(typeof NAMES)[number], "D" | "G">;

export interface NumberPattern {
  readonly kind: "pattern";
  readonly name: NumberPatternName;
  readonly spelling: string;
}

export interface NumberTemplate {
  readonly items: readonly (NumberPattern | Literal)[];
  readonly has: ReadonlySet<NumberPatternName>;
  /** Includes the places after `V`. */
  readonly wholePlaces: number;
  readonly fractionPlaces: number;
  /** The power of ten that `V` multiplies by. */
  readonly shift: number;
  /** The first whole place that shows a zero rather than a blank, or Infinity. */
  readonly firstZeroPlace: number;
  /** How many places there are up to the last `0`. */
  readonly zeroPlaces: number;
  /** Where `S` puts the sign, which stays next to the digits. */
  readonly anchoredSign?: "before" | "after";
}

const PATTERN = new RegExp(anyOf(NAMES), "y");

/** A pattern may not follow any of these. */
const EXCLUSIONS: Partial<Record<NumberPatternName, readonly NumberPatternName[]>> = {
  "9": ["PR"],
  "0": ["PR"],
  ".": [".", "V"],
  V: ["."],
  S: ["S", "MI", "PL", "SG", "PR"],
  MI: ["S"],
  PL: ["S"],
  SG: ["S"],
  PR: ["S", "MI", "PL", "SG"],
  RN: ["RN"],
  EEEE: ["B", "FM", "S", "PR", "MI", "PL", "SG", "RN", "V"],
};
const NOT_WITH_ROMAN: readonly NumberPatternName[] = ["0", ".", "B", "S", "PR", "MI", "PL", "SG", "V"];

function checkPatterns(names: readonly NumberPatternName[]): void {
  const seen = new Set<NumberPatternName>();
  for (const name of names) {
    const excluded = [...(EXCLUSIONS[name] ?? []), "EEEE" as const];
    if (name === "RN") excluded.push(...NOT_WITH_ROMAN);
    if (NOT_WITH_ROMAN.includes(name)) excluded.push("RN");
    const earlier = excluded.find((other) => seen.has(other));
    if (earlier)
      throw new SqlError(SqlState.syntaxError, `cannot use "${name}" after "${earlier}" in a number format`);
    seen.add(name);
  }
}

const isPlace = (name: NumberPatternName): boolean => name === "9" || name === "0";

export function parseNumberTemplate(template: string): NumberTemplate {
  const items = parseTemplate<NumberPattern>(template, PATTERN, ([spelling]) => {
    const name = spelling.toUpperCase().replace(/^D$/, ".").replace(/^G$/, ",") as NumberPatternName;
    return { kind: "pattern", name, spelling };
  });
  const names = items.flatMap((item) => (item.kind === "pattern" ? item.name : []));
  checkPatterns(names);
  const places = names.filter(isPlace);
  const placesBefore = (name: NumberPatternName): number =>
    names.includes(name) ? names.slice(0, names.indexOf(name)).filter(isPlace).length : places.length;
  const wholePlaces = placesBefore(".");
  const signLeads = Math.min(placesBefore("S"), placesBefore("V")) < wholePlaces;
  return {
    items,
    has: new Set(names),
    wholePlaces,
    fractionPlaces: places.length - wholePlaces,
    shift: places.length - placesBefore("V"),
    firstZeroPlace: placesBefore("0") < wholePlaces ? placesBefore("0") : Infinity,
    zeroPlaces: places.lastIndexOf("0") + 1,
    anchoredSign: !names.includes("S") ? undefined : signLeads ? "before" : "after",
  };
}
