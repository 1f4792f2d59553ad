// The 22 queries, with the specification's validation parameters or with ones drawn by its rules (clause 2.4).
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../conformance/harness/server.js";
import {
  COLORS,
  CONTAINERS,
  NATIONS,
  REGIONS,
  SEGMENTS,
  SHIP_MODES,
  TYPE_FINISHES,
  TYPE_GRADES,
  TYPE_METALS,
  TYPES,
} from "./domains.js";
import { Random } from "./random.js";

export const QUERY_COUNT = 22;
export const TABLES = ["region", "nation", "part", "supplier", "partsupp", "customer", "orders", "lineitem"];

type Parameters = Readonly<Record<string, string | number>>;

const readSql = (name: string): string =>
  readFileSync(join(PROJECT_ROOT, "bench", "tpch", `${name}.sql`), "utf8");
export const readSchema = (): string => readSql("schema");

const quoted = (items: readonly (string | number)[]): string => items.map((item) => `'${item}'`).join(", ");
const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

const VALIDATION: Readonly<Record<number, Parameters>> = {
  1: { DELTA: 90 },
  2: { SIZE: 15, TYPE: "BRASS", REGION: "EUROPE" },
  3: { SEGMENT: "BUILDING", DATE: "1995-03-15" },
  4: { DATE: "1993-07-01" },
  5: { REGION: "ASIA", DATE: "1994-01-01" },
  6: { DATE: "1994-01-01", DISCOUNT: 0.06, QUANTITY: 24 },
  7: { NATION1: "FRANCE", NATION2: "GERMANY" },
  8: { NATION: "BRAZIL", REGION: "AMERICA", TYPE: "ECONOMY ANODIZED STEEL" },
  9: { COLOR: "green" },
  10: { DATE: "1993-10-01" },
  11: { NATION: "GERMANY" },
  12: { SHIPMODES: quoted(["MAIL", "SHIP"]), DATE: "1994-01-01" },
  13: { WORD1: "special", WORD2: "requests" },
  14: { DATE: "1995-09-01" },
  15: { DATE: "1996-01-01" },
  16: { BRAND: "Brand#45", TYPE: "MEDIUM POLISHED", SIZES: "49, 14, 23, 45, 19, 3, 36, 9" },
  17: { BRAND: "Brand#23", CONTAINER: "MED BOX" },
  18: { QUANTITY: 300 },
  19: {
    QUANTITY1: 1,
    QUANTITY2: 10,
    QUANTITY3: 20,
    BRAND1: "Brand#12",
    BRAND2: "Brand#23",
    BRAND3: "Brand#34",
  },
  20: { COLOR: "forest", DATE: "1994-01-01", NATION: "CANADA" },
  21: { NATION: "SAUDI ARABIA" },
  22: { CODES: quoted([13, 31, 23, 29, 30, 18, 17]) },
};

function drawParameters(random: Random): Readonly<Record<number, Parameters>> {
  const brand = (): string => `Brand#${random.int(1, 5)}${random.int(1, 5)}`;
  const nation = (): string => random.pick(NATIONS).name;
  const year = (): string => `${random.int(1993, 1997)}-01-01`;
  /** Months count from January 1993. */
  const month = (first: number, last: number): string =>
    new Date(Date.UTC(1993, random.int(first, last))).toISOString().slice(0, 10);
  const [one, another] = random.sample(NATIONS, 2);
  return {
    1: { DELTA: random.int(60, 120) },
    2: { SIZE: random.int(1, 50), TYPE: random.pick(TYPE_METALS), REGION: random.pick(REGIONS) },
    3: { SEGMENT: random.pick(SEGMENTS), DATE: `1995-03-${String(random.int(1, 31)).padStart(2, "0")}` },
    4: { DATE: month(0, 57) },
    5: { REGION: random.pick(REGIONS), DATE: year() },
    6: { DATE: year(), DISCOUNT: random.int(2, 9) / 100, QUANTITY: random.int(24, 25) },
    7: { NATION1: one.name, NATION2: another.name },
    8: { NATION: one.name, REGION: REGIONS[one.regionKey], TYPE: random.pick(TYPES) },
    9: { COLOR: random.pick(COLORS) },
    10: { DATE: month(1, 24) },
    11: { NATION: nation() },
    12: { SHIPMODES: quoted(random.sample(SHIP_MODES, 2)), DATE: year() },
    13: {
      WORD1: random.pick(["special", "pending", "unusual", "express"]),
      WORD2: random.pick(["packages", "requests", "accounts", "deposits"]),
    },
    14: { DATE: month(0, 59) },
    15: { DATE: month(0, 57) },
    16: {
      BRAND: brand(),
      TYPE: `${random.pick(TYPE_GRADES)} ${random.pick(TYPE_FINISHES)}`,
      SIZES: random.sample(range(1, 50), 8).join(", "),
    },
    17: { BRAND: brand(), CONTAINER: random.pick(CONTAINERS) },
    18: { QUANTITY: random.int(312, 315) },
    19: {
      QUANTITY1: random.int(1, 10),
      QUANTITY2: random.int(10, 20),
      QUANTITY3: random.int(20, 30),
      BRAND1: brand(),
      BRAND2: brand(),
      BRAND3: brand(),
    },
    20: { COLOR: random.pick(COLORS), DATE: year(), NATION: nation() },
    21: { NATION: nation() },
    22: { CODES: quoted(random.sample(range(10, 34), 7)) },
  };
}

/** Without a seed, with the validation parameters. */
export function queryText(number: number, scale: number, seed?: number): string {
  const chosen = seed === undefined ? VALIDATION : drawParameters(new Random(seed));
  const parameters: Parameters = { ...chosen[number], FRACTION: (0.0001 / scale).toFixed(10) };
  const template = readSql(`queries/q${String(number).padStart(2, "0")}`);
  return template.replace(/\[(\w+)\]/g, (_, name: string) => String(parameters[name]));
}

/** Other queries over the same tables, by the name in the comment before each. */
export function adHocQueries(): Map<string, string> {
  const matches = readSql("ad-hoc").matchAll(/^-- (.+)\n([^;]+);/gm);
  return new Map(Array.from(matches, ([, name, sql]) => [name, sql]));
}
