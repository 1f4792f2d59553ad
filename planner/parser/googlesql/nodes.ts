// The tree that GoogleSQL is read into: PostgreSQL's, in which whatever GoogleSQL means differently is a call of a
// function in one reserved schema. So the resolver has no mode, and the catalog can keep it all as PostgreSQL's text.
import type {
  ColumnRef,
  FuncCall,
  InferClause,
  JoinExpr,
  Node,
  ResTarget,
  SelectStmt,
  TypeName,
} from "@pgsql/types";
import { GOOGLESQL_SCHEMA } from "../../../sql/googlesql/declare.js";
import { fieldsOf, nameNode, namesOf } from "../nodes.js";

/** `a.b.c`, of which only the resolver can tell where the column ends and its fields begin. */
export interface Path extends ColumnRef {
  /** The parts as they were written. They match in any case, but for the keys of JSON. */
  written?: readonly string[];
}

/** A column that is written to. Its name matches in any case, and it takes only what GoogleSQL coerces. */
export interface GoogleSqlTarget extends ResTarget {
  isGoogleSql?: boolean;
}

export interface GoogleSqlJoin extends JoinExpr {
  /** The names in USING match in any case. */
  caseless?: boolean;
}

export interface GoogleSqlInferClause extends InferClause {
  /** INSERT OR UPDATE and OR IGNORE look for a conflict on the primary key. */
  isPrimaryKey?: boolean;
  /** `conname` may name a unique index that is no constraint. */
  isAnyIndex?: boolean;
}

/** On a whole query or DML statement, whose results are then shown as GoogleSQL's are. */
export interface GoogleSqlStatement {
  isGoogleSql?: boolean;
}

export const STAR: Node = { A_Star: {} };
export const NULL: Node = { A_Const: { isnull: true } };

/** Without a location it is not one of the text's literals, and never becomes a parameter. */
export const stringNode = (value: string, location?: number): Node => ({
  A_Const: { sval: { sval: value }, location },
});
export const integerNode = (value: number): Node => ({ A_Const: { ival: { ival: value } } });
export const booleanNode = (value: boolean): Node => ({ A_Const: { boolval: { boolval: value } } });
export const listNode = (items: Node[]): Node => ({ List: { items } });
export const starNode = (location?: number): Node => ({ ColumnRef: { fields: [STAR], location } });
export const targetNode = (val: Node, name?: string): Node => ({ ResTarget: { name, val } });
export const notNode = (arg: Node, location?: number): Node => ({
  BoolExpr: { boolop: "NOT_EXPR", args: [arg], location },
});

export const typeNamed = (name: string, ...modifiers: number[]): TypeName => ({
  names: [nameNode("pg_catalog"), nameNode(name)],
  typmods: modifiers.length > 0 ? modifiers.map(integerNode) : undefined,
  typemod: -1,
});

export const arrayType = (element: TypeName): TypeName => ({
  ...element,
  arrayBounds: [{ Integer: { ival: -1 } }],
});

export const castNode = (arg: Node, typeName: TypeName, location?: number): Node => ({
  TypeCast: { arg, typeName, location },
});

export function googleCall(name: string, args: Node[], location?: number, more: FuncCall = {}): Node {
  const funcname = [nameNode(GOOGLESQL_SCHEMA), nameNode(name)];
  return { FuncCall: { funcname, args, funcformat: "COERCE_EXPLICIT_CALL", location, ...more } };
}

/** The name that follows the reserved schema, if the call has that. */
export function googleName({ funcname = [] }: FuncCall = {}): string | undefined {
  const [schema, name] = funcname.length === 2 ? namesOf(funcname) : [];
  return schema === GOOGLESQL_SCHEMA ? name : undefined;
}

export function pathNode(written: readonly string[], location?: number): Node {
  const path: Path = { fields: written.map((part) => nameNode(part.toLowerCase())), written, location };
  return { ColumnRef: path };
}

export const pathOf = (node: Node): readonly string[] | undefined =>
  (fieldsOf(node, "ColumnRef") as Path | undefined)?.written;

export const selectOf = (fields: SelectStmt): SelectStmt => ({
  limitOption: "LIMIT_OPTION_DEFAULT",
  op: "SETOP_NONE",
  ...fields,
});

export const subselectNode = (query: SelectStmt, aliasname?: string): Node => ({
  RangeSubselect: { subquery: { SelectStmt: query }, alias: aliasname ? { aliasname } : undefined },
});

/** A number as PostgreSQL types it, for the places where it takes its type from what it meets. */
export function bareNumber(node: Node): Node {
  const call = fieldsOf(node, "FuncCall");
  const inner = googleName(call) === "$literal" ? call!.args![0] : fieldsOf(node, "TypeCast")?.arg;
  const { ival, fval } = fieldsOf(inner, "A_Const") ?? {};
  return (ival ?? fval) ? inner! : node;
}
