// How many statements of each recorded suite pass, and what it means for that to change.

/** By the recording's path within the suites, without its extension. */
export type Counts = ReadonlyMap<string, number>;

export interface Change {
  readonly file: string;
  readonly before: number;
  readonly after: number;
}

/** Only files that were replayed are compared. One without a count had 0. */
export function compareCounts(recorded: Counts, replayed: Counts): { fell: Change[]; rose: Change[] } {
  const changes = [...replayed].map(([file, after]) => ({ file, before: recorded.get(file) ?? 0, after }));
  return {
    fell: changes.filter(({ before, after }) => after < before),
    rose: changes.filter(({ before, after }) => after > before),
  };
}

export function parseCounts(text: string): Counts {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return new Map(
    lines.map((line) => {
      const parts = /^(\S+) (\d+)$/.exec(line.trim());
      if (!parts) throw new Error(`not a file's name and its count: ${line}`);
      return [parts[1], Number(parts[2])];
    }),
  );
}

export function formatCounts(counts: Counts): string {
  return [...counts]
    .map(([file, count]) => `${file} ${count}\n`)
    .sort()
    .join("");
}
