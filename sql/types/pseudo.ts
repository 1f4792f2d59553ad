// Pseudo-types stand in signatures and for literals that have no type yet. No column has one.
import { SqlError, SqlState } from "../core/errors.js";
import { defineType, type SqlType } from "../core/type.js";
import { plainText, textOrdering } from "./text.js";

function pseudoType(oid: number, name: string, length: number, displayName = name): SqlType {
  const refuse = (verb: string) => (): never => {
    throw new SqlError(SqlState.featureNotSupported, `cannot ${verb} a value of type ${name}`);
  };
  return defineType({
    oid,
    arrayOid: 0,
    name,
    displayName,
    category: "P",
    length,
    representation: "object",
    parse: refuse("accept"),
    format: refuse("display"),
    receive: refuse("accept"),
    send: refuse("display"),
  });
}

/** A quoted literal, or a NULL, until its context gives it a type. */
export const unknown = defineType<string>({
  ...plainText,
  oid: 705,
  arrayOid: 0,
  name: "unknown",
  category: "X",
  length: -2,
  ordering: textOrdering,
});

export const cstring = defineType<string>({
  ...plainText,
  oid: 2275,
  arrayOid: 1263,
  name: "cstring",
  category: "P",
  length: -2,
});

/** Its one value is the empty string. */
export const voidType = defineType<string>({
  ...plainText,
  oid: 2278,
  arrayOid: 0,
  name: "void",
  category: "P",
  length: 4,
  parse: () => "",
});

export const any = pseudoType(2276, "any", 4, '"any"');
export const anyelement = pseudoType(2283, "anyelement", 4);
export const anynonarray = pseudoType(2776, "anynonarray", 4);
export const anyarray = pseudoType(2277, "anyarray", -1);
export const anyenum = pseudoType(3500, "anyenum", 4);
export const anyrange = pseudoType(3831, "anyrange", -1);
export const anymultirange = pseudoType(4537, "anymultirange", -1);
export const anycompatible = pseudoType(5077, "anycompatible", 4);
export const anycompatiblearray = pseudoType(5078, "anycompatiblearray", -1);
export const anycompatiblenonarray = pseudoType(5079, "anycompatiblenonarray", 4);
export const anycompatiblerange = pseudoType(5080, "anycompatiblerange", -1);
export const internal = pseudoType(2281, "internal", 8);
export const trigger = pseudoType(2279, "trigger", 4);
