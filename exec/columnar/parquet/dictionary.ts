// A column chunk's dictionary, whose entries are converted once for all the rows that have them.
import type { Value } from "../../../sql/core/value.js";
import { BATCH_ROWS } from "../../../sql/data/batch.js";
import type { NullFlags, Vector } from "../../../sql/data/vector.js";
import type { Reading } from "../file.js";
import { expectIntact } from "../limits.js";
import type { Scalar } from "../scalars.js";
import { numbersOf, numberVector, spread, spreadValues, valuesOf, type RawValues } from "../vectors.js";

export class Dictionary {
  readonly #size: number;
  readonly #numbers: Float64Array | undefined;
  /** Without `#numbers`. NULL comes after them. */
  readonly #entries: readonly Value[];

  constructor(scalar: Scalar, raws: RawValues, reading: Reading) {
    this.#size = raws.length;
    this.#numbers = numbersOf(scalar, raws);
    this.#entries = this.#numbers ? [] : valuesOf(scalar, raws, reading).concat(null);
  }

  check(codes: Int32Array): void {
    let greatest = -1;
    for (let index = 0; index < codes.length; index++) if (codes[index] > greatest) greatest = codes[index];
    expectIntact(greatest < this.#size, "a value is not in its dictionary");
  }

  values(codes: Int32Array): Value[] {
    const entries = this.#numbers ?? this.#entries;
    const values = new Array<Value>(codes.length);
    for (let index = 0; index < codes.length; index++) values[index] = entries[codes[index]];
    return values;
  }

  vector(codes: Int32Array, nulls: NullFlags): Vector {
    const numbers = this.#numbers;
    if (numbers) {
      const data = new Float64Array(codes.length);
      for (let index = 0; index < codes.length; index++) data[index] = numbers[codes[index]];
      return numberVector(data, nulls);
    }
    // What is done once for each entry would cost more than it saves.
    if (this.#size > BATCH_ROWS) return spreadValues(this.values(codes), nulls);
    const narrow = nulls
      ? spread(codes, nulls, new Uint16Array(nulls.length).fill(this.#size))
      : new Uint16Array(codes);
    return { kind: "dictionary", codes: narrow, entries: this.#entries };
  }
}
