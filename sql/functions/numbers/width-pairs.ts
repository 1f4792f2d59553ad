import type { SqlType } from "../../core/type.js";

export interface WidthPair<Type> {
  /** How the names of the pair's functions begin: `int4`, or `int48` for integer and bigint. */
  readonly prefix: string;
  readonly left: Type;
  readonly right: Type;
  readonly wider: Type;
}

/** Every pair of a family of types that differ in width only. */
export function widthPairs<Type extends SqlType>(types: readonly Type[]): WidthPair<Type>[] {
  return types.flatMap((left) =>
    types.map((right) => ({
      prefix: left === right ? left.name : `${left.name}${right.length}`,
      left,
      right,
      wider: left.length > right.length ? left : right,
    })),
  );
}
