// A primary key's directions and its table's interleaving, spelt as storage parameters of the key.
// Tools that know only PostgreSQL's syntax, such as pg_dump, pass those on without understanding them.
import { listOf, namesOf } from "../../../planner/parser/nodes.js";
import type { Interleave, SpannerConstraint } from "../../../planner/parser/spanner-nodes.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { IndexDefinition, NamedValues } from "../../../sql/catalog/definitions.js";
import { splitIdentifiers } from "../../../sql/catalog/identifiers.js";
import { qualifiedName } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { rangeVarOf } from "../lookup.js";
import { optionsByName, optionText } from "../options.js";
import { spellingOf } from "./layouts.js";

const DESCENDING = "descending";
const PARENT = "interleave_in";
const ON_DELETE = "interleave_on_delete";
const ACTIONS = { cascade: "cascade", noAction: "no action" } as const;

function invalid(name: string, value: string, hint: string): SqlError {
  return new SqlError(SqlState.invalidParameterValue, `invalid value for parameter "${name}": ${value}`, {
    hint,
  });
}

function directionsOf(keys: readonly string[], list: string): boolean[] {
  const names = splitIdentifiers(list, ",");
  if (!names?.every((name) => keys.includes(name)))
    throw invalid(DESCENDING, list, "List columns of the key.");
  return keys.map((key) => names.includes(key));
}

function interleaveOf(parentName: string | undefined, action: string | undefined): Interleave | undefined {
  const onDelete = (["cascade", "noAction"] as const).find((key) => ACTIONS[key] === action?.toLowerCase());
  if (action !== undefined && (!onDelete || parentName === undefined))
    throw invalid(ON_DELETE, action, `Give 'cascade' or 'no action', together with ${PARENT}.`);
  if (parentName === undefined) return undefined;
  const names = splitIdentifiers(parentName, ".");
  if (!names?.length) throw invalid(PARENT, parentName, "Name a table.");
  return { parent: rangeVarOf(names), onDelete };
}

/** Gives the constraint without these parameters. */
export function readKeyOptions(node: SpannerConstraint): { key: SpannerConstraint; interleave?: Interleave } {
  const isOwn = (name: string | undefined): boolean => [DESCENDING, PARENT, ON_DELETE].includes(name!);
  const nodes = listOf(node.options, "DefElem");
  const own = optionsByName(nodes.filter(({ defname }) => isOwn(defname)).map((DefElem) => ({ DefElem })));
  if (node.contype !== "CONSTR_PRIMARY" || own.size === 0) return { key: node };
  const [list, parent, action] = [DESCENDING, PARENT, ON_DELETE].map((name) =>
    own.has(name) ? optionText(own.get(name)!) : undefined,
  );
  const options = nodes.filter(({ defname }) => !isOwn(defname)).map((DefElem) => ({ DefElem }));
  const descending = list === undefined ? node.descending : directionsOf(namesOf(node.keys), list);
  return { key: { ...node, options, descending }, interleave: interleaveOf(parent, action) };
}

/** The index's own parameters, and for a primary key that is not a plain one, those above. */
export function withKeyOptions(catalog: Catalog, index: IndexDefinition): NamedValues | undefined {
  if (index.constraint !== "primaryKey") return index.options;
  const table = catalog.expect("table", index.table);
  const { interleave } = table;
  const options = [...(index.options ?? [])];
  const descending = index.keys
    .filter((key) => key.descending)
    .map(({ source }) => spellingOf(table, source));
  if (descending.length > 0) options.push([DESCENDING, descending.join(", ")]);
  if (interleave)
    options.push([PARENT, qualifiedName(catalog, catalog.expect("table", interleave.parentTable))]);
  if (interleave?.onDelete) options.push([ON_DELETE, ACTIONS[interleave.onDelete]]);
  return options.length > 0 ? options : undefined;
}
