// The clauses of Spanner's DDL and its hints. They mean the same in both dialects, and are read only here.
import type { Node, RangeVar } from "@pgsql/types";
import { unsupported } from "../../sql/core/errors.js";
import { nameNode } from "./nodes.js";
import type {
  Interleave,
  RowDeletionPolicy,
  SpannerAlteration,
  SpannerAlterTableCmd,
  SpannerConstraint,
} from "./spanner-nodes.js";
import type { TokenCursor } from "./token-cursor.js";

export function readRelationName(tokens: TokenCursor): RangeVar {
  const { location } = tokens;
  const first = tokens.name();
  const names = tokens.accept(".") ? { schemaname: first, relname: tokens.name() } : { relname: first };
  return { ...names, inh: true, relpersistence: "p", location };
}

/** `afterDirection` is called just after each ASC or DESC. */
export function readPrimaryKey(tokens: TokenCursor, afterDirection?: () => void): SpannerConstraint {
  const { location } = tokens;
  const keys: Node[] = [];
  const descending: boolean[] = [];
  tokens.expect("primary", "key", "(");
  if (tokens.at(")")) throw unsupported("a primary key without columns", { location });
  do {
    keys.push(nameNode(tokens.name()));
    descending.push(tokens.at("desc"));
    if (tokens.acceptOneOf("asc", "desc")) afterDirection?.();
  } while (tokens.accept(",") && !tokens.at(")"));
  tokens.expect(")");
  return { contype: "CONSTR_PRIMARY", keys, descending, location };
}

export function readOnDelete(tokens: TokenCursor): NonNullable<Interleave["onDelete"]> {
  if (!tokens.accept("on", "delete")) return "noAction";
  if (tokens.accept("cascade")) return "cascade";
  tokens.expect("no", "action");
  return "noAction";
}

export function readInterleave(tokens: TokenCursor, owner: "table" | "index"): Interleave | undefined {
  if (!tokens.accept(",", "interleave", "in") && !tokens.accept("interleave", "in")) return undefined;
  const namesParent = [undefined, ";", ",", "."].includes(tokens.peek(1)); // A table may be called "parent".
  const checked = owner === "table" && !namesParent && tokens.accept("parent");
  const parent = readRelationName(tokens);
  return checked ? { parent, onDelete: readOnDelete(tokens) } : { parent };
}

/** `ROW DELETION POLICY (OLDER_THAN(c, INTERVAL 30 DAY))`, or `TTL INTERVAL '30 days' ON c`. */
export function readRowDeletionPolicy(tokens: TokenCursor): RowDeletionPolicy | undefined {
  function days(spelling: RegExp): number {
    const digits = spelling.exec(tokens.peekWhole() ?? "")?.[1];
    if (digits === undefined) throw tokens.syntaxError();
    tokens.position++;
    return Number(digits);
  }
  if (tokens.accept("ttl", "interval")) {
    const age = days(/^'(\d{1,7}) *days?'$/);
    tokens.expect("on");
    return { column: tokens.name(), days: age };
  }
  if (!tokens.accept(",", "row", "deletion") && !tokens.accept("row", "deletion")) return undefined;
  tokens.expect("policy", "(", "older_than", "(");
  const column = tokens.name();
  tokens.expect(",", "interval");
  const policy = { column, days: days(/^(\d{1,7})$/) };
  tokens.expect("day", ")", ")");
  return policy;
}

/** An action of ALTER TABLE, if one that only Spanner has is next. */
export function readSpannerAlteration(tokens: TokenCursor): SpannerAlterTableCmd | undefined {
  const command = (alteration: SpannerAlteration): SpannerAlterTableCmd => ({
    subtype: "AT_GenericOptions",
    alteration,
  });
  if (tokens.accept("drop", "row", "deletion", "policy")) return command({ kind: "drop" });
  const verb = tokens.peek();
  const subject = `${tokens.peek(1)} ${tokens.peek(2)}`;
  const isPolicy =
    subject === "row deletion" || (subject === "ttl interval" && tokens.peek(3)?.startsWith("'"));
  const isPlacement = verb === "set" && (subject === "on delete" || subject === "interleave in");
  if (!isPlacement && !(isPolicy && (verb === "add" || verb === "replace" || verb === "alter")))
    return undefined;
  tokens.position++;
  if (isPolicy)
    return command({ kind: verb === "add" ? verb : "replace", policy: readRowDeletionPolicy(tokens) });
  return command({
    kind: "interleave",
    ...(readInterleave(tokens, "table") ?? { onDelete: readOnDelete(tokens) }),
  });
}

/** `name = value, …` up to a brace or the end. Gives the index that FORCE_INDEX names; all else only tunes. */
export function readHintList(tokens: TokenCursor): string | undefined {
  let forcedIndex: string | undefined;
  while (!tokens.atStatementEnd && !tokens.at("}")) {
    if (tokens.accept("force_index", "=")) forcedIndex = readRelationName(tokens).relname;
    else tokens.position++;
  }
  return forcedIndex;
}

/** `@{…}`, if that is next. */
export function readHint(tokens: TokenCursor): string | undefined {
  if (!tokens.accept("@", "{")) return undefined;
  const forcedIndex = readHintList(tokens);
  tokens.expect("}");
  return forcedIndex;
}
