// Chooses the type that each column is written in, and turns its vectors into what the libraries take.
import { baseOf } from "../../planner/resolver/typing/kinds.js";
import type { SqlArray } from "../../sql/arrays/value.js";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../sql/core/environment.js";
import { SqlState, unsupported } from "../../sql/core/errors.js";
import type { Field, Typed } from "../../sql/core/type.js";
import type { Integer, Value } from "../../sql/core/value.js";
import { gatherValues } from "../../sql/data/compact.js";
import type { Vector } from "../../sql/data/vector.js";
import type { Interval } from "../../sql/datetime/interval.js";
import { interval } from "../../sql/datetime/types.js";
import { isFinite, type Decimal } from "../../sql/numeric/decimal.js";
import { digitCount } from "../../sql/numeric/exact.js";
import { decimalOfFixed } from "../../sql/types/fixed.js";
import { numeric, precisionOfTypmod, scaleOfTypmod } from "../../sql/types/numeric.js";
import { bpchar, text, varchar } from "../../sql/types/text.js";
import type { ColumnarFormat } from "../copy/options.js";
import {
  MAX_DECIMAL_PRECISION,
  WRITTEN_INTERVALS,
  WRITTEN_TYPES,
  writtenAsText,
  writtenDecimal,
  type WrittenType,
} from "./written-types.js";

/** Looks at all of a column's values, for a type whose declaration does not say that the format's own holds them. */
interface Survey {
  add(value: NonNullable<Value>): void;
  /** Undefined if only text holds them. */
  type(): WrittenType | undefined;
}

function decimalSurvey({ type }: Typed): Survey {
  let [wholeDigits, scale] = [0, type.scale ?? 0];
  return {
    add(value: Decimal | Integer) {
      const number = typeof value === "object" ? value : decimalOfFixed(value, type.scale ?? 0);
      const digits = isFinite(number) ? digitCount(number.unscaled) - number.scale : Infinity;
      wholeDigits = Math.max(wholeDigits, digits);
      scale = Math.max(scale, number.scale);
    },
    type: () =>
      wholeDigits + scale > MAX_DECIMAL_PRECISION
        ? undefined
        : writtenDecimal(type, MAX_DECIMAL_PRECISION, scale),
  };
}

function intervalSurvey(format: ColumnarFormat): Survey {
  const written = WRITTEN_INTERVALS[format];
  let holdsAll = true;
  return {
    add: (value: Interval) => void (holdsAll &&= written.holds(value)),
    type: () => (holdsAll ? written : undefined),
  };
}

function declaredDecimal({ type, typmod }: Typed): WrittenType | undefined {
  const [precision, scale] = [precisionOfTypmod(typmod), scaleOfTypmod(typmod)];
  const isPlain = typmod >= 0 && scale >= 0 && scale <= precision && precision <= MAX_DECIMAL_PRECISION;
  return isPlain ? writtenDecimal(type, precision, scale) : undefined;
}

const PLAIN_TEXT_TYPES = new Set<unknown>([text, varchar, bpchar]);

export class WrittenColumn {
  readonly name: string;
  readonly isList: boolean;
  /** Of the elements, if it is a list. It is final once `settle` has been called. */
  written: WrittenType;
  readonly #scalar: Typed;
  readonly #environment: Environment;
  #survey: Survey | undefined;

  /** `field` has the type that the vectors hold, and the declared typmod. */
  constructor(field: Field, format: ColumnarFormat, environment: Environment) {
    const { type, typmod } = baseOf(field);
    const element = type.element && baseOf({ type: type.element, typmod });
    this.name = field.name;
    this.isList = element !== undefined;
    const scalar = (this.#scalar = element ?? { type, typmod });
    // The file must read the same under any settings.
    this.#environment = { ...environment, settings: DEFAULT_ENVIRONMENT.settings };
    const isNumeric = scalar.type.oid === numeric.oid;
    const known = isNumeric ? declaredDecimal(scalar) : WRITTEN_TYPES.get(scalar.type);
    this.written = known ?? writtenAsText(scalar.type, this.#environment);
    if (isNumeric && !known) this.#survey = decimalSurvey(scalar);
    if (scalar.type === interval) this.#survey = intervalSurvey(format);
  }

  get needsSurvey(): boolean {
    return this.#survey !== undefined;
  }

  survey(vector: Vector, indexes: Int32Array): void {
    const survey = this.#survey;
    if (!survey) return;
    const values = gatherValues(vector, indexes);
    for (const value of this.isList ? values.flatMap((list) => (list as SqlArray)?.elements ?? []) : values)
      if (value !== null) survey.add(value);
  }

  settle(): void {
    if (!this.#survey) return;
    const surveyed = this.#survey.type();
    if (surveyed) this.written = surveyed;
    else {
      const message = `column "${this.name}" is written as text, since no other type holds its values exactly`;
      this.#environment.session?.notice({ severity: "NOTICE", code: SqlState.successfulCompletion, message });
    }
  }

  #encodeList({ dimensions, lowerBounds, elements }: SqlArray): unknown[] {
    if (dimensions.length > 1 || (lowerBounds[0] ?? 1) !== 1) {
      const feature = "writing an array that has several dimensions, or does not start at 1,";
      throw unsupported(feature, { hint: "Cast the column to text." });
    }
    return elements.map((element) => (element === null ? null : this.written.encode(element)));
  }

  /** Adds the values at these indexes to `output`, with null for NULL. */
  encode(vector: Vector, indexes: Int32Array, output: unknown[]): void {
    const encode = (value: Value): unknown => {
      if (value === null) return null;
      return this.isList ? this.#encodeList(value as SqlArray) : this.written.encode(value);
    };
    if (vector.kind === "text" && PLAIN_TEXT_TYPES.has(this.#scalar.type)) {
      const { bytes, offsets, nulls } = vector;
      const { buffer, byteOffset } = bytes;
      for (const index of indexes) {
        const length = offsets[index + 1] - offsets[index];
        output.push(nulls?.[index] ? null : new Uint8Array(buffer, byteOffset + offsets[index], length));
      }
    } else if (vector.kind === "dictionary") {
      const { codes, entries } = vector;
      const encoded = new Array<unknown>(entries.length);
      for (const index of indexes) output.push((encoded[codes[index]] ??= encode(entries[codes[index]])));
    } else for (const value of gatherValues(vector, indexes)) output.push(encode(value));
  }
}
