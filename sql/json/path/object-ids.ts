// The ids that `.keyvalue()` gives to objects. PostgreSQL's is the object's offset in its stored form of the
// document, so this measures that form. Values have no identity here, so equal objects share the first one's id.

import { parseDecimal } from "../../numeric/formats.js";
import { storedNumericBytes } from "../../numeric/stored-size.js";
import { elementsOf, isScalar, kindOf, partsOf } from "../navigate.js";
import { decodeString } from "../parse.js";

/** A container's header, and its entry for each key and value, take a word each. Containers and numbers start on one. */
const WORD = 4;

const aligned = (offset: number): number => Math.ceil(offset / WORD) * WORD;

/** Gives the offset at which the value ends. */
function place(json: string, start: number, offsets: Map<string, number>): number {
  const kind = kindOf(json);
  if (kind === "string") return start + Buffer.byteLength(decodeString(json));
  if (kind === "number") return aligned(start) + WORD + storedNumericBytes(parseDecimal(json));
  if (isScalar(json)) return start;
  if (kind === "object" && !offsets.has(json)) offsets.set(json, aligned(start));
  const parts = kind === "array" ? elementsOf(json) : Object.values(partsOf(json)).flat();
  return parts.reduce(
    (offset, part) => place(part, offset, offsets),
    aligned(start) + WORD * (1 + parts.length),
  );
}

/** The size of PostgreSQL's stored form, in which a scalar is an array of one element. */
export const storedJsonbBytes = (jsonb: string): number =>
  place(isScalar(jsonb) ? `[${jsonb}]` : jsonb, 0, new Map());

let measured = { document: "", offsets: new Map<string, number>() };

/** Negative for an object that is not part of the document. */
export function objectId(document: string, object: string): number {
  if (object === document) return 0;
  if (measured.document !== document) {
    measured = { document, offsets: new Map() };
    place(document, 0, measured.offsets);
  }
  return measured.offsets.get(object) ?? -1;
}
