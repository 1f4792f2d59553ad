// The names within stored SQL text.
//
// Invariant: the text names users' types and functions with their schemas, relations in regclass literals
// by OID, and columns without their table. So a rename can find what it affects from the syntax alone.
import type { ColumnRef, Node } from "@pgsql/types";
import { fieldsOf, forEachNode, forEachObject, namesOf } from "../../../planner/parser/nodes.js";
import { parseStatements } from "../../../planner/parser/parse.js";
import { findType } from "../../../planner/resolver/index.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import { objectsNeeding } from "../../../sql/catalog/cross-references.js";
import type { CatalogObject, ColumnDefinition, TableDefinition } from "../../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../../sql/catalog/dependencies.js";
import { quoteQualified, quoteString } from "../../../sql/catalog/identifiers.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { typeOwnerWithOid } from "../../../sql/catalog/user-types.js";
import { extensionOfType } from "../../../sql/catalog/visibility.js";
import { functionsNamed } from "../../../sql/core/function.js";
import type { SqlType } from "../../../sql/core/type.js";
import { relationOidNamed } from "../../system/types/object-names.js";
import type { Ddl } from "../context.js";
import type { Findings } from "./findings.js";
import { SourceText, type Edit } from "./source-text.js";
import { mapStoredSql, type SqlForm } from "./stored-sql.js";

/** Applies the edits that `find` gives for the text's syntax tree. */
export function editSql(sql: string, form: SqlForm, find: (tree: unknown) => Edit[]): string {
  const prefix = form === "statements" ? "" : "SELECT ";
  const edits = find(parseStatements(prefix + sql).map(({ node }) => node));
  return edits.length === 0 ? sql : new SourceText(prefix + sql).edited(edits).slice(prefix.length);
}

interface Mention {
  readonly kind: "column" | "type" | "function";
  readonly names: readonly string[];
  readonly location: number;
}

function mentionsIn(tree: unknown): Mention[] {
  const mentions: Mention[] = [];
  function note(kind: Mention["kind"], nodes: Node[] | undefined, location = -1): void {
    if (location >= 0 && nodes?.every((node) => "String" in node))
      mentions.push({ kind, names: namesOf(nodes), location });
  }
  forEachObject(tree, (object: { fields?: Node[]; names?: Node[]; funcname?: Node[]; location?: number }) => {
    note("column", object.fields, object.location);
    note("type", object.names, object.location);
    note("function", object.funcname, object.location);
  });
  return mentions;
}

/** `respell` gives a name's new parts, or undefined to leave it. */
function respelling(tree: unknown, respell: (mention: Mention) => readonly string[] | undefined): Edit[] {
  return mentionsIn(tree).flatMap((mention) => {
    const names = respell(mention);
    return names
      ? [{ location: mention.location, parts: mention.names.length, replacement: quoteQualified(...names) }]
      : [];
  });
}

export function columnsNamedIn(sql: string, table: Pick<TableDefinition, "columns">): ColumnDefinition[] {
  const mentions = mentionsIn(parseStatements(`SELECT ${sql}`)).filter(({ kind }) => kind === "column");
  return table.columns.filter(({ name }) => mentions.some(({ names }) => names.at(-1) === name));
}

export function wholeRowsIn(tree: unknown, { columns }: Pick<TableDefinition, "columns">): ColumnRef[] {
  const references: ColumnRef[] = [];
  forEachNode(tree, "ColumnRef", (reference) => {
    const name = fieldsOf(reference.fields!.at(-1), "String")?.sval;
    if (name !== "tableoid" && !columns.some((column) => column.name === name)) references.push(reference);
  });
  return references;
}

/** A whole row goes by its table's name, and with a star, so that no later column can take that name from it. */
export function renameWholeRows(sql: string, table: TableDefinition): string {
  return editSql(sql, "expression", (tree) =>
    wholeRowsIn(tree, table).map(({ fields, location }) => ({
      location: location!,
      parts: fields!.length,
      replacement: `${quoteQualified(table.name)}.*`,
    })),
  );
}

export function renameColumnInSql(sql: string, from: string, to: string): string {
  return editSql(sql, "expression", (tree) =>
    respelling(tree, ({ kind, names }) =>
      kind === "column" && names.at(-1) === from ? names.with(-1, to) : undefined,
    ),
  );
}

/** A name that also means a built-in function in this text is left for the search path to settle. */
function functionSchema(
  ddl: Ddl,
  name: string,
  dependencies: readonly number[],
  findings?: Findings,
): number | undefined {
  const library = functionsNamed(name);
  if (library.some(({ schema }) => schema === "pg_catalog") && (findings?.libraryCalls.has(name) ?? true))
    return undefined;
  const used = dependencies
    .map((oid) => ddl.catalog.get(oid))
    .find((object) => object?.kind === "function" && object.name === name);
  const extensions = library.flatMap(
    ({ schema }) => ddl.catalog.find("extension", ddl.session.databaseOid, schema) ?? [],
  );
  return used?.parent ?? extensions.at(0)?.schema;
}

const SEQUENCE_FUNCTIONS = new Set(["nextval", "currval", "setval"]);

