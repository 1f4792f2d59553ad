// A union that reads one row by its whole key. The cluster then needs neither chunks nor restart tokens, and can lock
// the row as it reads it.
import type { Expr } from "../../planner/plan/expr.js";
import type { DistributedUnion, Plan, RowLockMode, Scan } from "../../planner/plan/plan.js";
import { usableKeyLength } from "../../planner/ranges/key-filter.js";
import { pinnedOperands } from "../../planner/ranges/sharding-filter.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import type { Row } from "../../sql/core/value.js";
import type { Stream } from "../../sql/data/batch.js";
import { encodeKeyPrefix, prefixRange } from "../../sql/data/key.js";
import { Evaluator } from "../codegen/evaluator.js";
import type { Compiler } from "../compiler.js";
import type { FragmentCall } from "../engine.js";
import { operatorsIn } from "../profile.js";
import type { Run } from "../run.js";
import type { Caller } from "./union.js";

/** Every row that a plan gives is about to be locked. */
interface LockIntent {
  readonly table: number;
  readonly mode: RowLockMode;
  /** The positions that are about to be assigned. */
  readonly updated?: readonly number[];
}

const intentsIn = (compiler: Compiler): Map<Plan, LockIntent> => compiler.once(intentsIn, () => new Map());

const belowProjections = (plan: Plan): Plan =>
  plan.kind === "Project" ? belowProjections(plan.input) : plan;

/** Before the plan is compiled. */
export function noteLockIntents(compiler: Compiler, plan: Plan): void {
  const intents = intentsIn(compiler);
  for (const step of operatorsIn(plan)) {
    if (step.kind === "LockRows" && step.waitPolicy === "wait" && step.mode !== "keyShare")
      intents.set(belowProjections(step.input), step);
    if (step.kind === "Modify" && (step.operation === "update" || step.operation === "delete")) {
      const mode = step.operation === "update" ? "noKeyUpdate" : "update";
      intents.set(belowProjections(step.input), { table: step.table, mode, updated: step.updated });
    }
  }
}

export class Lookup {
  readonly #scan: Scan;
  readonly #key: Evaluator;
  readonly #intent: LockIntent | undefined;
  #options: FragmentCall["lookup"];

  /** Undefined unless a scan is all that the union reads, and its key filter leaves one key at most. */
  static of(compiler: Compiler, union: DistributedUnion): Lookup | undefined {
    const scan = belowProjections(union.input);
    if (scan.kind !== "Scan" || scan.index.id !== union.index.id || scan.skipLength) return undefined;
    if (compiler.profiled || union.hashPartitions) return undefined;
    const key = pinnedOperands(scan.keyFilter, usableKeyLength(scan.index));
    return key && new Lookup(compiler, scan, key, intentsIn(compiler).get(union));
  }

  private constructor(compiler: Compiler, scan: Scan, key: readonly Expr[], intent: LockIntent | undefined) {
    this.#scan = scan;
    this.#key = new Evaluator(compiler, key);
    this.#intent = intent;
  }

  read(run: Run, call: Caller): Stream {
    const key = this.#key.immediately(run);
    return key ? this.#readAt(key, run, call) : this.#evaluateAndRead(run, call);
  }

  *#evaluateAndRead(run: Run, call: Caller): Stream {
    yield* this.#readAt(yield* this.#key.evaluate(run), run, call);
  }

  #readAt(key: Row, run: Run, call: Caller): Stream {
    if (key.includes(null)) return call(run, []);
    this.#options ??= { lock: this.#lockMode(run) };
    return call(
      run,
      [prefixRange(encodeKeyPrefix(this.#scan.index, key))],
      undefined,
      undefined,
      this.#options,
    );
  }

  #lockMode(run: Run): RowLockMode | undefined {
    const { table, index } = this.#scan;
    const intent = this.#intent;
    if (intent?.table !== table) return undefined;
    // Locks are on the table's own rows, and not on a covering index's.
    if ((run.statement!.session.catalog.get(table) as TableDefinition).layout.id !== index.id)
      return undefined;
    // A new key needs a stronger lock, and taking the two in turn could deadlock where taking one would not.
    return index.key.some(({ position }) => intent.updated?.includes(position)) ? undefined : intent.mode;
  }
}
