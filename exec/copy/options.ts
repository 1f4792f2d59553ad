// COPY's options, checked against each other and against the direction.
import type { DefElem, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { WRITTEN_CODECS, type WrittenCodec } from "../columnar/codecs.js";
import { booleanOption, optionText } from "./statement-options.js";

export type Direction = "FROM" | "TO";
/** Column names, or all columns. */
export type ColumnChoice = readonly string[] | "*";

export type ColumnarFormat = "parquet" | "arrow";

export const isColumnar = (format: string): format is ColumnarFormat =>
  format === "parquet" || format === "arrow";
export const isBinaryFormat = (format: string): boolean => format === "binary" || isColumnar(format);

const DEFAULT_ROW_GROUP_SIZE = 65_536;
const MAX_ROW_GROUP_SIZE = 2 ** 20;

export interface CopyOptions {
  readonly format: "text" | "csv" | "binary" | ColumnarFormat;
  /** These three are one ASCII character each. */
  readonly delimiter: string;
  readonly quote: string;
  readonly escape: string;
  readonly nullText: string;
  readonly defaultText: string | undefined;
  readonly header: boolean | "match";
  readonly forceQuote: ColumnChoice;
  readonly forceNotNull: ColumnChoice;
  readonly forceNull: ColumnChoice;
  /** How many rows with a value that its column cannot hold may be skipped. */
  readonly rejectLimit: number;
  readonly logVerbosity: "default" | "verbose" | "silent";
  readonly encoding: string;
  readonly compression: WrittenCodec;
  /** The most rows in a Parquet row group, or in an Arrow record batch. */
  readonly rowGroupSize: number;
}

interface Restriction {
  readonly formats?: readonly CopyOptions["format"][];
  readonly notBinary?: true;
  readonly direction?: Direction;
}

/** Where each option is allowed, if not everywhere. */
const RESTRICTIONS = new Map<string, Restriction>(
  Object.entries({
    format: {},
    encoding: {},
    log_verbosity: {},
    reject_limit: {},
    header: {},
    freeze: {},
    on_error: { direction: "FROM" },
    delimiter: { notBinary: true },
    null: { notBinary: true },
    default: { notBinary: true },
    quote: { formats: ["csv"] },
    escape: { formats: ["csv"] },
    force_quote: { formats: ["csv"], direction: "TO" },
    force_not_null: { formats: ["csv"], direction: "FROM" },
    force_null: { formats: ["csv"], direction: "FROM" },
    compression: { formats: ["parquet"], direction: "TO" },
    row_group_size: { formats: ["parquet", "arrow"], direction: "TO" },
  } as const),
);

const syntaxError = (message: string, location?: number): SqlError =>
  new SqlError(SqlState.syntaxError, message, { location });
const refusal = (message: string): SqlError => new SqlError(SqlState.featureNotSupported, message);

class GivenOptions {
  readonly byName = new Map<string, DefElem>();

  constructor(nodes: readonly Node[] | undefined) {
    for (const option of listOf(nodes, "DefElem")) {
      const { defname: name = "", location } = option;
      if (!RESTRICTIONS.has(name)) throw syntaxError(`option "${name}" not recognized`, location);
      if (this.byName.has(name)) throw syntaxError("conflicting or redundant options", location);
      this.byName.set(name, option);
    }
  }

  text(name: string): string | undefined {
    const option = this.byName.get(name);
    return option && optionText(option);
  }

  /** The first choice is the default. */
  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const value = this.text(name) ?? choices[0];
    const choice = choices.find((candidate) => candidate === value.toLowerCase());
    if (choice) return choice;
    throw invalidParameter(`COPY ${name.toUpperCase()} "${value}" not recognized`, {
      hint: `Use one of: ${choices.join(", ")}.`,
      location: this.byName.get(name)!.location,
    });
  }

  character(name: string, fallback: string): string {
    const value = this.text(name) ?? fallback;
    if (Buffer.byteLength(value) !== 1) throw refusal(`COPY ${name} must be a single one-byte character`);
    return value;
  }

  columns(name: string): ColumnChoice {
    const option = this.byName.get(name);
    if (!option) return [];
    if (fieldsOf(option.arg, "A_Star")) return "*";
    if (fieldsOf(option.arg, "List")) return namesOf(itemsOf(option.arg));
    throw invalidParameter(`argument to option "${name}" must be a list of column names`, {
      location: option.location,
    });
  }

  flag(name: string): boolean {
    const option = this.byName.get(name);
    return option !== undefined && booleanOption(option);
  }
}

function checkRestrictions(given: GivenOptions, format: CopyOptions["format"], direction: Direction): void {
  for (const name of given.byName.keys()) {
    const restriction = RESTRICTIONS.get(name)!;
    const label = name.toUpperCase();
    if ((restriction.notBinary && isBinaryFormat(format)) || (name === "encoding" && isColumnar(format)))
      throw syntaxError(`cannot specify ${label} in ${format.toUpperCase()} mode`);
    if (restriction.formats && !restriction.formats.includes(format))
      throw refusal(`COPY ${label} requires ${restriction.formats.join(" or ").toUpperCase()} mode`);
    if ((restriction.direction ?? direction) !== direction) {
      const message = `COPY ${label} cannot be used with COPY ${direction}`;
      throw name === "force_quote" ? refusal(message) : invalidParameter(message);
    }
  }
  // Rows need no freezing here, so FREEZE has nothing to do.
  if (given.flag("freeze") && direction === "TO")
    throw invalidParameter("COPY FREEZE cannot be used with COPY TO");
}

