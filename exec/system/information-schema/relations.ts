// Schemas, tables, columns, views and sequences, as the standard describes them.
import {
  BUILT_IN_SCHEMAS,
  type ColumnDefinition,
  type SequenceDefinition,
} from "../../../sql/catalog/definitions.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { isIdentitySequence } from "../../ddl/sequences.js";
import { printView } from "../functions/definitions.js";
import { printExpression } from "../printing/stored-sql.js";
import type { ListedRelation } from "../relations.js";
import { LISTED_BUILT_IN_SCHEMAS, type Database, type Fields } from "../tables/define.js";
import { expressionOf } from "../tables/relations.js";
import { canWrite, hasInsteadTrigger, isUpdatable } from "../updatable.js";
import {
  CHARACTER_COLUMNS,
  LENGTH_COLUMNS,
  named,
  objectView,
  PRECISION_COLUMNS,
  SCOPE_COLUMNS,
  standardView,
  typeFields,
  typeNameFields,
  yesOrNo,
} from "./define.js";

standardView("information_schema_catalog_name", "catalog_name", ({ name }) => [{ catalog_name: name }]);

standardView(
  "schemata",
  "catalog_name, schema_name, schema_owner, default_character_set_*, sql_path varchar",
  (database) => {
    const builtIn = LISTED_BUILT_IN_SCHEMAS.map((name) => ({ name, owner: SUPERUSER_OID }));
    return [...builtIn, ...database.all("schema")].map(({ name, owner }) => ({
      catalog_name: database.name,
      schema_name: name,
      schema_owner: database.nameOf(owner),
    }));
  },
);

const tablesAndViews = (database: Database): ListedRelation[] =>
  database.relations().filter(({ letter }) => ["r", "p", "v", "f"].includes(letter));

objectView(
  "tables",
  `table_*, table_type varchar, self_referencing_column_name, reference_generation varchar, user_defined_type_*,
  is_insertable_into varchar, is_typed varchar, commit_action varchar`,
  (database) =>
    tablesAndViews(database).map((relation) => {
      const { definition, letter } = relation;
      const rowType = definition?.kind === "table" ? database.catalog.get(definition.ofType ?? 0) : undefined;
      const isTemporary = definition && "persistence" in definition && definition.persistence === "temporary";
      return {
        ...named(database, "table", relation),
        table_type: isTemporary
          ? "LOCAL TEMPORARY"
          : letter === "v"
            ? "VIEW"
            : letter === "f"
              ? "FOREIGN"
              : "BASE TABLE",
        is_insertable_into: yesOrNo(canWrite(database.scope, definition, { event: "insert" })),
        is_typed: yesOrNo(rowType),
        ...(rowType && named(database, "user_defined_type", rowType)),
      };
    }),
);

function identityFields({ catalog }: Database, { identity, dependencies }: ColumnDefinition): Fields {
  if (!identity) return { is_identity: "NO", identity_cycle: "NO" };
  const { start, increment, max, min, cycle } = catalog.expect("sequence", dependencies![0]);
  return {
    is_identity: "YES",
    identity_generation: identity === "always" ? "ALWAYS" : "BY DEFAULT",
    identity_cycle: yesOrNo(cycle),
    identity_start: String(start),
    identity_increment: String(increment),
    identity_maximum: String(max),
    identity_minimum: String(min),
  };
}

function columnRow(database: Database, relation: ListedRelation, column: ColumnDefinition): Fields {
  const { type, collation, generatedSql } = column;
  const sql = expressionOf(column);
  const subject = relation.definition?.kind === "table" ? relation.definition : undefined;
  const domain = type.base && database.catalog.expect("type", type.oid).shape;
  return {
    ...named(database, "table", relation),
    column_name: column.name,
    ordinal_position: column.id,
    [generatedSql ? "generation_expression" : "column_default"]:
      sql && printExpression(database.scope, sql, { subject, target: column }),
    is_nullable: yesOrNo(!column.notNull && !(domain?.kind === "domain" && domain.notNull)),
    ...typeFields(database, type.base ?? column),
    ...(domain && typeNameFields(database, "domain", type)),
    ...(collation && named(database, "collation", { name: collation, parent: BUILT_IN_SCHEMAS.pg_catalog })),
    dtd_identifier: String(column.id),
    is_self_referencing: "NO",
    ...identityFields(database, column),
    is_generated: generatedSql ? "ALWAYS" : "NEVER",
    is_updatable: yesOrNo(
      isUpdatable(database.scope, relation.definition, { positions: [relation.columns.indexOf(column)] }),
    ),
  };
}

objectView(
  "columns",
  `table_*, column_name, ordinal_position int4, column_default varchar, is_nullable varchar, data_type varchar,
  ${LENGTH_COLUMNS}, ${PRECISION_COLUMNS}, ${CHARACTER_COLUMNS}, domain_*, udt_*, ${SCOPE_COLUMNS},
  is_self_referencing varchar, is_identity varchar, identity_generation varchar, identity_start varchar,
  identity_increment varchar, identity_maximum varchar, identity_minimum varchar, identity_cycle varchar,
  is_generated varchar, generation_expression varchar, is_updatable varchar`,
  (database) =>
    tablesAndViews(database).flatMap((relation) =>
      relation.columns.map((column) => columnRow(database, relation, column)),
    ),
);

objectView(
  "views",
  `table_*, view_definition varchar, check_option varchar, is_updatable varchar, is_insertable_into varchar,
  is_trigger_updatable varchar, is_trigger_deletable varchar, is_trigger_insertable_into varchar`,
  (database) =>
    database.all("view").map((view) => {
      return {
        ...named(database, "table", view),
        view_definition: printView(database.scope, view.oid),
        check_option: (view.checkOption ?? "none").toUpperCase(),
        is_updatable: yesOrNo(isUpdatable(database.scope, view)),
        is_insertable_into: yesOrNo(canWrite(database.scope, view, { event: "insert" })),
        is_trigger_updatable: yesOrNo(hasInsteadTrigger(view, "update")),
        is_trigger_deletable: yesOrNo(hasInsteadTrigger(view, "delete")),
        is_trigger_insertable_into: yesOrNo(hasInsteadTrigger(view, "insert")),
      };
    }),
);

objectView("view_table_usage", "view_*, table_*", (database) =>
  database.all("view").flatMap((view) =>
    [...new Set(view.bindings.map(({ oid }) => oid))].map((oid) => ({
      ...named(database, "view", view),
      ...named(database, "table", database.catalog.get(oid)!),
    })),
  ),
);

function sequenceRow(database: Database, sequence: SequenceDefinition): Fields {
  const { start, min, max, increment, cycle } = sequence;
  return {
    ...named(database, "sequence", sequence),
    ...typeFields(database, sequence),
    start_value: String(start),
    minimum_value: String(min),
    maximum_value: String(max),
    increment: String(increment),
    cycle_option: yesOrNo(cycle),
  };
}

objectView(
  "sequences",
  `sequence_*, data_type varchar, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4,
  start_value varchar, minimum_value varchar, maximum_value varchar, increment varchar, cycle_option varchar`,
  (database) =>
    database
      .all("sequence")
      .filter((sequence) => !isIdentitySequence(database, sequence))
      .map((sequence) => sequenceRow(database, sequence)),
);
