// One random database, loaded into the server under test and into whatever it is compared with.
import { isFailure, type Answer } from "../harness/answer.js";
import type { DatabaseServer } from "../harness/databases.js";
import type { Annotation } from "../reference/database.js";
import { excusingPostgres, judge, type Verdict } from "./compare.js";
import { ReferenceEngine, ServerEngine } from "./engines.js";
import type { Sql } from "./fragment.js";
import { MiniatureServer, type Sizes } from "./miniature-server.js";
import { optionalRules, type Trial } from "./trial.js";

export interface Arrangement {
  /** Without one, a miniature server of these sizes is tested. */
  readonly server?: DatabaseServer;
  readonly sizes: Sizes;
  readonly oracle?: DatabaseServer;
  readonly isLarge: boolean;
}

export interface Comparison extends Verdict {
  readonly against: "the reference engine" | "PostgreSQL" | "itself with fewer rules";
  readonly actual: Answer;
  readonly expected: Answer;
}

export class TestBed {
  private constructor(
    private readonly subject: ServerEngine,
    private readonly miniature: MiniatureServer | undefined,
    private readonly reference: ReferenceEngine | undefined,
    private readonly oracle: ServerEngine | undefined,
  ) {}

  static with<Result>(
    arrangement: Arrangement,
    setup: readonly Sql[],
    work: (bed: TestBed) => Promise<Result>,
  ): Promise<Result> {
    const { server, sizes, oracle, isLarge } = arrangement;
    async function withSubject(peer: ServerEngine | undefined): Promise<Result> {
      const reference = isLarge ? undefined : new ReferenceEngine(setup);
      if (server)
        return withEngine(server, setup, (subject) => work(new TestBed(subject, undefined, reference, peer)));
      const miniature = new MiniatureServer(sizes);
      try {
        const subject = await new ServerEngine(true).use(await miniature.restart(), setup);
        return await work(new TestBed(subject, miniature, reference, peer));
      } finally {
        await miniature.stop();
      }
    }
    return oracle ? withEngine(oracle, setup, withSubject) : withSubject(undefined);
  }

  get crashes(): number {
    return this.miniature?.crashes ?? 0;
  }

  /** Only a miniature server is restarted. */
  async restart(): Promise<void> {
    if (this.miniature) await this.subject.use(await this.miniature.restart());
  }

  /** One engine's answers to many queries take less time together than by turns, since its code stays in the CPU's caches. */
  prepareFor(trials: readonly Trial[]): void {
    for (const trial of trials) this.reference?.answer(trial);
  }

  async compare(trial: Trial): Promise<Comparison[]> {
    const { subject, miniature, reference, oracle } = this;
    const run = (): Promise<Answer> => subject.answer(trial);
    const [actual, fromOracle] = await Promise.all([
      miniature && trial.crash ? miniature.crashingDuring(trial.crash, run) : run(),
      trial.dialect === "postgresql" ? oracle?.answer(trial) : undefined,
    ]);
    const fromReference = reference?.answer(trial);
    const annotation = fromReference
      ? isFailure(fromReference)
        ? undefined
        : fromReference
      : byConstruction(trial, actual);
    const others: [Comparison["against"], Answer | undefined][] = [
      ["the reference engine", fromReference],
      ["PostgreSQL", fromOracle && excusingPostgres(fromOracle)],
    ];
    if (!reference && !oracle) {
      const plain = { ...trial, disabledRules: optionalRules(true), usesParameters: false };
      others.push(["itself with fewer rules", await subject.answer(plain)]);
    }
    return others.flatMap(([against, expected]) =>
      expected
        ? [{ against, actual, expected, ...judge(actual, expected, annotation, trial.possibleErrors) }]
        : [],
    );
  }
}

function withEngine<Result>(
  server: DatabaseServer,
  setup: readonly Sql[],
  work: (engine: ServerEngine) => Promise<Result>,
): Promise<Result> {
  return server.withDatabase(async (connect) =>
    work(await new ServerEngine(server.target !== "postgres").use(await connect(), setup)),
  );
}

/** A query over a large database has one answer, except for which of several equal values it shows. */
function byConstruction({ isOrdered }: Trial, answer: Answer): Annotation {
  return { isImprecise: true, ranks: isOrdered && !isFailure(answer) ? [...answer.rows.keys()] : undefined };
}
