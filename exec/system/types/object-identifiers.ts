// regclass and its kin: OIDs that are read and written as the names of what they identify.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { quoteIdentifier, quoteQualified } from "../../../sql/catalog/identifiers.js";
import { schemaNameOf } from "../../../sql/catalog/schemas.js";
import { typeWithOid } from "../../../sql/catalog/user-types.js";
import { formatType, functionSignature, relationName } from "../../../sql/catalog/visibility.js";
import { defineCast } from "../../../sql/core/cast.js";
import { DEFAULT_ENVIRONMENT } from "../../../sql/core/environment.js";
import { SqlError } from "../../../sql/core/errors.js";
import { scalar } from "../../../sql/core/function.js";
import { defineType, type SqlType } from "../../../sql/core/type.js";
import { int2, int4, int8, oid } from "../../../sql/types/integer.js";
import { text, varchar } from "../../../sql/types/text.js";
import { isAbsence } from "../../ddl/lookup.js";
import { builtInFunctionWithOid } from "../built-in-functions.js";
import { relationWithOid } from "../relations.js";
import { IN_SESSION, scopeOf } from "../scope.js";
import { LIKE_OID } from "./catalog-types.js";
import {
  functionOidNamed,
  functionOidWithSignature,
  functionsCalled,
  relationOidNamed,
  roleOidNamed,
  schemaOidNamed,
  typeNamed,
} from "./object-names.js";

interface Naming {
  find(scope: ResolveContext, name: string): number;
  /** Undefined if nothing has that OID, which is then shown as a number. */
  show(scope: ResolveContext, objectOid: number): string | undefined;
}

/** It converts to and from the integers just as `oid` does. */
function defineCasts(type: SqlType<number>): void {
  defineCast({ from: type, to: oid, context: "implicit" });
  defineCast({ from: oid, to: type, context: "implicit" });
  for (const from of [int2, int4])
    defineCast({ from, to: type, context: "implicit", run: (value) => value >>> 0 });
  defineCast({
    from: int8,
    to: type,
    context: "implicit",
    run: (value) => oid.parse(String(value), DEFAULT_ENVIRONMENT),
  });
  defineCast({ from: type, to: int4, context: "assignment", run: (value) => value | 0 });
  defineCast({ from: type, to: int8, context: "assignment" });
}

function identifierType(
  name: string,
  typeOid: number,
  arrayOid: number,
  { find, show }: Naming,
): SqlType<number> {
  const type = defineType<number>({
    ...LIKE_OID,
    oid: typeOid,
    arrayOid,
    name,
    textIo: "needsSession",
    parse(input, environment) {
      if (input === "-") return 0;
      return /^\d+$/.test(input) ? oid.parse(input, environment) : find(scopeOf(environment), input);
    },
    format: (value, environment) =>
      value === 0 ? "-" : (show(scopeOf(environment), value) ?? String(value)),
  });
  defineCasts(type);
  scalar({
    ...IN_SESSION,
    name: `to_${name}`,
    args: [text],
    returns: type,
    run(input) {
      try {
        return type.parse(input, this);
      } catch (error) {
        if (error instanceof SqlError && isAbsence(error)) return null;
        throw error;
      }
    },
  });
  return type;
}

export const regclass = identifierType("regclass", 2205, 2210, {
  find: relationOidNamed,
  show(scope, relationOid) {
    const relation = relationWithOid(scope.catalog, relationOid);
    return relation && relationName(scope, relation);
  },
});

for (const from of [text, varchar]) {
  defineCast({
    ...IN_SESSION,
    from,
    to: regclass,
    context: "implicit",
    run(name) {
      return relationOidNamed(scopeOf(this), name);
    },
  });
}

export const regtype = identifierType("regtype", 2206, 2211, {
  find: (scope, name) => typeNamed(scope, name).type.oid,
  show(scope, typeOid) {
    const type = typeWithOid(scope.catalog, typeOid);
    return type && formatType(scope, type);
  },
});

export const regproc = identifierType("regproc", 24, 1008, {
  find: functionOidNamed,
  show(scope, functionOid) {
    const own = scope.catalog.get(functionOid);
    const fn =
      own?.kind === "function"
        ? { name: own.name, schema: schemaNameOf(scope.catalog, own.parent)! }
        : builtInFunctionWithOid(functionOid);
    if (!fn) return undefined;
    const rivals = functionsCalled(scope, [fn.name]);
    return rivals.length === 1 && rivals[0].oid === functionOid
      ? quoteIdentifier(fn.name)
      : quoteQualified(fn.schema, fn.name);
  },
});

export const regprocedure = identifierType("regprocedure", 2202, 2207, {
  find: functionOidWithSignature,
  show(scope, functionOid) {
    const own = scope.catalog.get(functionOid);
    if (own?.kind === "function") return functionSignature(scope, own);
    const entry = builtInFunctionWithOid(functionOid);
    return (
      entry && `${quoteIdentifier(entry.name)}(${entry.args.map((type) => formatType(scope, type)).join()})`
    );
  },
});

defineCast({ from: regproc, to: regprocedure, context: "implicit" });
defineCast({ from: regprocedure, to: regproc, context: "implicit" });

identifierType("regnamespace", 4089, 4090, {
  find: schemaOidNamed,
  show({ catalog }, schemaOid) {
    const name = schemaNameOf(catalog, schemaOid);
    return name && quoteIdentifier(name);
  },
});

identifierType("regrole", 4096, 4097, {
  find: roleOidNamed,
  show({ catalog }, roleOid) {
    const role = catalog.get(roleOid);
    return role?.kind === "role" ? quoteIdentifier(role.name) : undefined;
  },
});
