// Whole statements of RVL: a query with the steps before it, and the definition of a view template.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { optionNode } from "../googlesql/ddl/options.js";
import { Lexer } from "../googlesql/lexer.js";
import { parameterPathOf } from "../googlesql/literals.js";
import { listNode, typeNamed, type GoogleSqlStatement } from "../googlesql/nodes.js";
import { Reader } from "../googlesql/reader.js";
import { forEachObject, nameNode } from "../nodes.js";
import { readRelationName } from "../spanner-clauses.js";
import { atAssignment, readBlock, readRelation, readStep } from "./relations.js";
import {
  RVL_LANGUAGE,
  type Item,
  type RelationSyntax,
  type RvlSelect,
  type Step,
  type TemplateSyntax,
} from "./syntax.js";

/** A query of no table, or of a function such as `spandrel.view`, has no measures and is left to GoogleSQL. */
export function atRvlQuery(reader: Reader): boolean {
  if (atAssignment(reader)) return true;
  if (!["select", "with", "("].includes(reader.peek()!)) return false;
  let readsTable = false;
  for (let offset = 0; ![undefined, ";"].includes(reader.peek(offset)); offset++) {
    if (reader.peek(offset) !== "from" && reader.peek(offset) !== "join") continue;
    if (reader.peek(offset + 1) === "spandrel" && reader.peek(offset + 4) === "(") return false;
    readsTable = true;
  }
  return readsTable;
}

/** `a = …; b = …; query` is one statement. Without the query, its result is the last step. */
export function readRvlQuery(reader: Reader): Node {
  reader.isRvl = true;
  const steps: Step[] = [];
  let result: RelationSyntax | undefined;
  while (!result && atAssignment(reader)) {
    steps.push(readStep(reader));
    const { position } = reader;
    if (reader.accept(";") && atRvlQuery(reader)) continue;
    reader.position = position;
    result = steps.pop()!.relation;
  }
  const rvl: RelationSyntax = { kind: "steps", steps, result: result ?? readRelation(reader) };
  const select: RvlSelect & GoogleSqlStatement = {
    rvl,
    isGoogleSql: !reader.foldsAliases,
    foldsNames: reader.foldsAliases,
  };
  return { SelectStmt: select };
}

function readTemplate(reader: Reader): TemplateSyntax {
  reader.isRvl = true;
  let parameters: string[] = [];
  if (!reader.accept("<>") && !reader.accept("<", ">") && reader.accept("<")) {
    parameters = reader.list(() => reader.identifier());
    reader.expect(">");
  }
  const body = readBlock(reader);
  const selected = new Set<string>();
  forEachObject(body, ({ items = [] }: { items?: readonly Item[] }) => {
    for (const item of items)
      if (item.kind === "value") selected.add(parameterPathOf(item.value)?.join(".") ?? "");
  });
  return { parameters, body, selected };
}

/** `<parameters> { … }`, as the catalog holds it. */
export function parseTemplate(text: string): TemplateSyntax {
  const reader = new Reader(new Lexer(text));
  const template = readTemplate(reader);
  if (reader.peek() !== undefined) throw reader.syntaxError();
  return template;
}

export function parseRvl(text: string): RelationSyntax {
  const reader = new Reader(new Lexer(text));
  const { rvl } = Object.values(readRvlQuery(reader))[0] as RvlSelect;
  reader.accept(";");
  if (reader.peek() !== undefined) throw new SqlError(SqlState.syntaxError, "expected one RVL query");
  return rvl!;
}

/** What every dialect reads as a statement about a view template. A view may also be called `template`. */
export const TEMPLATE_STATEMENT =
  /\b(?:create\s+(?:or\s+replace\s+)?|drop\s+)view\s+template\s+(?!(?:as|with|sql|cascade|restrict)\b)[\w`]/i;

const atTemplateName = (reader: Reader, offset: number): boolean =>
  (reader.atIdentifier(offset) && !["sql", "cascade", "restrict"].includes(reader.peek(offset)!)) ||
  reader.peek(offset) === "if";

function readName(reader: Reader): Node[] {
  const { schemaname, relname } = readRelationName(reader);
  return [...(schemaname ? [schemaname] : []), relname!].map(nameNode);
}

/** Undefined for any other statement. The paper's `view name {…}` and `main name {…}` create one too. */
export function readTemplateStatement(reader: Reader): Node | undefined {
  const words = (head: string): boolean =>
    atTemplateName(reader, head.split(" ").length) && reader.accept(...head.split(" "));
  if (reader.at("drop", "view", "template") && words("drop view template")) {
    const missing_ok = reader.accept("if", "exists");
    const objects = [{ ObjectWithArgs: { objname: readName(reader) } }];
    const behavior =
      reader.acceptOneOf("cascade", "restrict") === "cascade" ? "DROP_CASCADE" : "DROP_RESTRICT";
    return { DropStmt: { removeType: "OBJECT_FUNCTION", objects, missing_ok, behavior } };
  }
  const head = ["create or replace view template", "create view template", "view", "main"].find((each) =>
    reader.at(...each.split(" ")),
  );
  if (!head || !words(head)) return undefined;
  const funcname = readName(reader);
  const { start } = reader.token();
  readTemplate(reader);
  const body = reader.lexer.text.slice(start, reader.token(-1).start + 1);
  return {
    CreateFunctionStmt: {
      replace: head.includes("replace"),
      funcname,
      returnType: { ...typeNamed("record"), setof: true },
      options: [
        optionNode("language", RVL_LANGUAGE),
        { DefElem: { defname: "as", arg: listNode([nameNode(body)]) } },
      ],
    },
  };
}
