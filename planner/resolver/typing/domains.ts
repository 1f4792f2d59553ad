// A domain's constraints, as checks around a value that is cast to it.
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { SqlState } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import { text } from "../../../sql/types/text.js";
import type { Expr } from "../../plan/expr.js";
import { call, constant, isNull, not, plain, relabel, sharing } from "../build.js";
import { requireThat } from "../runtime-functions.js";
import { newRange, type Scope } from "../scope.js";
import { resolveStoredExpression } from "../stored-text.js";

export function holdsDomains(type: SqlType): boolean {
  if (type.base) return true;
  return type.element
    ? holdsDomains(type.element)
    : (type.fields?.some((field) => holdsDomains(field.type)) ?? false);
}

/** `value` has the domain's innermost base type. */
export function checkDomain(value: Expr, domain: SqlType, scope: Scope): Expr {
  const checked = sharing(value, scope, (shared) => withChecks(shared, domain, domain, scope));
  return relabel(checked, plain(domain));
}

function withChecks(value: Expr, type: SqlType, domain: SqlType, scope: Scope): Expr {
  const { catalog } = scope.context;
  const definition = type.base && catalog.get(type.oid);
  if (definition?.kind !== "type" || definition.shape.kind !== "domain") return value;
  scope.state.dependencies.add(type.oid);
  const { base, notNull, checks } = definition.shape;
  const schema = schemaNameOf(catalog, definition.parent)!;

  let result = withChecks(value, base.type, domain, scope);
  function demand(condition: Expr, code: string, message: string, constraint: string | null): void {
    const details = [code, message, schema, domain.name, constraint].map((detail) => constant(text, detail));
    result = call(requireThat, [result, condition, ...details], value.type, value.typmod);
  }
  if (notNull)
    demand(
      not(isNull(value)),
      SqlState.notNullViolation,
      `domain ${domain.displayName} does not allow null values`,
      null,
    );
  const range = newRange({ columns: [{ name: "value", value: relabel(value, base) }] });
  for (const { name, sql } of checks.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const message = `value for domain ${domain.displayName} violates check constraint "${name}"`;
    demand(resolveStoredExpression(sql, scope, range), SqlState.checkViolation, message, name);
  }
  return result;
}
