// What a Parquet column's physical type and annotation mean in SQL.
import type { LogicalType, SchemaElement } from "hyparquet";
import { expectIntact } from "../limits.js";
import {
  binaryScalar,
  booleanScalar,
  dateScalar,
  decimalScalar,
  floatScalar,
  halfFloatScalar,
  int96Scalar,
  integerScalar,
  INTERVAL_SCALARS,
  jsonScalar,
  nullScalar,
  textScalar,
  timeScalar,
  timestampScalar,
  uuidScalar,
  type Scalar,
} from "../scalars.js";

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
const BYTES = ["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"];

/** The older kind of annotation, in terms of the newer. It does not say whether times are in UTC. */
function convertedType({ converted_type: name, precision, scale }: SchemaElement): LogicalType | undefined {
  const [kind, detail] = name?.split("_") ?? [];
  if (kind === "UTF8") return { type: "STRING" };
  if (kind === "DECIMAL") return { type: kind, precision: precision!, scale: scale! };
  if (kind === "INT" || kind === "UINT")
    return { type: "INTEGER", bitWidth: Number(detail), isSigned: kind === "INT" };
  return name && ({ type: kind, unit: detail, isAdjustedToUTC: false } as LogicalType);
}

/** An annotation that is not known here, such as a geometry's, leaves the values as they are stored. */
function annotated(element: SchemaElement, logical: LogicalType | undefined): Scalar | undefined {
  function stored(scalar: Scalar, types: readonly string[], length?: number): Scalar {
    const fits = types.includes(element.type!) && (length === undefined || length === element.type_length);
    expectIntact(fits, `a column of ${logical!.type} is stored as ${element.type}`);
    return scalar;
  }
  const fixed = (scalar: Scalar, length: number): Scalar => stored(scalar, ["FIXED_LEN_BYTE_ARRAY"], length);
  switch (logical?.type) {
    case "STRING":
    case "ENUM":
      return stored(textScalar, BYTES);
    case "JSON":
      return stored(jsonScalar, BYTES);
    case "DECIMAL":
      return stored(decimalScalar(logical.precision, logical.scale), ["INT32", "INT64", ...BYTES]);
    case "DATE":
      return stored(dateScalar, ["INT32"]);
    case "TIME":
      return stored(timeScalar(DIGITS[logical.unit], logical.isAdjustedToUTC), ["INT32", "INT64"]);
    case "TIMESTAMP":
      return stored(timestampScalar(DIGITS[logical.unit], logical.isAdjustedToUTC), ["INT64"]);
    case "INTEGER": {
      const { bitWidth, isSigned } = logical;
      expectIntact([8, 16, 32, 64].includes(bitWidth), "an integer has an impossible width");
      return stored(integerScalar(bitWidth, isSigned), [bitWidth === 64 ? "INT64" : "INT32"]);
    }
    case "INTERVAL":
      return fixed(INTERVAL_SCALARS[12], 12);
    case "UUID":
      return fixed(uuidScalar, 16);
    case "FLOAT16":
      return fixed(halfFloatScalar, 2);
    case "NULL":
      return nullScalar;
    default:
      return undefined;
  }
}

const UNANNOTATED = {
  BOOLEAN: booleanScalar,
  INT32: integerScalar(32, true),
  INT64: integerScalar(64, true),
  INT96: int96Scalar,
  FLOAT: floatScalar(32),
  DOUBLE: floatScalar(64),
  BYTE_ARRAY: binaryScalar,
  FIXED_LEN_BYTE_ARRAY: binaryScalar,
};

export function leafScalar(element: SchemaElement): Scalar {
  const { type, type_length: length } = element;
  const hasWidth = type !== "FIXED_LEN_BYTE_ARRAY" || (Number.isInteger(length) && length! > 0);
  expectIntact(type && Object.hasOwn(UNANNOTATED, type) && hasWidth, "a column has no type");
  return (
    annotated(element, element.logical_type) ??
    annotated(element, convertedType(element)) ??
    UNANNOTATED[type]
  );
}
