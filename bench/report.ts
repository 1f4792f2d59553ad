// Figures and how they are printed. Results go to standard output, and progress to a terminal's standard error.
import type { System } from "./systems/system.js";

export function progress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function geometricMean(values: readonly number[]): number | undefined {
  if (values.length === 0) return undefined;
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** As Markdown. The first row is the heading, and the first column holds labels. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  progress("");
  for (const row of rows.toSpliced(1, 0, rule)) {
    const cells = row.map((cell, column) =>
      column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]),
    );
    console.log(`| ${cells.join(" | ")} |`);
  }
  console.log();
}

type Figure<Result> = (result: Result) => number | undefined;

/** A column for each system, then one for each peer with a ratio that is above 1× where Spandrel is ahead. */
export function printComparison<Result extends Pick<System, "name" | "title">>(
  heading: string,
  results: readonly Result[],
  { better, digits }: { better: "lower" | "higher"; digits: number },
  rows: readonly (readonly [label: string, figure: Figure<Result>])[],
): void {
  const ours = results.find(({ name }) => name === "spandrel");
  const peers = ours ? results.filter((result) => result !== ours) : [];
  function ratio(figure: Figure<Result>, peer: Result): string {
    const [own, other] = [figure(ours!), figure(peer)];
    return own && other ? `${(better === "lower" ? other / own : own / other).toFixed(2)}×` : "-";
  }
  printTable([
    [heading, ...results.map(({ title }) => title), ...peers.map(({ title }) => `vs ${title}`)],
    ...rows.map(([label, figure]) => [
      label,
      ...results.map((result) => figure(result)?.toFixed(digits) ?? "-"),
      ...peers.map((peer) => ratio(figure, peer)),
    ]),
  ]);
}
