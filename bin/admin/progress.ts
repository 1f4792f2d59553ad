import { Presets, SingleBar } from "cli-progress";
import { printable } from "./text.js";

/** `done` and `total` are in any unit. */
export type Report = (done: number, total: number, step?: string) => void;

/** The bar is drawn on stderr, if that is a terminal, and is gone afterwards. */
export async function withProgress<Result>(
  label: string,
  work: (report: Report) => Promise<Result>,
): Promise<Result> {
  const format = `${label} {bar} {percentage}% | {duration_formatted} | ETA {eta_formatted} {step}`;
  const bar = new SingleBar(
    { format, clearOnComplete: true, linewrap: true, barsize: 30 },
    Presets.shades_classic,
  );
  bar.start(1, 0, { step: "" });
  try {
    return await work((done, total, step = "") => {
      bar.setTotal(Math.max(total, 1));
      bar.update(done, { step: printable(step) });
    });
  } finally {
    bar.stop();
  }
}
