// The SqlTypes of a .proto's messages and enums. A message is held as its wire bytes, and an enum as its number.
//
// Their text is only stable, since it names fields and values that a later version of the .proto may rename.
import { defineTypeConstructor, type SqlType, type TypeDeclaration } from "../core/type.js";
import { enumDeclaration, type Labels } from "../types/enum.js";
import { fromText, fromWire, toJson } from "./formats.js";
import { Message } from "./message.js";
import type { Schema } from "./schema.js";

const messages = new Map<string, Message>();

function messageWith(schema: string): Message {
  let message = messages.get(schema);
  if (!message) messages.set(schema, (message = Message.of(JSON.parse(schema) as Schema)));
  return message;
}

/** `schema` is a `Schema` in JSON. Equal messages may have different bytes, so there is no ordering. */
export const messageType = defineTypeConstructor(
  "message",
  (oid: number, arrayOid: number, name: string, schema: string): TypeDeclaration<string> => ({
    oid,
    arrayOid,
    name,
    category: "U",
    representation: "object",
    isOwnBytes: true,
    textIo: "stable",
    parse: (text) => fromText(messageWith(schema), text),
    format: (bytes) => toJson(messageWith(schema), bytes),
    receive: (bytes) => fromWire(messageWith(schema), bytes.toString("latin1")),
    send: (bytes) => Buffer.from(bytes, "latin1"),
  }),
);

/** Undefined for any other type, a domain over a message included. */
export function messageOf({ recipe }: SqlType): Message | undefined {
  return typeof recipe !== "number" && recipe[0] === "message" ? messageWith(recipe[4] as string) : undefined;
}

/** An enum like any other, but that a number without a label is a value too. */
export const protoEnumType = defineTypeConstructor(
  "protoEnum",
  (oid: number, arrayOid: number, name: string, labels: Labels): TypeDeclaration<number> => {
    const numbers = new Map(labels);
    return enumDeclaration({ oid, arrayOid, name, textIo: "stable" }, labels, (text) => {
      const number = numbers.get(text) ?? (/^-?\d+$/.test(text) ? Number(text) : NaN);
      return number === (number | 0) ? number | 0 : undefined;
    });
  },
);

export const isProtoEnum = ({ recipe }: SqlType): boolean =>
  typeof recipe !== "number" && recipe[0] === "protoEnum";

export const isFromBundle = (type: SqlType): boolean => isProtoEnum(type) || messageOf(type) !== undefined;
