// The state of one statement in the reference engine, and what it has learnt about how unique its answer is.
//
// Invariant: wherever SQL leaves an engine a choice that could show in the result, the operator says so here.
// It may say so needlessly, which only costs a comparison.
import type { Expr } from "../../planner/plan/expr.js";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../sql/core/environment.js";
import type { SqlFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Row } from "../../sql/core/value.js";
import { areAllIdentical, typesOf } from "./relation.js";

const MAX_STEPS = 200_000;

/** Nested loops are too slow for this statement. */
export class TooMuchWork extends Error {}

export class Evaluation {
  readonly environment: Environment = DEFAULT_ENVIRONMENT;
  readonly commonTables = new Map<number, readonly Row[]>();
  /** The tables as the statement leaves them. It reads them as they were. */
  readonly written = new Map<number, readonly Row[]>();
  /** Floats may differ in their last digits, and equal values in their spelling. */
  isImprecise = false;
  #ambiguity: string | undefined;
  #showsSpelling = false;
  #steps = 0;
  readonly #bound = new Map<object, unknown>();

  constructor(
    /** By OID. */
    readonly tables: ReadonlyMap<number, readonly Row[]>,
    readonly nextRowId: () => number,
  ) {}

  /** Why the statement has more than one right answer, if it has. */
  get ambiguity(): string | undefined {
    return (
      this.#ambiguity ?? (this.isImprecise && this.#showsSpelling ? "text of an imprecise value" : undefined)
    );
  }

  noteAmbiguity(reason: string): void {
    this.#ambiguity ??= reason;
  }

  /** One of these equal rows stands for them all. */
  noteChoiceAmong(rows: readonly Row[]): void {
    if (!areAllIdentical(rows)) this.isImprecise = true;
  }

  step(count = 1): void {
    if ((this.#steps += count) > MAX_STEPS) throw new TooMuchWork();
  }

  /** The library's implementation for one place in the tree. */
  implementation<Implementation>(
    place: object,
    fn: SqlFunction<Implementation>,
    args: readonly Expr[],
    returnType: SqlType,
  ): Implementation {
    if (!this.#bound.has(place)) {
      const argTypes = typesOf(args);
      const constants = args.map((arg) => (arg.kind === "Constant" ? arg.value : undefined));
      this.#bound.set(place, fn.bind({ argTypes, returnType, constants }));
      if (argTypes.some((type) => revealsSpelling(fn, type, returnType))) this.#showsSpelling = true;
    }
    return this.#bound.get(place) as Implementation;
  }
}

/** Whether the function can tell apart equal values of the type, such as 1.0 and 1.00, or 'a' and 'a ' as `char`. */
function revealsSpelling(fn: SqlFunction, argument: SqlType, result: SqlType): boolean {
  if (argument.name === "bpchar")
    return fn.name.includes("like") || fn.name.includes("regex") || fn.name.includes("concat");
  const hasSpellings = argument.category === "N" && argument.representation !== "integer";
  return hasSpellings && (result.category === "S" || result.category === "U");
}
