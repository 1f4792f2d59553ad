// Reads vectors in generated loops. A loop is specialized for its vectors' shapes, because V8 is several
// times slower at a load that has seen many kinds of array.
import { textAt, valueAt, type TextVector, type Vector } from "../../sql/data/vector.js";
import { js, type Code } from "./code.js";
import { anyValue, type Binding, type Emitter, type Operand } from "./emitter.js";

/** Vectors with equal shapes can be read by the same code without slowing it. */
export function shapeOf(vector: Vector): number {
  switch (vector.kind) {
    case "values":
      return 0;
    case "dictionary":
      return vector.codes.BYTES_PER_ELEMENT;
    case "text":
      return vector.nulls ? 3 : 4;
    case "numbers":
      return 4 + 2 * vector.data.BYTES_PER_ELEMENT + (vector.nulls ? 1 : 0);
  }
}

const READS_BEFORE_DECODING_ALL = 32;
const MAX_DECODED_BYTES = 2 ** 26;

/** Once many rows of an ASCII vector are wanted, slices of one string are much cheaper than decoding each. */
class TextDecoder {
  #reads = 0;
  #whole: string | undefined;

  constructor(readonly vector: TextVector) {}

  read(index: number): string {
    const { offsets } = this.vector;
    return this.#whole === undefined
      ? this.#decode(index)
      : this.#whole.substring(offsets[index], offsets[index + 1]);
  }

  #decode(index: number): string {
    const { ascii, bytes } = this.vector;
    if (++this.#reads === READS_BEFORE_DECODING_ALL && ascii && bytes.length <= MAX_DECODED_BYTES)
      this.#whole = bytes.toString("latin1");
    return textAt(this.vector, index);
  }
}

const decoderFor = (vector: TextVector): TextDecoder => new TextDecoder(vector);

/** Some vectors, and the index in them of the current row. */
export interface RowSource {
  readonly vectors: Code;
  readonly index: Code;
  /** Vectors of the shapes to specialize for. Without them the code reads any shape. */
  readonly samples: readonly Vector[] | undefined;
  /** Collects the positions that the code was specialized for. */
  readonly specialized: Set<number>;
}

export class VectorReader implements Binding {
  readonly reader = this;
  #vector: Code | undefined;

  constructor(
    readonly emitter: Emitter,
    readonly source: RowSource,
    readonly position: number,
  ) {}

  get vector(): Code {
    return (this.#vector ??= this.emitter.hoisted(js`${this.source.vectors}[${this.position}]`));
  }

  #sample(): Vector | undefined {
    this.source.specialized.add(this.position);
    return this.source.samples?.[this.position];
  }

  /** If it is a dictionary: the entries, and the current row's place among them. */
  dictionary(): { entries: Code; code: Code } | undefined {
    if (this.#sample()?.kind !== "dictionary") return undefined;
    const codes = this.emitter.hoisted(js`${this.vector}.codes`);
    return {
      entries: this.emitter.hoisted(js`${this.vector}.entries`),
      code: js`${codes}[${this.source.index}]`,
    };
  }

  load(): Operand {
    const { emitter, vector } = this;
    const { index } = this.source;
    const sample = this.#sample();
    if (!sample) return anyValue(emitter.local(js`${emitter.constant(valueAt)}(${vector}, ${index})`));
    switch (sample.kind) {
      case "values":
        return anyValue(emitter.local(js`${emitter.hoisted(js`${vector}.values`)}[${index}]`));
      case "dictionary": {
        const { entries, code } = this.dictionary()!;
        return anyValue(emitter.local(js`${entries}[${code}]`));
      }
      case "text": {
        const decoder = emitter.hoisted(
          js`frame.derive(${emitter.constant({})}, ${vector}, ${emitter.constant(decoderFor)})`,
        );
        return this.#unlessNull(js`${decoder}.read(${index})`, sample.nulls !== null, false);
      }
      case "numbers": {
        // The comment keeps loops over different array types from sharing source text, and so type feedback.
        const stored = js`${emitter.hoisted(js`${vector}.data /* ${shapeOf(sample)} */`)}[${index}]`;
        const value =
          sample.data instanceof Float64Array
            ? stored
            : js`${emitter.hoisted(js`${vector}.base`)} + ${stored}`;
        return this.#unlessNull(value, sample.nulls !== null, true);
      }
    }
  }

  #unlessNull(value: Code, nullable: boolean, isNumber: boolean): Operand {
    if (!nullable) return { code: this.emitter.local(value), nullable, isNumber };
    const nulls = this.emitter.hoisted(js`${this.vector}.nulls`);
    return {
      code: this.emitter.local(js`${nulls}[${this.source.index}] !== 0 ? null : ${value}`),
      nullable,
      isNumber,
    };
  }
}
