// Row types. A value is the array of its fields' values; only the type knows their names and types.
import {
  checkMemberOid,
  combinedTextIo,
  compareMembers,
  encodeMemberKey,
  MemberReader,
  MemberWriter,
} from "../arrays/members.js";
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState, unsupported } from "../core/errors.js";
import {
  defineType,
  defineTypeConstructor,
  type Field,
  type Ordering,
  type SqlType,
  type TypeDeclaration,
} from "../core/type.js";
import type { Row, Value } from "../core/value.js";

const RECORD_IDENTITY = { oid: 2249, arrayOid: 2287, name: "record", category: "P" } as const;

function refuseAnonymousInput(): never {
  throw unsupported("input of anonymous composite types");
}

function refuseUnknownFields(): never {
  throw unsupported("output of a record whose fields are not known");
}

/** Stands for any row type in a signature. Values have a `recordOf` or `compositeType` type. */
export const record = defineType<Row>({
  ...RECORD_IDENTITY,
  representation: "object",
  parse: refuseAnonymousInput,
  receive: refuseAnonymousInput,
  format: refuseUnknownFields,
  send: refuseUnknownFields,
});

/** Reads one field of a record or bound of a range, up to one of `terminators`. Nothing at all is NULL. */
export function readDelimited(
  text: string,
  start: number,
  terminators: string,
): { item: string | null; end: number } | undefined {
  let item = "";
  let quoted = false;
  for (let end = start; end < text.length; end++) {
    const symbol = text[end];
    if (!quoted && terminators.includes(symbol)) return { item: end === start ? null : item, end };
    if (symbol === "\\" || (quoted && symbol === '"' && text[end + 1] === '"')) item += text[++end];
    else if (symbol === '"') quoted = !quoted;
    else item += symbol;
  }
  return undefined;
}

/** The inverse of `readDelimited`. */
export function quoteDelimited(text: string, special: RegExp): string {
  return text === "" || special.test(text) ? `"${text.replace(/["\\]/g, "$&$&")}"` : text;
}

function parseRecord(fields: readonly Field[], text: string, environment: Environment): Row {
  const malformed = (detail: string): SqlError =>
    new SqlError(SqlState.invalidTextRepresentation, `malformed record literal: "${text}"`, { detail });
  let position = text.search(/[^ \t\n\r\v\f]/);
  if (text[position++] !== "(") throw malformed("Missing left parenthesis.");
  const row = fields.map(({ type, typmod }, index): Value => {
    if (index > 0 && text[position++] !== ",") throw malformed("Too few columns.");
    const field = readDelimited(text, position, ",)");
    if (!field) throw malformed("Unexpected end of input.");
    position = field.end;
    if (field.item === null) return null;
    const value = type.parse(field.item, environment);
    return type.modifier && typmod >= 0 ? type.modifier.apply(value, typmod, false) : value;
  });
  if (text[position++] !== ")") throw malformed("Too many columns.");
  if (/[^ \t\n\r\v\f]/.test(text.slice(position))) throw malformed("Junk after right parenthesis.");
  return row;
}

const SPECIAL_IN_FIELD = /["\\(), \t\n\r\v\f]/;

function formatRecord(fields: readonly Field[], row: Row, environment: Environment): string {
  const items = fields.map(({ type }, index) => {
    const value = row[index] ?? null;
    return value === null ? "" : quoteDelimited(type.format(value, environment), SPECIAL_IN_FIELD);
  });
  return `(${items.join(",")})`;
}

function receiveRecord(fields: readonly Field[], bytes: Buffer): Row {
  const reader = new MemberReader(bytes);
  const count = reader.int32();
  if (count !== fields.length) {
    throw new SqlError(
      SqlState.datatypeMismatch,
      `wrong number of columns: ${count}, expected ${fields.length}`,
    );
  }
  const row = fields.map(({ type }) => {
    checkMemberOid(reader.int32(), type);
    return reader.member(type);
  });
  reader.finish();
  return row;
}

function sendRecord(fields: readonly Field[], row: Row): Buffer {
  const writer = new MemberWriter();
  writer.int32(fields.length);
  for (const [index, { type }] of fields.entries()) {
    writer.int32(type.oid);
    writer.member(type, row[index] ?? null);
  }
  return writer.finish();
}

function recordOrdering(fields: readonly Field[]): Ordering<Row> | undefined {
  const orderings = fields.flatMap(({ type }) => type.ordering ?? []);
  if (orderings.length < fields.length) return undefined;
  const encodeKey = (row: Row): string =>
    orderings.map((ordering, index) => encodeMemberKey(ordering, row[index])).join("");
  function compare(left: Row, right: Row): number {
    for (let index = 0; index < orderings.length; index++) {
      const order = compareMembers(orderings[index], left[index], right[index]);
      if (order !== 0) return order;
    }
    return 0;
  }
  return { compare, encodeKey, hashKey: encodeKey };
}

function rowBehaviour(fields: readonly Field[]): Omit<TypeDeclaration<Row>, keyof typeof RECORD_IDENTITY> {
  return {
    representation: "object",
    fields,
    textIo: combinedTextIo(fields.map(({ type }) => type)),
    parse: (text, environment) => parseRecord(fields, text, environment),
    format: (row, environment) => formatRecord(fields, row, environment),
    receive: (bytes) => receiveRecord(fields, bytes),
    send: (row) => sendRecord(fields, row),
    ordering: recordOrdering(fields),
  };
}

/** Callers pass richer objects, such as columns, whose other properties must not tell types apart. */
const bareFields = (fields: readonly Field[]): Field[] =>
  fields.map(({ name, type, typmod }) => ({ name, type, typmod }));

const constructRecord = defineTypeConstructor<[readonly Field[]], Row>("record", (fields) => ({
  ...RECORD_IDENTITY,
  ...rowBehaviour(fields),
}));

const constructComposite = defineTypeConstructor<[number, number, string, readonly Field[]], Row>(
  "composite",
  (oid, arrayOid, name, fields) => ({ oid, arrayOid, name, category: "C", ...rowBehaviour(fields) }),
);

/** The type of `ROW(…)` and of a subquery's whole row. */
export const recordOf = (fields: readonly Field[]): SqlType<Row> => constructRecord(bareFields(fields));

/** A table's row type, or one made by CREATE TYPE. */
export function compositeType(
  oid: number,
  arrayOid: number,
  name: string,
  fields: readonly Field[],
): SqlType<Row> {
  return constructComposite(oid, arrayOid, name, bareFields(fields));
}
