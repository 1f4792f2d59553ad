// The `name = value` lists that many statements take.
import type { DefElem, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import type { NamedValues } from "../../sql/catalog/definitions.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";

export function optionsByName(nodes: readonly Node[] | undefined): Map<string, DefElem> {
  const options = new Map<string, DefElem>();
  for (const option of listOf(nodes, "DefElem")) {
    if (options.has(option.defname!)) {
      throw new SqlError(SqlState.syntaxError, "conflicting or redundant options", {
        location: option.location,
      });
    }
    options.set(option.defname!, option);
  }
  return options;
}

/** An option without a value is `true`. */
export function optionText({ arg }: DefElem): string {
  if (!arg) return "true";
  if ("Integer" in arg) return String(arg.Integer.ival ?? 0);
  if ("Float" in arg) return arg.Float.fval!;
  if ("Boolean" in arg) return String(arg.Boolean.boolval ?? false);
  if ("String" in arg) return arg.String.sval ?? "";
  return namesOf(fieldsOf(arg, "TypeName")?.names ?? itemsOf(arg)).join(".");
}

export function optionBoolean(option: DefElem): boolean {
  try {
    return bool.parse(optionText(option), DEFAULT_ENVIRONMENT);
  } catch {
    const message = `invalid value for boolean option "${option.defname}": ${optionText(option)}`;
    throw new SqlError(SqlState.invalidParameterValue, message);
  }
}

const STORAGE_PARAMETERS = {
  table:
    /^(fillfactor|parallel_workers|toast_tuple_target|user_catalog_table|(toast\.)?(log_)?(auto)?vacuum_\w+)$/,
  index:
    /^(fillfactor|deduplicate_items|fastupdate|gin_pending_list_limit|buffering|pages_per_range|autosummarize)$/,
  view: /^(check_option|security_barrier|security_invoker)$/,
};

const parameterName = ({ defnamespace, defname }: DefElem): string =>
  defnamespace ? `${defnamespace}.${defname}` : defname!;

function checkParameter(kind: keyof typeof STORAGE_PARAMETERS, option: DefElem): void {
  const name = parameterName(option);
  const value = optionText(option);
  if (!STORAGE_PARAMETERS[kind].test(name))
    throw new SqlError(SqlState.invalidParameterValue, `unrecognized parameter "${name}"`);
  if (name.startsWith("security_") || name.endsWith("_enabled")) optionBoolean(option);
  if (name === "fillfactor" && !(Number(value) >= 10 && Number(value) <= 100)) {
    throw new SqlError(
      SqlState.invalidParameterValue,
      `value ${value} out of bounds for option "fillfactor"`,
      {
        detail: 'Valid values are between "10" and "100".',
      },
    );
  }
  if (name === "check_option" && !/^(local|cascaded)$/i.test(value))
    throw new SqlError(SqlState.invalidParameterValue, `invalid value for enum option "${name}": ${value}`);
}

/** WITH (…) and SET (…). For tables and indexes these are tuning hints, which are only recorded. */
export function withParameters(
  kind: keyof typeof STORAGE_PARAMETERS,
  nodes: readonly Node[] | undefined,
  current?: NamedValues,
): NamedValues | undefined {
  const given = new Map<string, string>();
  for (const option of listOf(nodes, "DefElem")) {
    const name = parameterName(option);
    if (kind === "table" && name === "oids") {
      if (optionBoolean(option)) throw unsupported("a table WITH OIDS");
      continue;
    }
    checkParameter(kind, option);
    if (given.has(name))
      throw new SqlError(SqlState.invalidParameterValue, `parameter "${name}" specified more than once`);
    given.set(name, optionText(option));
  }
  const values = [...(withoutParameters(nodes, current) ?? []), ...given];
  return values.length > 0 ? values : undefined;
}

export function withoutParameters(
  nodes: readonly Node[] | undefined,
  current: NamedValues = [],
): NamedValues | undefined {
  const names = new Set(listOf(nodes, "DefElem").map(parameterName));
  const values = current.filter(([name]) => !names.has(name));
  return values.length > 0 ? values : undefined;
}

/** There is one place and one way to store rows, so only the names of the defaults are known. */
export function checkStorage(tablespace: string | undefined, accessMethod?: string): void {
  if (tablespace && tablespace !== "pg_default")
    throw new SqlError(SqlState.undefinedObject, `tablespace "${tablespace}" does not exist`);
  if (accessMethod && accessMethod !== "heap")
    throw new SqlError(SqlState.undefinedObject, `access method "${accessMethod}" does not exist`);
}
