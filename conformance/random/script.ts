// A finding as SQL that psql can run, with both answers in comments.
import { isFailure, type Answer, type TextRow } from "../harness/answer.js";
import { settingsFor, setupText } from "./engines.js";
import type { Finding } from "./shrink.js";
import type { Arrangement } from "./test-bed.js";
import { spandrelText, type Trial } from "./trial.js";

const MAX_ROWS_SHOWN = 12;

const showRow = (row: TextRow): string => row.map((text) => text ?? "NULL").join(" | ");

/** Of a long answer, the rows that the other lacks, if there are any. */
function describe(title: string, answer: Answer, other: Answer): string[] {
  if (isFailure(answer)) return [`${title}: ERROR ${answer.code}: ${answer.message}`];
  const lines = answer.rows.map(showRow);
  const shared = new Set(isFailure(other) || lines.length <= MAX_ROWS_SHOWN ? [] : other.rows.map(showRow));
  const own = lines.filter((line) => !shared.has(line));
  const shown = (own.length > 0 ? own : lines).slice(0, MAX_ROWS_SHOWN);
  const heading = `${title}: ${lines.length} rows of types ${answer.typeOids.join(", ")}${shown.length < lines.length ? ", among them" : ""}`;
  return [heading, ...shown.map((line) => `  ${line}`)];
}

const commented = (lines: readonly string[]): string[] =>
  lines.flatMap((text) => text.split("\n")).map((line) => `-- ${line}`);

export function statementsFor(trial: Trial): string[] {
  const { write, select } = spandrelText(trial);
  const hasSettings = trial.disabledRules.length > 0 || trial.dialect !== "postgresql";
  return [...(hasSettings ? settingsFor(trial) : []), ...(write ? ["BEGIN", write] : []), select];
}

export function scriptFor(
  title: string,
  { setup, trial, comparison }: Finding,
  { server, sizes }: Arrangement,
): string {
  const { against, reason, actual, expected } = comparison;
  const statements = [...setupText(setup, false), ...statementsFor(trial)];
  return [
    ...commented([`${title} differs from ${against}: ${reason}`]),
    ...commented(
      server ? [] : [`On a miniature server: ${JSON.stringify({ ...sizes, crash: trial.crash })}`],
    ),
    ...statements.map((statement) => `${statement};`),
    ...commented([...describe("the server", actual, expected), ...describe(against, expected, actual)]),
  ].join("\n");
}
