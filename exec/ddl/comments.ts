// COMMENT ON. A comment is a field of what it describes, and so goes with it.
import type { CommentStmt, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, namesOf } from "../../planner/parser/nodes.js";
import { findType } from "../../planner/resolver/names/types.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { replacePolicy, requirePolicyNamed } from "../access/policies.js";
import type { Ddl } from "./context.js";
import { BUILT_IN_EXTENSIONS } from "./extensions.js";
import {
  rangeVarOf,
  requireColumn,
  requireObject,
  requireRelation,
  requireUserType,
  wrongKind,
} from "./lookup.js";
import { updateColumn } from "./tables/columns.js";
import { requireConstraint, updateConstraint } from "./tables/constraints.js";
import { requireTriggerNamed, updateTrigger } from "./triggers.js";
import { commentOnAttribute } from "./types/composites.js";
import { updateDomainConstraint } from "./types/domains.js";

function commentOnColumn(ddl: Ddl, names: readonly string[], comment: string | undefined): void {
  if (names.length < 2) throw new SqlError(SqlState.syntaxError, "column name must be qualified");
  const type = ddl.catalog.get(findType(names.slice(0, -1), ddl.scope)?.oid ?? 0);
  if (type?.kind === "type" && type.shape.kind === "composite")
    return commentOnAttribute(ddl, type, names.at(-1)!, comment);
  const relation = requireRelation(ddl, rangeVarOf(names.slice(0, -1)));
  if (relation.kind !== "table" && relation.kind !== "view")
    throw new SqlError(SqlState.wrongObjectType, `cannot set comment on relation "${relation.name}"`);
  updateColumn(ddl, relation.oid, requireColumn(relation, names.at(-1)!).id, { comment });
}

function commentOnConstraint(ddl: Ddl, names: readonly string[], comment: string | undefined): void {
  const table = requireRelation(ddl, rangeVarOf(names.slice(0, -1)));
  if (table.kind !== "table") throw wrongKind(table.name, "table");
  updateConstraint(ddl, table.oid, requireConstraint(ddl, table, names.at(-1)!), { comment });
}

function commentOnDomainConstraint(
  ddl: Ddl,
  [typeName, name]: readonly Node[],
  comment: string | undefined,
): void {
  const domain = requireUserType(ddl, fieldsOf(typeName, "TypeName")!.names, "domain");
  updateDomainConstraint(ddl, domain, namesOf([name])[0], { comment });
}

function commentOnPolicy(ddl: Ddl, names: readonly string[], comment: string | undefined): void {
  const { table, policy } = requirePolicyNamed(ddl, names);
  replacePolicy(ddl, table.oid, policy.oid, { ...policy, comment });
}

function commentOnTrigger(ddl: Ddl, names: readonly string[], comment: string | undefined): void {
  const { relationOid, trigger } = requireTriggerNamed(ddl, names);
  updateTrigger(ddl, relationOid, trigger.oid, { comment });
}

export function* comment(ddl: Ddl, { objtype, object, comment: text }: CommentStmt): Task<string> {
  const comment = text || undefined;
  if (objtype === "OBJECT_COLUMN") commentOnColumn(ddl, namesOf(itemsOf(object)), comment);
  else if (objtype === "OBJECT_TABCONSTRAINT") commentOnConstraint(ddl, namesOf(itemsOf(object)), comment);
  else if (objtype === "OBJECT_POLICY") commentOnPolicy(ddl, namesOf(itemsOf(object)), comment);
  else if (objtype === "OBJECT_TRIGGER") commentOnTrigger(ddl, namesOf(itemsOf(object)), comment);
  else if (objtype === "OBJECT_DOMCONSTRAINT") commentOnDomainConstraint(ddl, itemsOf(object), comment);
  // Older dumps repeat the comment that every database's plpgsql has.
  else if (objtype !== "OBJECT_EXTENSION" || !BUILT_IN_EXTENSIONS.has(namesOf([object!])[0]))
    ddl.put({ ...requireObject(ddl, objtype!, object!), comment });
  return "COMMENT";
}
