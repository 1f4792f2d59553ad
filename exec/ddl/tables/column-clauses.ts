// Sorts out what follows a column's type: how it gets its value, and constraints, which become the table's.
import type { ColumnDef, Constraint, ConstrType, TypeName } from "@pgsql/types";
import { listOf, nameNode, namesOf } from "../../../planner/parser/nodes.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";

export interface ColumnClauses {
  readonly name: string;
  readonly typeName: TypeName;
  readonly serial: boolean;
  /** DEFAULT, GENERATED … AS IDENTITY or GENERATED … AS (…). */
  readonly value?: Constraint;
  /** As if they were written after the columns. */
  readonly constraints: readonly Constraint[];
}

const SERIAL_TYPES = new Map([
  ["smallserial", "int2"],
  ["serial2", "int2"],
  ["serial", "int4"],
  ["serial4", "int4"],
  ["bigserial", "int8"],
  ["serial8", "int8"],
]);

const ATTRIBUTES: Partial<Record<ConstrType, Partial<Constraint>>> = {
  CONSTR_ATTR_DEFERRABLE: { deferrable: true },
  CONSTR_ATTR_NOT_DEFERRABLE: { deferrable: false },
  CONSTR_ATTR_DEFERRED: { initdeferred: true },
  CONSTR_ATTR_IMMEDIATE: { initdeferred: false },
  CONSTR_ATTR_ENFORCED: { is_enforced: true },
  CONSTR_ATTR_NOT_ENFORCED: { is_enforced: false },
};

const VALUE_CLAUSES: Partial<Record<ConstrType, string>> = {
  CONSTR_DEFAULT: "default",
  CONSTR_IDENTITY: "identity",
  CONSTR_GENERATED: "generation expression",
};

const syntaxError = (message: string, { location }: Constraint): SqlError =>
  new SqlError(SqlState.syntaxError, message, { location });

/** The grammar gives DEFERRABLE and its kin as constraints of their own, after the one that they qualify. */
export function mergeAttributes(nodes: readonly Constraint[]): Constraint[] {
  const merged: Constraint[] = [];
  for (const node of nodes) {
    const attribute = ATTRIBUTES[node.contype!];
    if (!attribute) {
      merged.push({ ...node });
      continue;
    }
    const target = merged.at(-1);
    const kinds = "is_enforced" in attribute ? /CHECK|FOREIGN/ : /PRIMARY|UNIQUE|FOREIGN/;
    if (!target || !kinds.test(target.contype!)) throw syntaxError("misplaced constraint attribute", node);
    if (Object.keys(attribute).some((key) => key !== "is_enforced" && key in target))
      throw syntaxError("multiple DEFERRABLE or INITIALLY clauses not allowed", node);
    Object.assign(target, attribute);
    if (target.initdeferred && target.deferrable === false)
      throw syntaxError("constraint declared INITIALLY DEFERRED must be DEFERRABLE", node);
  }
  return merged.map((node) => (node.initdeferred ? { ...node, deferrable: true } : node));
}

function serialBase({ names, arrayBounds, location }: TypeName): string | undefined {
  const base = names?.length === 1 ? SERIAL_TYPES.get(namesOf(names)[0]) : undefined;
  if (base && arrayBounds)
    throw new SqlError(SqlState.featureNotSupported, "array of serial is not implemented", { location });
  return base;
}

export function columnClauses(column: ColumnDef, tableName: string): ColumnClauses {
  const name = column.colname!;
  const where = `for column "${name}" of table "${tableName}"`;
  const base = serialBase(column.typeName!);
  const clauses = mergeAttributes(listOf(column.constraints, "Constraint"));
  const values = clauses.filter(({ contype }) => VALUE_CLAUSES[contype!]);
  if (values.length > (base ? 0 : 1)) {
    const kinds = [...(base ? ["default"] : []), ...values.map(({ contype }) => VALUE_CLAUSES[contype!])];
    const conflict =
      kinds[0] === kinds[1] ? `multiple ${kinds[0]} values` : `both ${kinds[0]} and ${kinds[1]}`;
    throw syntaxError(`${conflict} specified ${where}`, values.at(-1)!);
  }
  const constraints = clauses.filter(
    (clause) => !values.includes(clause) && clause.contype !== "CONSTR_NULL",
  );
  if (base || values[0]?.contype === "CONSTR_IDENTITY") constraints.push({ contype: "CONSTR_NOTNULL" });
  const nullable = clauses.find(({ contype }) => contype === "CONSTR_NULL");
  if (
    nullable &&
    constraints.some(({ contype }) => contype === "CONSTR_NOTNULL" || contype === "CONSTR_PRIMARY")
  )
    throw syntaxError(`conflicting NULL/NOT NULL declarations ${where}`, nullable);
  return {
    name,
    typeName: base ? { ...column.typeName, names: ["pg_catalog", base].map(nameNode) } : column.typeName!,
    serial: base !== undefined,
    value: values[0],
    constraints: constraints.map((constraint) => ({
      ...constraint,
      keys: [nameNode(name)],
      fk_attrs: [nameNode(name)],
    })),
  };
}
