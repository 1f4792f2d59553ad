// CREATE, ALTER and DROP PROTO BUNDLE, which both dialects read here, as statements about the function that keeps one.
import type { Node, ObjectType, RoleSpec } from "@pgsql/types";
import { PROTO_LANGUAGE } from "../../sql/catalog/proto-bundles.js";
import { unsupported } from "../../sql/core/errors.js";
import { listNode, typeNamed } from "./googlesql/nodes.js";
import { nameNode } from "./nodes.js";
import { readRelationName } from "./spanner-clauses.js";
import type { TokenCursor } from "./token-cursor.js";

export const OBJECT_PROTO_BUNDLE = "OBJECT_PROTO_BUNDLE" as ObjectType;

function readName(tokens: TokenCursor): Node[] {
  if (tokens.at("(") || tokens.at("insert", "(") || tokens.at("update", "(") || tokens.at("delete", "("))
    throw unsupported("a proto bundle that lists types", {
      location: tokens.location,
      hint: "Give the file itself: CREATE OR REPLACE PROTO BUNDLE name AS 'text'.",
    });
  const { schemaname, relname } = readRelationName(tokens);
  return [...(schemaname ? [schemaname] : []), relname!].map(nameNode);
}

function readCreation(tokens: TokenCursor, replace: boolean, readString: () => string): Node {
  const funcname = readName(tokens);
  tokens.expect("as");
  const options = [
    { DefElem: { defname: "language", arg: nameNode(PROTO_LANGUAGE) } },
    { DefElem: { defname: "as", arg: listNode([nameNode(readString())]) } },
  ];
  return { CreateFunctionStmt: { replace, funcname, returnType: typeNamed("void"), options } };
}

function readAlteration(tokens: TokenCursor): Node {
  const object = listNode(readName(tokens));
  tokens.expect("owner", "to");
  const newowner: RoleSpec = tokens.accept("current_user")
    ? { roletype: "ROLESPEC_CURRENT_USER" }
    : { roletype: "ROLESPEC_CSTRING", rolename: tokens.name() };
  return { AlterOwnerStmt: { objectType: OBJECT_PROTO_BUNDLE, object, newowner } };
}

function readDrop(tokens: TokenCursor): Node {
  const missing_ok = tokens.accept("if", "exists");
  const objects = tokens.list(() => listNode(readName(tokens)));
  const behavior = tokens.acceptOneOf("cascade", "restrict") === "cascade" ? "DROP_CASCADE" : "DROP_RESTRICT";
  return { DropStmt: { removeType: OBJECT_PROTO_BUNDLE, objects, missing_ok, behavior } };
}

/** Undefined, having read nothing, unless such a statement is next. */
export function readBundleStatement(tokens: TokenCursor, readString: () => string): Node | undefined {
  const verb = ["create", "create or replace", "alter", "drop"].find((words) =>
    tokens.accept(...words.split(" "), "proto", "bundle"),
  );
  if (!verb) return undefined;
  const node = verb.startsWith("create")
    ? readCreation(tokens, verb !== "create", readString)
    : (verb === "drop" ? readDrop : readAlteration)(tokens);
  if (!tokens.atStatementEnd) throw tokens.syntaxError();
  return node;
}
