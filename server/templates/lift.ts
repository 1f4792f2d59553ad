// Turns literals into parameters, where that cannot change what a statement means.
//
// A literal is lifted only from a list of places known to be safe: an operand of a comparison or of arithmetic in
// WHERE, and a value that is assigned to a column. Everywhere else the resolver may look at it (ORDER BY 1, a type's
// length, an expression that must match GROUP BY), so it stays, and its value becomes part of the template's identity.
import type { A_Const, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, listOf, namesOf } from "../../planner/parser/nodes.js";
import type { Literal } from "./scanner.js";

const OPERATORS = new Set(["=", "<>", "<", "<=", ">", ">=", "+", "-", "*"]);
const LIST_TESTS = new Set(["AEXPR_IN", "AEXPR_BETWEEN", "AEXPR_NOT_BETWEEN"]);

const isConstant = (node: Node | undefined): boolean => fieldsOf(node, "A_Const") !== undefined;

/** The constants in an expression that a parameter can stand for. */
function constantsIn(node: Node | undefined): Node[] {
  if (isConstant(node)) return [node!];
  const logic = fieldsOf(node, "BoolExpr");
  if (logic) return logic.args!.flatMap(constantsIn);
  const { kind, name, lexpr, rexpr } = fieldsOf(node, "A_Expr") ?? {};
  if (!lexpr) return [];
  if (LIST_TESTS.has(kind!)) return isConstant(lexpr) ? [] : itemsOf(rexpr).flatMap(constantsIn);
  // Between two constants, neither would tell the other's type.
  if (
    kind !== "AEXPR_OP" ||
    !OPERATORS.has(namesOf(name).join(".")) ||
    (isConstant(lexpr) && isConstant(rexpr))
  )
    return [];
  return [lexpr, rexpr].flatMap(constantsIn);
}

function liftablePlaces(statement: Node): (Node | undefined)[] {
  const update = fieldsOf(statement, "UpdateStmt");
  if (update) return [...listOf(update.targetList, "ResTarget").map(({ val }) => val), update.whereClause];
  const values = fieldsOf(fieldsOf(statement, "InsertStmt")?.selectStmt, "SelectStmt");
  if (values?.sortClause || values?.limitCount || values?.limitOffset || values?.withClause) return [];
  if (values) return values.valuesLists?.flatMap(itemsOf) ?? [];
  return [(fieldsOf(statement, "SelectStmt") ?? fieldsOf(statement, "DeleteStmt"))?.whereClause];
}

/** Whether the parser read the same value as the scanner. It does not where it joins strings or folds a sign. */
function agrees({ ival, fval, sval }: A_Const, { kind, value }: Literal): boolean {
  if (kind === "string") return sval !== undefined && (sval.sval ?? "") === value;
  return ival ? (ival.ival ?? 0) === Number(value) : fval?.fval === value;
}

export interface LiftedStatement {
  readonly node: Node;
  /** For each parameter, the index of its literal. */
  readonly lifted: readonly number[];
}

/** `statement` was parsed from `text`, and is left as it is. */
export function liftLiterals(statement: Node, text: string, literals: readonly Literal[]): LiftedStatement {
  const node = structuredClone(statement);
  const byLocation = new Map(
    literals.map(({ start }, index) => [Buffer.byteLength(text.slice(0, start)), index]),
  );
  const lifted: number[] = [];
  for (const place of liftablePlaces(node).flatMap(constantsIn)) {
    const constant = fieldsOf(place, "A_Const")!;
    const index = byLocation.get(constant.location!);
    // The parser folds a minus that the scanner left out into the constant, which then begins before the literal.
    if (index === undefined || !agrees(constant, literals[index])) continue;
    Reflect.deleteProperty(place, "A_Const");
    Object.assign(place, { ParamRef: { number: lifted.push(index) } });
  }
  return { node, lifted };
}
