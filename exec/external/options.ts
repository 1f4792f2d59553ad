// A foreign table's options, which are file_fdw's: a file's name, and the options of COPY FROM.
import type { Node } from "@pgsql/types";
import { nameNode } from "../../planner/parser/nodes.js";
import type { NamedValues, TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { transcoderFrom } from "../copy/encoding.js";
import { readCopyOptions, type CopyOptions } from "../copy/options.js";
import { booleanOption } from "../copy/statement-options.js";

const TABLE_OPTIONS =
  "filename format header delimiter quote escape null encoding on_error log_verbosity reject_limit".split(
    " ",
  );
const COLUMN_OPTIONS = ["force_not_null", "force_null"];

export function checkOptionNames(options: NamedValues, known: readonly string[]): void {
  const [name] = options.find(([given]) => !known.includes(given)) ?? [];
  if (name === undefined) return;
  if (known === TABLE_OPTIONS && (name === "program" || name === "default"))
    throw unsupported(`the option "${name}" of a foreign table`);
  const hint =
    known.length > 0
      ? `Valid options in this context are: ${known.join(", ")}.`
      : "There are no valid options in this context.";
  throw new SqlError(SqlState.fdwInvalidOptionName, `invalid option "${name}"`, { hint });
}

/** Throws if they are not valid. */
export function copyOptionsOf({ foreign, columns }: TableDefinition): CopyOptions {
  const { options } = foreign!;
  checkOptionNames(options, TABLE_OPTIONS);
  if (!options.some(([name]) => name === "filename"))
    throw new SqlError(
      SqlState.fdwDynamicParameterValueNeeded,
      "filename is required for file_fdw foreign tables",
    );
  for (const { foreignOptions = [] } of columns) checkOptionNames(foreignOptions, COLUMN_OPTIONS);
  const ofColumns = COLUMN_OPTIONS.flatMap((defname): Node[] => {
    const isOn = ([name, value]: NamedValues[number]): boolean =>
      name === defname && booleanOption({ defname, arg: nameNode(value) });
    const items = columns
      .filter(({ foreignOptions }) => foreignOptions?.some(isOn))
      .map(({ name }) => nameNode(name));
    return items.length > 0 ? [{ DefElem: { defname, arg: { List: { items } } } }] : [];
  });
  const ofTable = options
    .filter(([name]) => name !== "filename")
    .map(([defname, value]): Node => ({ DefElem: { defname, arg: nameNode(value) } }));
  const read = readCopyOptions([...ofTable, ...ofColumns], "FROM");
  transcoderFrom(read.encoding);
  return read;
}
