// Guesses at why a file does not load. They only word a hint: COPY never acts on a guess.
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import type { CopyOptions } from "./options.js";

const SEPARATORS = new Map(Object.entries({ ",": "','", ";": "';'", "\t": "E'\\t'", "|": "'|'" }));

export function hintForFieldCount(line: string, expected: number, options: CopyOptions): string | undefined {
  if (line.includes("\0")) return "The file looks like UTF-16. Convert it to UTF-8.";
  if (line.trim() === "") return "The line is empty. Remove it.";
  const unquoted = line.replace(/"[^"]*"/g, "");
  for (const [separator, spelling] of SEPARATORS) {
    if (expected < 2 || unquoted.split(separator).length !== expected) continue;
    const isOther = separator !== options.delimiter;
    const needsCsv = options.format === "text" && (separator === "," || unquoted !== line);
    const changes = [needsCsv && "FORMAT csv", isOther && `DELIMITER ${spelling}`].filter(Boolean);
    if (changes.length > 0)
      return `The fields seem to be separated by ${spelling}. Add (${changes.join(", ")}).`;
  }
  if (line.endsWith(options.delimiter) && unquoted.split(options.delimiter).length === expected + 1) {
    return "The line ends with a delimiter, which begins one more field. Remove it.";
  }
  if (/^sep=.$/.test(line))
    return "The line is a spreadsheet's note of its separator. Remove it, and use DELIMITER.";
  return undefined;
}

const simplify = (name: string): string => name.toLowerCase().replace(/[\s_"-]/g, "");

/** HEADER only skips a line, so a file with its columns in another order may load, wrongly. */
export function warningForHeader(
  line: string,
  names: readonly string[],
  { delimiter }: CopyOptions,
): string | undefined {
  const found = line.split(delimiter).map(simplify);
  const expected = names.map(simplify);
  if (found.join() === expected.join() || found.toSorted().join() !== expected.toSorted().join())
    return undefined;
  const order = found.map((name) => quoteIdentifier(names[expected.indexOf(name)]));
  return `The header has the columns in another order. To load them by name, list (${order.join(", ")}) after the table.`;
}

/** For a field that its column's type refuses. */
export function hintForValue(
  text: string,
  columnName: string,
  line: number,
  options: CopyOptions,
): string | undefined {
  if (/^(null|n\/?a|\\N|none|-)$/i.test(text)) return `To read it as NULL, add the option NULL '${text}'.`;
  if (simplify(text) === simplify(columnName) || (line === 1 && /^\p{L}[\p{L} _]+$/u.test(text))) {
    return line === 1
      ? "The first line looks like a header. Add the option HEADER."
      : "The line looks like a header.";
  }
  if (text === "" && options.nullText !== "") return "To read empty fields as NULL, add the option NULL ''.";
  if (text === "") return "To read quoted empty fields as NULL, add the option FORCE_NULL.";
  if (options.format === "text" && /^".*"$/.test(text))
    return "The field is quoted. Add the option FORMAT csv.";
  if (/^[-+]?\d[\d. ]*,[\d,.]+$/.test(text))
    return "Write numbers with a decimal point, and without separators for thousands.";
  return undefined;
}

export function hintForEncoding(bytes: Buffer): string {
  if (bytes.includes(0)) return "Text cannot hold a zero byte. If the file is UTF-16, convert it to UTF-8.";
  return "If the file is in another encoding, name it, as in ENCODING 'WIN1252'.";
}
