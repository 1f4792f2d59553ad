import { defineType } from "../core/type.js";
import { plainText } from "./text.js";

/** The name of a cursor, as a routine holds or returns it. */
export const refcursor = defineType<string>({
  ...plainText,
  oid: 1790,
  arrayOid: 2201,
  name: "refcursor",
  category: "U",
});
