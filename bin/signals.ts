const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** npm passes on the Ctrl-C that the terminal has already sent us, so one that follows at once is the same one. */
const REPEAT_MS = 1000;

/** Resolves at the first SIGINT or SIGTERM. A later one ends the process at once, which loses no commit. */
export function stopRequested(): Promise<void> {
  let firstAtMs: number | undefined;
  return new Promise((resolve) => {
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        firstAtMs ??= performance.now();
        if (performance.now() - firstAtMs > REPEAT_MS) process.exit(1);
        resolve();
      });
    }
  });
}
