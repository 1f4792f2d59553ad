// GoogleSQL's ALTER COLUMN restates the whole column. This leaves out what would change nothing, so that making a column
// NOT NULL or longer neither copies the table nor minds the views that use it.
import type { AlterTableCmd } from "@pgsql/types";
import { fieldsOf } from "../../../planner/parser/nodes.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { bytea } from "../../../sql/types/bytea.js";
import type { Ddl } from "../context.js";
import { resolveType } from "../expressions.js";
import { requireColumn } from "../lookup.js";

export function withoutRestatements(
  ddl: Ddl,
  table: TableDefinition,
  commands: readonly AlterTableCmd[],
): readonly AlterTableCmd[] {
  const retyping = commands.find(({ subtype }) => subtype === "AT_AlterColumnType");
  if (!retyping) return commands;
  const column = requireColumn(table, retyping.name!);
  const definition = fieldsOf(retyping.def, "ColumnDef")!;
  const { type, typmod } = resolveType(ddl, definition.typeName!);
  const needsCast = (type.element ?? type) === bytea || (column.type.element ?? column.type) === bytea;
  return commands.flatMap((command) => {
    if (command.subtype === "AT_DropConstraint")
      return table.checks.some(({ name }) => name === command.name) ? command : [];
    if (command.subtype === "AT_ColumnDefault" && !command.def && column.identity) return [];
    if (command !== retyping) return command;
    if (type === column.type && typmod === column.typmod) return [];
    const areStrings = !needsCast && (type.element ?? type).category === "S";
    return areStrings
      ? { ...command, def: { ColumnDef: { ...definition, raw_default: undefined } } }
      : command;
  });
}
