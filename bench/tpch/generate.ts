// TPC-H data, by the rules of the specification's clause 4.2.3. The distributions are dbgen's; the rows are not.
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  COLORS,
  CONTAINERS,
  INSTRUCTIONS,
  NATIONS,
  PRIORITIES,
  REGIONS,
  SEGMENTS,
  SHIP_MODES,
  TYPES,
} from "./domains.js";
import { Random } from "./random.js";
import { TableWriter } from "./table-writer.js";
import { makeTextPool } from "./text.js";

const SUPPLIERS_PER_PART = 4;
const ADDRESS_CHARACTERS = "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,".split("");

/** Dates are days since the first, 1992-01-01. The last is 1998-12-31. */
const DATES = Array.from({ length: 2557 }, (_, day) =>
  new Date(Date.UTC(1992, 0, 1 + day)).toISOString().slice(0, 10),
);
const TODAY = DATES.indexOf("1995-06-17");
const LAST_ORDER_DATE = DATES.length - 1 - 151;

export const tablePath = (directory: string, table: string): string => join(directory, `${table}.tbl`);

const numbered = (prefix: string, key: number): string => `${prefix}#${String(key).padStart(9, "0")}`;
const retailCents = (partKey: number): number =>
  90_000 + (Math.floor(partKey / 10) % 20_001) + 100 * (partKey % 1000);
/** Only the first 8 of every 32 order keys are used. */
const orderKeyOf = (number: number): number => Math.floor(number / 8) * 32 + (number % 8);

class Generator {
  readonly #random = new Random(1);
  readonly #pool = makeTextPool();
  readonly #suppliers: number;
  readonly #parts: number;
  readonly #customers: number;
  readonly #clerks: string[];