/** `oidFor` gives the OID to write in place of a regclass literal's text, if any. */
function relationLiterals(tree: unknown, oidFor: (text: string) => number | undefined): Edit[] {
  const edits: Edit[] = [];
  function fix(node: Node | undefined): void {
    const { sval, location } = fieldsOf(node, "A_Const") ?? {};
    const oid = sval && oidFor(sval.sval ?? "");
    if (oid) edits.push({ location: location!, parts: 1, replacement: `'${oid}'` });
  }
  forEachNode(tree, "TypeCast", ({ arg, typeName }) => {
    if (namesOf(typeName!.names).at(-1) === "regclass" && !typeName!.arrayBounds) fix(arg);
  });
  forEachNode(tree, "FuncCall", ({ funcname, args }) => {
    if (SEQUENCE_FUNCTIONS.has(namesOf(funcname).at(-1)!)) fix(args?.[0]);
  });
  return edits;
}

export function respelledLiterals(tree: unknown, spellings: ReadonlyMap<string, string> | undefined): Edit[] {
  const edits: Edit[] = [];
  forEachNode(tree, "A_Const", ({ sval, location }) => {
    const spelling = sval && spellings?.get(sval.sval ?? "");
    if (spelling !== undefined)
      edits.push({ location: location!, parts: 1, replacement: quoteString(spelling) });
  });
  return edits;
}

/** Brings text that has just been resolved into the form that the catalog keeps. */
export function withFixedNames(
  ddl: Ddl,
  sql: string,
  form: SqlForm,
  dependencies: readonly number[],
  findings?: Findings,
): string {
  function respell({ kind, names }: Mention): string[] | undefined {
    if (kind === "column") return form === "expression" && names.length > 1 ? names.slice(-1) : undefined;
    if (names.length > 1) return undefined;
    const type = kind === "type" ? findType(names, ddl.scope) : undefined;
    const schema =
      kind === "function"
        ? functionSchema(ddl, names[0], dependencies, findings)
        : type &&
          (extensionOfType(ddl.scope, type)?.schema ?? typeOwnerWithOid(ddl.catalog, type.oid)?.parent);
    return schema === undefined ? undefined : [schemaNameOf(ddl.catalog, schema)!, names[0]];
  }
  const oidFor = (text: string): number | undefined =>
    /^(\d+|-)$/.test(text) ? undefined : relationOidNamed(ddl.scope, text);
  return editSql(sql, form, (tree) => [
    ...respelling(tree, respell),
    ...relationLiterals(tree, oidFor),
    ...respelledLiterals(tree, findings?.spellings),
  ]);
}

export function withRelationOids(sql: string, form: SqlForm, newOids: ReadonlyMap<number, number>): string {
  return editSql(sql, form, (tree) => relationLiterals(tree, (text) => newOids.get(Number(text))));
}

/** Rewrites the text of each of the objects, and replaces those that change. */
export function rewriteStoredSql(
  ddl: Ddl,
  objects: readonly CatalogObject[],
  rewrite: (object: CatalogObject, sql: string, form: SqlForm, target?: SqlType) => string,
): void {
  for (const object of objects) {
    let differs = false;
    const rewritten = mapStoredSql(ddl.catalog.get(object.oid)!, (sql, form, target) => {
      const text = rewrite(object, sql, form, target);
      differs ||= text !== sql;
      return text;
    });
    if (!differs) continue;
    ddl.put(rewritten);
    if (object.kind === "index") ddl.updateTable(object.table, () => ({}));
  }
}

/** After a schema, a function or the owner of a type has got another name or schema. `old` is from `before`. */
export function followRename(ddl: Ddl, before: Catalog, old: CatalogObject): void {
  const renamed = ddl.catalog.get(old.oid)!;
  function respell({ kind, names }: Mention): string[] | undefined {
    if (kind === "column" || names.length < 2) return undefined;
    const [schema, name] = names.slice(-2);
    if (old.kind === "schema") return schema === old.name ? [renamed.name, name] : undefined;
    const isIt =
      (kind === "function") === (old.kind === "function") &&
      name === old.name &&
      schema === schemaNameOf(before, old.parent);
    return isIt ? [schemaNameOf(ddl.catalog, renamed.parent)!, renamed.name] : undefined;
  }
  const suspects =
    old.kind === "schema"
      ? objectsInDatabase(ddl.catalog, ddl.databaseOid)
      : objectsNeeding(ddl.catalog, old.oid);
  rewriteStoredSql(ddl, suspects, (_object, sql, form) =>
    editSql(sql, form, (tree) => respelling(tree, respell)),
  );
}

/** After some of a schema's types and functions have moved to another. */
export function followMove(ddl: Ddl, from: string, to: string, hasMoved: (name: string) => boolean): void {
  const respell = ({ kind, names }: Mention): string[] | undefined =>
    kind !== "column" && names.at(-2) === from && hasMoved(names.at(-1)!) ? [to, names.at(-1)!] : undefined;
  rewriteStoredSql(ddl, objectsInDatabase(ddl.catalog, ddl.databaseOid), (_object, sql, form) =>
    editSql(sql, form, (tree) => respelling(tree, respell)),
  );
}
