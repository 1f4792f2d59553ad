// USING and NATURAL join columns by name, so a query that has them must go on seeing its relations' columns
// under the names that they had when it was defined. It is printed with aliases that give them those names.
import { forEachNode } from "../../../planner/parser/nodes.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type { RelationBinding } from "../../../sql/catalog/definitions.js";

export function joinsByName(tree: unknown): boolean {
  let found = false;
  forEachNode(
    tree,
    "JoinExpr",
    ({ usingClause, isNatural }) => (found ||= Boolean(usingClause ?? isNatural)),
  );
  return found;
}

/** By OID, a name for each column of the relations that need any. A newer column gets one that no other has. */
export function columnAliasesFor(
  catalog: Catalog,
  bindings: readonly RelationBinding[],
): Map<number, string[]> {
  const taken = new Set(bindings.flatMap(({ columns }) => columns.map(({ name }) => name)));
  function freeName(name: string): string {
    let free = name;
    for (let suffix = 1; taken.has(free); suffix++) free = `${name}_${suffix}`;
    taken.add(free);
    return free;
  }
  const aliases = new Map<number, string[]>();
  for (const [oid, binding] of new Map(bindings.map((each) => [each.oid, each]))) {
    const relation = catalog.get(oid);
    const columns = relation && "columns" in relation ? relation.columns : [];
    const names = columns.map(
      ({ id, name }) => binding.columns.find((old) => old.id === id)?.name ?? freeName(name),
    );
    if (names.some((name, position) => name !== columns[position].name)) aliases.set(oid, names);
  }
  return aliases;
}
