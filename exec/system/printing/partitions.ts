// Partition keys, bounds and constraints as SQL.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { TableDefinition } from "../../../sql/catalog/definitions.js";
import { quoteIdentifier, quoteString } from "../../../sql/catalog/identifiers.js";
import {
  partitionParentOf,
  partitionsOf,
  type PartitionBound,
  type RangeLimit,
} from "../../../sql/catalog/partitions.js";
import { columnWithId } from "../../../sql/catalog/tables.js";
import type { Value } from "../../../sql/core/value.js";
import { storedType } from "../../../sql/types/fixed.js";
import { keyFields } from "../../ddl/partitions/keys.js";
import { printExpression } from "./stored-sql.js";

function keysOf(scope: ResolveContext, table: TableDefinition): string[] {
  return table.partitioning!.keys.map((source) => {
    if ("columnId" in source) return quoteIdentifier(columnWithId(table, source.columnId).name);
    const sql = printExpression(scope, source.sql, { subject: table, pretty: false });
    return /^[\w."]+\(.*\)$/s.test(sql) ? sql : `(${sql})`;
  });
}

export function printPartitionKey(scope: ResolveContext, table: TableDefinition): string {
  return `${table.partitioning!.strategy.toUpperCase()} (${keysOf(scope, table).join(", ")})`;
}

type Literal = (value: Value, part: number) => string;

function literalsFor(scope: ResolveContext, parent: TableDefinition): Literal {
  const types = keyFields({ scope }, parent).map(storedType);
  return (value, part) => {
    if (value === null) return "NULL";
    if (typeof value === "boolean") return String(value);
    const { name } = types[part];
    const text = types[part].format(value, scope.environment);
    const isBare = name === "int4" ? !text.startsWith("-") : name === "numeric" && /^\d+\.\d+$/.test(text);
    return isBare ? text : quoteString(text);
  };
}

export function printBound(scope: ResolveContext, partition: TableDefinition): string {
  const { bound } = partition.partitionOf!;
  if (bound.kind === "default") return "DEFAULT";
  if (bound.kind === "hash")
    return `FOR VALUES WITH (modulus ${bound.modulus}, remainder ${bound.remainder})`;
  const literal = literalsFor(scope, partitionParentOf(scope.catalog, partition)!);
  if (bound.kind === "list")
    return `FOR VALUES IN (${bound.values.map((value) => literal(value, 0)).join(", ")})`;
  const end = (limits: readonly RangeLimit[]): string =>
    limits
      .map(({ rank, value }, part) =>
        rank === 0 ? literal(value, part) : rank < 0 ? "MINVALUE" : "MAXVALUE",
      )
      .join(", ");
  return `FOR VALUES FROM (${end(bound.from)}) TO (${end(bound.to)})`;
}

/** The columns before a MINVALUE or MAXVALUE decide, and that says whether a key that equals them is inside. */
function rangeTest(
  keys: readonly string[],
  limits: readonly RangeLimit[],
  side: ">" | "<",
  literal: Literal,
): string[] {
  const values = limits.filter(({ rank }) => rank === 0).map(({ value }, part) => literal(value, part));
  if (values.length === 0) return [];
  const endsHigh = limits.at(-1)!.rank > 0;
  const operator = (side === ">") === endsHigh ? side : `${side}=`;
  return [`(${keys.slice(0, values.length).join(", ")}) ${operator} (${values.join(", ")})`];
}

function boundTest(scope: ResolveContext, parent: TableDefinition, bound: PartitionBound): string {
  const [keys, literal] = [keysOf(scope, parent), literalsFor(scope, parent)];
  switch (bound.kind) {
    case "hash":
      return `satisfies_hash_partition('${parent.oid}'::oid, ${bound.modulus}, ${bound.remainder}, ${keys.join(", ")})`;
    case "range": {
      const limits = [
        ...rangeTest(keys, bound.from, ">", literal),
        ...rangeTest(keys, bound.to, "<", literal),
      ];
      return [...keys.map((key) => `${key} IS NOT NULL`), ...limits].join(" AND ");
    }
    case "list": {
      const values = bound.values.filter((value) => value !== null).map((value) => literal(value, 0));
      const listed = values.length > 0 ? [`${keys[0]} IN (${values.join(", ")})`] : [];
      if (bound.values.includes(null)) return `(${[`${keys[0]} IS NULL`, ...listed].join(" OR ")})`;
      return `${keys[0]} IS NOT NULL AND ${listed[0]}`;
    }
    case "default": {
      const others = partitionsOf(scope.catalog, parent)
        .map(({ partitionOf }) => partitionOf!.bound)
        .filter((other) => other !== bound);
      return others.length === 0
        ? ""
        : `NOT (${others.map((other) => `(${boundTest(scope, parent, other)})`).join(" OR ")})`;
    }
  }
}

function constraintTests(scope: ResolveContext, table: TableDefinition): string[] {
  const parent = partitionParentOf(scope.catalog, table);
  return parent
    ? [...constraintTests(scope, parent), boundTest(scope, parent, table.partitionOf!.bound)]
    : [];
}

/** Undefined if it takes every row. */
export function printPartitionConstraint(scope: ResolveContext, table: TableDefinition): string | undefined {
  const sql = constraintTests(scope, table).filter(Boolean).join(" AND ");
  return sql ? printExpression(scope, sql, { subject: table, pretty: false }) : undefined;
}
