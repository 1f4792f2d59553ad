// The things that can answer a trial, each holding its own copy of a random database.
import type pg from "pg";
import { SqlError } from "../../sql/core/errors.js";
import { answerOf, isFailure, type Answer, type Failure } from "../harness/answer.js";
import { ReferenceDatabase, type ReferenceResult } from "../reference/database.js";
import { TooMuchWork } from "../reference/evaluation.js";
import { NO_ANSWER } from "./compare.js";
import { render, type Sql } from "./fragment.js";
import { portableText, spandrelText, type Trial } from "./trial.js";

const STATEMENT_TIMEOUT = "10s";
/** Compiling a query would take PostgreSQL longer than running it. Eliminating a self join makes 18.6 mix up grouping sets. */
const POSTGRES_SETTINGS = `SET jit = off; SET work_mem = '64MB'; SET max_parallel_workers_per_gather = 0;
  SET enable_self_join_elimination = off`;
/** A bare ANALYZE would spend most of its time on the catalog. */
const ANALYZE_OWN_TABLES = `DO $$ DECLARE each_table name; BEGIN
  FOR each_table IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
    EXECUTE format('ANALYZE %I', each_table);
  END LOOP; END $$`;

export class SetupError extends Error {}

export const setupText = (setup: readonly Sql[], isPortable: boolean): string[] =>
  setup.map((statement) => render(statement, { isPortable })).filter((text) => text !== "");

export class ReferenceEngine {
  readonly #database = new ReferenceDatabase();
  readonly #answers = new WeakMap<Trial, ReferenceResult | Failure>();

  constructor(setup: readonly Sql[]) {
    for (const statement of setupText(setup, true)) {
      const answer = attempt(() => this.#database.execute(statement));
      if (isFailure(answer)) throw new SetupError(`the reference engine: ${answer.message}\n${statement}`);
    }
  }

  answer(trial: Trial): ReferenceResult | Failure {
    if (!this.#answers.has(trial)) this.#answers.set(trial, this.#evaluate(trial));
    return this.#answers.get(trial)!;
  }

  #evaluate(trial: Trial): ReferenceResult | Failure {
    const { write, select } = portableText(trial);
    return this.#database.rolledBack(() =>
      attempt(() => {
        const written = write ? this.#database.execute(write, trial.dialect) : undefined;
        const result = this.#database.execute(select, trial.dialect);
        const ambiguity =
          written?.ambiguity ?? (written?.isImprecise ? "an imprecise write" : result.ambiguity);
        return { ...result, ambiguity };
      }),
    );
  }
}

function attempt(run: () => ReferenceResult): ReferenceResult | Failure {
  try {
    return run();
  } catch (error) {
    if (error instanceof TooMuchWork) return { code: NO_ANSWER, message: "too much work" };
    return error instanceof SqlError
      ? { code: error.code, message: error.message }
      : { code: "XX000", message: (error as Error).stack! };
  }
}

/** A connection to Spandrel or to PostgreSQL. */
export class ServerEngine {
  #client!: pg.Client;
  #settings = "";

  constructor(readonly isSpandrel: boolean) {}

  /** Runs `setup` first. */
  async use(client: pg.Client, setup: readonly Sql[] = []): Promise<this> {
    for (const statement of setupText(setup, !this.isSpandrel)) {
      const answer = await answerOf(client, statement);
      if (isFailure(answer)) throw new SetupError(`${answer.code}: ${answer.message}\n${statement}`);
    }
    if (!this.isSpandrel) await client.query(`${POSTGRES_SETTINGS}; ${ANALYZE_OWN_TABLES}`);
    await client.query(`SET statement_timeout = '${STATEMENT_TIMEOUT}'`);
    this.#client = client;
    this.#settings = "";
    return this;
  }

  async answer(trial: Trial): Promise<Answer> {
    const client = this.#client;
    const settings = this.isSpandrel ? settingsFor(trial).join("; ") : "";
    if (settings !== this.#settings) await client.query((this.#settings = settings));
    const { write, select } = this.isSpandrel ? spandrelText(trial) : portableText(trial);
    if (!write) return answerOf(client, select);
    const written = await answerOf(client, `BEGIN; ${write}`);
    const answer = isFailure(written) ? written : await answerOf(client, select);
    await client.query("ROLLBACK");
    return answer;
  }
}

export function settingsFor({ disabledRules, dialect }: Trial): string[] {
  return [
    `SET spandrel.disabled_rules = '${disabledRules.join(", ")}'`,
    `SET spandrel.dialect = '${dialect}'`,
  ];
}
