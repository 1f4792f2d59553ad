// Spanner's DDL. Statements that it spells as PostgreSQL does, such as DROP and GRANT, are left to that grammar.
import type { Node } from "@pgsql/types";
import { unsupported } from "../../../../sql/core/errors.js";
import { readChangeStreamStatement } from "../../change-streams.js";
import { readRelationName } from "../../spanner-clauses.js";
import { nameNode } from "../../nodes.js";
import { readBundleStatement } from "../../proto-bundles.js";
import { readQuery } from "../query.js";
import type { Reader } from "../reader.js";
import { withTypedResults } from "../statements.js";
import { readAlterTable, renameTable } from "./alter-table.js";
import { checkSequenceKind, optionNode, readOptions, readSequenceClauses } from "./options.js";
import { readCreateIndex, readCreateTable, readExisting } from "./tables.js";

const MISSING_OBJECTS = [
  "search index",
  "vector index",
  "property graph",
  "model",
  "locality group",
  "placement",
];

function readCreateView(reader: Reader, replace: boolean): Node {
  const view = readRelationName(reader);
  const aliases = reader.at("(")
    ? reader.parenthesized(() => reader.list(() => nameNode(reader.name())))
    : undefined;
  const security = reader.accept("sql", "security") ? reader.acceptOneOf("invoker", "definer") : "definer";
  if (!security) throw reader.syntaxError();
  reader.expect("as");
  reader.foldsAliases = true;
  const query = withTypedResults(readQuery(reader));
  const options = security === "invoker" ? [optionNode("security_invoker", "true")] : undefined;
  return { ViewStmt: { view, aliases, query, replace, options, withCheckOption: "NO_CHECK_OPTION" } };
}

function readCreate(reader: Reader, replace: boolean): Node | undefined {
  if (reader.accept("view")) return readCreateView(reader, replace);
  if (replace) return undefined;
  if (["unique", "null_filtered", "index"].includes(reader.peek()!)) return readCreateIndex(reader);
  if (reader.accept("sequence")) {
    const if_not_exists = reader.accept("if", "not", "exists");
    return {
      CreateSeqStmt: {
        if_not_exists,
        sequence: readRelationName(reader),
        options: readSequenceClauses(reader, "start"),
      },
    };
  }
  const isTemporary = reader.acceptOneOf("temp", "temporary") !== undefined;
  return reader.accept("table") ? readCreateTable(reader, isTemporary) : undefined;
}

function readAlter(reader: Reader): Node | undefined {
  const kind = reader.acceptOneOf("table", "sequence", "database", "index");
  if (kind === "table") return readAlterTable(reader);
  if (!kind || !reader.atIdentifier()) return undefined;
  const name = readExisting(reader);
  if (kind === "sequence") {
    const isSpanner =
      reader.at("set", "options") ||
      reader.at("restart", "counter") ||
      [0, 1].some((offset) => reader.peek(offset) === "skip");
    return isSpanner
      ? { AlterSeqStmt: { sequence: name, options: readSequenceClauses(reader, "restart") } }
      : undefined;
  }
  if (kind === "index" && reader.peek(1) === "stored")
    throw unsupported("changing the stored columns of an index", {
      hint: "Create a new index, and drop this one.",
    });
  if (kind === "index" || !reader.at("set", "options")) return undefined;
  reader.position++;
  checkSequenceKind(readOptions(reader, "default_sequence_kind").get("default_sequence_kind"));
  return { AlterDatabaseStmt: { dbname: name.relname } };
}

/** Undefined if the statement is for PostgreSQL's grammar. */
export function readDdl(reader: Reader): Node | undefined {
  const { location } = reader;
  if (reader.at("graph")) throw unsupported("a graph query", { location });
  if (reader.accept("rename", "table")) {
    const relation = readExisting(reader);
    reader.expect("to");
    return renameTable(relation, reader);
  }
  const aboutStream = readChangeStreamStatement(reader, () => reader.take().value.toLowerCase());
  if (aboutStream) return aboutStream;
  const aboutBundle = readBundleStatement(reader, () => reader.take("string").value);
  if (aboutBundle) return aboutBundle;
  const verb = reader.acceptOneOf("create", "alter", "drop");
  if (!verb) return undefined;
  const replace = verb === "create" && reader.accept("or", "replace");
  const missing = MISSING_OBJECTS.find((object) => reader.at(...object.split(" ")));
  if (missing) throw unsupported(`${verb} ${missing}`.toUpperCase(), { location });
  return verb === "create" ? readCreate(reader, replace) : verb === "alter" ? readAlter(reader) : undefined;
}

/**
 * The statement's text for PostgreSQL's grammar, in which everything keeps its place: with its quotes around names, and
 * without the ROLE and VIEW of Spanner's GRANT. Undefined if the statement is not one that Spanner has.
 */
export function inPostgresSpelling(reader: Reader): string | undefined {
  const isGrant = reader.at("grant") || reader.at("revoke");
  if (
    !isGrant &&
    !reader.at("drop") &&
    !(reader.at("create") && ["schema", "role", "database"].includes(reader.peek(1)!))
  )
    return undefined;
  let text = "";
  const origin = reader.location;
  for (let length = 0; !reader.atStatementEnd; reader.position++) {
    const { kind, key, text: written, value, location } = reader.token();
    const isExtra =
      isGrant &&
      /^((grant|revoke|to|from) role|on view)$/.test(`${reader.token(-1)?.key} ${key}`) &&
      reader.atIdentifier(1);
    const spelling =
      kind === "quoted" ? `"${value.toLowerCase().replaceAll('"', '""')}"` : isExtra ? "" : written;
    const piece = " ".repeat(Math.max(0, location - origin - length)) + spelling;
    text += piece;
    length += Buffer.byteLength(piece);
  }
  return text;
}
