// Figures and how they are printed. Results go to standard output, and progress to a terminal's standard error.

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

/** Callers put the figures so that above 1× Spandrel is ahead. */
export function ratioCell(numerator: number | undefined, denominator: number | undefined): string {
  return numerator && denominator ? `${(numerator / denominator).toFixed(2)}×` : "-";
}

/** As Markdown. The first row is the heading, and the first column holds labels. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  progress("");
  for (const row of rows.toSpliced(1, 0, rule)) {
    const cells = row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column])));
    console.log(`| ${cells.join(" | ")} |`);
  }
  console.log();
}
