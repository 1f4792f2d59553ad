// Registering a .proto, and replacing it with a later version.
//
// Invariant: a bundle's types are what its text and its imports' texts declare. Imports are bundles of the same schema.
import { dependencyClosure } from "../../../sql/catalog/cross-references.js";
import type { Catalog } from "../../../sql/catalog/catalog.js";
import type {
  CatalogObject,
  FunctionDefinition,
  TypeDefinition,
  TypeShape,
} from "../../../sql/catalog/definitions.js";
import { bundleNamed, isBundle, typesOfBundle } from "../../../sql/catalog/proto-bundles.js";
import { describeObject } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { ProtoFile } from "../../../sql/protobuf/proto-file.js";
import { checkEvolution, invalidProto } from "../../../sql/protobuf/rules.js";
import { schemaOf, sqlNameOf, type Declaration, type Declarations } from "../../../sql/protobuf/schema.js";
import { WELL_KNOWN_FILES } from "../../../sql/protobuf/well-known.js";
import type { Task } from "../../../sql/tasks/task.js";
import { truncateName } from "../../../sql/types/text.js";
import type { Ddl } from "../context.js";
import { dropObjects, lockDependents } from "../drop/cascade.js";
import { claimFunctionSignature } from "../functions.js";
import { isTemporarySchema } from "../naming.js";
import { putType } from "./create.js";
import { replaceProtoTypes } from "./proto-evolution.js";

/** Each message's type repeats all that it can hold. */
const MAX_SCHEMA_CHARACTERS = 32 * 2 ** 20;
const MAX_IMPORT_DEPTH = 100;

/** What the bundles of one version of the catalog declare. */
class Compilation {
  readonly #files = new Map<number, { own: Declaration[]; all: Declarations }>();

  constructor(private readonly catalog: Catalog) {}

  of(oid: number, depth = 0): { own: Declaration[]; all: Declarations } {
    if (depth > MAX_IMPORT_DEPTH)
      throw new SqlError(
        SqlState.programLimitExceeded,
        `imports can be nested at most ${MAX_IMPORT_DEPTH} deep`,
      );
    if (!this.#files.has(oid)) {
      const { body, dependencies } = this.catalog.expect("function", oid);
      const imported = new Map(dependencies.flatMap((other) => [...this.of(other, depth + 1).all]));
      const own = new ProtoFile(body).declarations(imported);
      this.#files.set(oid, {
        own,
        all: new Map([...imported, ...own.map((each) => [each.name, each] as const)]),
      });
    }
    return this.#files.get(oid)!;
  }
}

/** `import "a/b.proto"` means the bundle `"a/b.proto"`, or else `"a/b"`. A well-known file is registered on first use. */
function* importedBundle(ddl: Ddl, importer: FunctionDefinition, path: string): Task<number> {
  const names = [path, path.toLowerCase()].flatMap((name) => [name, name.replace(/\.proto$/, "")]);
  const [found] = names.flatMap(
    (name) => bundleNamed(ddl.catalog, importer.parent, truncateName(name)) ?? [],
  );
  if (found) return found.oid;
  const body = WELL_KNOWN_FILES.get(path);
  if (body === undefined)
    throw new SqlError(SqlState.undefinedObject, `imported proto bundle "${path}" does not exist`, {
      hint: "Create a proto bundle of that name in the same schema first. No file is read.",
    });
  const identity = { oid: yield* ddl.newId(), name: path, owner: ddl.userOid, comment: undefined };
  const bundle = { ...importer, ...identity, body };
  claimFunctionSignature(ddl, bundle);
  yield* defineBundle(ddl, bundle);
  return bundle.oid;
}

function* shapeOf(ddl: Ddl, declaration: Declaration, all: Declarations, old?: TypeShape): Task<TypeShape> {
  if (declaration.kind === "message")
    return { kind: "message", schema: JSON.stringify(schemaOf(declaration, all)) };
  const oids = new Map(old?.kind === "enum" ? old.labels.map(({ label, oid }) => [label, oid]) : []);
  const labels = [];
  for (const { name, number } of declaration.values.toSorted((left, right) => left.number - right.number))
    labels.push({ oid: oids.get(name) ?? (yield* ddl.newId()), label: name, rank: number });
  return { kind: "enum", labels };
}

