// The loops generated for one pipeline: one for each combination of vector shapes that it has met, up to
// a limit, and a general one for the rest and for batches too small to repay specializing.
import type { Batch } from "../../sql/data/batch.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import type { Vector } from "../../sql/data/vector.js";
import { shapeOf } from "../codegen/vector-reader.js";
import type { Compiler } from "../compiler.js";
import { Loop, type CompiledLoop } from "./loop.js";
import type { Pipeline, Sink } from "./pipeline.js";

const MAX_SPECIALIZED_LOOPS = 24;

interface Variant {
  readonly loop: CompiledLoop;
  readonly facts: readonly number[];
}

export class Variants {
  readonly #general: Variant[] = [];
  readonly #specialized: Variant[] = [];
  readonly #sieved: Variant[] = [];
  /** Whether any stage's state can change the code. */
  readonly #dependsOnStates: boolean;

  constructor(
    readonly compiler: Compiler,
    readonly pipeline: Omit<Pipeline, "source">,
    readonly sink: Sink,
  ) {
    this.#dependsOnStates = pipeline.stages.some((stage) => stage.variant ?? stage.fanOut);
  }

  select(batch: Batch, states: readonly unknown[], isSieved = false): CompiledLoop {
    const fanOut = this.#fanOut(states);
    if (isSieved || batch.count * fanOut > FEW_ROWS) {
      const variants = isSieved ? this.#sieved : this.#specialized;
      const found = this.#find(variants, batch, states);
      if (found) return found;
      if (variants.length < MAX_SPECIALIZED_LOOPS) return this.#add(variants, batch, states);
    }
    if (!this.#dependsOnStates && this.#general.length > 0) return this.#general[0].loop;
    return this.#find(this.#general, undefined, states) ?? this.#add(this.#general, undefined, states);
  }

  #fanOut(states: readonly unknown[]): number {
    if (!this.#dependsOnStates) return 1;
    return this.pipeline.stages.reduce(
      (product, stage, index) => product * (stage.fanOut?.(states[index]) ?? 1),
      1,
    );
  }

  #find(
    variants: readonly Variant[],
    batch: Batch | undefined,
    states: readonly unknown[],
  ): CompiledLoop | undefined {
    return variants.find(({ loop, facts }) =>
      this.#facts(loop, batch, states).every((fact, index) => fact === facts[index]),
    )?.loop;
  }

  #add(variants: Variant[], batch: Batch | undefined, states: readonly unknown[]): CompiledLoop {
    const suspendsInJoins = this.#fanOut(states) > this.sink.maxFanOut;
    const loop = new Loop(this.compiler, {
      batch,
      states,
      suspendsInJoins,
      isSieved: variants === this.#sieved,
    }).generate(this.pipeline, this.sink);
    variants.push({ loop, facts: this.#facts(loop, batch, states) });
    return loop;
  }

  /** All that `loop`'s code assumes, as it is for this input. */
  #facts(loop: CompiledLoop, batch: Batch | undefined, states: readonly unknown[]): number[] {
    const facts = [Number(this.#fanOut(states) > this.sink.maxFanOut), batch?.selection ? 1 : 0];
    const addShapes = (vectors: readonly Vector[] | undefined, positions: readonly number[]): void => {
      if (batch && vectors) for (const position of positions) facts.push(shapeOf(vectors[position]));
    };
    addShapes(batch?.columns, loop.specialized[0]);
    this.pipeline.stages.forEach((stage, index) => {
      if (stage.variant) facts.push(stage.variant(states[index]));
      addShapes(stage.vectors?.(states[index]), loop.specialized[index + 1]);
    });
    return facts;
  }
}
