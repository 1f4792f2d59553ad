// The names of units of time, as interval input, extract and date_trunc accept them.

const SPELLINGS = {
  microsecond: "us usec usecs usecond useconds microsecon",
  millisecond: "ms msec msecs msecond mseconds millisecon",
  second: "s sec secs second seconds",
  minute: "m min mins minute minutes",
  hour: "h hr hrs hour hours",
  day: "d day days",
  week: "w week weeks",
  month: "mon mons month months",
  quarter: "qtr quarter",
  year: "y yr yrs year years",
  decade: "dec decs decade decades",
  century: "c cent century centuries",
  millennium: "mil mils millennia millennium",
  timezone: "timezone",
  timezone_hour: "timezone_h",
  timezone_minute: "timezone_m",
  dow: "dow",
  doy: "doy",
  epoch: "epoch",
  isodow: "isodow",
  isoyear: "isoyear",
  julian: "j jd julian",
} as const;

export type Unit = keyof typeof SPELLINGS;

/** PostgreSQL looks at no more of a word than this. */
const SIGNIFICANT_LETTERS = 10;

const unitsBySpelling = new Map(
  Object.entries(SPELLINGS).flatMap(([unit, words]) => words.split(" ").map((word) => [word, unit as Unit])),
);

export const unitNamed = (word: string): Unit | undefined =>
  unitsBySpelling.get(word.slice(0, SIGNIFICANT_LETTERS).toLowerCase());
