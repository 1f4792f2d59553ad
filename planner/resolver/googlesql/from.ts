// UNNEST in FROM. Its alias means the element itself, and a STRUCT's fields are columns too.
import type { Node } from "@pgsql/types";
import type { TableFunction } from "../../../sql/core/function.js";
import { baseType } from "../../../sql/core/type.js";
import { int8 } from "../../../sql/types/integer.js";
import { googleName } from "../../parser/googlesql/nodes.js";
import { ANONYMOUS } from "../../parser/googlesql/select.js";
import { fieldsOf, itemsOf } from "../../parser/nodes.js";
import type { SpannerRangeVar } from "../../parser/spanner-nodes.js";
import { columnRef, type Column } from "../../plan/expr.js";
import type { Plan } from "../../plan/plan.js";
import { constant, plain } from "../build.js";
import { datatypeMismatch } from "../errors.js";
import { messageIn } from "../expressions/messages.js";
import { applyOperator } from "../expressions/operators.js";
import { fieldValues } from "../expressions/rows.js";
import type { FromItem, FromPlace } from "../from/from.js";
import { newRange, type Range, type Scope } from "../scope.js";
import { argumentsOf, findFunction, respell } from "./forms.js";
import { withArguments } from "./index.js";
import { nameIn, sameName } from "./structs.js";
import { asArray, typeNameOf } from "./types.js";

function elementRange(element: Column, name: string | undefined): Range {
  const value = columnRef(element);
  const { fields } = baseType(element.type);
  if (!fields) return newRange({ name, columns: [{ name: name ?? ANONYMOUS, value }], scalar: true });
  const columns = fieldValues(value).map((field, position) => ({
    name: fields[position].name || ANONYMOUS,
    value: field,
  }));
  return newRange({ name, columns, rowType: () => element.type, witness: value });
}

/** `a.b` is an array if `a` is in sight. */
function arrayPath(table: SpannerRangeVar | undefined, scope: Scope): Node | undefined {
  if (!table?.asArray) return undefined;
  const { first, source } = table.asArray;
  const hasName = ({ name, columns }: Range): boolean =>
    sameName(name, first) ||
    columns.some(
      (column) => sameName(column.name, first) && (column.value.type.fields ?? messageIn(column.value.type)),
    );
  if (!scope.outwards().some(({ ranges }) => ranges.some(hasName))) return undefined;
  respell(scope, table, source);
  return source;
}

/** Undefined for any other item. */
export function resolveUnnest(node: Node, place: FromPlace, outer: Scope): FromItem | undefined {
  if (!("RangeFunction" in node) && !(fieldsOf(node, "RangeVar") as SpannerRangeVar | undefined)?.asArray)
    return undefined;
  const scope = outer.seeing(place.lateral).in("fromFunction");
  const item = fieldsOf(arrayPath(fieldsOf(node, "RangeVar"), scope) ?? node, "RangeFunction");
  const syntax = fieldsOf(itemsOf(item?.functions?.[0])[0], "FuncCall");
  if (googleName(syntax) !== "$unnest") return undefined;
  const site = withArguments("unnest", syntax!, scope);
  const [given, ...names] = argumentsOf(site, 3);
  const [alias, offsetAlias] = names.map((name) => nameIn(name, site) || undefined);
  const array = asArray(given, scope);
  if (!array.type.element)
    throw datatypeMismatch(`UNNEST needs an array, not ${typeNameOf(array.type)}`, syntax!.location);

  const { fn, args, returns } = findFunction(site, "unnest", [array])!;
  const element = scope.state.newColumn(alias ?? "element", plain(returns));
  const ordinality = offsetAlias ? scope.state.newColumn("ordinality", plain(int8)) : undefined;
  const plan: Plan = {
    kind: "FunctionScan",
    calls: [{ fn: fn as TableFunction, args, columns: [element] }],
    ordinality,
  };
  const ranges = [elementRange(element, alias)];
  if (ordinality) {
    const value = applyOperator(["-"], columnRef(ordinality), constant(int8, 1), scope);
    ranges.push(newRange({ columns: [{ name: offsetAlias!, value }] }));
  }
  scope.level.ranges.push(...ranges);
  return { plan, ranges };
}
