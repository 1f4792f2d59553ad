// The catalog as one transaction sees it: the version at its timestamp, under its own changes.
import type { Catalog, CatalogChange } from "../../sql/catalog/catalog.js";
import { namespaceOf, type CatalogObject } from "../../sql/catalog/definitions.js";

interface Edit {
  readonly command: number;
  readonly changes: readonly CatalogChange[];
}

export const lockNameOf = (object: CatalogObject): string =>
  `${namespaceOf(object)}/${object.parent}/${object.name}`;

function namesakes(catalog: Catalog, object: CatalogObject): string {
  const namespace = namespaceOf(object);
  if (namespace !== "function") return String(catalog.find(namespace, object.parent, object.name)?.oid);
  return String(catalog.functionsNamed(object.parent, object.name).map(({ oid }) => oid));
}

/** Whether the object's name is taken by something else in one version than in the other. */
export const nameHasChangedHands = (object: CatalogObject, before: Catalog, after: Catalog): boolean =>
  before !== after && namesakes(before, object) !== namesakes(after, object);

export class CatalogEdits {
  #edits: Edit[] = [];

  constructor(public catalog: Catalog) {}

  get isEmpty(): boolean {
    return this.#edits.length === 0;
  }

  get changes(): CatalogChange[] {
    return this.#edits.flatMap((edit) => edit.changes);
  }

  add(command: number, changes: readonly CatalogChange[]): void {
    this.#edits.push({ command, changes });
    this.catalog = this.catalog.apply(changes);
  }

  undo(fromCommand: number, base: Catalog): void {
    if ((this.#edits.at(-1)?.command ?? -1) < fromCommand) return;
    this.#edits = this.#edits.filter((edit) => edit.command < fromCommand);
    this.rebase(base);
  }

  /** The objects that it changed are locked, so they are the same in every later base. */
  rebase(base: Catalog): void {
    this.catalog = this.isEmpty ? base : base.apply(this.changes);
  }
}
