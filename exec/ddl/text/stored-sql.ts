// The one place that knows where definitions keep SQL text.
import type { Policy } from "../../../sql/access/policies.js";
import type {
  CatalogObject,
  CheckConstraint,
  ColumnDefinition,
  IndexSource,
  StoredQuery,
  TypeShape,
} from "../../../sql/catalog/definitions.js";
import type { TriggerDefinition } from "../../../sql/catalog/triggers.js";
import type { SqlType } from "../../../sql/core/type.js";

/** A trigger's `condition` is an expression whose columns are qualified by `old` and `new`. */
export type SqlForm = "expression" | "condition" | "statements";
/** `target` is the type that the value is assigned to, if any. */
type Rewrite = (sql: string, form: SqlForm, target?: SqlType) => string;

/** A function's body is left out unless it was parsed when the function was made. */
export function mapStoredSql(object: CatalogObject, rewrite: Rewrite): CatalogObject {
  const expression = (sql: string | undefined, target?: SqlType): string | undefined =>
    sql && rewrite(sql, "expression", target);
  const check = (old: CheckConstraint): CheckConstraint => ({ ...old, sql: expression(old.sql)! });
  const source = (old: IndexSource): IndexSource => ("sql" in old ? { sql: expression(old.sql)! } : old);
  const column = (old: ColumnDefinition): ColumnDefinition => ({
    ...old,
    defaultSql: expression(old.defaultSql, old.type),
    generatedSql: expression(old.generatedSql, old.type),
  });
  const trigger = (old: TriggerDefinition): TriggerDefinition => ({
    ...old,
    whenSql: old.whenSql && rewrite(old.whenSql, "condition"),
  });
  const query = (old: StoredQuery | undefined): StoredQuery | undefined =>
    old && { ...old, sql: rewrite(old.sql, "statements") };
  const policy = (old: Policy): Policy => ({ ...old, using: query(old.using), check: query(old.check) });
  const shape = (old: TypeShape): TypeShape =>
    old.kind === "domain"
      ? { ...old, defaultSql: expression(old.defaultSql, old.base.type), checks: old.checks.map(check) }
      : old;
  switch (object.kind) {
    case "table": {
      const materialized = object.materialized && {
        ...object.materialized,
        sql: rewrite(object.materialized.sql, "statements"),
      };
      return {
        ...object,
        columns: object.columns.map(column),
        checks: object.checks.map(check),
        partitioning: object.partitioning && {
          ...object.partitioning,
          keys: object.partitioning.keys.map(source),
        },
        triggers: object.triggers?.map(trigger),
        rowSecurity: object.rowSecurity && {
          ...object.rowSecurity,
          policies: object.rowSecurity.policies.map(policy),
        },
        materialized,
      };
    }
    case "index":
      return {
        ...object,
        keys: object.keys.map((key) => ({ ...key, source: source(key.source) })),
        predicateSql: expression(object.predicateSql),
        secondary: object.secondary && { ...object.secondary, sources: object.secondary.sources.map(source) },
      };
    case "view":
      return {
        ...object,
        columns: object.columns.map(column),
        triggers: object.triggers?.map(trigger),
        sql: rewrite(object.sql, "statements"),
      };
    case "type":
      return { ...object, shape: shape(object.shape) };
    case "function":
      return {
        ...object,
        parameters: object.parameters.map((parameter) => ({
          ...parameter,
          defaultSql: expression(parameter.defaultSql, parameter.type),
        })),
        body: object.bodyForm ? rewrite(object.body, "statements") : object.body,
      };
    default:
      return object;
  }
}
