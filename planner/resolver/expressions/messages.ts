// The fields of protocol buffer messages: reading them, and giving them values.
import { protoTypeNamed } from "../../../sql/catalog/proto-bundles.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { baseType, type Field, type SqlType } from "../../../sql/core/type.js";
import { messageField, messageHasField, messageWithFields } from "../../../sql/protobuf/functions.js";
import type { Message, MessageField } from "../../../sql/protobuf/message.js";
import { scalarTypeOf } from "../../../sql/protobuf/read-fields.js";
import { messageOf } from "../../../sql/protobuf/types.js";
import { arrayOf } from "../../../sql/types/array.js";
import { recordOf } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, plain, relabel } from "../build.js";
import type { Scope } from "../scope.js";
import { baseOf } from "../typing/kinds.js";

/** Undefined unless the type is a message, or a domain over one. */
export const messageIn = (type: SqlType): Message | undefined => messageOf(baseType(type));

/** A map is an array of rows. */
function typeOfField(owner: SqlType, field: MessageField, scope: Scope): SqlType {
  const { catalog } = scope.context;
  const { kind, typeName, message, label } = field;
  const element = message?.isMapEntry
    ? recordOf(message.fields.map((part) => ({ name: part.name, ...plain(typeOfField(owner, part, scope)) })))
    : (scalarTypeOf(kind) ?? protoTypeNamed(catalog, catalog.expect("type", owner.oid).parent, typeName!)!);
  scope.state.dependencies.add(owner.oid);
  return label === "repeated" ? arrayOf(element) : element;
}

const noSuchField = (message: Message, name: string, location?: number, detail?: string): SqlError =>
  new SqlError(SqlState.undefinedColumn, `field "${name}" does not exist in message ${message.name}`, {
    location,
    detail,
  });

/** For a value that is a message. `name` is a field's, or that after `has_`. */
export function requireMessageField(value: Expr, name: string, scope: Scope, location?: number): Expr {
  const whole = relabel(value, baseOf(value));
  const message = messageOf(whole.type)!;
  const field = message.fieldNamed(name);
  if (field)
    return call(messageField, [whole, constant(text, field.name)], typeOfField(whole.type, field, scope));
  const tested = /^has_/i.test(name) ? message.fieldNamed(name.slice("has_".length)) : undefined;
  if (tested?.label === "optional" || tested?.label === "required")
    return call(messageHasField, [whole, constant(text, tested.name)]);
  throw noSuchField(
    message,
    name,
    location,
    tested && `Field ${tested.name} does not record whether it is set.`,
  );
}

/** What a value must be in order to be given to the field. */
export function fieldToAssign(type: SqlType, name: string, scope: Scope, location?: number): Field {
  const message = messageOf(type)!;
  const field = message.fieldNamed(name);
  if (!field) throw noSuchField(message, name, location);
  return { name: field.name, ...plain(typeOfField(type, field, scope)) };
}

export function withMessageFields(whole: Expr, values: readonly (readonly [Field, Expr])[]): Expr {
  const args = values.flatMap(([{ name }, value]) => [constant(text, name), value]);
  return call(messageWithFields, [whole, ...args], whole.type);
}
