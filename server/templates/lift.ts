// Turns literals into parameters, where that cannot change what a statement means.
//
// A literal is lifted only from a place where it is a plain value. Elsewhere the resolver may look at it (ORDER BY 1,
// a type's length, a window's frame, the predicate that picks an index for ON CONFLICT), so it stays.
import type { A_Const, Node } from "@pgsql/types";
import { fieldsOf, forEachNode, kindOf, type NodeKind } from "../../planner/parser/nodes.js";
import type { Literal } from "./scanner.js";

/** For each kind of node that is looked into, the fields that hold values or lead to them. A dot passes through an unwrapped node. */
const VALUE_FIELDS = new Map<NodeKind, readonly string[]>([
  [
    "SelectStmt",
    [
      "targetList",
      "fromClause",
      "whereClause",
      "havingClause",
      "valuesLists",
      "limitCount",
      "limitOffset",
      "withClause.ctes",
    ],
  ],
  [
    "InsertStmt",
    ["selectStmt", "onConflictClause.targetList", "onConflictClause.whereClause", "withClause.ctes"],
  ],
  ["UpdateStmt", ["targetList", "fromClause", "whereClause", "withClause.ctes"]],
  ["DeleteStmt", ["usingClause", "whereClause", "withClause.ctes"]],
  ["CommonTableExpr", ["ctequery"]],
  ["RangeSubselect", ["subquery"]],
  ["RangeFunction", ["functions"]],
  ["JoinExpr", ["larg", "rarg", "quals"]],
  ["SubLink", ["testexpr", "subselect"]],
  ["List", ["items"]],
  ["ResTarget", ["val"]],
  ["A_Expr", ["lexpr", "rexpr"]],
  ["A_ArrayExpr", ["elements"]],
  ["BoolExpr", ["args"]],
  ["CaseExpr", ["args", "defresult"]],
  ["CaseWhen", ["expr", "result"]],
  ["CoalesceExpr", ["args"]],
  ["FuncCall", ["args"]],
  ["MinMaxExpr", ["args"]],
  ["NamedArgExpr", ["arg"]],
  ["RowExpr", ["args"]],
  ["TypeCast", ["arg"]],
]);

function nodesAt(fields: unknown, path: string): Node[] {
  const value = path
    .split(".")
    .reduce((object, name) => (object as Record<string, unknown> | undefined)?.[name], fields);
  return value === undefined ? [] : ([value].flat() as Node[]);
}

function valueConstants(statement: Node): Node[] {
  // Under ROLLUP, whether an expression is spelled as in GROUP BY decides its value.
  let hasGroupingSets = false;
  forEachNode(statement, "GroupingSet", () => (hasGroupingSets = true));
  const constants: Node[] = [];
  const pending = hasGroupingSets ? [] : [statement];
  for (const node of pending) {
    const kind = kindOf(node);
    if (kind === "A_Const") constants.push(node);
    for (const path of VALUE_FIELDS.get(kind) ?? []) pending.push(...nodesAt(fieldsOf(node, kind), path));
  }
  return constants;
}

/** Whether the parser read the same value as the scanner. It does not where it joins strings. */
function agrees({ ival, fval, sval }: A_Const, { kind, value }: Literal): boolean {
  if (kind === "string") return sval !== undefined && (sval.sval ?? "") === value;
  return ival ? (ival.ival ?? 0) === Number(value) : fval?.fval === value;
}

/** The nodes of the literals that may be lifted, by their index in `literals`. `statement` is one of `text`'s. */
export function liftableLiterals(
  statement: Node,
  text: string,
  literals: readonly Literal[],
): Map<number, Node> {
  const byLocation = new Map<number, number>();
  let location = 0;
  for (const [index, { start }] of literals.entries()) {
    location += Buffer.byteLength(text.slice(literals[index - 1]?.start ?? 0, start));
    byLocation.set(location, index);
  }
  const liftable = new Map<number, Node>();
  for (const node of valueConstants(statement)) {
    const constant = fieldsOf(node, "A_Const")!;
    // A constant into which the parser folded a minus that the scanner left out begins before its literal.
    const index = byLocation.get(constant.location!);
    if (index !== undefined && agrees(constant, literals[index])) liftable.set(index, node);
  }
  return liftable;
}

export interface LiftedStatement {
  readonly node: Node;
  /** For each parameter, the index of its literal. */
  readonly lifted: readonly number[];
}

/** Lifts those of `wanted` that may be. `statement` is left as it is. */
export function liftLiterals(
  statement: Node,
  text: string,
  literals: readonly Literal[],
  wanted: (index: number) => boolean,
): LiftedStatement {
  const node = structuredClone(statement);
  const lifted: number[] = [];
  for (const [index, place] of liftableLiterals(node, text, literals)) {
    if (!wanted(index)) continue;
    Reflect.deleteProperty(place, "A_Const");
    Object.assign(place, { ParamRef: { number: lifted.push(index) } });
  }
  return { node, lifted };
}
