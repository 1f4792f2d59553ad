// A record whose fields are not known until it is computed, as from a PL/pgSQL function that returns `record`.
import { unsupported } from "../core/errors.js";
import { defineTypeConstructor, type SqlType, type TypeDeclaration } from "../core/type.js";
import type { Row } from "../core/value.js";
import { record } from "./record.js";

export interface DescribedRow {
  readonly type: SqlType;
  readonly row: Row;
}

function refuseInput(): never {
  throw unsupported("input of anonymous composite types");
}

/** It can be shown, and assigned to a routine's variable. SQL cannot look inside it. */
export const describedRecord = defineTypeConstructor(
  "described record",
  (): TypeDeclaration<DescribedRow> => ({
    oid: record.oid,
    arrayOid: 0,
    name: record.name,
    category: "P",
    representation: "object",
    textIo: "needsSession",
    parse: refuseInput,
    receive: refuseInput,
    format: ({ type, row }, environment) => type.format(row, environment),
    send: ({ type, row }) => type.send(row),
  }),
)();