interface Changes {
  readonly replaced: TypeDefinition[];
  readonly removed: TypeDefinition[];
}

/** Creates the types that are new, and notes what is to become of the others. */
function* compareTypes(
  ddl: Ddl,
  bundle: FunctionDefinition,
  compilation: Compilation,
  changes: Changes,
): Task {
  const { own, all } = compilation.of(bundle.oid);
  const existing = new Map(typesOfBundle(ddl.catalog, bundle).map((type) => [type.name, type]));
  let characters = 0;
  for (const declaration of own.filter((each) => !("isMapEntry" in each))) {
    const name = sqlNameOf(declaration.name);
    const old = existing.get(name);
    const shape = yield* shapeOf(ddl, declaration, all, old?.shape);
    characters += shape.kind === "message" ? shape.schema.length : 0;
    if (characters > MAX_SCHEMA_CHARACTERS)
      throw new SqlError(
        SqlState.programLimitExceeded,
        `proto bundle "${bundle.name}" has too many messages that hold each other`,
      );
    existing.delete(name);
    if (!old)
      yield* putType(ddl, { parent: bundle.parent, name }, shape, {
        owner: bundle.owner,
        bundle: bundle.oid,
      });
    else if (JSON.stringify(old.shape) !== JSON.stringify(shape)) changes.replaced.push({ ...old, shape });
  }
  changes.removed.push(...existing.values());
}

function requireUsageOfFields(ddl: Ddl, schema: number, declarations: readonly Declaration[]): void {
  for (const { typeName } of declarations.flatMap((each) => (each.kind === "message" ? each.fields : []))) {
    const type = typeName && ddl.catalog.find("type", schema, sqlNameOf(typeName));
    if (type) ddl.authority.require(type, "usage");
  }
}

/** Puts the bundle, in place of any that has its OID, and brings its types and its importers' up to date. */
export function* defineBundle(ddl: Ddl, bundle: FunctionDefinition): Task {
  if (bundle.parameters.length > 0 || bundle.isProcedure || bundle.returns.name !== "void")
    throw new SqlError(
      SqlState.invalidFunctionDefinition,
      "a proto bundle has no parameters, and returns void",
    );
  if (isTemporarySchema(ddl, bundle.parent)) throw unsupported("a temporary proto bundle");
  const before = ddl.catalog;
  const isNew = !before.get(bundle.oid);
  ddl.put(bundle);
  const affected = dependencyClosure(ddl.catalog, [bundle.oid], ({ object }) => isBundle(object));
  for (const oid of affected) yield* ddl.lock(oid);
  yield* lockDependents(ddl, affected);

  const dependencies: number[] = [];
  for (const path of new ProtoFile(bundle.body).imports) {
    dependencies.push(yield* importedBundle(ddl, bundle, path));
    if (affected.has(dependencies.at(-1)!)) throw invalidProto(`importing "${path}" would make a cycle`);
  }
  ddl.put({ ...bundle, dependencies });
  const [old, next] = [new Compilation(before), new Compilation(ddl.catalog)];
  const changes: Changes = { replaced: [], removed: [] };
  for (const oid of affected) {
    if (!isNew) checkEvolution(old.of(oid).own, next.of(oid).own);
    yield* compareTypes(ddl, ddl.catalog.expect("function", oid), next, changes);
  }
  requireUsageOfFields(ddl, bundle.parent, next.of(bundle.oid).own);
  yield* dropObjects(ddl, changes.removed, false);
  yield* replaceProtoTypes(ddl, changes.replaced);
}

/** Imports and fields find bundles and their types by name, and a type is what its bundle says. */
export function refuseIfFromBundle(ddl: Ddl, object: CatalogObject): void {
  if (isBundle(object)) throw unsupported("renaming or moving a proto bundle");
  if (object.kind !== "type" || object.bundle === undefined) return;
  const [type, bundle] = [object, ddl.catalog.get(object.bundle)!].map((each) =>
    describeObject(ddl.scope, each),
  );
  throw new SqlError(SqlState.wrongObjectType, `cannot alter ${type} because it is part of ${bundle}`, {
    hint: "Use CREATE OR REPLACE PROTO BUNDLE, or ALTER PROTO BUNDLE.",
  });
}
