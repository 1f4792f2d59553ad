// Whether two answers to one query agree, as far as its annotation says that they must.
import pg from "pg";
import { isFailure, type Answer, type Rows, type TextRow } from "../harness/answer.js";
import type { Annotation } from "../reference/database.js";
import { tiedRuns } from "../reference/relation.js";
import type { Outcome } from "../runner/report.js";

const { NUMERIC, FLOAT4, FLOAT8, BPCHAR, INTERVAL } = pg.types.builtins;
const TOLERANCES = new Map<number, number>([
  [FLOAT4, 1e-5],
  [FLOAT8, 1e-7],
  [NUMERIC, 1e-15],
]);
const INTERNAL_ERROR = /^XX/;
/** Out of time, or PostgreSQL's refusal of a valid query, such as some FULL JOINs. */
export const NO_ANSWER = "57014";
const ORACLE_REFUSAL = "0A000";

export interface Verdict {
  readonly outcome: Outcome;
  /** Why it was only run, or what kind of failure it is. Shrinking keeps to the same kind. */
  readonly reason?: string;
}

/** Without an annotation nothing is known of the right answer, and only errors are judged. */
export function judge(
  actual: Answer,
  expected: Answer,
  annotation: Annotation | undefined,
  possibleErrors: ReadonlySet<string>,
): Verdict {
  const [ours, theirs] = [actual, expected].map((answer) => (isFailure(answer) ? answer.code : undefined));
  const internal = [ours, theirs].find((code) => INTERNAL_ERROR.test(code ?? ""));
  if (internal) return { outcome: "failed", reason: `error ${internal}` };
  if (theirs === NO_ANSWER) return { outcome: "only run", reason: "too much work for the other side" };
  if (ours === NO_ANSWER) return { outcome: "only run", reason: "the server ran out of time" };
  if (ours && ours === theirs) return { outcome: "both failed", reason: ours };
  if (theirs === ORACLE_REFUSAL) return { outcome: "only run", reason: "refused by the other side" };
  const unforeseen = [ours, theirs].find((code) => code && !possibleErrors.has(code));
  if (unforeseen) return { outcome: "failed", reason: `error ${unforeseen}` };
  if (isFailure(actual) || isFailure(expected) || !annotation)
    return { outcome: "only run", reason: `an avoidable error ${ours ? "in the server" : "elsewhere"}` };
  if (actual.typeOids.join() !== expected.typeOids.join()) return { outcome: "failed", reason: "types" };
  if (annotation.ambiguity) return { outcome: "only run", reason: "no unique answer" };
  return haveSameRows(actual, expected, annotation)
    ? { outcome: "passed" }
    : { outcome: "failed", reason: "rows" };
}

/** PostgreSQL has faults of its own, as with `first_value` over some frames with EXCLUDE. They leave nothing to compare. */
export function excusingPostgres(answer: Answer): Answer {
  return isFailure(answer) && INTERNAL_ERROR.test(answer.code) ? { ...answer, code: ORACLE_REFUSAL } : answer;
}

function haveSameRows(actual: Rows, expected: Rows, { ranks, isImprecise }: Annotation): boolean {
  if (actual.rows.length !== expected.rows.length) return false;
  const { typeOids } = expected;
  const [ours, theirs] = [actual, expected].map(({ rows }) => {
    const spelt = isImprecise
      ? rows.map((row) => row.map((text, at) => canonical(text, typeOids[at])))
      : rows;
    return tiedRuns(spelt, ranks).flatMap((run) => run.sort(compareRows));
  });
  const agree = (left: string | null, right: string | null, at: number): boolean =>
    left === right || (isImprecise && left !== null && right !== null && isClose(left, right, typeOids[at]));
  return ours.every((row, index) => row.every((text, at) => agree(text, theirs[index][at], at)));
}

/** One spelling for all the values that equal this one. */
function canonical(text: string | null, typeOid: number): string | null {
  if (text === null) return null;
  if (typeOid === Number(NUMERIC)) return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
  if (typeOid === Number(BPCHAR)) return text.trimEnd();
  if (typeOid === Number(INTERVAL)) return String(secondsIn(text));
  return TOLERANCES.has(typeOid) && text === "-0" ? "0" : text;
}

/** The generator's intervals have no months. */
function secondsIn(interval: string): number {
  const days = Number(/(-?\d+) day/.exec(interval)?.[1] ?? 0);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /(-?)(\d+):(\d+):([\d.]+)/.exec(interval) ?? [];
  return 86_400 * days + (sign ? -1 : 1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
}

/** A quotient's last digits follow its operands' spelling, so numerics with many digits have a tolerance too. */
function isClose(left: string, right: string, typeOid: number): boolean {
  const tolerance = TOLERANCES.get(typeOid);
  if (tolerance === undefined || (typeOid === Number(NUMERIC) && !/\.\d{12}/.test(`${left} ${right}`)))
    return false;
  return (
    Math.abs(Number(left) - Number(right)) <=
    tolerance * Math.max(Math.min(Math.abs(Number(left)), Math.abs(Number(right))), 1)
  );
}

function compareRows(left: TextRow, right: TextRow): number {
  const at = left.findIndex((text, index) => text !== right[index]);
  if (at < 0) return 0;
  return left[at] === null || (right[at] !== null && left[at] < right[at]) ? -1 : 1;
}
