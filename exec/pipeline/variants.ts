// The loops generated for one pipeline: one for each combination of vector shapes that it has met, up to
// a limit, and a general one for the rest and for batches too small to repay specializing.
import type { Batch } from "../../sql/data/batch.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import type { Frame } from "../codegen/frame.js";
import { shapeOf } from "../codegen/vector-reader.js";
import type { Compiler } from "../compiler.js";
import { Loop, type CompiledLoop } from "./loop.js";
import type { Pipeline, Sink } from "./pipeline.js";

const MAX_SPECIALIZED_LOOPS = 24;

/** A loop, and all that its code assumes. */
class Variant {
  /** The serial number of the frame whose states it was last found to suit. They do not change during a pass. */
  suitedStates = 0;

  constructor(
    readonly loop: CompiledLoop,
    readonly stateFacts: readonly number[],
    readonly hasSelection: boolean,
    /** Of the batch's vectors that it was specialized for. */
    readonly shapes: readonly number[],
  ) {}

  suits({ columns, selection }: Batch): boolean {
    const positions = this.loop.specialized[0];
    for (let index = 0; index < positions.length; index++)
      if (shapeOf(columns[positions[index]]) !== this.shapes[index]) return false;
    return this.hasSelection === (selection !== null);
  }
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

  select(batch: Batch, frame: Frame): CompiledLoop {
    const { isSieved } = frame;
    if (isSieved || batch.count > FEW_ROWS || batch.count * this.#fanOut(frame.states) > FEW_ROWS) {
      const variants = isSieved ? this.#sieved : this.#specialized;
      for (const variant of variants)
        if (variant.suits(batch) && this.#suitsStates(variant, frame, true)) return variant.loop;
      if (variants.length < MAX_SPECIALIZED_LOOPS) return this.#add(variants, batch, frame.states);
    }
    for (const variant of this.#general) if (this.#suitsStates(variant, frame, false)) return variant.loop;
    return this.#add(this.#general, undefined, frame.states);
  }

  #fanOut(states: readonly unknown[]): number {
    if (!this.#dependsOnStates) return 1;
    return this.pipeline.stages.reduce(
      (product, stage, index) => product * (stage.fanOut?.(states[index]) ?? 1),
      1,
    );
  }

  #suitsStates(variant: Variant, frame: Frame, isSpecialized: boolean): boolean {
    if (!this.#dependsOnStates || variant.suitedStates === frame.serial) return true;
    const facts = this.#stateFacts(variant.loop, frame.states, isSpecialized);
    if (facts.some((fact, index) => fact !== variant.stateFacts[index])) return false;
    variant.suitedStates = frame.serial;
    return true;
  }

  #add(variants: Variant[], batch: Batch | undefined, states: readonly unknown[]): CompiledLoop {
    const suspendsInJoins = this.#fanOut(states) > this.sink.maxFanOut;
    const sample = { batch, states, suspendsInJoins, isSieved: variants === this.#sieved };
    const loop = new Loop(this.compiler, sample).generate(this.pipeline, this.sink);
    const shapes = batch ? loop.specialized[0].map((position) => shapeOf(batch.columns[position])) : [];
    const stateFacts = this.#stateFacts(loop, states, batch !== undefined);
    variants.push(new Variant(loop, stateFacts, Boolean(batch?.selection), shapes));
    return loop;
  }

  #stateFacts(loop: CompiledLoop, states: readonly unknown[], isSpecialized: boolean): number[] {
    const facts = [Number(this.#fanOut(states) > this.sink.maxFanOut)];
    this.pipeline.stages.forEach((stage, index) => {
      if (stage.variant) facts.push(stage.variant(states[index]));
      const vectors = isSpecialized ? stage.vectors?.(states[index]) : undefined;
      if (vectors) for (const position of loop.specialized[index + 1]) facts.push(shapeOf(vectors[position]));
    });
    return facts;
  }
}
