// Turns a source's stored rows into the records of `spandrel.changes`.
import type { ChangeOperation, ChangeSource } from "../../sql/catalog/change-streams.js";
import { HIDDEN_KEY_ID } from "../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import type { Environment } from "../../sql/core/environment.js";
import type { Row } from "../../sql/core/value.js";
import { UNIX_EPOCH } from "../../sql/datetime/instant.js";
import { objectWriter } from "../../sql/json/from-sql.js";
import { jsonb } from "../../sql/json/types.js";
import { rowAddress, tid } from "../../sql/types/row-address.js";
import type { RowChange } from "../../storage/store.js";

export type ChangeRecord = readonly [
  commitTimestamp: number,
  transactionId: number,
  tableName: string,
  operation: ChangeOperation,
  key: string,
  oldValues: string | null,
  newValues: string | null,
];

export const RECORD_WIDTH = 7;
export const TIMESTAMP = 0;
export const KEY = 4;
export const OLD_VALUES = 5;
export const NEW_VALUES = 6;

const SPACING = { colon: ": ", comma: ", " };

/** With its schema, unless the reader's search path leads there. */
function tableNameFor({ table: { name, schemaName } }: ChangeSource, { session }: Environment): string {
  const { catalog } = session!;
  const first = session!
    .searchPath()
    .find((schema) => schemaNameOf(catalog, schema) === schemaName || catalog.find("relation", schema, name));
  return first !== undefined && schemaNameOf(catalog, first) === schemaName ? name : `${schemaName}.${name}`;
}

export class RecordMaker {
  /** The columns of the layout that it must be given. */
  readonly positions: readonly number[];
  readonly #tableName: string;
  readonly #writeKey: (row: Row) => string;
  readonly #writeValues: (row: Row) => string;

  constructor(
    private readonly source: ChangeSource,
    environment: Environment,
  ) {
    const { layout, columns } = source;
    const keyPositions = layout.key.map(({ position }) => position);
    const positions = (this.positions = [
      ...new Set([...keyPositions, ...columns.map(({ position }) => position)]),
    ]);
    const fields = columns.map(({ name, position }) => ({
      name,
      type: layout.columns[position].type,
      position: positions.indexOf(position),
    }));
    const writerOf = (some: typeof fields): ((row: Row) => string) => {
      const write = objectWriter(jsonb, some, SPACING);
      return (row) => write(row, environment);
    };
    this.#tableName = tableNameFor(source, environment);
    this.#writeValues = writerOf(fields);

    const { id, type } = layout.columns[keyPositions[0]];
    if (id === HIDDEN_KEY_ID) {
      const { run } = rowAddress.bind({ argTypes: [type], returnType: tid, constants: [] });
      const write = writerOf([{ name: "ctid", type: tid, position: 0 }]);
      this.#writeKey = (row) => write([run.call(environment, row[0])]);
    } else this.#writeKey = writerOf(fields.filter(({ position }) => position < keyPositions.length));
  }

  recordOf([timestamp, oldRow, newRow]: RowChange): ChangeRecord {
    const operation = oldRow ? (newRow ? "UPDATE" : "DELETE") : "INSERT";
    return [
      timestamp,
      timestamp - UNIX_EPOCH,
      this.#tableName,
      operation,
      this.#writeKey((newRow ?? oldRow)!),
      oldRow && this.#writeValues(oldRow),
      newRow && this.#writeValues(newRow),
    ];
  }

  isReported([, , , operation, , oldValues, newValues]: ChangeRecord): boolean {
    return (
      !this.source.excluded.includes(operation) && (this.source.hasAllColumns || oldValues !== newValues)
    );
  }
}
