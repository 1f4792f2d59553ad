// The table that a statement writes, and the columns that it names in it.
import type { RangeVar, ResTarget } from "@pgsql/types";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { wrongObjectType } from "../resolver/errors.js";
import { requireRelation, type Scope } from "../resolver/index.js";

export interface Target {
  readonly table: TableDefinition;
  readonly alias: string | undefined;
}

export function resolveTarget(name: RangeVar, scope: Scope): Target {
  const relation = requireRelation(name, scope.context);
  if (relation.kind === "view") throw unsupported("writing through a view", { location: name.location });
  if (relation.kind !== "table") throw wrongObjectType(`cannot change ${relation.kind} "${relation.name}"`);
  if (relation.materialized) throw wrongObjectType(`cannot change materialized view "${relation.name}"`);
  noteWritten(relation, scope);
  return { table: relation, alias: name.alias?.aliasname };
}

export function noteWritten({ oid }: TableDefinition, { state }: Scope): void {
  state.dependencies.add(oid);
  state.writtenTables.add(oid);
}

export function positionOf({ name, location }: ResTarget, table: TableDefinition): number {
  const position = table.columns.findIndex((column) => column.name === name);
  if (position >= 0) return position;
  throw new SqlError(
    SqlState.undefinedColumn,
    `column "${name}" of relation "${table.name}" does not exist`,
    { location },
  );
}
