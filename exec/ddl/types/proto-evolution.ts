// Putting later versions of messages and enums in place of those that columns, indexes and views were built on.
//
// Invariant: every stored message is sound under its type, and every stored expression keeps its value.
import { isDeepStrictEqual } from "node:util";
import { dependencyClosure } from "../../../sql/catalog/cross-references.js";
import type { TableDefinition, TypeDefinition, TypeShape } from "../../../sql/catalog/definitions.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import type { Row, Value } from "../../../sql/core/value.js";
import { rowAt } from "../../../sql/data/batch.js";
import { inspect } from "../../../sql/protobuf/inspect.js";
import type { FieldDeclaration, Schema } from "../../../sql/protobuf/schema.js";
import { messageOf } from "../../../sql/protobuf/types.js";
import { sliceIsOver } from "../../../sql/tasks/scheduler.js";
import { pause, Wait, type Task } from "../../../sql/tasks/task.js";
import type { SqlArray } from "../../../sql/types/array.js";
import type { Ddl } from "../context.js";
import { onLatestRows, planRows } from "../rows.js";
import { resolveDefinition, storedQueryOf } from "../stored-queries.js";
import { typesWithin } from "../tables/columns.js";
import { propagateType, tablesStoring } from "./propagate.js";
import { verifyDependents } from "./verify.js";

const ROWS_BETWEEN_PAUSES = 256;

const schemaIn = (shape: TypeShape): Schema =>
  shape.kind === "message" ? (JSON.parse(shape.schema) as Schema) : [];

/** Finds what a message's field was in an earlier schema. Null if the message itself was not there. */
function earlierFields(
  schema: Schema,
): (message: string, number: number) => FieldDeclaration | null | undefined {
  const messages = new Map(
    schema.flatMap((each) => (each.kind === "message" ? [[each.name, each.fields]] : [])),
  );
  return (message, number) =>
    messages.has(message) ? messages.get(message)!.find((field) => field.number === number) : null;
}

function hasNewFields(old: TypeShape, next: TypeShape): boolean {
  const earlier = earlierFields(schemaIn(old));
  return schemaIn(next).some(
    (each) =>
      each.kind === "message" && each.fields.some(({ number }) => earlier(each.name, number) === undefined),
  );
}

function withoutWidenedFields(old: TypeShape, next: TypeShape): TypeShape {
  if (next.kind !== "message") return next;
  const earlier = earlierFields(schemaIn(old));
  const schema = schemaIn(next).map((each) =>
    each.kind === "message"
      ? {
          ...each,
          fields: each.fields.filter(
            ({ number, kind }) => (earlier(each.name, number)?.kind ?? kind) === kind,
          ),
        }
      : each,
  );
  return { kind: "message", schema: JSON.stringify(schema) };
}

/** An array or a row stores an enum by its label. */
function losesLabels(old: TypeShape, next: TypeShape): boolean {
  if (old.kind !== "enum" || next.kind !== "enum") return false;
  const labels = new Set(next.labels.map(({ label }) => label));
  return old.labels.some(({ label }) => !labels.has(label));
}

function* install(ddl: Ddl, types: readonly TypeDefinition[]): Task {
  const before = ddl.catalog;
  for (const type of types) ddl.put(type);
  for (const { oid, shape } of types)
    yield* propagateType(ddl, oid, losesLabels(before.expect("type", oid).shape, shape));
  for (const { oid } of types) yield* verifyDependents(ddl, oid, false, false);
}

function isSound(value: Value, declared: SqlType): boolean {
  if (value === null) return true;
  const type = baseType(declared);
  const { element, fields = [] } = type;
  const message = messageOf(type);
  if (message) return inspect(message, value as string) === "sound";
  if (element) return (value as SqlArray).elements.every((item) => isSound(item, element));
  return fields.every((field, position) => isSound((value as Row)[position], field.type));
}

/** Stored values may have held a new field's number as an unknown field, with anything in it. */
function* checkStoredValues(ddl: Ddl, table: TableDefinition, typeOids: ReadonlySet<number>): Task {
  const columns = table.columns.filter(({ type }) => typesWithin(type).some(({ oid }) => typeOids.has(oid)));
  const program = yield* planRows(
    ddl,
    table,
    columns.map(({ id }) => ({ columnId: id })),
  );
  const refusal = (detail?: string): SqlError =>
    new SqlError(
      SqlState.invalidObjectDefinition,
      `a value in table "${table.name}" has an unknown field that the new one with its number does not fit`,
      { detail, hint: "Give the new field another number." },
    );
  try {
    yield* onLatestRows(ddl, function* (context) {
      for (const item of program.run(context, [])) {
        if (item instanceof Wait) yield item;
        else
          for (let row = 0; row < item.count; row++) {
            if (!rowAt(item, row).every((value, position) => isSound(value, columns[position].type)))
              throw refusal("It sets a singular field, a oneof or a map's key more than once.");
            if (row % ROWS_BETWEEN_PAUSES === 0 && sliceIsOver()) yield* pause();
          }
      }
    });
  } catch (error) {
    throw error instanceof SqlError && error.code === SqlState.invalidBinaryRepresentation
      ? refusal(error.fields.detail)
      : error;
  }
}

/** For each view that rests on the types, its query's results. */
function resultNames(ddl: Ddl, types: readonly TypeDefinition[]): Map<number, string[]> {
  const names = new Map<number, string[]>();
  for (const oid of dependencyClosure(
    ddl.catalog,
    types.map((type) => type.oid),
    () => true,
  )) {
    const query = storedQueryOf(ddl.catalog.get(oid)!);
    if (query)
      names.set(
        oid,
        resolveDefinition(ddl, query).results!.map(({ name }) => name),
      );
  }
  return names;
}

/** A view's columns are its query's by position, and `(message).*` gives whatever fields there are. */
function refuseShiftedColumns(ddl: Ddl, before: Map<number, string[]>, after: Map<number, string[]>): void {
  for (const [oid, names] of before) {
    if (names.every((name, position) => after.get(oid)![position] === name)) continue;
    const view = describeObject(ddl.scope, ddl.catalog.get(oid)!);
    throw new SqlError(
      SqlState.dependentObjectsStillExist,
      `this change would shift the columns of ${view}`,
      {
        hint: "Name the message's fields in it, in place of *.",
      },
    );
  }
}

export function* replaceProtoTypes(ddl: Ddl, types: readonly TypeDefinition[]): Task {
  const before = ddl.catalog;
  const oldShape = (oid: number): TypeShape => before.expect("type", oid).shape;
  const names = resultNames(ddl, types);
  // What reads a widened field would change its own type. It is found by seeing what fails without the field.
  const narrowed = types.map((type) => ({
    ...type,
    shape: withoutWidenedFields(oldShape(type.oid), type.shape),
  }));
  if (!isDeepStrictEqual(narrowed, types)) yield* install(ddl, narrowed);
  yield* install(ddl, types);
  refuseShiftedColumns(ddl, names, resultNames(ddl, types));
  const grown = new Set(
    types.filter(({ oid, shape }) => hasNewFields(oldShape(oid), shape)).map(({ oid }) => oid),
  );
  for (const table of new Set([...grown].flatMap((oid) => tablesStoring(ddl, oid))))
    if (!table.partitioning) yield* checkStoredValues(ddl, table, grown);
}
