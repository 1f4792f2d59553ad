// CREATE VIEW.
import type { ViewStmt } from "@pgsql/types";
import { fieldsOf, namesOf } from "../../planner/parser/nodes.js";
import type { ColumnDefinition, NamedValues, ViewDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import { formatType } from "../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Ddl } from "./context.js";
import { wrongKind } from "./lookup.js";
import { claimRelationName, claimTypeName, placeRelation } from "./naming.js";
import { withParameters } from "./options.js";
import { resultColumns, storeQuery, usesTemporaryObjects } from "./stored-queries.js";
import { checkColumnNames, checkColumnType } from "./tables/columns.js";
import { changingRowType } from "./types/propagate.js";

export function withViewOptions(view: ViewDefinition, options: NamedValues | undefined): ViewDefinition {
  const checkOption = options?.find(([name]) => name === "check_option")?.[1].toLowerCase();
  return { ...view, options, checkOption: checkOption as ViewDefinition["checkOption"] };
}

function optionsOf({ options = [], withCheckOption }: ViewStmt): NamedValues | undefined {
  const level = withCheckOption === "LOCAL_CHECK_OPTION" ? "local" : "cascaded";
  const checkOption = { DefElem: { defname: "check_option", arg: { String: { sval: level } } } };
  return withParameters("view", withCheckOption === "NO_CHECK_OPTION" ? options : [...options, checkOption]);
}

/** CREATE RECURSIVE VIEW arrives as a query with a WITH clause that its text lacks. */
function recursiveWrapper({ view, aliases, query }: ViewStmt): ((sql: string) => string) | undefined {
  if (fieldsOf(query, "SelectStmt")?.withClause?.location !== -1) return undefined;
  const name = quoteIdentifier(view!.relname!);
  const columns = namesOf(aliases).map(quoteIdentifier).join(", ");
  return (sql) => `WITH RECURSIVE ${name}(${columns}) AS (${sql}) SELECT ${columns} FROM ${name}`;
}

/** Columns may only be added at the end. Those that stay keep their defaults and comments. */
function replacedColumns(
  ddl: Ddl,
  old: ViewDefinition,
  columns: readonly ColumnDefinition[],
): ColumnDefinition[] {
  const refuse = (message: string): SqlError => new SqlError(SqlState.invalidTableDefinition, message);
  if (columns.length < old.columns.length) throw refuse("cannot drop columns from view");
  for (const [position, was] of old.columns.entries()) {
    const is = columns[position];
    if (is.name !== was.name) throw refuse(`cannot change name of view column "${was.name}" to "${is.name}"`);
    if (is.collation !== was.collation) throw refuse(`cannot change collation of view column "${was.name}"`);
    if (is.type.oid === was.type.oid && is.typmod === was.typmod) continue;
    const [from, to] = [was, is].map(({ type, typmod }) => formatType(ddl.scope, type, typmod));
    throw refuse(`cannot change data type of view column "${was.name}" from ${from} to ${to}`);
  }
  return [...old.columns, ...columns.slice(old.columns.length)];
}

export function* createView(ddl: Ddl, statement: ViewStmt): Task<string> {
  let target = statement.view!;
  if (target.relpersistence === "u")
    throw new SqlError(SqlState.syntaxError, "views cannot be unlogged because they do not have storage");
  const { stored, query } = storeQuery(ddl, statement.query!, target.location!, recursiveWrapper(statement));
  if (target.relpersistence !== "t" && usesTemporaryObjects(ddl, stored)) {
    ddl.notice(`view "${target.relname}" will be a temporary view`);
    target = { ...target, relpersistence: "t" };
  }
  const fields = resultColumns(query, namesOf(statement.aliases));
  checkColumnNames(fields.map(({ name }) => name));
  for (const field of fields) checkColumnType(ddl, field);
  const columns = fields.map((field, position) => ({ ...field, id: position + 1, notNull: false }));
  const { parent, name, persistence } = yield* placeRelation(ddl, target);
  const old = statement.replace ? ddl.catalog.find("relation", parent, name) : undefined;
  if (old) {
    if (old.kind !== "view") throw wrongKind(name, "view");
    const view = withViewOptions(
      { ...old, ...stored, columns: replacedColumns(ddl, old, columns) },
      optionsOf(statement),
    );
    yield* changingRowType(ddl, old.oid, () => ddl.put(view));
    return "CREATE VIEW";
  }
  claimRelationName(ddl, { parent, name });
  claimTypeName(ddl, { parent, name });
  const oids = {
    oid: yield* ddl.newId(),
    rowTypeOid: yield* ddl.newId(),
    rowArrayTypeOid: yield* ddl.newId(),
  };
  const view: ViewDefinition = {
    kind: "view",
    ...oids,
    parent,
    name,
    owner: ddl.userOid,
    ...stored,
    columns,
  };
  ddl.put(withViewOptions({ ...view, persistence: persistence && "temporary" }, optionsOf(statement)));
  return "CREATE VIEW";
}
