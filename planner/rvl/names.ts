// Binds the names and parameters in an expression of RVL.
import type { Node } from "@pgsql/types";
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";
import { AGGREGATES } from "../parser/googlesql/calls.js";
import { parameterPathOf } from "../parser/googlesql/literals.js";
import { googleCall, googleName, NULL, pathNode, pathOf, stringNode } from "../parser/googlesql/nodes.js";
import { fieldsOf, forEachNode, startOf } from "../parser/nodes.js";
import { datatypeMismatch, groupingError } from "../resolver/errors.js";
import { sameName } from "../resolver/googlesql/structs.js";
import { comparisonIn, referenceTo, rewrite } from "./expressions.js";
import { argumentAt, requireArgument, stringIn, valueOf, type Arguments } from "./parameters.js";
import type { Column, Relation } from "./relation.js";

export interface Range {
  readonly name: string;
  readonly columns: readonly Column[];
}

/** A relation as FROM sees it. */
export interface Bound {
  readonly relation: Relation;
  /** What a star gives, and a name without a range may mean. */
  readonly columns: readonly Column[];
  readonly ranges: readonly Range[];
}

export type InSight = Pick<Bound, "columns" | "ranges">;

export interface Parameters {
  readonly args: Arguments;
  /** The dotted paths of those that a select list has alone. */
  readonly selected: ReadonlySet<string>;
  /** In a condition, one that was not given is NULL. */
  readonly areOptional?: boolean;
}

export function columnNamed(columns: readonly Column[], name: string, location?: number): Column | undefined {
  const [column, other] = columns.filter((each) => sameName(each.name, name));
  if (other)
    throw new SqlError(SqlState.ambiguousColumn, `column reference "${name}" is ambiguous`, { location });
  return column;
}

export const undefinedColumn = (name: string, location?: number): SqlError =>
  new SqlError(SqlState.undefinedColumn, `column "${name}" does not exist`, { location });

function findPath(
  [first, ...rest]: readonly string[],
  { columns, ranges }: InSight,
  location?: number,
): Node | undefined {
  const inRanges = ranges.filter(({ name }) => sameName(name, first)).flatMap((range) => range.columns);
  const qualified = rest.length > 0 ? columnNamed(inRanges, rest[0], location) : undefined;
  const column = qualified ?? columnNamed(columns, first, location);
  const fields = qualified ? rest.slice(1) : rest;
  return (
    column &&
    fields.reduce(
      (row, field) => googleCall("$field", [row, stringNode(field)], location),
      referenceTo(column),
    )
  );
}

function mentionsColumn(node: Node | undefined): boolean {
  let found = false;
  forEachNode(node, "ColumnRef", () => (found = true));
  return found;
}

/** The operands that can only sensibly be columns: what arithmetic works on, and what is compared with no column. */
function columnPlacesIn(node: Node): readonly (Node | undefined)[] {
  const call = fieldsOf(node, "FuncCall");
  if (/^\$(add|subtract|multiply|divide|negate)$/.test(googleName(call) ?? "")) return call!.args!;
  const test = comparisonIn(node);
  return test && !mentionsColumn(test.others) ? [test.subject] : [];
}

function refuseWhatRegroups(node: Node): void {
  if ("SubLink" in node)
    throw unsupported("a subquery within an expression of RVL", { location: node.SubLink.location });
  const call = fieldsOf(node, "FuncCall");
  if (call?.over) throw unsupported("a window function in RVL", { location: call.location });
  if (AGGREGATES.has(googleName(call) ?? ""))
    throw groupingError(
      "aggregate functions are not allowed in RVL",
      call!.location,
      'Write a measure as: value AS name [aggregation = "sum"].',
    );
}

/** The variables that a lambda or a WITH expression binds. */
function variablesIn(node: Node): Set<string> {
  const names = new Set<string>();
  forEachNode(node, "FuncCall", (call) => {
    const bound =
      googleName(call) === "$lambda"
        ? call.args!.slice(1)
        : googleName(call) === "$with"
          ? [call.args![1]]
          : [];
    for (const name of bound) names.add(fieldsOf(name, "A_Const")!.sval!.sval!);
  });
  return names;
}

export function bindExpression(
  expression: Node,
  inSight: InSight,
  { args, selected, areOptional }: Parameters,
): Node {
  const columnPlaces = new Set<Node | undefined>();
  const variables = variablesIn(expression);
  function bindPath(path: readonly string[], location: number | undefined): Node {
    if (variables.has(path[0].toLowerCase())) return pathNode(path, location);
    const found = findPath(path, inSight, location);
    if (!found) throw undefinedColumn(path.join("."), location);
    return found;
  }
  function bindParameter(node: Node, path: readonly string[]): Node {
    const location = startOf(node);
    const argument = areOptional ? argumentAt(args, path) : requireArgument(args, path, location);
    const mayBeColumn = !areOptional && (columnPlaces.has(node) || selected.has(path.join(".")));
    const name = mayBeColumn ? stringIn(argument) : undefined;
    const column = name === undefined ? undefined : findPath(name.split("."), inSight, location);
    return column ?? (argument === undefined ? NULL : valueOf(argument, path.join("."), mayBeColumn));
  }
  return rewrite(expression, (node) => {
    const path = pathOf(node);
    if (path) return bindPath(path, startOf(node));
    const parameter = parameterPathOf(node);
    if (parameter) return bindParameter(node, parameter);
    const name = columnNameIn(node, args);
    if (name !== undefined) return bindPath(name.split("."), startOf(node));
    refuseWhatRegroups(node);
    for (const place of columnPlacesIn(node)) columnPlaces.add(place);
    return undefined;
  });
}

/** For `COLUMN($parameter)`, which says that it is one. */
function columnNameIn(node: Node, args: Arguments): string | undefined {
  const call = fieldsOf(node, "FuncCall");
  const path =
    googleName(call) === "column" && call!.args!.length === 1 ? parameterPathOf(call!.args![0]) : undefined;
  return path && requireName(args, path, call!.location);
}

export function requireName(args: Arguments, path: readonly string[], location?: number): string {
  const name = stringIn(requireArgument(args, path, location));
  if (name === undefined) throw datatypeMismatch(`parameter $${path.join(".")} must be a name`, location);
  return name;
}
