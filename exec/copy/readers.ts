import { CsvReader } from "./csv-reader.js";
import type { LineReader } from "./line-reader.js";
import type { CopyOptions } from "./options.js";
import { TextReader } from "./text-reader.js";

export function lineReaderFor(
  names: readonly string[],
  tableNames: readonly string[],
  options: CopyOptions,
): LineReader {
  return options.format === "text"
    ? new TextReader(names, options)
    : new CsvReader(names, options, tableNames);
}
