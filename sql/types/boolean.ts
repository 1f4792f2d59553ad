import { defineType } from "../core/type.js";
import { trimSpace } from "./characters.js";
import { expectLength, invalidInput } from "./value-errors.js";

/** Any unambiguous prefix of a word counts. Undefined if the text is no boolean. */
export function parseBoolean(text: string): boolean | undefined {
  if (text === "t") return true;
  if (text === "f") return false;
  const word = trimSpace(text).toLowerCase();
  if (word === "" || word === "o") return undefined;
  if (["true", "yes", "on", "1"].some((spelling) => spelling.startsWith(word))) return true;
  if (["false", "no", "off", "0"].some((spelling) => spelling.startsWith(word))) return false;
  return undefined;
}

export const bool = defineType<boolean>({
  oid: 16,
  arrayOid: 1000,
  name: "bool",
  displayName: "boolean",
  category: "B",
  preferred: true,
  length: 1,
  representation: "boolean",
  parse(text) {
    const value = parseBoolean(text);
    if (value === undefined) throw invalidInput("boolean", text);
    return value;
  },
  format: (value) => (value ? "t" : "f"),
  receive: (bytes) => expectLength(bytes, 1)[0] !== 0,
  send: (value) => Buffer.of(value ? 1 : 0),
  ordering: {
    compare: (left, right) => Number(left) - Number(right),
    encodeKey: (value) => (value ? "\x01" : "\x00"),
  },
});
