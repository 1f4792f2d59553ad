// The sink that gives batches. Columns that merely pass through are not read in the loop: it notes which
// rows survive, and they are then selected, or gathered in their own form.
import type { Expr } from "../../planner/plan/expr.js";
import { BATCH_ROWS, batchOf, type Batch } from "../../sql/data/batch.js";
import { FEW_ROWS, gatherCodes, gatherVector } from "../../sql/data/compact.js";
import { allocateSelection, trimSelection } from "../../sql/data/selection.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { commaList, js, type Code } from "../codegen/code.js";
import { emitValue } from "../codegen/expression.js";
import { withoutRelabels } from "../codegen/traits.js";
import type { RowSource, VectorReader } from "../codegen/vector-reader.js";
import { WORK_PER_CALL, type Loop } from "./loop.js";
import type { Sink } from "./pipeline.js";

const MAX_FAN_OUT = 256;

function doubled(indexes: Int32Array): Int32Array {
  const larger = new Int32Array(indexes.length * 2);
  larger.set(indexes);
  return larger;
}

function gather(vector: Vector, indexes: Int32Array, count: number): Vector {
  trimSelection(indexes, count);
  if (count === 1) return valueVector([valueAt(vector, indexes[0])]);
  const rows = indexes.subarray(0, count);
  return vector.kind === "dictionary" && count > FEW_ROWS
    ? gatherCodes(vector, rows)
    : gatherVector(vector, rows);
}

function select(columns: readonly Vector[], selection: Int32Array, count: number): Batch {
  trimSelection(selection, count);
  return { columns, count, offset: 0, selection };
}

/** With `lazy`, the consumer may not want every row, so a row with side effects is handed over at once. */
export function outputSink(outputs: readonly Expr[], lazy: boolean): Sink {
  return {
    maxFanOut: MAX_FAN_OUT,
    recipe: { kind: "output", outputs },
    emit: (loop) => new Output(loop).emit(outputs, lazy),
  };
}

class Output {
  readonly #count: Code;
  readonly #indexLists = new Map<RowSource, Code>();
  /** Statements that start the next batch. */
  readonly #resets: Code[] = [];

  constructor(readonly loop: Loop) {
    this.#count = this.#restartable(js`0`);
  }

  emit(outputs: readonly Expr[], lazy: boolean): () => void {
    const { loop } = this;
    const count = this.#count;
    const readers = outputs.map((output) => this.#readerOf(output));
    let batch: Code;
    if (
      loop.isSpecialized &&
      readers.every((reader) => reader?.source === loop.input) &&
      outputs.length > 0
    ) {
      const vectors = commaList(readers.map((reader) => reader!.vector));
      batch = js`${loop.constant(select)}([${vectors}], ${this.#indexesInto(loop.input)}, ${count})`;
    } else {
      const vectors = outputs.map((output, position) => this.#vectorFor(output, readers[position]));
      batch = js`${loop.constant(batchOf)}([${commaList(vectors)}], ${count})`;
    }
    loop.line(js`${count}++;`);
    if (loop.suspends) {
      const isFull =
        lazy && loop.hasSideEffects ? js`true` : js`${count} >= ${BATCH_ROWS} || work >= ${WORK_PER_CALL}`;
      loop.block(js`if (${isFull})`, () => {
        loop.line(js`yield ${batch}; work &= 255;`);
        for (const reset of this.#resets) loop.line(reset);
      });
    }
    return () => loop.line(js`if (${count} > 0) ${loop.suspends ? js`yield` : js`return`} ${batch};`);
  }

  #restartable(initial: Code): Code {
    const variable = this.loop.hoistedVariable(initial);
    this.#resets.push(js`${variable} = ${initial};`);
    return variable;
  }

  #readerOf(output: Expr): VectorReader | undefined {
    const expr = withoutRelabels(output);
    const reader = expr.kind === "Column" ? this.loop.bindingOf(expr.id)?.reader : undefined;
    return reader?.source.samples ? reader : undefined;
  }

  #vectorFor(output: Expr, reader: VectorReader | undefined): Code {
    const { loop } = this;
    if (reader)
      return js`${loop.constant(gather)}(${reader.vector}, ${this.#indexesInto(reader.source)}, ${this.#count})`;
    const values = this.#restartable(js`[]`);
    const { code } = emitValue(loop, output);
    loop.line(js`${values}.push(${code});`);
    loop.emitWorkFor(output.type, code);
    return js`{ kind: "values", values: ${values} }`;
  }

  #indexesInto(source: RowSource): Code {
    const { loop } = this;
    let indexes = this.#indexLists.get(source);
    if (indexes) return indexes;
    indexes = this.#restartable(
      js`${loop.constant(allocateSelection)}(Math.min(batch.count, ${WORK_PER_CALL}))`,
    );
    this.#indexLists.set(source, indexes);
    loop.line(
      js`if (${this.#count} === ${indexes}.length) ${indexes} = ${loop.constant(doubled)}(${indexes});`,
    );
    loop.line(js`${indexes}[${this.#count}] = ${source.index};`);
    return indexes;
  }
}
