// One SELECT, from its list to its windows.
import type { GroupingSetKind, Node, SelectStmt } from "@pgsql/types";
import { fieldsOf, sameSyntax } from "../nodes.js";
import { readHint } from "../spanner-clauses.js";
import { readWindow } from "./calls.js";
import { readExpression, readExpressions } from "./expressions.js";
import { readFrom } from "./from.js";
import {
  bareNumber,
  castNode,
  googleCall,
  integerNode,
  NULL,
  selectOf,
  starNode,
  stringNode,
  targetNode,
  typeNamed,
} from "./nodes.js";
import { implicitAlias } from "./primaries.js";
import type { WrittenQuery } from "./query.js";
import type { Reader, SelectAlias } from "./reader.js";

export const ANONYMOUS = "?column?";

export interface SelectItem extends Omit<SelectAlias, "namesRange"> {
  readonly value: Node;
  readonly alias?: string;
  readonly isStar?: boolean;
}

export function readSelect(reader: Reader): WrittenQuery {
  reader.expect("select");
  readHint(reader);
  const isDistinct = reader.acceptOneOf("all", "distinct") === "distinct";
  const rowsAre = reader.accept("as") ? reader.acceptOneOf("struct", "value") : undefined;
  if (!rowsAre && reader.peek(-1) === "as") throw reader.syntaxError();
  const { location } = reader;
  const items = readSelectList(reader);
  if (rowsAre === "value" && items.length > 1)
    throw reader.refusal("SELECT AS VALUE must have exactly one column", location);
  const rangeNames = new Set<string>();
  const fromClause = reader.accept("from") ? [readFrom(reader, rangeNames)] : undefined;
  const whereClause = reader.accept("where") ? readExpression(reader) : undefined;
  const aliases = aliasesOf(items, rangeNames);
  const select = selectOf({
    distinctClause: isDistinct ? [{} as Node] : undefined,
    targetList: items.map((item) => asTarget(item, rowsAre === "struct")),
    fromClause,
    whereClause,
    ...reader.withAliases(aliases, () => readGrouping(reader, items)),
    windowClause: reader.accept("window") ? reader.list(() => readNamedWindow(reader)) : undefined,
  });
  return { select, rowsAre, aliases };
}

export function readSelectList(reader: Reader): SelectItem[] {
  const items = [readSelectItem(reader)];
  while (reader.accept(",") && !reader.at("from") && !reader.at(")") && !reader.atStatementEnd)
    items.push(readSelectItem(reader));
  return items;
}

function readSelectItem(reader: Reader): SelectItem {
  const before = { tokens: reader.tokenCount, aggregates: reader.aggregateCount };
  const { location } = reader;
  const written = reader.accept("*") ? undefined : readExpression(reader);
  const tokenCount = reader.tokenCount - before.tokens;
  const hasAggregate = reader.aggregateCount > before.aggregates;
  if (!written || reader.accept(".", "*"))
    return { value: readStar(reader, written, location), isStar: true, tokenCount, hasAggregate };
  const alias = readAlias(reader) ?? implicitAlias(written);
  return {
    value: written,
    alias: reader.foldsAliases ? alias?.toLowerCase() : alias,
    tokenCount,
    hasAggregate,
  };
}

/** As it was written. */
export function readAlias(reader: Reader): string | undefined {
  return reader.accept("as") || reader.atIdentifier() ? reader.identifier() : undefined;
}

/** After `*` or `row.*`. */
function readStar(reader: Reader, row: Node | undefined, location: number): Node {
  const changes: Node[] = [];
  if (reader.at("except", "(")) {
    reader.position++;
    changes.push(...reader.parenthesized(() => reader.list(() => stringNode(reader.name()))));
  }
  if (reader.accept("replace")) {
    const readReplacement = (): Node => {
      const arg = readExpression(reader);
      reader.accept("as");
      return { NamedArgExpr: { arg, location: reader.location, name: reader.name() } };
    };
    changes.push(...reader.parenthesized(() => reader.list(readReplacement)));
  }
  if (!row && changes.length === 0) return starNode(location);
  return googleCall("$star", [row ?? NULL, ...changes], location);
}

