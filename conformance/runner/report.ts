// What a run has found: failures as they happen, then a table by feature, and JUnit XML.
import junit, { type Builder, type TestSuite } from "junit-report-builder";
import { messageOf, printTable, progress } from "../../bench/report.js";

/** `only run` had no one right answer, and `both failed` raised an error that the other side raised too. */
const OUTCOMES = ["passed", "failed", "only run", "both failed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Where standard error is not a terminal, progress is a line this often. */
const LOGGED_PROGRESS_MS = 30_000;

/** In the name of a feature that counts all of a suite. */
export const TOTAL = ", all";

export class Report {
  failedCases = 0;
  readonly #counts = new Map<string, Record<Outcome, number>>();
  // The package declares a default export of an ES module, and is CommonJS.
  readonly #builder = (junit as unknown as Builder).newBuilder();
  readonly #suites = new Map<string, TestSuite>();
  #caseCount = 0;
  #loggedAt = performance.now();

  constructor(
    private readonly interruption: AbortSignal,
    private readonly stopsAtFailure: boolean,
  ) {}

  /** Throws once the run has been interrupted, so that the suites clean up as they unwind. */
  progress(text: string): void {
    this.interruption.throwIfAborted();
    const line = this.failedCases > 0 ? `${text} (${this.failedCases} failed)` : text;
    progress(line);
    if (process.stderr.isTTY || performance.now() - this.#loggedAt < LOGGED_PROGRESS_MS) return;
    this.#loggedAt = performance.now();
    console.error([line, ...this.#totals()].join("\n  "));
  }

  /** So that a log shows what a run had found even if it never ends. */
  #totals(): string[] {
    return [...this.#counts]
      .filter(([feature]) => feature.includes(TOTAL))
      .map(
        ([feature, counts]) => `${feature}: ${OUTCOMES.map((each) => `${counts[each]} ${each}`).join(", ")}`,
      );
  }

  count(feature: string, outcome: Outcome): void {
    if (!this.#counts.has(feature))
      this.#counts.set(feature, { passed: 0, failed: 0, "only run": 0, "both failed": 0 });
    this.#counts.get(feature)![outcome]++;
  }

  /** `run` gives a description of each failure. If it throws, that is the failure, and the run goes on. */
  async testCase(suite: string, name: string, run: () => Promise<readonly string[]>): Promise<void> {
    const startMs = performance.now();
    const failures = await run().catch((error: unknown) => {
      this.interruption.throwIfAborted();
      this.count(`${suite}: could not be run`, "failed");
      return [messageOf(error)];
    });
    if (!this.#suites.has(suite)) this.#suites.set(suite, this.#builder.testSuite().name(suite));
    const entry = this.#suites.get(suite)!.testCase().className(suite).name(name);
    entry.time((performance.now() - startMs) / 1000);
    this.#caseCount++;
    if (failures.length === 0) return;
    this.failedCases++;
    entry.failure(failures[0].split("\n")[0]).stacktrace(failures.join("\n\n"));
    progress("");
    for (const failure of failures) console.log(`FAILED ${suite} ${name}\n${failure}\n`);
    if (this.stopsAtFailure) throw new Error("stopped at the first failure");
  }

  print(): void {
    const rows = [...this.#counts]
      .sort(([left], [right]) => left.localeCompare(right))
      .map(([feature, counts]) => [
        feature,
        ...OUTCOMES.map((outcome) => counts[outcome].toLocaleString("en-US")),
      ]);
    printTable([["feature", ...OUTCOMES], ...rows]);
    console.log(`${this.#caseCount - this.failedCases} of ${this.#caseCount} files and seeds passed`);
  }

  writeJunit(path: string): void {
    this.#builder.writeTo(path);
  }
}
