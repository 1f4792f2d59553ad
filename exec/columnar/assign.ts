// A file's columns go to declared ones: which to which, and how each value is converted.
import { baseOf } from "../../planner/resolver/typing/kinds.js";
import { findPathway } from "../../planner/resolver/typing/pathways.js";
import { withElements, type SqlArray } from "../../sql/arrays/value.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field, SqlType, Typed } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { batchOf, type Stream } from "../../sql/data/batch.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { writerFor } from "../../sql/json/from-sql.js";
import { valueOfJson } from "../../sql/json/to-sql.js";
import { json, jsonb } from "../../sql/json/types.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, Wait } from "../../sql/tasks/task.js";
import { declaredValue, storedType, storedValue } from "../../sql/types/fixed.js";
import { int2, int4, int8 } from "../../sql/types/integer.js";
import { text, varchar } from "../../sql/types/text.js";
import { placed, type ColumnarFile, type GroupFilter, type Reading } from "./file.js";

type Convert = (value: NonNullable<Value>) => Value;

const MAX_LISTED_NAMES = 20;

function columnError(message: string, fields: readonly Field[], hint?: string): SqlError {
  const names = fields.slice(0, MAX_LISTED_NAMES).map(({ name }) => quoteIdentifier(name));
  const detail = `Its columns are: ${names.join(", ")}${fields.length > names.length ? ", ..." : "."}`;
  return new SqlError(SqlState.badCopyFileFormat, message, { detail, hint });
}

/** Capitals count only if they tell names apart. -1 if there is no such field. */
function positionOf(name: string, fields: readonly Field[]): number {
  const exact = fields.filter((field) => field.name === name);
  const found = exact.length > 0 ? exact : fields.filter((field) => field.name.toLowerCase() === name);
  if (found.length > 1) throw columnError(`the file has more than one column "${name}"`, fields);
  return fields.indexOf(found[0]);
}

export function requireField(fields: readonly Field[], name: string): number {
  const position = positionOf(name, fields);
  if (position < 0) throw columnError(`the file has no column "${name}"`, fields);
  return position;
}

/**
 * Each column's position in the file. Columns go by name; or by position, if there are as many of both and no name
 * says otherwise. With `takesAll`, a field that no column takes is an error.
 */
export function matchColumns(
  fields: readonly Field[],
  columns: readonly Field[],
  takesAll: boolean,
): number[] {
  const agrees = ({ name }: Field, position: number): boolean => fields[position]?.name === name;
  const positions = columns.map((column, position) =>
    agrees(column, position) ? position : positionOf(column.name, fields),
  );
  if (fields.length === columns.length && positions.every((found, own) => found < 0 || found === own))
    return [...columns.keys()];
  const missing = columns[positions.indexOf(-1)];
  if (missing) requireField(fields, missing.name);
  const extra = takesAll && fields.find((_, position) => !positions.includes(position));
  if (!extra) return positions;
  const hint = "List the columns to load after the table's name, and the file's others are skipped.";
  throw columnError(`the file has an extra column "${extra.name}"`, fields, hint);
}

const isJson = (type: SqlType): boolean => type === json || type === jsonb;

/** As an assignment does; besides, text is read as in COPY's other formats, and JSON is made and taken apart. */
function cast(from: Typed, to: Typed, environment: Environment): Convert | undefined {
  const [source, target] = [from.type, to.type];
  if (source === target) return (value) => value;
  if (source === text) return (value) => target.parse(value as string, environment);
  if (isJson(target)) {
    const write = writerFor(target, source);
    return (value) => write(value, environment);
  }
  if (isJson(source) && (target.element ?? target.fields))
    return (value) => valueOfJson(value as string, to, environment);
  const pathway = findPathway(source, target, "assignment");
  if (pathway?.kind === "relabel") return (value) => value;
  if (pathway?.kind !== "call") return undefined;
  const { run } = pathway.fn.bind({ argTypes: [source], returnType: target, constants: [undefined] });
  return (value) => run.call(environment, value);
}

/** Between declared forms. The checks of a domain are left to the caller's plan. */
function converter(from: Typed, declared: Typed, environment: Environment): Convert | undefined {
  const to = baseOf(declared);
  if (from.type.element && to.type.element) {
    const elementOf = ({ type, typmod }: Typed): Typed => ({ type: type.element!, typmod });
    const convert = converter(elementOf(from), elementOf(to), environment);
    const converted = (array: SqlArray): Value[] =>
      array.elements.map((element) => (element === null ? null : convert!(element)));
    return convert && ((array) => withElements(array as SqlArray, converted(array as SqlArray)));
  }
  const convert = cast(from, to, environment);
  const { modifier } = to.type;
  if (!convert || !modifier || to.typmod < 0) return convert;
  return (value) => {
    const converted = convert(value);
    return converted === null ? null : modifier.apply(converted, to.typmod, false);
  };
}

/** Each type holds the values of those before it, and as they are. */
const WIDENINGS: readonly (readonly SqlType[])[] = [
  [int2, int4, int8],
  [text, varchar],
];

/** Whether the stored values of one are those of the other too. */
export function needsNoConversion(from: Typed, to: Typed): boolean {
  if (to.typmod >= 0) return from.type === to.type && from.typmod === to.typmod;
  const widens = (types: readonly SqlType[]): boolean =>
    types.includes(from.type) && types.indexOf(from.type) < types.indexOf(to.type);
  return storedType(from) === to.type || WIDENINGS.some(widens);
}

function lengthOf(value: Value): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  return (
    (value as SqlArray | null)?.elements?.reduce<number>((sum, element) => sum + lengthOf(element), 0) ?? 0
  );
}

/** Takes the number of the vector's first row, for errors. */
type ConvertVector = (vector: Vector, count: number, firstRow: number | undefined) => Vector;

function vectorConverter(field: Field, column: Field, reading: Reading): ConvertVector {
  if (needsNoConversion(field, column)) return (vector) => vector;
  const convert = converter(field, column, reading.environment);
  if (!convert) {
    const types = `is of type ${column.type.displayName} but the file's is of type ${field.type.displayName}`;
    throw new SqlError(SqlState.datatypeMismatch, `column "${column.name}" ${types}`);
  }
  const [declared, stored] = [declaredValue(field), storedValue(column)];
  return (vector, count, firstRow) => {
    const values = new Array<Value>(count).fill(null);
    let [row, length] = [0, 0];
    try {
      for (; row < count; row++) {
        const value = declared(valueAt(vector, row));
        // A dictionary's one long entry is converted anew for each row.
        reading.check((length += lengthOf(value)));
        if (value !== null) values[row] = stored(convert(value));
      }
    } catch (error) {
      throw placed(error, `${firstRow === undefined ? "" : `row ${firstRow + row}, `}column ${column.name}`);
    }
    return valueVector(values);
  };
}

/** Gives `columns` in their stored types, each from the field at its place in `positions`. */
export function* assignedBatches(
  file: ColumnarFile,
  positions: readonly number[],
  columns: readonly Field[],
  reading: Reading,
  wanted?: GroupFilter,
): Stream {
  const converters = columns.map((column, index) =>
    vectorConverter(file.fields[positions[index]], column, reading),
  );
  let nextRow = 1;
  for (const item of file.batches(positions, reading, wanted)) {
    if (item instanceof Wait) yield item;
    else {
      const firstRow = wanted ? undefined : nextRow;
      nextRow += item.count;
      const vectors = item.columns.map((vector, index) => converters[index](vector, item.count, firstRow));
      yield batchOf(vectors, item.count);
      if (sliceIsOver()) yield* pause();
    }
  }
}
