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

const READS_BEFORE_DECODING_MANY = 16;
/** Small enough for V8's young generation and the processor's cache. */
const STRETCH_BYTES = 2 ** 14;
const MAX_DECODED_BYTES = 2 ** 26;

/**
 * Slices of one string are much cheaper than decoding each row of an ASCII vector. Rows that are read in order are
 * decoded a stretch at a time, and once many have been read out of order, all are.
 */
class TextDecoder {
  #nearReads = 0;
  #scatteredReads = 0;
  #decoded = "";
  /** The bytes that `#decoded` is of. */
  #start = 0;
  #end = 0;
  #lastEnd = 0;

  constructor(readonly vector: TextVector) {}

  read(index: number): string {
    const { offsets } = this.vector;
    const start = offsets[index];
    const end = offsets[index + 1];
    if ((start < this.#start || end > this.#end) && !this.#decodeAround(start, end))
      return textAt(this.vector, index);
    return this.#decoded.substring(start - this.#start, end - this.#start);
  }

  #decodeAround(start: number, end: number): boolean {
    const { ascii, bytes } = this.vector;
    if (!ascii) return false;
    const isNear =
      start >= this.#lastEnd - STRETCH_BYTES && end > this.#end && start < this.#lastEnd + STRETCH_BYTES / 8;
    this.#lastEnd = end;
    if ((isNear ? ++this.#nearReads : ++this.#scatteredReads) < READS_BEFORE_DECODING_MANY) return false;
    if (!isNear && bytes.length > MAX_DECODED_BYTES) return false;
    this.#start = isNear ? start : 0;
    this.#lastEnd = this.#end = isNear ? Math.min(bytes.length, end + STRETCH_BYTES) : bytes.length;
    this.#decoded = bytes.toString("latin1", this.#start, this.#end);
    return true;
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

  /** Whether it is numbers without NULLs, of so narrow a range that each is likely to come many times. */
  get isNarrow(): boolean {
    const sample = this.#sample();
    return sample?.kind === "numbers" && !sample.nulls && sample.data.BYTES_PER_ELEMENT <= 2;
  }

  /** If it is text as bytes: where the current row's are, and the test for NULL if it has any. */
  text(): { start: Code; end: Code; isNull: Code | undefined } | undefined {
    const sample = this.#sample();
    if (sample?.kind !== "text") return undefined;
    const { emitter, vector } = this;
    const { index } = this.source;
    const offsets = emitter.hoisted(js`${vector}.offsets`);
    const isNull = sample.nulls ? js`${emitter.hoisted(js`${vector}.nulls`)}[${index}] !== 0` : undefined;
    return { start: js`${offsets}[${index}]`, end: js`${offsets}[${index} + 1]`, isNull };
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
