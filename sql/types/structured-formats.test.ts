import { describe, expect, test } from "@jest/globals";
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { SqlError } from "../core/errors.js";
import { pack, unpack } from "../core/portable.js";
import { compareKeys } from "../data/key.js";
import "../library.js";
import { builtInTypeNamed } from "./lookup.js";

/** Values in PostgreSQL 18's order, and what it sends for the second of them. */
const SAMPLES = {
  _int4: {
    ascending: ["{}", "{-1,5}", "{1}", "[0:1]={1,2}", "{1,2}", "{{1,2}}", "{1,NULL}"],
    binary: "000000010000000000000017000000020000000100000004ffffffff0000000400000005",
  },
  _text: {
    ascending: ['{""}', "{a}", "{a,b}", '{"a b"}', "{NULL}"],
    binary: "00000001000000000000001900000001000000010000000161",
  },
  date: {
    ascending: ["-infinity", "0044-03-15 BC", "2031-07-04", "5000000-01-01", "infinity"],
    binary: "fff49d7b",
  },
  time: { ascending: ["00:00:00", "10:11:12.5", "24:00:00"], binary: "0000000889d9f120" },
  timetz: {
    ascending: ["12:00:00+02", "10:00:00+00", "04:30:00-05:30", "23:00:00-08"],
    binary: "0000000861c4680000000000",
  },
  timestamp: {
    ascending: [
      "-infinity",
      "0001-01-01 00:00:00",
      "1999-12-31 23:59:59.999999",
      "290000-01-01 00:00:00.000001",
      "infinity",
    ],
    binary: "ff1fe2ffc59c6000",
  },
  interval: {
    ascending: [
      "-infinity",
      "-1 years +00:00:01",
      "00:00:00",
      "29 days",
      "1 mon",
      "2000000000:00:00",
      "infinity",
    ],
    binary: "00000000000f424000000000fffffff4",
  },
  numrange: {
    ascending: ["empty", "(,1)", "(,)", "[1,2)", "[1,2]", "[1,)", "(1,1.5]"],
    binary: "080000000a00010000000000000001",
  },
  int4multirange: {
    ascending: ["{}", "{[1,2)}", "{[1,2),[5,)}", "{[1,3)}"],
    binary: "00000001000000110200000004000000010000000400000002",
  },
  varbit: { ascending: ["", "0", "000000001", "1", "10"], binary: "0000000100" },
  inet: {
    ascending: ["9.0.0.1", "10.1.2.3/8", "10.0.0.0/16", "10.0.0.0", "::1", "2001:db8::/32"],
    binary: "020800040a010203",
  },
  cidr: { ascending: ["10.0.0.0/8", "::/0"], binary: "0300011000000000000000000000000000000000" },
  macaddr: { ascending: ["00:00:00:00:00:0a", "ff:00:00:00:00:00"], binary: "ff0000000000" },
  tsvector: { ascending: ["", "'a':1A,7 'é'"], binary: "0000000261000002c0010007c3a9000000" },
  tsquery: {
    ascending: ["", "'a':*AB & !( 'b' | 'c' ) <3> 'd'"],
    binary: "0000000802020204000301000064000201020301000063000100006200010c016100",
  },
};

describe.each(Object.entries(SAMPLES))("%s", (name, { ascending, binary }) => {
  const type = builtInTypeNamed(name)!;
  const values = ascending.map((text) => type.parse(text, DEFAULT_ENVIRONMENT));

  test("survives the binary format, a trip to another node and printing", () => {
    expect(type.send(values[1]).toString("hex")).toBe(binary);
    const travelled = values.map((value) => unpack(pack(type.receive(type.send(value)))));
    expect(travelled.map((value) => type.format(value, DEFAULT_ENVIRONMENT))).toEqual(ascending);
  });

  test("compares in order, and so do its keys", () => {
    const { compare, encodeKey } = type.ordering!;
    for (const [index, value] of values.slice(1).entries()) {
      expect(compare(values[index], value)).toBeLessThan(0);
      expect(compareKeys(encodeKey(values[index]), encodeKey(value))).toBe(-1);
    }
  });

  test("refuses truncated binary input as the user's error", () => {
    const bytes = Buffer.from(binary, "hex");
    for (let length = 0; length < bytes.length; length++) {
      expect(() => type.receive(bytes.subarray(0, length))).toThrow(SqlError);
    }
  });
});
