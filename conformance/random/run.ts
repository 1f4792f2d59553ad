// Random queries, a database at a time. A seed fixes its database, its queries and the conditions that they run under.
import { loadParser } from "../../planner/parser/parse.js";
import type { DatabaseServer } from "../harness/databases.js";
import { TOTAL, type Report } from "../runner/report.js";
import { Random } from "../simulation/random.js";
import { randomSizes } from "./miniature-server.js";
import { GOOGLESQL, POSTGRES } from "./queries/dialects.js";
import { randomQuery, withOtherLiterals } from "./queries/generate.js";
import { largeDatabase } from "./schema/large.js";
import type { Database } from "./schema/model.js";
import { smallDatabase } from "./schema/small.js";
import { scriptFor, statementsFor } from "./script.js";
import { shrinkQuery, shrinkSetup, type Finding } from "./shrink.js";
import { TestBed, type Arrangement, type Comparison } from "./test-bed.js";
import { randomTrial, type Trial } from "./trial.js";

const SUITES = {
  random: { queriesPerSeed: 250, sizeScale: 1, generate: smallDatabase },
  medium: { queriesPerSeed: 200, sizeScale: 50, generate: (random: Random) => largeDatabase(random, 0.03) },
  large: { queriesPerSeed: 100, sizeScale: 1000, generate: largeDatabase },
};

export type RandomSuite = keyof typeof SUITES;

/** One fault tends to fail many of a database's queries, so only so many are shrunk and shown. */
const MAX_FINDINGS_PER_SEED = 2;
const GOOGLESQL_SHARE = 0.25;

export interface RandomOptions {
  readonly suite: RandomSuite;
  readonly queries: number;
  readonly firstSeed: number;
  readonly seconds?: number;
  readonly shrinks: boolean;
  /** Prints the queries that were not compared for a reason that begins so. */
  readonly shownReason?: string;
  /** Without one, each seed has a miniature server of its own. */
  readonly server?: DatabaseServer;
  readonly oracle?: DatabaseServer;
}

export function* randomTrials(
  random: Random,
  database: Database,
  hasGoogleSql: boolean,
): Generator<Trial, never> {
  for (;;) {
    const dialect = random.chance(GOOGLESQL_SHARE) && hasGoogleSql ? GOOGLESQL : POSTGRES;
    const trial = randomTrial(random, randomQuery(random, database, dialect), database.isLarge);
    yield trial;
    if (random.chance(0.05))
      yield* random.times(2, 3, () => ({ ...trial, ...withOtherLiterals(random, trial) }));
  }
}

export async function checkRandomQueries(options: RandomOptions, report: Report): Promise<void> {
  const { suite, queries, firstSeed, seconds = Infinity, server, oracle } = options;
  if (suite !== "random" && !oracle && server?.target === "postgres")
    throw new Error(`--${suite} on PostgreSQL needs --oracle`);
  await loadParser();
  const perSeed = SUITES[suite].queriesPerSeed;
  const deadlineMs = performance.now() + 1000 * seconds;
  for (
    let done = 0, seed = firstSeed;
    done < queries && performance.now() < deadlineMs;
    done += perSeed, seed++
  ) {
    const announce = (number: number): void =>
      report.progress(`${suite}: query ${done + number} of ${queries}, at seed ${seed}`);
    await report.testCase(suite, `seed ${seed}`, () =>
      checkSeed({ seed, count: Math.min(perSeed, queries - done), announce }, options, report),
    );
  }
}

function featuresOf(
  { features, dialect, disabledRules, usesParameters }: Trial,
  hadCrash: boolean,
): string[] {
  return [
    ...features,
    `dialect ${dialect}`,
    ...(disabledRules.length > 0 ? ["disabled rules"] : []),
    ...(usesParameters ? ["parameters"] : []),
    ...(hadCrash ? ["restarted after a crash"] : []),
  ];
}

function countOutcomes(
  report: Report,
  suite: string,
  features: readonly string[],
  comparisons: readonly Comparison[],
): void {
  for (const { against, outcome, reason } of comparisons) {
    report.count(`${suite}${TOTAL}: against ${against}`, outcome);
    if (reason) report.count(`${suite}, why: ${reason}`, outcome);
  }
  const { outcome } = comparisons.find((each) => each.outcome === "failed") ?? comparisons[0];
  for (const feature of features) report.count(`${suite}: ${feature}`, outcome);
}

interface SeedRun {
  readonly seed: number;
  readonly count: number;
  readonly announce: (number: number) => void;
}

async function checkSeed(
  { seed, count, announce }: SeedRun,
  options: RandomOptions,
  report: Report,
): Promise<string[]> {
  const { suite, server, oracle, shrinks, shownReason } = options;
  const random = new Random(seed);
  const { queriesPerSeed, sizeScale, generate } = SUITES[suite];
  const database = generate(random);
  const { isLarge } = database;
  const arrangement: Arrangement = { server, oracle, isLarge, sizes: randomSizes(random, sizeScale) };
  const restartAt = random.int(0, 2 * queriesPerSeed);
  const upcoming = randomTrials(random, database, !isLarge && server?.target !== "postgres");
  const trials = Array.from({ length: count }, () => upcoming.next().value);
  const findings = new Map<number, Finding>();
  await TestBed.with(arrangement, database.setup, async (bed) => {
    bed.prepareFor(trials);
    for (let number = 1; number <= count; number++) {
      announce(number);
      if (number === restartAt) await bed.restart();
      const trial = trials[number - 1];
      const { crashes } = bed;
      const comparisons = await bed.compare(trial);
      countOutcomes(report, suite, featuresOf(trial, bed.crashes > crashes), comparisons);
      if (shownReason && comparisons.some(({ reason }) => reason?.startsWith(shownReason)))
        console.log(`-- Seed ${seed}, query ${number}\n${statementsFor(trial).join(";\n")};`);
      const comparison = comparisons.find(({ outcome }) => outcome === "failed");
      if (!comparison || findings.size >= MAX_FINDINGS_PER_SEED) continue;
      const finding = { setup: database.setup, trial, comparison };
      findings.set(number, shrinks ? await shrinkQuery(bed, arrangement, finding) : finding);
    }
  });
  const scripts: string[] = [];
  for (const [number, finding] of findings)
    scripts.push(
      scriptFor(`Query ${number}`, shrinks ? await shrinkSetup(arrangement, finding) : finding, arrangement),
    );
  return scripts;
}
