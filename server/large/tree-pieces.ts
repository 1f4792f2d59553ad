// Cuts a tree of plain data into pieces of JSON, so that it can be put together again a little at a time.
//
// Only lists are cut: a tree can be huge only by being wide, since its depth is limited.

const OBJECTS_PER_PIECE = 4000;

type Path = readonly (string | number)[];

/** Some items, to be appended to the list at `path`. */
export interface Piece {
  readonly path: Path;
  readonly objects: number;
  readonly json: string;
}

interface Cut {
  readonly path: Path;
  readonly list: unknown[];
  readonly parts: { readonly items: unknown[]; objects: number }[];
}

class Cutter {
  /** The innermost first. */
  readonly cuts: Cut[] = [];
  readonly #path: (string | number)[] = [];

  /** Gives how many objects are left in the value once its long lists have been taken out. */
  weigh(value: unknown): number {
    if (typeof value !== "object" || value === null) return 0;
    if (!Array.isArray(value)) {
      let objects = 1;
      for (const [name, field] of Object.entries(value)) objects += this.#weighAt(name, field);
      return objects;
    }
    const weights = value.map((item, index) => this.#weighAt(index, item));
    const objects = weights.reduce((sum, weight) => sum + weight, 1);
    if (objects <= OBJECTS_PER_PIECE && this.#path.length > 0) return objects;
    this.#cut(value, weights);
    return 1;
  }

  #weighAt(step: string | number, value: unknown): number {
    this.#path.push(step);
    const objects = this.weigh(value);
    this.#path.pop();
    return objects;
  }

  #cut(list: unknown[], weights: readonly number[]): void {
    const parts: Cut["parts"] = [];
    for (const [index, item] of list.entries()) {
      if ((parts.at(-1)?.objects ?? Infinity) >= OBJECTS_PER_PIECE) parts.push({ items: [], objects: 0 });
      parts.at(-1)!.items.push(item);
      parts.at(-1)!.objects += weights[index];
    }
    this.cuts.push({ path: [...this.#path], list, parts });
  }
}

/** Takes `roots` apart. Adding the pieces in order to an empty list makes a copy of what it was. */
export function cutIntoPieces(roots: unknown[]): Piece[] {
  const cutter = new Cutter();
  cutter.weigh(roots);
  for (const { list } of cutter.cuts) list.length = 0;
  return cutter.cuts
    .reverse()
    .flatMap(({ path, parts }) =>
      parts.map(({ items, objects }) => ({ path, objects, json: JSON.stringify(items) })),
    );
}

export function addPiece(roots: unknown[], { path, json }: Piece): void {
  const list = path.reduce<unknown>(
    (parent, step) => (parent as Record<string, unknown>)[step],
    roots,
  ) as unknown[];
  for (const item of JSON.parse(json) as unknown[]) list.push(item);
}
