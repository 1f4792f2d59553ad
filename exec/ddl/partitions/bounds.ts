// FOR VALUES: evaluates a new partition's bound, and checks it against its siblings'.
import type { Node, PartitionBoundSpec } from "@pgsql/types";
import { fieldsOf, namesOf } from "../../../planner/parser/nodes.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { partitionsOf, type PartitionBound, type RangeLimit } from "../../../sql/catalog/partitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Field, SqlType } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { boundsOverlap, compareLimits } from "../../../sql/partitions/bounds.js";
import type { Task } from "../../../sql/tasks/task.js";
import { storedType } from "../../../sql/types/fixed.js";
import type { Ddl } from "../context.js";
import { storeExpression } from "../expressions.js";
import { evaluate } from "../rows.js";
import { invalidDefinition, invalidTable, keyFields } from "./keys.js";

const RANKS = new Map([
  ["minvalue", -1],
  ["maxvalue", 1],
]);

const valueOf = (ddl: Ddl, node: Node, field: Field): Task<Value> =>
  evaluate(ddl, storeExpression(ddl, node, "default", undefined, field).sql, field);

function* rangeEnd(ddl: Ddl, nodes: readonly Node[], fields: readonly Field[]): Task<RangeLimit[]> {
  const limits: RangeLimit[] = [];
  for (const [part, node] of nodes.entries()) {
    const rank = RANKS.get(namesOf(fieldsOf(node, "ColumnRef")?.fields).join(".")) ?? 0;
    const value = rank === 0 ? yield* valueOf(ddl, node, fields[part]) : null;
    if (rank === 0 && value === null) throw invalidDefinition("cannot specify NULL in range bound");
    const previous = limits.at(-1)?.rank;
    if (previous && previous !== rank) {
      const word = previous < 0 ? "MINVALUE" : "MAXVALUE";
      throw new SqlError(SqlState.datatypeMismatch, `every bound following ${word} must also be ${word}`);
    }
    limits.push({ rank, value });
  }
  return limits;
}

export function checkBoundKind(parent: TableDefinition, spec: PartitionBoundSpec): void {
  const { strategy } = parent.partitioning!;
  if (spec.is_default && strategy === "hash")
    throw invalidTable("a hash-partitioned table may not have a default partition");
  if (!spec.is_default && spec.strategy !== strategy[0])
    throw invalidTable(`invalid bound specification for a ${strategy} partition`);
}

function* boundOf(
  ddl: Ddl,
  parent: TableDefinition,
  spec: PartitionBoundSpec,
  fields: readonly Field[],
): Task<PartitionBound> {
  const { strategy } = parent.partitioning!;
  checkBoundKind(parent, spec);
  if (spec.is_default) return { kind: "default" };
  if (strategy === "range") {
    const miscounted = Object.entries({ FROM: spec.lowerdatums!, TO: spec.upperdatums! }).find(
      ([, nodes]) => nodes.length !== fields.length,
    );
    if (miscounted)
      throw invalidTable(`${miscounted[0]} must specify exactly one value per partitioning column`);
    const from = yield* rangeEnd(ddl, spec.lowerdatums!, fields);
    return { kind: "range", from, to: yield* rangeEnd(ddl, spec.upperdatums!, fields) };
  }
  if (strategy === "list") {
    const values: Value[] = [];
    for (const node of spec.listdatums!) values.push(yield* valueOf(ddl, node, fields[0]));
    return { kind: "list", values: [...new Set(values)] };
  }
  const { modulus = 0, remainder = 0 } = spec;
  if (modulus <= 0)
    throw invalidTable("modulus for hash partition must be an integer value greater than zero");
  if (remainder >= modulus) throw invalidTable("remainder for hash partition must be less than modulus");
  return { kind: "hash", modulus, remainder };
}

function checkAgainst(
  sibling: TableDefinition,
  name: string,
  bound: PartitionBound,
  types: readonly SqlType[],
): void {
  const other = sibling.partitionOf!.bound;
  if (
    bound.kind === "hash" &&
    other.kind === "hash" &&
    bound.modulus % other.modulus !== 0 &&
    other.modulus % bound.modulus !== 0
  ) {
    throw invalidDefinition(
      "every hash partition modulus must be a factor of the next larger modulus",
      `The new modulus ${bound.modulus} does not fit with ${other.modulus}, the modulus of existing partition "${sibling.name}".`,
    );
  }
  if (!boundsOverlap(types, bound, other)) return;
  const complaint = bound.kind === "default" ? "conflicts with existing default" : "would overlap";
  throw invalidDefinition(`partition "${name}" ${complaint} partition "${sibling.name}"`);
}

export function* newBound(
  ddl: Ddl,
  parent: TableDefinition,
  name: string,
  spec: PartitionBoundSpec,
): Task<PartitionBound> {
  const fields = keyFields(ddl, parent);
  const types = fields.map(storedType);
  const bound = yield* boundOf(ddl, parent, spec, fields);
  if (bound.kind === "range" && compareLimits(types, bound.from, bound.to) >= 0) {
    throw invalidDefinition(`empty range bound specified for partition "${name}"`);
  }
  for (const sibling of partitionsOf(ddl.catalog, parent)) checkAgainst(sibling, name, bound, types);
  return bound;
}
