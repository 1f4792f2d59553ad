import { scalar } from "../core/function.js";
import { int4 } from "../types/integer.js";
import { char, charOfByte, name } from "../types/text.js";

/** Catalog queries read a name as an array of bytes that starts at 0: `typname[0] = '_'`. */
export const nameByte = scalar({
  schema: "internal",
  name: "name_byte",
  args: [name, int4],
  returns: char,
  run: (value, index) =>
    index < 0 || index >= name.length ? null : charOfByte(Buffer.from(value).at(index) ?? 0),
});
