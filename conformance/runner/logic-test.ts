// Files in the format of sqllogictest: SQLite's, with the `statement error <pattern>` and row-per-line results
// that later users of the format added.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type pg from "pg";
import { answerOf, isFailure, type Answer } from "../harness/answer.js";
import type { DatabaseServer } from "../harness/databases.js";
import type { Report } from "./report.js";

/** The names under which `skipif` and `onlyif` mean this dialect. */
const ENGINE_NAMES = ["postgresql", "postgres", "spandrel"];
const SORT_MODES = ["nosort", "rowsort", "valuesort"];
const HASHED = /^\d+ values hashing to [0-9a-f]{32}$/;
const MAX_FAILURES_SHOWN = 10;

export interface LogicRecord {
  readonly line: number;
  /** The words of its first line, such as `query`, `IT`, `rowsort`. */
  readonly words: readonly string[];
  readonly sql: string;
  /** Absent without a `----`. */
  readonly expected?: readonly string[];
}

export function parseLogicTest(text: string): LogicRecord[] {
  const lines = text.replace(/^\ufeff/, "").split(/\r?\n/);
  const records: LogicRecord[] = [];
  let applies = true;
  for (let at = 0; at < lines.length; at++) {
    const words = lines[at].trim().split(/\s+/);
    const [keyword, engine] = words;
    if (keyword === "" || keyword.startsWith("#") || keyword === "hash-threshold") continue;
    if (keyword === "skipif" || keyword === "onlyif") {
      applies &&= ENGINE_NAMES.includes(engine) === (keyword === "onlyif");
      continue;
    }
    if (keyword === "halt" && applies) break;
    if (keyword === "statement" || keyword === "query") {
      const line = at + 1;
      while (lines[at + 1]?.trim()) at++;
      const body = lines.slice(line, at + 1);
      const separator = body.findIndex((each) => each.trim() === "----");
      const sql = (separator < 0 ? body : body.slice(0, separator)).join("\n");
      if (applies)
        records.push({ line, words, sql, expected: separator < 0 ? undefined : body.slice(separator + 1) });
    } else if (keyword !== "halt")
      throw new Error(`line ${at + 1}: "${keyword}" is not a sqllogictest record`);
    applies = true;
  }
  return records;
}

const BOOLEAN_OID = 16;

/** `letter` is the column's in the record's first line. */
function spell(value: string | null, letter: string, typeOid: number): string {
  if (value === null) return "NULL";
  if (letter !== "I" && letter !== "R") return value === "" ? "(empty)" : value;
  const digits = typeOid === BOOLEAN_OID ? String(Number(value === "t")) : value;
  if (letter === "R") return (Number.parseFloat(digits) || 0).toFixed(3);
  if (/^-?\d+(\.\d*)?$/.test(digits)) return String(BigInt(digits.split(".")[0]));
  return String(Math.trunc(Number.parseFloat(digits)) || 0);
}

/** SQLite's own runner writes `@` for each byte that is not printable ASCII. */
const masked = (text: string): string =>
  Buffer.from(text)
    .toString("latin1")
    .replace(/[^ -~]/g, "@");

const compareTexts = (left: string, right: string): number => Number(left > right) - Number(left < right);
const compareRows = (left: string[], right: string[]): number =>
  compareTexts(left.join("\0"), right.join("\0"));
const wordsOf = (lines: readonly string[]): string => lines.join(" ").trim().split(/\s+/).join(" ");

function digestOf(values: readonly string[]): string {
  const hash = createHash("md5").update(values.map((value) => `${value}\n`).join(""));
  return `${values.length} values hashing to ${hash.digest("hex")}`;
}

/** Queries that share a label must give the same values, so `labelled` keeps the digest of each label's first. */
function problemWith(
  { words, expected }: LogicRecord,
  answer: Answer,
  labelled: Map<string, string>,
): string | undefined {
  const [keyword, letters, ...options] = words;
  if (letters === "error") {
    if (!isFailure(answer)) return "succeeded, and should have failed";
    const pattern = options.join(" ");
    const matches = new RegExp(pattern).test(answer.message) || pattern.includes(answer.code);
    return matches ? undefined : `failed with "${answer.message}", and not with "${pattern}"`;
  }
  if (isFailure(answer)) return `failed with ${answer.code}: ${answer.message}`;
  if (keyword === "statement") {
    const isMiscounted = letters === "count" && answer.rowCount !== Number(options[0]);
    return isMiscounted ? `affected ${answer.rowCount} rows, and not ${options[0]}` : undefined;
  }
  if (answer.typeOids.length !== letters.length)
    return `gave ${answer.typeOids.length} columns, and not ${letters.length}`;

  function valuesOf(rows: string[][]): string[] {
    if (options[0] === "valuesort") return rows.flat().sort(compareTexts);
    return (options[0] === "rowsort" ? rows.sort(compareRows) : rows).flat();
  }
  const rows = answer.rows.map((row) =>
    row.map((value, at) => spell(value, letters[at], answer.typeOids[at])),
  );
  const spellings = [valuesOf(rows.map((row) => row.map(masked))), valuesOf(rows)];
  const digest = digestOf(spellings[0]);
  const label = options.at(SORT_MODES.includes(options[0]) ? 1 : 0);
  if (label && (labelled.get(label) ?? digest) !== digest)
    return `differs from the earlier query labelled ${label}`;
  if (label) labelled.set(label, digest);
  if (!expected)
    return label || rows.length === 0 ? undefined : `gave ${rows.length} rows, and should have given none`;
  const given = HASHED.test(expected[0]) ? [digest] : spellings.map(wordsOf);
  return given.includes(wordsOf(expected))
    ? undefined
    : `expected: ${wordsOf(expected)}\nbut got:  ${given.at(-1)}`;
}

/** Calls `onRecord` after each, with what is wrong if anything is. */
export async function runLogicTest(
  text: string,
  client: pg.Client,
  onRecord: (record: LogicRecord, problem: string | undefined) => void,
): Promise<void> {
  const labelled = new Map<string, string>();
  for (const record of parseLogicTest(text))
    onRecord(record, problemWith(record, await answerOf(client, record.sql), labelled));
}

/** Each file has a database of its own. */
export async function checkLogicTests(
  server: DatabaseServer,
  folder: string,
  names: readonly string[],
  report: Report,
): Promise<void> {
  for (const [index, name] of names.entries()) {
    const feature = `sqllogictest: ${join(basename(folder), dirname(name))}`;
    await report.testCase("sqllogictest", name, async () => {
      const failures: string[] = [];
      await server.withDatabase(async (connect) =>
        runLogicTest(readFileSync(join(folder, name), "utf8"), await connect(), ({ line, sql }, problem) => {
          report.progress(`sqllogictest ${index + 1} of ${names.length}: ${name}:${line}`);
          report.count(feature, problem ? "failed" : "passed");
          if (problem && failures.length < MAX_FAILURES_SHOWN)
            failures.push(`line ${line}: ${problem}\n${sql}`);
        }),
      );
      return failures;
    });
  }
}
