// A registered .proto is kept as a function in a language of its own, whose body is the text. So it is owned, copied
// and dumped as functions are. Its messages and enums are types in its schema, which come and go with it.
import type { SqlType } from "../core/type.js";
import { sqlNameOf } from "../protobuf/schema.js";
import type { Catalog } from "./catalog.js";
import type { CatalogObject, FunctionDefinition, TypeDefinition } from "./definitions.js";
import { typeOf } from "./user-types.js";

export const PROTO_LANGUAGE = "proto";

export const isBundle = (object: CatalogObject | undefined): boolean =>
  object?.kind === "function" && object.language === PROTO_LANGUAGE;

export const bundleNamed = (catalog: Catalog, schema: number, name: string): FunctionDefinition | undefined =>
  catalog.functionsNamed(schema, name).find(isBundle);

export const typesOfBundle = (catalog: Catalog, { oid, parent }: CatalogObject): TypeDefinition[] =>
  catalog.list("type", parent).filter(({ bundle }) => bundle === oid);

export function protoTypeNamed(catalog: Catalog, schema: number, fullName: string): SqlType | undefined {
  const definition = catalog.find("type", schema, sqlNameOf(fullName));
  return definition?.bundle === undefined ? undefined : typeOf(definition);
}
