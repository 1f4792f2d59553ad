// Operators, access methods and operator classes. An index needs only its types' orderings, so the
// classes here are derived from the indexes that exist, for tools that look up their names.
import { BUILT_IN_SCHEMAS } from "../../../sql/catalog/definitions.js";
import { INDEX_METHODS } from "../../../sql/catalog/index-methods.js";
import { crc32 } from "node:zlib";
import type { SqlType } from "../../../sql/core/type.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { builtInFunctions } from "../built-in-functions.js";
import { listedRelation } from "../relations.js";
import { catalogTable, type Fields } from "./define.js";
import { HEAP_METHOD } from "./oids.js";

function defaultClassName(type: SqlType): string {
  if (type.base) return defaultClassName(type.base.type);
  if (type.element) return "array_ops";
  const family = type.fields ? "record" : type.subtype ? "range" : type.category === "E" ? "enum" : type.name;
  return `${family === "varchar" ? "text" : family}_ops`;
}

/** Below the users' OIDs, or tools would take the classes for the user's own. */
const OID_SPAN = 16000;

export function operatorClassOf(
  method: string,
  type: SqlType,
  name = defaultClassName(type),
): Fields & { oid: number } {
  return {
    oid: 1 + (crc32(`${method}/${name}`) % OID_SPAN),
    opcmethod: INDEX_METHODS.get(method)!.oid,
    opcname: name,
    opcnamespace: BUILT_IN_SCHEMAS.pg_catalog,
    opcowner: SUPERUSER_OID,
    opcintype: type.oid,
    opcdefault: name === defaultClassName(type),
  };
}

catalogTable(
  2616,
  "pg_opclass",
  "oid, opcmethod oid, opcname, opcnamespace oid, opcowner oid, opcfamily oid, opcintype oid, opcdefault bool, opckeytype oid",
  (database) => {
    const ofIndexes = database.all("index").flatMap((index) => {
      const { columns } = listedRelation(database.catalog, index)!;
      return index.keys.map(({ operatorClass }, part) =>
        operatorClassOf(index.method, columns[part].type, operatorClass),
      );
    });
    const ofRanges = database
      .all("type")
      .flatMap(({ shape }) => (shape.kind === "range" ? [operatorClassOf("btree", shape.subtype)] : []));
    return [...new Map([...ofIndexes, ...ofRanges].map((row) => [row.oid, row])).values()];
  },
);

catalogTable(2601, "pg_am", "oid, amname, amhandler regproc, amtype char", () => [
  { oid: HEAP_METHOD, amname: "heap", amtype: "t" },
  ...[...INDEX_METHODS].map(([amname, { oid }]) => ({ oid, amname, amtype: "i" })),
]);

catalogTable(
  2617,
  "pg_operator",
  `oid, oprname, oprnamespace oid, oprowner oid, oprkind char, oprcanmerge bool, oprcanhash bool, oprleft oid,
  oprright oid, oprresult oid, oprcom oid, oprnegate oid, oprcode regproc, oprrest regproc, oprjoin regproc`,
  () =>
    builtInFunctions().flatMap(({ oid, fn }) => {
      if (fn?.kind !== "scalar" || !fn.operator || fn.schema !== "pg_catalog") return [];
      const [right, left] = fn.args.toReversed();
      return {
        oid,
        oprname: fn.operator,
        oprnamespace: BUILT_IN_SCHEMAS.pg_catalog,
        oprowner: SUPERUSER_OID,
        oprkind: left ? "b" : "l",
        oprcanmerge: fn.comparison === "=",
        oprcanhash: fn.comparison === "=",
        oprleft: left?.oid,
        oprright: right.oid,
        oprresult: fn.returns.oid,
        oprcode: oid,
      };
    }),
);