/** A call gives its function's name to its column, as in PostgreSQL, since drivers look results up by name. */
export function asTarget({ value, alias, isStar }: SelectItem, isField = false): Node {
  if (isStar) return targetNode(value);
  const call = fieldsOf(value, "FuncCall");
  const called = fieldsOf(call?.funcname?.at(-1), "String")?.sval;
  return targetNode(value, alias ?? (called && !isField && !called.startsWith("$") ? called : ANONYMOUS));
}

function aliasesOf(items: readonly SelectItem[], rangeNames: ReadonlySet<string>): Map<string, SelectAlias> {
  const aliases = new Map<string, SelectAlias>();
  for (const item of items) {
    const name = item.alias?.toLowerCase();
    if (name === undefined) continue;
    const earlier = aliases.get(name);
    const isAmbiguous = earlier && !sameSyntax(earlier.value, item.value);
    aliases.set(name, {
      ...item,
      value: isAmbiguous ? undefined : item.value,
      namesRange: rangeNames.has(name),
    });
  }
  return aliases;
}

/** A written integer is a position in the select list. A constant that an alias stands for is only a value. */
export function asKey(key: Node, aliased: ReadonlySet<Node | undefined>): Node {
  if (aliased.has(key))
    return "A_Const" in key ? castNode(key, typeNamed(key.A_Const.boolval ? "bool" : "text")) : key;
  return "TypeCast" in key ? bareNumber(key) : key;
}

function readGrouping(reader: Reader, items: readonly SelectItem[]): SelectStmt {
  const groupClause = reader.accept("group") ? readGroupBy(reader, items) : undefined;
  return { groupClause, havingClause: reader.accept("having") ? readExpression(reader) : undefined };
}

function readGroupBy(reader: Reader, items: readonly SelectItem[]): Node[] {
  readHint(reader);
  reader.expect("by");
  const values = new Set(items.map(({ value }) => value));
  if (reader.accept("all")) return everyKey(items, reader);
  const set = (kind: GroupingSetKind, content?: Node[]): Node => ({ GroupingSet: { kind, content } });
  const key = (): Node => asKey(readExpression(reader), values);
  function keyList(): Node {
    if (!reader.at("(")) return key();
    const args = reader.parenthesized(() => readExpressions(reader));
    return args.length === 1 ? args[0] : { RowExpr: { args, row_format: "COERCE_IMPLICIT_CAST" } };
  }
  function element(plain: () => Node): Node {
    const listed = (read: () => Node): Node[] =>
      reader.nested(() => reader.parenthesized(() => reader.list(read)));
    if (reader.accept("(", ")")) return set("GROUPING_SET_EMPTY");
    if (reader.accept("rollup")) return set("GROUPING_SET_ROLLUP", listed(keyList));
    if (reader.accept("cube")) return set("GROUPING_SET_CUBE", listed(keyList));
    if (reader.accept("grouping", "sets"))
      return set(
        "GROUPING_SET_SETS",
        listed(() => element(keyList)),
      );
    return plain();
  }
  return reader.list(() => element(key));
}

/** GROUP BY ALL */
function everyKey(items: readonly SelectItem[], reader: Reader): Node[] {
  if (items.some(({ isStar }) => isStar)) throw reader.refusal("GROUP BY ALL cannot be used with a star");
  const keys = items.flatMap(({ hasAggregate }, index) => (hasAggregate ? [] : integerNode(index + 1)));
  return keys.length > 0 ? keys : [{ GroupingSet: { kind: "GROUPING_SET_EMPTY" } }];
}

function readNamedWindow(reader: Reader): Node {
  const name = reader.name();
  reader.expect("as");
  const window = readWindow(reader);
  return { WindowDef: { ...window, refname: window.refname ?? window.name, name } };
}
