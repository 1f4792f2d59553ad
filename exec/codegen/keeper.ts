/** Something on which generated code keeps results that are valid for as long as it lasts. */
export class Keeper {
  #kept: Map<unknown, unknown> | undefined;

  get kept(): Map<unknown, unknown> {
    return (this.#kept ??= new Map());
  }

  /** What `make` gives for `source`. It is made again only when this place in the code meets another source. */
  derive<Source, Result>(place: unknown, source: Source, make: (source: Source) => Result): Result {
    const last = this.kept.get(place) as { source: Source; result: Result } | undefined;
    if (last?.source === source) return last.result;
    const result = make(source);
    this.kept.set(place, { source, result });
    return result;
  }
}