function readHeader(
  given: GivenOptions,
  format: CopyOptions["format"],
  direction: Direction,
): boolean | "match" {
  const isMatch =
    given.byName.get("header")?.arg !== undefined && given.text("header")!.toLowerCase() === "match";
  if (isMatch && direction === "TO") throw refusal('cannot use "match" with HEADER in COPY TO');
  const header = isMatch ? "match" : given.flag("header");
  if (header && isBinaryFormat(format))
    throw refusal(`cannot specify HEADER in ${format.toUpperCase()} mode`);
  return header;
}

function readRejectLimit(given: GivenOptions, format: CopyOptions["format"]): number {
  const ignores = given.choice("on_error", ["stop", "ignore"]) === "ignore";
  if (ignores && isBinaryFormat(format))
    throw syntaxError(`only ON_ERROR STOP is allowed in ${format.toUpperCase()} mode`);
  const limit = given.text("reject_limit");
  if (limit === undefined) return ignores ? Infinity : 0;
  if (!/^\d+$/.test(limit) || Number(limit) === 0)
    throw invalidParameter(`REJECT_LIMIT (${limit}) must be greater than zero`);
  if (!ignores) throw invalidParameter("COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE");
  return Number(limit);
}

function readRowGroupSize(given: GivenOptions): number {
  const size = Number(given.text("row_group_size") ?? DEFAULT_ROW_GROUP_SIZE);
  if (Number.isInteger(size) && size >= 1 && size <= MAX_ROW_GROUP_SIZE) return size;
  throw invalidParameter(`COPY ROW_GROUP_SIZE must be a whole number from 1 to ${MAX_ROW_GROUP_SIZE}`);
}

/** Refuses a choice of characters under which a file could be read in two ways. */
function checkUnambiguous(
  { format, delimiter, quote, nullText, defaultText }: CopyOptions,
  direction: Direction,
): void {
  if (/[\r\n]/.test(delimiter)) throw invalidParameter("COPY delimiter cannot be newline or carriage return");
  if (format === "text" && /[\\.a-z0-9]/.test(delimiter))
    throw invalidParameter(`COPY delimiter cannot be "${delimiter}"`);
  if (format === "csv" && delimiter === quote)
    throw invalidParameter("COPY delimiter and quote must be different");
  if (defaultText !== undefined && direction === "TO")
    throw refusal("COPY DEFAULT cannot be used with COPY TO");
  for (const [label, marker, fail] of [
    ["NULL", nullText, invalidParameter],
    ["DEFAULT", defaultText ?? "", refusal],
  ] as const) {
    if (/[\r\n]/.test(marker))
      throw invalidParameter(`COPY ${label} representation cannot use newline or carriage return`);
    if (marker.includes(delimiter))
      throw fail(`COPY delimiter character must not appear in the ${label} specification`);
    if (format === "csv" && marker.includes(quote))
      throw fail(`CSV quote character must not appear in the ${label} specification`);
  }
  if (nullText === defaultText)
    throw refusal("NULL specification and DEFAULT specification cannot be the same");
}

export function readCopyOptions(nodes: readonly Node[] | undefined, direction: Direction): CopyOptions {
  const given = new GivenOptions(nodes);
  const format = given.choice("format", ["text", "csv", "binary", "parquet", "arrow"]);
  checkRestrictions(given, format, direction);
  const quote = given.character("quote", '"');
  const options: CopyOptions = {
    format,
    delimiter: given.character("delimiter", format === "csv" ? "," : "\t"),
    quote,
    escape: given.character("escape", quote),
    nullText: given.text("null") ?? (format === "csv" ? "" : "\\N"),
    defaultText: given.text("default"),
    header: readHeader(given, format, direction),
    forceQuote: given.columns("force_quote"),
    forceNotNull: given.columns("force_not_null"),
    forceNull: given.columns("force_null"),
    rejectLimit: readRejectLimit(given, format),
    logVerbosity: given.choice("log_verbosity", ["default", "verbose", "silent"]),
    encoding: given.text("encoding") ?? "UTF8",
    compression: given.choice("compression", WRITTEN_CODECS),
    rowGroupSize: readRowGroupSize(given),
  };
  checkUnambiguous(options, direction);
  return options;
}

/** For each of the copied columns, whether a FORCE option names it. `known` are all the table's columns. */
export function chosenColumns(
  choice: ColumnChoice,
  names: readonly string[],
  known: readonly string[] = names,
): boolean[] {
  if (choice === "*") return names.map(() => true);
  for (const name of choice) {
    if (!known.includes(name))
      throw new SqlError(SqlState.undefinedColumn, `column "${name}" does not exist`);
    if (!names.includes(name)) {
      throw new SqlError(SqlState.invalidColumnReference, `FORCE column "${name}" not referenced by COPY`);
    }
  }
  return names.map((name) => choice.includes(name));
}
