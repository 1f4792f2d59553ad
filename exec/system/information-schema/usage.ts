// What uses what. These views show a use only to the owner of what is used.

import {
  declaredResult,
  resolveBodyStatement,
  statementsOf,
} from "../../../planner/resolver/routines/body.js";
import type { Requirement } from "../../../sql/access/definitions.js";
import type { CatalogObject, FunctionDefinition } from "../../../sql/catalog/definitions.js";
import { inputTypesOf } from "../../../sql/catalog/visibility.js";
import { columnsGeneratedFrom } from "../../ddl/drop/column.js";
import { forDefinitions, resolveDefinition } from "../../ddl/stored-queries.js";
import type { Database, Fields } from "../tables/define.js";
import { named, standardView, typeNameFields } from "./define.js";
import { specificName } from "./routines.js";

function ownedAmong(database: Database, oids: readonly number[]): CatalogObject[] {
  return [...new Set(oids)]
    .flatMap((oid) => database.catalog.get(oid) ?? [])
    .filter((object) => database.authority.owns(object));
}

/** A query needs SELECT on exactly the columns that it names. Those that it needs through other views are left out. */
function columnsRead(
  database: Database,
  needs: readonly Requirement[],
  relations: readonly number[],
): Fields[] {
  return ownedAmong(database, relations).flatMap((relation) =>
    ("columns" in relation ? relation.columns : [])
      .filter(({ id }) => needs.some(({ oid, columnIds }) => oid === relation.oid && columnIds.includes(id)))
      .map(({ name }) => ({ ...named(database, "table", relation), column_name: name })),
  );
}

standardView("view_column_usage", "view_*, table_*, column_name", (database) =>
  database.all("view").flatMap((view) =>
    columnsRead(
      database,
      resolveDefinition(database, view).requirements,
      view.bindings.map(({ oid }) => oid),
    ).map((row) => ({ ...row, ...named(database, "view", view) })),
  ),
);

function functionsAmong(database: Database, oids: readonly number[]): FunctionDefinition[] {
  return ownedAmong(database, oids).filter((object) => object.kind === "function");
}

standardView("view_routine_usage", "table_*, specific_*", (database) =>
  database.all("view").flatMap((view) =>
    functionsAmong(database, view.dependencies).map((fn) => ({
      ...named(database, "table", view),
      ...specificName(database, fn),
    })),
  ),
);

standardView("check_constraint_routine_usage", "constraint_*, specific_*", (database) =>
  database.all("table").flatMap(({ parent, checks }) =>
    checks.flatMap(({ name, dependencies }) =>
      functionsAmong(database, dependencies).map((fn) => ({
        ...named(database, "constraint", { name, parent }),
        ...specificName(database, fn),
      })),
    ),
  ),
);

function routineView(
  name: string,
  columns: string,
  rows: (fn: FunctionDefinition, database: Database) => Fields[],
): void {
  standardView(name, `specific_*, routine_*${columns}`, (database) =>
    database.all("function").flatMap((fn) =>
      rows(fn, database).map((row) => ({
        ...specificName(database, fn),
        ...named(database, "routine", fn),
        ...row,
      })),
    ),
  );
}

routineView("routine_routine_usage", "", ({ dependencies }, database) =>
  functionsAmong(database, dependencies).map(({ name, oid, parent }) =>
    named(database, "routine", { name: `${name}_${oid}`, parent }),
  ),
);

routineView("routine_sequence_usage", ", sequence_*", ({ dependencies }, database) =>
  ownedAmong(database, dependencies).flatMap((used) =>
    used.kind === "sequence" ? [named(database, "sequence", used)] : [],
  ),
);

routineView("routine_table_usage", ", table_*", ({ dependencies }, database) =>
  ownedAmong(database, dependencies).flatMap((used) =>
    "columns" in used ? [named(database, "table", used)] : [],
  ),
);

routineView("routine_column_usage", ", table_*, column_name", (fn, database) => {
  if (!fn.bodyForm) return [];
  const signature = { argTypes: inputTypesOf(fn), returnType: declaredResult(fn, (type) => type) };
  const needs = statementsOf(fn).flatMap(
    (_, index) => resolveBodyStatement(fn, index, signature, forDefinitions(database.scope)).requirements,
  );
  return columnsRead(database, needs, fn.dependencies);
});

standardView("column_column_usage", "table_*, column_name, dependent_column", (database) =>
  database
    .all("table")
    .filter((table) => database.authority.owns(table))
    .flatMap((table) =>
      table.columns.flatMap(({ id, name }) =>
        columnsGeneratedFrom(table, id).map((dependent) => ({
          ...named(database, "table", table),
          column_name: name,
          dependent_column: dependent.name,
        })),
      ),
    ),
);

for (const prefix of ["udt", "domain"]) {
  standardView(`column_${prefix}_usage`, `${prefix}_*, table_*, column_name`, (database) =>
    database
      .relations()
      .filter(({ letter }) => "rpv".includes(letter))
      .flatMap((relation) =>
        relation.columns.flatMap(({ name, type }) => {
          const used = prefix === "udt" ? (type.base?.type ?? type) : type.base && type;
          if (!used || !database.authority.ownsEitherType(used.oid)) return [];
          return {
            ...typeNameFields(database, prefix, used),
            ...named(database, "table", relation),
            column_name: name,
          };
        }),
      ),
  );
}

standardView(
  "triggered_update_columns",
  "trigger_*, event_object_catalog, event_object_schema, event_object_table, event_object_column",
  (database) =>
    database.all("table").flatMap((table) =>
      (table.triggers ?? []).flatMap(({ name, columnIds }) =>
        table.columns
          .filter(({ id }) => columnIds.includes(id))
          .map((column) => ({
            ...named(database, "trigger", { name, parent: table.parent }),
            event_object_catalog: database.name,
            event_object_schema: database.nameOf(table.parent),
            event_object_table: table.name,
            event_object_column: column.name,
          })),
      ),
    ),
);
