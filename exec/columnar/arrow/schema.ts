// What an Arrow field means in SQL.
import type { DataType, Field } from "@uwdata/flechette";
import { fieldName } from "../file.js";
import { flechette } from "../libraries.js";
import { damaged, expectIntact } from "../limits.js";
import {
  binaryScalar,
  booleanScalar,
  dateScalar,
  decimalScalar,
  durationScalar,
  floatScalar,
  integerScalar,
  INTERVAL_SCALARS,
  jsonScalar,
  millisecondDateScalar,
  nullScalar,
  textScalar,
  timeScalar,
  timestampScalar,
  unreadable,
  uuidScalar,
  type Scalar,
} from "../scalars.js";
import type { Shape } from "../shapes.js";

export interface ArrowField {
  readonly shape: Shape;
  /** A type that is laid out the same, whose values the library gives without converting them. */
  readonly raw: DataType;
  readonly children: readonly ArrowField[];
  /** If its values are codes. */
  readonly dictionary?: { readonly id: number; readonly entries: ArrowField };
}

export const EXTENSION_NAME = "ARROW:extension:name";
/** These three are by the number of the unit, or of the precision. */
const TIME_DIGITS = [0, 3, 6, 9] as const;
const INTERVAL_BYTES = [4, 8, 16] as const;
const FLOAT_BITS = [16, 32, 64];

function scalarField(type: DataType, extension: string | undefined): [Scalar, raw: DataType] {
  const { Type, DateUnit, binary, binaryView, fixedSizeBinary, int, int32, int64, largeBinary } = flechette();
  const texts = extension === "arrow.json" ? jsonScalar : textScalar;
  switch (type.typeId) {
    case Type.Null:
      return [nullScalar, type];
    case Type.Bool:
      return [booleanScalar, type];
    case Type.Int:
      return [integerScalar(type.bitWidth, type.signed), type];
    case Type.Float:
      return [floatScalar(FLOAT_BITS[type.precision]), type];
    case Type.Decimal:
      return [decimalScalar(type.precision, type.scale), { ...type, scale: 0 }];
    case Type.Date:
      return type.unit === DateUnit.DAY ? [dateScalar, int32()] : [millisecondDateScalar, int64()];
    case Type.Time:
      return [timeScalar(TIME_DIGITS[type.unit], false), int(type.bitWidth)];
    case Type.Timestamp:
      return [timestampScalar(TIME_DIGITS[type.unit], Boolean(type.timezone)), int64()];
    case Type.Duration:
      return [durationScalar(TIME_DIGITS[type.unit]), int64()];
    case Type.Interval:
      return [INTERVAL_SCALARS[INTERVAL_BYTES[type.unit]], fixedSizeBinary(INTERVAL_BYTES[type.unit])];
    case Type.Utf8:
      return [texts, binary()];
    case Type.LargeUtf8:
      return [texts, largeBinary()];
    case Type.Utf8View:
      return [texts, binaryView()];
    case Type.FixedSizeBinary:
      return [extension === "arrow.uuid" && type.stride === 16 ? uuidScalar : binaryScalar, type];
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return [binaryScalar, type];
    default:
      throw damaged("a column has no type");
  }
}

function nestedShape(type: DataType, names: readonly string[], children: readonly ArrowField[]): Shape {
  const { Type } = flechette();
  const shapes = children.map(({ shape }) => shape);
  switch (type.typeId) {
    case Type.Struct:
      return { kind: "struct", names, fields: shapes };
    case Type.Map: {
      const [entry] = shapes;
      expectIntact(entry.kind === "struct" && entry.fields.length === 2, "a map has no keys or no values");
      return { kind: "map", key: entry.fields[0], value: entry.fields[1] };
    }
    case Type.Union:
      return unreadable("an Arrow union");
    case Type.RunEndEncoded:
      return unreadable("an Arrow column with run-end encoding");
    default:
      return { kind: "list", element: shapes[0] };
  }
}

export function arrowField(field: Field): ArrowField {
  const { type, metadata } = field;
  if (type.typeId === flechette().Type.Dictionary) {
    const entries = arrowField({ ...field, type: type.dictionary });
    return { shape: entries.shape, raw: type.indices, children: [], dictionary: { id: type.id, entries } };
  }
  if (!("children" in type)) {
    const [shape, raw] = scalarField(type, metadata?.get(EXTENSION_NAME));
    return { shape, raw, children: [] };
  }
  const fields: readonly Field[] = type.children;
  expectIntact(
    fields.every((child) => child?.type?.typeId),
    "a list has no type of element",
  );
  const children = fields.map(arrowField);
  const names = fields.map(({ name }) => fieldName(name));
  const raw = { ...type, children: fields.map((child, index) => ({ ...child, type: children[index].raw })) };
  return { shape: nestedShape(type, names, children), raw: raw as DataType, children };
}