  constructor(
    private readonly directory: string,
    private readonly scale: number,
  ) {
    this.#suppliers = Math.max(SUPPLIERS_PER_PART, Math.round(scale * 10_000));
    this.#parts = this.#suppliers * 20;
    this.#customers = this.#suppliers * 15;
    this.#clerks = Array.from({ length: Math.max(1, scale) * 1000 }, (_, index) =>
      numbered("Clerk", index + 1),
    );
  }

  run(): void {
    this.#write("region", REGIONS.length, (row, number) => {
      this.#comment(row.integer(number - 1).text(REGIONS[number - 1]), 31, 115);
    });
    this.#write("nation", NATIONS.length, (row, number) => {
      const { name, regionKey } = NATIONS[number - 1];
      this.#comment(
        row
          .integer(number - 1)
          .text(name)
          .integer(regionKey),
        31,
        114,
      );
    });
    this.#writeSuppliers();
    this.#write("customer", this.#customers, (row, key) => {
      this.#comment(this.#party(row, "Customer", key).text(this.#random.pick(SEGMENTS)), 29, 116);
    });
    this.#write("part", this.#parts, (row, key) => this.#part(row, key));
    this.#write("partsupp", this.#parts, (row, key) => this.#offers(row, key));
    const lines = new TableWriter(tablePath(this.directory, "lineitem"));
    this.#write("orders", this.#customers * 10, (row, number) => this.#order(row, lines, orderKeyOf(number)));
    lines.close();
  }

  #write(table: string, count: number, writeRows: (row: TableWriter, number: number) => void): void {
    const writer = new TableWriter(tablePath(this.directory, table));
    for (let number = 1; number <= count; number++) writeRows(writer, number);
    writer.close();
  }

  /** Every row ends with one. */
  #comment(row: TableWriter, shortest: number, longest: number): void {
    const length = this.#random.int(shortest, longest);
    row.bytes(this.#pool, this.#random.int(0, this.#pool.length - length), length).endRow();
  }

  /** The columns that suppliers and customers share. */
  #party(row: TableWriter, kind: string, key: number): TableWriter {
    const random = this.#random;
    const address = Array.from({ length: random.int(10, 40) }, () => random.pick(ADDRESS_CHARACTERS)).join(
      "",
    );
    const nation = random.int(0, NATIONS.length - 1);
    const phone = [nation + 10, random.int(100, 999), random.int(100, 999), random.int(1000, 9999)].join("-");
    row.integer(key).text(numbered(kind, key)).text(address).integer(nation).text(phone);
    return row.hundredths(random.int(-99_999, 999_999));
  }

  #writeSuppliers(): void {
    const keys = Array.from({ length: this.#suppliers }, (_, index) => index + 1);
    const reviewed = this.#random.sample(keys, 2 * Math.round(this.scale * 5));
    const verdicts = new Map(reviewed.map((key, index) => [key, index % 2 ? "Complaints" : "Recommends"]));
    this.#write("supplier", this.#suppliers, (row, key) => {
      this.#party(row, "Supplier", key);
      const verdict = verdicts.get(key);
      if (!verdict) return this.#comment(row, 25, 100);
      const filler = this.#pool.toString("latin1", key, key + this.#random.int(6, 81));
      const cut = this.#random.int(0, filler.length);
      row.text(`${filler.slice(0, cut)}Customer ${filler.slice(cut)}${verdict}`).endRow();
    });
  }

  #part(row: TableWriter, key: number): void {
    const random = this.#random;
    const maker = random.int(1, 5);
    row.integer(key).text(random.sample(COLORS, 5).join(" "));
    row.text(`Manufacturer#${maker}`).text(`Brand#${maker}${random.int(1, 5)}`);
    row.text(random.pick(TYPES)).integer(random.int(1, 50)).text(random.pick(CONTAINERS));
    this.#comment(row.hundredths(retailCents(key)), 5, 22);
  }

  /** At tiny scales the specification's stride can come round to the same supplier, so those take a shorter one. */
  #supplierOf(partKey: number, choice: number): number {
    const count = this.#suppliers;
    const stride = Math.floor(count / SUPPLIERS_PER_PART) + Math.floor((partKey - 1) / count);
    const repeats = (2 * stride) % count === 0 || (3 * stride) % count === 0;
    return ((partKey + choice * (repeats ? 1 : stride)) % count) + 1;
  }

  #offers(row: TableWriter, partKey: number): void {
    for (let choice = 0; choice < SUPPLIERS_PER_PART; choice++) {
      row.integer(partKey).integer(this.#supplierOf(partKey, choice));
      row.integer(this.#random.int(1, 9999)).hundredths(this.#random.int(100, 100_000));
      this.#comment(row, 49, 198);
    }
  }

  /** A third of the customers, those whose key divides by 3, never order. */
  #buyer(): number {
    for (;;) {
      const key = this.#random.int(1, this.#customers);
      if (key % 3 !== 0) return key;
    }
  }

  #order(row: TableWriter, lines: TableWriter, key: number): void {
    const random = this.#random;
    const ordered = random.int(0, LAST_ORDER_DATE);
    const lineCount = random.int(1, 7);
    let totalCents = 0;
    let shippedCount = 0;
    for (let number = 1; number <= lineCount; number++) {
      const shipped = ordered + random.int(1, 121);
      totalCents += this.#line(lines, key, number, ordered, shipped);
      if (shipped <= TODAY) shippedCount++;
    }
    row.integer(key).integer(this.#buyer());
    row.text(shippedCount === lineCount ? "F" : shippedCount === 0 ? "O" : "P");
    row.hundredths(totalCents).text(DATES[ordered]).text(random.pick(PRIORITIES));
    this.#comment(row.text(random.pick(this.#clerks)).integer(0), 19, 78);
  }

  /** Gives what the line adds to its order's total, in cents. */
  #line(row: TableWriter, orderKey: number, number: number, ordered: number, shipped: number): number {
    const random = this.#random;
    const partKey = random.int(1, this.#parts);
    const quantity = random.int(1, 50);
    const cents = quantity * retailCents(partKey);
    const discount = random.int(0, 10);
    const tax = random.int(0, 8);
    const received = shipped + random.int(1, 30);
    row
      .integer(orderKey)
      .integer(partKey)
      .integer(this.#supplierOf(partKey, random.int(0, 3)));
    row.integer(number).integer(quantity).hundredths(cents).hundredths(discount).hundredths(tax);
    row.text(received > TODAY ? "N" : random.int(0, 1) ? "R" : "A").text(shipped > TODAY ? "O" : "F");
    row
      .text(DATES[shipped])
      .text(DATES[ordered + random.int(30, 90)])
      .text(DATES[received]);
    this.#comment(row.text(random.pick(INSTRUCTIONS)).text(random.pick(SHIP_MODES)), 10, 43);
    return Math.floor((Math.floor((cents * (100 - discount)) / 100) * (100 + tax)) / 100);
  }
}

/** Fills `directory` with one `.tbl` file for each table, unless it exists. An interrupted run leaves no such directory. */
export function generateTpch(directory: string, scale: number): void {
  if (existsSync(directory)) return;
  const partial = `${directory}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  new Generator(partial, scale).run();
  renameSync(partial, directory);
}
