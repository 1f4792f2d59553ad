// A jsonpath is held as its canonical text, and parsed again, through a cache, where it is used.
import { LRUCache } from "lru-cache";
import { defineType } from "../../core/type.js";
import { rememberLast } from "../../functions/declare.js";
import { plainText } from "../../types/text.js";
import { versionedText } from "../types.js";
import { parsePath } from "./parse.js";
import { printPath } from "./print.js";
import type { Path } from "./tree.js";

const parsed = new LRUCache<string, Path>({ max: 256, memoMethod: (text) => parsePath(text) });

export const pathOf = rememberLast((text: string): Path => parsed.memo(text));

/** Printing adds parentheses, which may nest too deeply to be read back. Such a path is refused now, not once it is stored. */
function canonicalText(text: string): string {
  const printed = printPath(pathOf(text));
  pathOf(printed);
  return printed;
}

export const jsonpath = defineType<string>({
  ...plainText,
  oid: 4072,
  arrayOid: 4073,
  name: "jsonpath",
  category: "U",
  ...versionedText("jsonpath", canonicalText),
});
