// CREATE and ALTER DOMAIN.
import type { AlterDomainStmt, Constraint as ConstraintNode, CreateDomainStmt, Node } from "@pgsql/types";
import { fieldsOf, listOf, namesOf } from "../../../planner/parser/nodes.js";
import type { CheckConstraint, Constraint, TypeDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../../sql/catalog/identifiers.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import type { SqlType } from "../../../sql/core/type.js";
import type { Task } from "../../../sql/tasks/task.js";
import { localeOf } from "../../../sql/types/collation.js";
import { checkCollation } from "../collations.js";
import type { Ddl } from "../context.js";
import { lockDependents } from "../drop/cascade.js";
import { resolveType, storeExpression } from "../expressions.js";
import { ifExists, requireUserType } from "../lookup.js";
import { chooseConstraintName, placeObject } from "../naming.js";
import { hasRowWhere } from "../rows.js";
import { typesWithin } from "../tables/columns.js";
import { isNullSql } from "../tables/not-null.js";
import { renameColumnInSql } from "../text/stored-names.js";
import { putType, type ShapeOf } from "./create.js";
import { tablesStoring } from "./propagate.js";

type Shape = ShapeOf<"domain">;

const shapeOf = (domain: TypeDefinition): Shape => domain.shape as Shape;
const constraintsOfDomain = ({ notNull, checks }: Shape): Constraint[] => [
  ...(notNull ? [notNull] : []),
  ...checks,
];

function update(ddl: Ddl, domain: TypeDefinition, change: Partial<Shape>): TypeDefinition {
  return ddl.put({ ...domain, shape: { ...shapeOf(domain), ...change } });
}

function claimName(domain: TypeDefinition, name: string): string {
  if (!constraintsOfDomain(shapeOf(domain)).some((other) => other.name === name)) return name;
  throw new SqlError(
    SqlState.duplicateObject,
    `constraint "${name}" for domain "${domain.name}" already exists`,
  );
}

function requireDomainConstraint(domain: TypeDefinition, name: string): Constraint {
  const constraint = constraintsOfDomain(shapeOf(domain)).find((other) => other.name === name);
  if (constraint) return constraint;
  throw new SqlError(
    SqlState.undefinedObject,
    `constraint "${name}" of domain "${domain.name}" does not exist`,
  );
}

export function updateDomainConstraint(
  ddl: Ddl,
  domain: TypeDefinition,
  name: string,
  change: Partial<Constraint>,
): void {
  const { oid } = requireDomainConstraint(domain, name);
  if (change.name !== undefined) claimName(domain, change.name);
  const changed = <Item extends Constraint>(item: Item): Item =>
    item.oid === oid ? { ...item, ...change } : item;
  const { notNull, checks } = shapeOf(domain);
  update(ddl, domain, { notNull: notNull && changed(notNull), checks: checks.map(changed) });
}

const isOrIsOver = (type: SqlType, oid: number): boolean =>
  type.oid === oid || (type.base !== undefined && isOrIsOver(type.base.type, oid));

/** Tries a new constraint on every stored value. Without `check` it is NOT NULL. */
function* validateStoredValues(ddl: Ddl, domain: TypeDefinition, check?: CheckConstraint): Task {
  yield* ddl.lock(domain.oid);
  yield* lockDependents(ddl, new Set([domain.oid]));
  for (const table of tablesStoring(ddl, domain.oid)) {
    yield* ddl.lock(table.oid, "share");
    for (const { name, type } of table.columns) {
      if (!typesWithin(type).some(({ oid }) => oid === domain.oid)) continue;
      if (!isOrIsOver(type, domain.oid))
        throw new SqlError(
          SqlState.featureNotSupported,
          `cannot alter type "${domain.name}" because column "${table.name}.${name}" uses it`,
        );
      const violation = check
        ? `NOT (${renameColumnInSql(check.sql, "value", name)})`
        : isNullSql(quoteIdentifier(name));
      if (!(yield* hasRowWhere(ddl, table, violation))) continue;
      const [code, values] = check
        ? [SqlState.checkViolation, "values that violate the new constraint"]
        : [SqlState.notNullViolation, "null values"];
      throw new SqlError(code, `column "${name}" of table "${table.name}" contains ${values}`, {
        table: table.name,
        column: name,
      });
    }
  }
}

function* addDomainConstraint(
  ddl: Ddl,
  domain: TypeDefinition,
  node: ConstraintNode,
  isNew: boolean,
): Task<TypeDefinition> {
  const { contype, conname, location } = node;
  const shape = shapeOf(domain);
  if (contype !== "CONSTR_CHECK" && contype !== "CONSTR_NOTNULL")
    throw new SqlError(SqlState.syntaxError, "a domain can have only CHECK and NOT NULL constraints", {
      location,
    });
  if (node.is_no_inherit)
    throw new SqlError(
      SqlState.invalidObjectDefinition,
      "constraints for domains cannot be marked NO INHERIT",
    );
  if (contype === "CONSTR_NOTNULL" && shape.notNull) return domain;
  const label = contype === "CONSTR_CHECK" ? "check" : "not_null";
  const name =
    conname === undefined ? chooseConstraintName(ddl, domain, [], label) : claimName(domain, conname);
  const named = { oid: yield* ddl.newId(), name, notValid: node.skip_validation };
  const check = node.raw_expr && { ...named, ...storeExpression(ddl, node.raw_expr, "check", shape.base) };
  if (!isNew && !named.notValid) yield* validateStoredValues(ddl, domain, check);
  return update(ddl, domain, check ? { checks: [...shape.checks, check] } : { notNull: named });
}

function setDomainDefault(ddl: Ddl, domain: TypeDefinition, node: Node | undefined): TypeDefinition {
  const stored =
    node && storeExpression(ddl, node, "default", undefined, { ...shapeOf(domain).base, name: domain.name });
  return update(ddl, domain, { defaultSql: stored?.sql, defaultDependencies: stored?.dependencies });
}

export function* createDomain(ddl: Ddl, statement: CreateDomainStmt): Task<string> {
  const place = yield* placeObject(ddl, namesOf(statement.domainname));
  const { type, typmod } = resolveType(ddl, statement.typeName!);
  if (type.category === "P" || type.category === "X")
    throw new SqlError(
      SqlState.datatypeMismatch,
      `"${formatType(ddl.scope, type)}" is not a valid base type for a domain`,
    );
  const collation = checkCollation(statement.collClause?.collname, type);
  if (collation && localeOf(collation)) throw unsupported("a domain with a locale's collation");
  const nodes = listOf(statement.constraints, "Constraint");
  const count = (kind: string): number => nodes.filter(({ contype }) => contype === kind).length;
  if (count("CONSTR_DEFAULT") > 1) throw new SqlError(SqlState.syntaxError, "multiple default expressions");
  if (count("CONSTR_NULL") && count("CONSTR_NOTNULL"))
    throw new SqlError(SqlState.syntaxError, "conflicting NULL/NOT NULL constraints");
  let domain = yield* putType(ddl, place, { kind: "domain", base: { type, typmod }, checks: [] });
  for (const node of nodes) {
    if (node.contype === "CONSTR_DEFAULT") domain = setDomainDefault(ddl, domain, node.raw_expr);
    else if (node.contype !== "CONSTR_NULL") domain = yield* addDomainConstraint(ddl, domain, node, true);
  }
  return "CREATE DOMAIN";
}

function dropDomainConstraint(ddl: Ddl, domain: TypeDefinition, { oid }: Constraint): void {
  const { notNull, checks } = shapeOf(domain);
  update(ddl, domain, {
    notNull: notNull?.oid === oid ? undefined : notNull,
    checks: checks.filter((check) => check.oid !== oid),
  });
}

function* validateDomainConstraint(ddl: Ddl, domain: TypeDefinition, name: string): Task {
  requireDomainConstraint(domain, name);
  yield* validateStoredValues(
    ddl,
    domain,
    shapeOf(domain).checks.find((check) => check.name === name),
  );
  updateDomainConstraint(ddl, domain, name, { notValid: undefined });
}

/** The parser tells the forms apart by letters. */
const FORMS = { setDefault: "T", dropNotNull: "N", setNotNull: "O", addConstraint: "C", dropConstraint: "X" };

export function* alterDomain(
  ddl: Ddl,
  { typeName, subtype, name, def, missing_ok }: AlterDomainStmt,
): Task<string> {
  const domain = requireUserType(ddl, typeName, "domain");
  if (subtype === FORMS.setDefault) setDomainDefault(ddl, domain, def);
  else if (subtype === FORMS.dropNotNull) update(ddl, domain, { notNull: undefined });
  else if (subtype === FORMS.setNotNull)
    yield* addDomainConstraint(ddl, domain, { contype: "CONSTR_NOTNULL" }, false);
  else if (subtype === FORMS.addConstraint)
    yield* addDomainConstraint(ddl, domain, fieldsOf(def, "Constraint")!, false);
  else if (subtype === FORMS.dropConstraint) {
    const constraint = ifExists(ddl, missing_ok, () => requireDomainConstraint(domain, name!));
    if (constraint) dropDomainConstraint(ddl, domain, constraint);
  } else yield* validateDomainConstraint(ddl, domain, name!);
  return "ALTER DOMAIN";
}
