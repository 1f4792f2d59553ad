// A column's definition, in CREATE TABLE and ALTER TABLE.
import type { Constraint, Node, TypeName } from "@pgsql/types";
import { unsupported } from "../../../../sql/core/errors.js";
import { NUMERIC_PRECISION, NUMERIC_SCALE } from "../../../../sql/googlesql/numbers.js";
import { truncateName } from "../../../../sql/types/text.js";
import { nameNode, namesOf } from "../../nodes.js";
import type { SpannerColumnDef } from "../../spanner-nodes.js";
import { readExpression } from "../expressions.js";
import {
  arrayType,
  bareNumber,
  googleCall,
  integerNode,
  notNode,
  pathNode,
  stringNode,
  typeNamed,
} from "../nodes.js";
import type { Reader } from "../reader.js";
import { readType, type WrittenType } from "../types.js";
import { optionNode, readOptions, readSequenceClauses, type Options } from "./options.js";

export interface WrittenColumn {
  readonly definition: SpannerColumnDef;
  readonly type: WrittenType;
  readonly constraints: readonly Constraint[];
  readonly options: Options;
}

export const COLUMN_OPTIONS = ["allow_commit_timestamp", "aggregation"];
export const VALID: Constraint = { is_enforced: true, initially_valid: true };

function columnType(type: WrittenType, location: number): TypeName {
  if (type.kind === "struct") throw unsupported("a column of STRUCT", { location });
  if (type.kind === "array") return arrayType(columnType(type.element, location));
  const name = namesOf(type.name.names).at(-1);
  if (name === "numeric") return typeNamed(name, NUMERIC_PRECISION, NUMERIC_SCALE);
  return name === "text" && type.length !== undefined ? typeNamed("varchar", type.length) : type.name;
}

export const lengthCheckName = (column: string): string => truncateName(`length_of_${column}`);

const lengthIs = (symbol: string, measure: string, of: string, length: number): Node => ({
  A_Expr: {
    kind: "AEXPR_OP",
    name: [nameNode(symbol)],
    lexpr: {
      FuncCall: { funcname: [nameNode(measure)], args: [pathNode([of])], funcformat: "COERCE_EXPLICIT_CALL" },
    },
    rexpr: integerNode(length),
  },
});

/** The lengths that PostgreSQL's types cannot say, which are those of BYTES and of a vector. */
function readLengthTest(reader: Reader, column: string, type: WrittenType): Node | undefined {
  if (type.kind === "array" && reader.accept("(", "vector_length", "=>")) {
    const length = Number(reader.take("integer").value);
    reader.expect(")");
    return lengthIs("=", "cardinality", column, length);
  }
  const scalar = type.kind === "array" ? type.element : type;
  if (
    scalar.kind !== "scalar" ||
    scalar.length === undefined ||
    namesOf(scalar.name.names).at(-1) !== "bytea"
  )
    return undefined;
  if (scalar === type) return lengthIs("<=", "octet_length", column, scalar.length);
  const isTooLong = googleCall("$lambda", [
    lengthIs(">", "octet_length", "$element", scalar.length),
    stringNode("$element"),
  ]);
  return notNode(googleCall("array_includes", [pathNode([column]), isTooLong]));
}

/** A number that stands alone takes the column's type. */
export const readValueExpression = (reader: Reader): Node =>
  bareNumber(reader.parenthesized(() => readExpression(reader)));

function readClause(reader: Reader): Constraint | undefined {
  const { location } = reader;
  if (reader.accept("not", "null")) return { contype: "CONSTR_NOTNULL", ...VALID, location };
  if (reader.accept("primary", "key")) return { contype: "CONSTR_PRIMARY", location };
  if (reader.accept("default"))
    return { contype: "CONSTR_DEFAULT", raw_expr: readValueExpression(reader), location };
  if (reader.accept("as")) {
    const raw_expr = readValueExpression(reader);
    const generated_kind = reader.accept("stored") ? "s" : "v";
    return { contype: "CONSTR_GENERATED", raw_expr, generated_when: "a", generated_kind, location };
  }
  if (reader.at("hidden")) throw unsupported("a HIDDEN column", { location });
  if (reader.at("on", "update")) throw unsupported("ON UPDATE for a column", { location });
  if (!reader.accept("auto_increment") && !reader.accept("generated", "by", "default", "as", "identity"))
    return undefined;
  const readClauses = (): Node[] => readSequenceClauses(reader, "start");
  const options = reader.at("(") ? reader.parenthesized(readClauses) : [optionNode("bit_reversed")];
  return { contype: "CONSTR_IDENTITY", generated_when: "d", options, location };
}

export function readColumn(reader: Reader): WrittenColumn {
  const { location, value: spelling } = reader.token();
  const colname = reader.name();
  const type = readType(reader);
  const lengthTest = readLengthTest(reader, colname, type);
  const constraints: Constraint[] = [];
  for (let clause; (clause = readClause(reader));) constraints.push(clause);
  if (lengthTest)
    constraints.push({
      contype: "CONSTR_CHECK",
      conname: lengthCheckName(colname),
      raw_expr: lengthTest,
      ...VALID,
    });
  const options = readOptions(reader, ...COLUMN_OPTIONS);
  const definition: SpannerColumnDef = {
    colname,
    spelling: spelling === colname ? undefined : spelling,
    typeName: columnType(type, location),
    is_local: true,
    constraints: constraints.map((constraint) => ({ Constraint: constraint })),
    options: [...options].flatMap(([name, value]) => (value === undefined ? [] : optionNode(name, value))),
    location,
  };
  return { definition, type, constraints, options };
}
