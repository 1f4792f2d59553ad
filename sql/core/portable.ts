// Bytes for whatever crosses a process boundary: plans, calls, batches, catalog objects and errors.
// All of it is plain data, apart from types and functions, which travel by name.
import { addExtension, Packr } from "msgpackr";
import { SqlError, type ErrorFields } from "./errors.js";
import { functionWithSignature, SqlFunction } from "./function.js";
import { SqlType, typeFromRecipe, type TypeRecipe } from "./type.js";

/** msgpackr would write -0 as 0. */
class NegativeZero {}

addExtension({
  Class: SqlType,
  type: 1,
  write: (type: SqlType) => [type.recipe],
  read: ([recipe]: [TypeRecipe]) => typeFromRecipe(recipe),
});
addExtension({
  Class: SqlFunction as unknown as typeof Object,
  type: 2,
  write: (fn: SqlFunction) => fn.signature,
  read: (signature: string) => functionWithSignature(signature),
});
addExtension({
  Class: SqlError,
  type: 3,
  write: (error: SqlError) => [error.code, error.message, error.fields],
  read: ([code, message, fields]: [string, string, ErrorFields]) => new SqlError(code, message, fields),
});
addExtension({ Class: NegativeZero, type: 4, write: () => 0, read: () => -0 });

const OPTIONS = { moreTypes: true, copyBuffers: true };
const packr = new Packr(OPTIONS);

/** Copies only the arrays and plain objects that hold a -0. */
function markNegativeZeros(value: unknown): unknown {
  if (value === 0) return Object.is(value, -0) ? new NegativeZero() : value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    let copy: unknown[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const marked = markNegativeZeros(value[index]);
      if (typeof marked === "object" && marked !== value[index]) (copy ??= [...value])[index] = marked;
    }
    return copy ?? value;
  }
  if (value.constructor !== Object) return value;
  const fields = value as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const name in fields) {
    const marked = markNegativeZeros(fields[name]);
    if (typeof marked === "object" && marked !== fields[name]) (copy ??= { ...fields })[name] = marked;
  }
  return copy ?? value;
}

export function pack(value: unknown): Buffer {
  return packr.pack(markNegativeZeros(value));
}

export function unpack<T>(bytes: Uint8Array): T {
  return packr.unpack(bytes) as T;
}

/** A faster pair for small messages, which spares objects of these shapes their fields' names. Only it can read its bytes. */
export function packerKnowing(shapes: readonly string[][]): { pack: typeof pack; unpack: typeof unpack } {
  const knowing = new Packr({ ...OPTIONS, structures: [...shapes], maxSharedStructures: shapes.length });
  return {
    pack: (value) => knowing.pack(markNegativeZeros(value)),
    unpack: <T>(bytes: Uint8Array) => knowing.unpack(bytes) as T,
  };
}
