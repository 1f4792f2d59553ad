// One version of the whole server's catalog. Immutable: applying changes gives another, which shares
// most of its memory with this one, so a transaction can hold on to the version of its timestamp.
import btree from "sorted-btree";
import diffing from "sorted-btree/extended/diffAgainst.js";
import { namespaceOf, type CatalogObject, type FunctionDefinition, type Namespaces } from "./definitions.js";

const BTree = btree.default;
type Tree<K, V> = InstanceType<typeof BTree<K, V>>;

/** Puts an object, or without one removes what has that OID. */
export interface CatalogChange {
  readonly oid: number;
  readonly object?: CatalogObject;
}

/** One object in two versions of the catalog, of which one may lack it. */
export interface Difference {
  readonly before?: CatalogObject;
  readonly after?: CatalogObject;
}

const namePrefix = (namespace: keyof Namespaces, parent: number): string => `${namespace}/${parent}/`;

/** Functions share names, so theirs go on with a NUL, which no name holds, and their OID. */
function nameKey(object: CatalogObject): string {
  const key = namePrefix(namespaceOf(object), object.parent) + object.name;
  return object.kind === "function" ? `${key}\0${object.oid}` : key;
}

export class Catalog {
  static readonly EMPTY = new Catalog(new BTree(), new BTree());

  readonly #byOid: Tree<number, CatalogObject>;
  readonly #byName: Tree<string, CatalogObject>;

  private constructor(byOid: Tree<number, CatalogObject>, byName: Tree<string, CatalogObject>) {
    this.#byOid = byOid;
    this.#byName = byName;
  }

  get(oid: number): CatalogObject | undefined {
    return this.#byOid.get(oid);
  }

  /** For an OID that the caller knows to be there, and of that kind. */
  expect<Kind extends CatalogObject["kind"]>(
    kind: Kind,
    oid: number,
  ): Extract<CatalogObject, { kind: Kind }> {
    const object = this.get(oid);
    if (object?.kind !== kind) throw new Error(`the catalog has no ${kind} with OID ${oid}`);
    return object as Extract<CatalogObject, { kind: Kind }>;
  }

  find<Namespace extends Exclude<keyof Namespaces, "function">>(
    namespace: Namespace,
    parent: number,
    name: string,
  ): Namespaces[Namespace] | undefined {
    return this.#byName.get(namePrefix(namespace, parent) + name) as Namespaces[Namespace] | undefined;
  }

  /** In order of name. `nameStart` keeps only the names that begin with it. */
  list<Namespace extends keyof Namespaces>(
    namespace: Namespace,
    parent: number,
    nameStart = "",
  ): Namespaces[Namespace][] {
    const prefix = namePrefix(namespace, parent) + nameStart;
    const end = prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
    return this.#byName.getRange(prefix, end).map(([, object]) => object as Namespaces[Namespace]);
  }

  functionsNamed(schema: number, name: string): FunctionDefinition[] {
    return this.list("function", schema, `${name}\0`);
  }

  /** In order of OID. */
  objects(): Iterable<CatalogObject> {
    return this.#byOid.values();
  }

  /** Skips the memory that the two versions share, so it costs about as much as there are differences. */
  differencesFrom(other: Catalog): Difference[] {
    const differences: Difference[] = [];
    diffing.default(
      other.#byOid,
      this.#byOid,
      (_, before) => void differences.push({ before }),
      (_, after) => void differences.push({ after }),
      (_, before, after) => void differences.push({ before, after }),
    );
    return differences;
  }

  /** What makes this version of the other. */
  changesFrom(other: Catalog): CatalogChange[] {
    return this.differencesFrom(other).map(({ before, after }) => ({
      oid: (after ?? before)!.oid,
      object: after,
    }));
  }

  apply(changes: readonly CatalogChange[]): Catalog {
    const byOid = this.#byOid.clone();
    const byName = this.#byName.clone();
    for (const { oid, object } of changes) {
      const old = byOid.get(oid);
      if (old && byName.get(nameKey(old)) === old) byName.delete(nameKey(old));
      if (object) {
        byOid.set(oid, object);
        byName.set(nameKey(object), object);
      } else byOid.delete(oid);
    }
    return new Catalog(byOid, byName);
  }
}
