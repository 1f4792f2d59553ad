// From a statement's parameters to a key, by the server's own types. It is loaded with the first hint that has a key.
import type { KeyPart } from "../sql/catalog/client-answers.js";
import { DEFAULT_ENVIRONMENT } from "../sql/core/environment.js";
import { typeFromRecipe } from "../sql/core/type.js";
import { encodeKeyColumn, type Key } from "../sql/data/key.js";
import "../sql/datetime/types.js";
import "../sql/types/bytea.js";
import "../sql/types/fixed.js";
import "../sql/types/float.js";
import "../sql/types/uuid.js";
import { prepareValue } from "./statement.js";

function encodePart(part: KeyPart, values: readonly unknown[]): Key {
  const type = typeFromRecipe(part.type);
  const sent = prepareValue(part.parameter ? values[part.parameter - 1] : part.constant);
  if (sent === null) return encodeKeyColumn(part, type, null);
  const value = typeof sent === "string" ? type.parse(sent, DEFAULT_ENVIRONMENT) : type.receive(sent);
  return encodeKeyColumn(part, type, value);
}

/** Undefined for a type that is not loaded here, and for a bad value, which is the server's to complain of. */
export function keyFor(parts: readonly KeyPart[], values: readonly unknown[]): Key | undefined {
  try {
    return parts.map((part) => encodePart(part, values)).join("");
  } catch {
    return undefined;
  }
}
