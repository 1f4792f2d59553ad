// Users' functions and domains, as the standard describes them.
import type { FunctionDefinition } from "../../../sql/catalog/definitions.js";
import type { SqlType } from "../../../sql/core/type.js";
import { printParameterDefault } from "../printing/definitions.js";
import { printExpression } from "../printing/stored-sql.js";
import type { Database, Fields } from "../tables/define.js";
import {
  CHARACTER_COLUMNS,
  LENGTH_COLUMNS,
  named,
  PRECISION_COLUMNS,
  SCOPE_COLUMNS,
  objectView,
  typeFields,
  typeNameFields,
  yesOrNo,
} from "./define.js";

export const TYPE_COLUMNS = `data_type varchar, ${LENGTH_COLUMNS}, ${CHARACTER_COLUMNS}, ${PRECISION_COLUMNS}`;

objectView(
  "domains",
  `domain_*, ${TYPE_COLUMNS}, domain_default varchar, udt_*, ${SCOPE_COLUMNS}`,
  (database) =>
    database.all("type").flatMap(({ shape, ...domain }) => {
      if (shape.kind !== "domain") return [];
      const { base, defaultSql } = shape;
      const domainDefault = defaultSql && printExpression(database.scope, defaultSql, { target: base });
      return {
        ...named(database, "domain", domain),
        ...typeFields(database, base),
        domain_default: domainDefault,
        dtd_identifier: "1",
      };
    }),
);

export const specificName = (database: Database, { name, oid, parent }: FunctionDefinition): Fields =>
  named(database, "specific", { name: `${name}_${oid}`, parent });

/** A function's types have no lengths or precisions. */
function bareTypeFields(database: Database, prefix: string, type: SqlType): Fields {
  return {
    data_type: typeFields(database, { type, typmod: -1 }).data_type,
    ...typeNameFields(database, prefix, type),
  };
}

objectView(
  "routines",
  `specific_*, routine_*, routine_type varchar, module_*, udt_*, ${TYPE_COLUMNS}, type_udt_*, ${SCOPE_COLUMNS},
  routine_body varchar, routine_definition varchar, external_name varchar, external_language varchar,
  parameter_style varchar, is_deterministic varchar, sql_data_access varchar, is_null_call varchar,
  sql_path varchar, schema_level_routine varchar, max_dynamic_result_sets int4, is_user_defined_cast varchar,
  is_implicitly_invocable varchar, security_type varchar, to_sql_specific_*, as_locator varchar, created timestamptz,
  last_altered timestamptz, new_savepoint_level varchar, is_udt_dependent varchar, result_cast_from_data_type varchar,
  result_cast_as_locator varchar, result_cast_char_max_length int4?, result_cast_char_octet_length int4?,
  result_cast_char_set_*, result_cast_collation_*, result_cast_numeric_precision int4?,
  result_cast_numeric_precision_radix int4?, result_cast_numeric_scale int4?, result_cast_datetime_precision int4?,
  result_cast_interval_type varchar, result_cast_interval_precision int4?, result_cast_type_udt_*, result_cast_scope_*,
  result_cast_maximum_cardinality int4?, result_cast_dtd_identifier`,
  (database) =>
    database.all("function").map((fn) => ({
      ...specificName(database, fn),
      ...named(database, "routine", fn),
      ...bareTypeFields(database, "type_udt", fn.returns),
      routine_body: fn.language === "sql" ? "SQL" : "EXTERNAL",
      routine_type: fn.isProcedure ? "PROCEDURE" : "FUNCTION",
      routine_definition: fn.body,
      external_language: fn.language.toUpperCase(),
      is_deterministic: yesOrNo(fn.volatility === "immutable"),
      is_null_call: yesOrNo(fn.strict),
      dtd_identifier: "0",
      parameter_style: "GENERAL",
      sql_data_access: "MODIFIES",
      schema_level_routine: "YES",
      security_type: fn.securityDefiner ? "DEFINER" : "INVOKER",
      as_locator: "NO",
      is_udt_dependent: "NO",
    })),
);

const MODES = { in: "IN", variadic: "IN", out: "OUT", table: "OUT", inout: "INOUT" };

objectView(
  "parameters",
  `specific_*, ordinal_position int4, parameter_mode varchar, is_result varchar, as_locator varchar, parameter_name,
  ${TYPE_COLUMNS}, udt_*, ${SCOPE_COLUMNS}, parameter_default varchar`,
  (database) =>
    database.all("function").flatMap((fn) =>
      fn.parameters.map((parameter, position) => ({
        ...specificName(database, fn),
        ...bareTypeFields(database, "udt", parameter.type),
        ordinal_position: position + 1,
        dtd_identifier: String(position + 1),
        is_result: "NO",
        as_locator: "NO",
        parameter_mode: MODES[parameter.mode],
        parameter_name: parameter.name,
        parameter_default: printParameterDefault(database.scope, parameter),
      })),
    ),
);
