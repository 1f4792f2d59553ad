// How the administrative commands word what they print.

/** Names and values come from any of the server's users, and must not steer the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);

export const counted = (count: number, singular: string, plural = `${singular}s`): string =>
  `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;

const UNITS = ["bytes", "kB", "MB", "GB", "TB"];

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}

export function formatTable(heading: readonly string[], rows: readonly (readonly unknown[])[]): string {
  const lines = [heading, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const widths = heading.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const pad = (line: readonly string[]): string =>
    line.map((cell, column) => cell.padEnd(widths[column])).join("  ");
  return lines.map((line) => pad(line).trimEnd()).join("\n");
}
