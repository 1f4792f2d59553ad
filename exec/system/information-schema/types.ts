// Composite types, arrays' elements, domains' constraints and character sets, as the standard describes them.

import { COLLATIONS } from "../../../sql/catalog/collations.js";
import { BUILT_IN_SCHEMAS, type CatalogObject } from "../../../sql/catalog/definitions.js";
import type { Typed } from "../../../sql/core/type.js";
import type { Database, Fields } from "../tables/define.js";
import { named, objectView, SCOPE_COLUMNS, standardView, typeFields, typeNameFields } from "./define.js";
import { TYPE_COLUMNS } from "./routines.js";

objectView(
  "attributes",
  `udt_*, attribute_name, ordinal_position int4, attribute_default varchar, is_nullable varchar, ${TYPE_COLUMNS}, attribute_udt_*, ${SCOPE_COLUMNS}, is_derived_reference_attribute varchar`,
  (database) =>
    database.all("type").flatMap(({ shape, ...type }) =>
      (shape.kind === "composite" ? shape.fields : []).map((field, position) => ({
        ...typeFields(database, field),
        ...typeNameFields(database, "attribute_udt", field.type),
        ...named(database, "udt", type),
        attribute_name: field.name,
        ordinal_position: position + 1,
        is_nullable: "YES",
        dtd_identifier: String(position + 1),
        is_derived_reference_attribute: "NO",
      })),
    ),
);

objectView(
  "user_defined_types",
  `user_defined_type_*, user_defined_type_category varchar, is_instantiable varchar, is_final varchar, ordering_form varchar, ordering_category varchar, ordering_routine_*, reference_type varchar, ${TYPE_COLUMNS}, source_dtd_identifier, ref_dtd_identifier`,
  (database) =>
    database
      .all("type")
      .filter(({ shape }) => shape.kind === "composite")
      .map((type) => ({
        ...named(database, "user_defined_type", type),
        user_defined_type_category: "STRUCTURED",
        is_instantiable: "YES",
      })),
);

objectView(
  "domain_constraints",
  "constraint_*, domain_*, is_deferrable varchar, initially_deferred varchar",
  (database) =>
    database.all("type").flatMap(({ shape, ...domain }) =>
      (shape.kind === "domain" ? [shape.notNull ?? [], shape.checks].flat() : []).map(({ name }) => ({
        ...named(database, "constraint", { name, parent: domain.parent }),
        ...named(database, "domain", domain),
        is_deferrable: "NO",
        initially_deferred: "NO",
      })),
    ),
);

objectView("domain_udt_usage", "udt_*, domain_*", (database) =>
  database
    .all("type")
    .flatMap(({ shape, ...domain }) =>
      shape.kind === "domain" && database.authority.ownsEitherType(shape.base.type.oid)
        ? [{ ...typeNameFields(database, "udt", shape.base.type), ...named(database, "domain", domain) }]
        : [],
    ),
);

/** The types within an object, by their `dtd_identifier`. */
function typesWithin(
  object: CatalogObject,
): { objectType: string; types: [number, Pick<Typed, "type">][] } | undefined {
  const numbered = (parts: readonly Pick<Typed, "type">[]): [number, Pick<Typed, "type">][] =>
    parts.map((part, position) => [position + 1, part]);
  if ("columns" in object)
    return { objectType: "TABLE", types: object.columns.map((column) => [column.id, column]) };
  if (object.kind === "function")
    return { objectType: "ROUTINE", types: [[0, { type: object.returns }], ...numbered(object.parameters)] };
  if (object.kind !== "type") return undefined;
  if (object.shape.kind === "domain") return { objectType: "DOMAIN", types: numbered([object.shape.base]) };
  return object.shape.kind === "composite"
    ? { objectType: "USER-DEFINED TYPE", types: numbered(object.shape.fields) }
    : undefined;
}

function elementRows(database: Database, object: CatalogObject): Fields[] {
  const { objectType, types = [] } = typesWithin(object) ?? {};
  const name = object.kind === "function" ? `${object.name}_${object.oid}` : object.name;
  return types.flatMap(([identifier, { type }]) =>
    type.element
      ? {
          ...named(database, "object", { name, parent: object.parent }),
          object_type: objectType,
          collection_type_identifier: String(identifier),
          data_type: typeFields(database, { type: type.element, typmod: -1 }).data_type,
          ...typeNameFields(database, "udt", type.element),
          dtd_identifier: `a${identifier}`,
        }
      : [],
  );
}

objectView(
  "element_types",
  `object_*, object_type varchar, collection_type_identifier, ${TYPE_COLUMNS}, udt_*, ${SCOPE_COLUMNS}`,
  (database) => database.objects.flatMap((object) => elementRows(database, object)),
);

standardView(
  "character_sets",
  "character_set_*, character_repertoire, form_of_use, default_collate_*",
  ({ name }) => [
    {
      character_set_name: "UTF8",
      character_repertoire: "UCS",
      form_of_use: "UTF8",
      default_collate_catalog: name,
    },
  ],
);

standardView("collations", "collation_*, pad_attribute varchar", (database) =>
  [...COLLATIONS.keys()].map((name) => ({
    ...named(database, "collation", { name, parent: BUILT_IN_SCHEMAS.pg_catalog }),
    pad_attribute: "NO PAD",
  })),
);
