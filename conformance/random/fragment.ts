// Generated SQL is a tree of text, so that it can be spelt for each engine and made smaller piece by piece.
// A fragment that stands in several places, such as a grouping key, is the same object in each.

export type Sql = string | Fragment;

export interface Fragment {
  readonly parts: readonly Sql[];
  /** Goes between the parts that are not empty. */
  readonly separator?: string;
  /** Any fragment within it that has the same role could take its place. */
  readonly role?: string;
  /** Simpler text that could take its place. */
  readonly fallback?: string;
  /** Changes no answer, and only Spandrel knows it: a hint, INTERLEAVE, a split. */
  readonly isPhysical?: boolean;
  /** On a literal: another of its kind. */
  readonly redraw?: () => Fragment;
  /** On a literal that a parameter could stand for: the parameter's type. */
  readonly parameterType?: string;
}

export function sql(texts: TemplateStringsArray, ...holes: (Sql | number)[]): Fragment {
  const parts: Sql[] = [texts[0]];
  for (const [index, hole] of holes.entries())
    parts.push(typeof hole === "number" ? String(hole) : hole, texts[index + 1]);
  return { parts };
}

export const list = (parts: readonly Sql[], separator = ", "): Fragment => ({ parts, separator });
export const optional = (part: Sql): Fragment => ({ parts: [part], fallback: "" });
export const physical = (part: Sql): Fragment => ({ ...optional(part), isPhysical: true });

export interface Spelling {
  /** Leaves out what only Spandrel knows. */
  readonly isPortable?: boolean;
  /** Other text for a fragment. */
  readonly substitute?: (fragment: Fragment) => string | undefined;
}

export function render(node: Sql, spelling: Spelling = {}): string {
  if (typeof node === "string") return node;
  if (node.isPhysical && spelling.isPortable) return "";
  const substitute = spelling.substitute?.(node);
  if (substitute !== undefined) return substitute;
  let whole = "";
  for (const part of node.parts) {
    const text = render(part, spelling);
    if (text !== "") whole += whole === "" ? text : (node.separator ?? "") + text;
  }
  return whole;
}

/** Outermost first. */
export function fragmentsIn(node: Sql, found = new Set<Fragment>()): Set<Fragment> {
  if (typeof node === "string" || found.has(node)) return found;
  found.add(node);
  for (const part of node.parts) fragmentsIn(part, found);
  return found;
}

/** Fragments that hold none of the replaced ones stay the same objects. */
export function replaced(root: Sql, replacements: ReadonlyMap<Fragment, Sql>): Sql {
  const done = new Map(replacements);
  function visit(node: Sql): Sql {
    if (typeof node === "string") return node;
    if (!done.has(node)) {
      const parts = node.parts.map(visit);
      done.set(node, parts.every((part, index) => part === node.parts[index]) ? node : { ...node, parts });
    }
    return done.get(node)!;
  }
  return visit(root);
}
