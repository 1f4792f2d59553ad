// Types that exist for the catalogs' sake.
import { defineCast } from "../../../sql/core/cast.js";
import { defineComparisons } from "../../../sql/core/comparison.js";
import { unsupported } from "../../../sql/core/errors.js";
import { defineType, type Ordering, type SqlType } from "../../../sql/core/type.js";
import { operator, pure } from "../../../sql/functions/declare.js";
import { arrayOf, makeArray, type SqlArray } from "../../../sql/types/array.js";
import { bool } from "../../../sql/types/boolean.js";
import { int2, int4, oid } from "../../../sql/types/integer.js";
import { plainText, text, textOrdering } from "../../../sql/types/text.js";
import { xid8 } from "../../../sql/types/transaction-ids.js";

/** An array that is cast to a vector keeps its bounds, which do not count when vectors are compared. */
function withoutBounds(ordering: Ordering<SqlArray>): Ordering<SqlArray> {
  const plain = ({ elements }: SqlArray): SqlArray => makeArray(elements, 0);
  const encodeKey = (vector: SqlArray): string => ordering.encodeKey(plain(vector));
  return {
    compare: (left, right) => ordering.compare(plain(left), plain(right)),
    encodeKey,
    hashKey: encodeKey,
  };
}

/** An array whose subscripts start at 0, written with spaces. */
function vectorType(
  name: string,
  typeOid: number,
  arrayOid: number,
  element: SqlType<number>,
): SqlType<SqlArray> {
  const array = arrayOf(element);
  const { category, representation, receive, send } = array;
  const type = defineType<SqlArray>({
    oid: typeOid,
    arrayOid,
    name,
    category,
    representation,
    element,
    ordering: withoutBounds(array.ordering!),
    receive,
    send,
    parse: (input, environment) =>
      vectorOf((input.match(/\S+/g) ?? []).map((item) => element.parse(item, environment))),
    format: ({ elements }) => (elements as readonly number[]).join(" "),
  });
  defineCast({ from: type, to: array, context: "implicit" });
  return type;
}

export const vectorOf = (elements: readonly number[]): SqlArray => makeArray(elements, 0);

export const int2vector = vectorType("int2vector", 22, 1006, int2);
export const oidvector = vectorType("oidvector", 30, 1013, oid);
defineComparisons("oidvector", bool, oidvector);

/** The declaration of a type whose values are OIDs, or numbers like them. */
export const LIKE_OID = {
  category: "N",
  length: 4,
  representation: "integer",
  ordering: oid.ordering,
  parse: oid.parse,
  format: oid.format,
  receive: oid.receive,
  send: oid.send,
} as const;

export const xid = defineType<number>({ ...LIKE_OID, oid: 28, arrayOid: 1011, name: "xid", category: "U" });
defineComparisons("xid", bool, xid);
// No row ever needs freezing.
pure("age", [xid], int4, () => 0);
operator("=", "xideqint4", [xid, int4], bool, (id, number) => id === number >>> 0);
operator("<>", "xidneqint4", [xid, int4], bool, (id, number) => id !== number >>> 0);
defineCast({ from: xid8, to: xid, context: "explicit", run: (id) => Number(BigInt.asUintN(32, BigInt(id))) });

/** Held as the text that `formatAcl` gives. */
export const aclitem = defineType<string>({
  ...plainText,
  oid: 1033,
  arrayOid: 1034,
  name: "aclitem",
  category: "U",
  ordering: textOrdering,
});

function refuseNodeTree(): never {
  throw unsupported("input of type pg_node_tree");
}

/** Holds what `pg_get_expr` prints from: see `printing/node-tree.ts`. */
export const pgNodeTree = defineType<string>({
  ...plainText,
  oid: 194,
  arrayOid: 0,
  name: "pg_node_tree",
  category: "Z",
  ordering: textOrdering,
  parse: refuseNodeTree,
  receive: refuseNodeTree,
});
defineCast({ from: pgNodeTree, to: text, context: "implicit" });
