// Range extraction at compile time: from a scan's conjuncts to the filter tree over an index's key columns.
// AND and OR keep their shape. A leaf that says nothing usable about a key column allows every key, and is left out.
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { likePrefix, literalPrefix } from "../../sql/functions/for-planner.js";
import { text, textOrdering } from "../../sql/types/text.js";
import { call, constant, FALSE, TRUE } from "../expressions/build.js";
import { isShardLocal, usesAny } from "../expressions/facts.js";
import { asComparisonOn, withoutRelabel } from "../expressions/match.js";
import type { Call, ColumnId, Expr } from "../plan/expr.js";
import type { KeyFilter, KeyFilterNode, Scan } from "../plan/plan.js";
import type { Leaf } from "./leaf-ranges.js";

/** A filter tree whose leaves still hold their operands. */
type Draft =
  | Readonly<{ kind: "and" | "or"; children: readonly Draft[] }>
  | Readonly<{ kind: "leaf"; leaf: Leaf; operand?: Expr; exact: boolean }>;

interface Term {
  readonly conjunct: Expr;
  readonly draft: Draft;
}

/** One way to read an index for some conjuncts. */
export interface KeyAccess {
  readonly keyFilter?: KeyFilter;
  readonly skipLength?: number;
  /** The conjuncts that narrow the keys read. */
  readonly narrowing: readonly Expr[];
  /** The conjuncts that the ranges do not guarantee. */
  readonly residual: readonly Expr[];
  /** How many leading key columns have a single value. */
  readonly pinnedLength: number;
}

/** Extraction gives up narrowing a huge tree, so such a tree guarantees nothing. */
const MAX_EXACT_OPERANDS = 1000;

/** The key of a unique index may stop before its last columns. */
export const usableKeyLength = (index: IndexLayout): number => index.unique?.length ?? index.key.length;

function connect(kind: "and" | "or", children: readonly Draft[]): Draft | undefined {
  return children.length > 1 ? { kind, children } : children[0];
}

class Drafter {
  readonly #parts = new Map<ColumnId, number>();

  /** `rowColumns` are all that vary from row to row, whether or not the index has them. */
  constructor(
    { index, columns }: Pick<Scan, "index" | "columns">,
    readonly rowColumns: ReadonlySet<ColumnId>,
  ) {
    for (const { column, position } of columns) {
      const part = index.key.findIndex((key) => key.position === position);
      if (part >= 0 && part < usableKeyLength(index)) this.#parts.set(column.id, part);
    }
  }

  draft(expr: Expr): Draft | undefined {
    switch (expr.kind) {
      case "And":
        return connect(
          "and",
          expr.args.flatMap((arg) => this.#inexact(arg) ?? []),
        );
      case "Or": {
        const children = expr.args.flatMap((arg) => this.#inexact(arg) ?? []);
        return children.length === expr.args.length ? connect("or", children) : undefined;
      }
      case "Column":
        return this.#leaf(expr, { kind: "compare", comparison: "=" }, TRUE);
      case "IsNull":
        return this.#leaf(expr.arg, { kind: "isNull" });
      case "Not":
        if (expr.arg.kind === "IsNull") return this.#leaf(expr.arg.arg, { kind: "isNotNull" });
        return this.#leaf(expr.arg, { kind: "compare", comparison: "=" }, FALSE);
      case "Quantified":
        if (expr.quantifier !== "any" || expr.fn.comparison !== "=") return undefined;
        return this.#leaf(expr.left, { kind: "inArray" }, expr.array);
      case "Call": {
        const parts = asComparisonOn(expr, this.rowColumns);
        return parts
          ? this.#leaf(parts.left, { kind: "compare", comparison: parts.comparison }, parts.right)
          : this.#prefix(expr);
      }
      default:
        return undefined;
    }
  }

  #inexact(expr: Expr): Draft | undefined {
    const draft = this.draft(expr);
    return draft?.kind === "leaf" ? { ...draft, exact: false } : draft;
  }

  #prefix({ fn, args }: Call): Draft | undefined {
    if (fn.schema !== "pg_catalog" || args[0]?.type.ordering !== textOrdering) return undefined;
    const [subject, pattern] = args;
    if (fn.name === "starts_with") return this.#leaf(subject, { kind: "startsWith" }, pattern);
    if (fn.operator !== "~~") return undefined;
    if (pattern.kind !== "Constant")
      return this.#leaf(subject, { kind: "startsWith" }, call(likePrefix, [pattern]), false);
    const prefix = literalPrefix(pattern.value as string);
    const exact = pattern.value === `${prefix}%`;
    return prefix === ""
      ? undefined
      : this.#leaf(subject, { kind: "startsWith" }, constant(text, prefix), exact);
  }

  #leaf(subject: Expr, test: object, operand?: Expr, exact = true): Draft | undefined {
    const column = withoutRelabel(subject);
    const part = column.kind === "Column" ? this.#parts.get(column.id) : undefined;
    if (part === undefined || (operand && (usesAny(operand, this.rowColumns) || !isShardLocal(operand))))
      return undefined;
    return { kind: "leaf", leaf: { ...test, part } as Leaf, operand, exact };
  }
}

/** Whether every way of satisfying the tree goes through a leaf on `part` that passes `test`. */
function always(draft: Draft, part: number, test: (leaf: Leaf) => boolean): boolean {
  if (draft.kind === "leaf") return draft.leaf.part === part && test(draft.leaf);
  const holds = (child: Draft): boolean => always(child, part, test);
  return draft.kind === "and" ? draft.children.some(holds) : draft.children.every(holds);
}

const isEquality = (leaf: Leaf): boolean => leaf.kind === "compare" && leaf.comparison === "=";
const isSingleValue = (leaf: Leaf): boolean => isEquality(leaf) || leaf.kind === "isNull";
const isPoints = (leaf: Leaf): boolean => isSingleValue(leaf) || leaf.kind === "inArray";
const narrows = (leaf: Leaf): boolean =>
  leaf.kind !== "isNotNull" && !(leaf.kind === "compare" && leaf.comparison === "<>");

const isLeafOn = ({ draft }: Term, part: number): boolean =>
  draft.kind === "leaf" && draft.leaf.part === part;

function finish(terms: readonly Term[], names: readonly string[]): KeyFilter {
  const operands: Expr[] = [];
  function convert(draft: Draft): KeyFilterNode {
    if (draft.kind !== "leaf") return { kind: draft.kind, children: draft.children.map(convert) };
    return draft.operand
      ? ({ ...draft.leaf, operand: operands.push(draft.operand) - 1 } as Leaf)
      : draft.leaf;
  }
  return {
    tree: convert(
      connect(
        "and",
        terms.map(({ draft }) => draft),
      )!,
    ),
    operands,
    names,
  };
}

/** One term for each leading key column that has a single value. An outer row's is preferred: it says which shard. */
function pinningTerms(terms: readonly Term[]): Term[] {
  const pinning: Term[] = [];
  for (;;) {
    const part = pinning.length;
    const candidates = terms.filter(
      (term) => isLeafOn(term, part) && always(term.draft, part, isSingleValue),
    );
    if (candidates.length === 0) return pinning;
    const fromOuterRow = candidates.find(
      ({ draft }) => draft.kind === "leaf" && draft.operand?.kind === "Column",
    );
    pinning.push(fromOuterRow ?? candidates[0]);
  }
}

/** The plain way to seek, then the skip scan if a key column further on is restricted too. */
export function keyAccesses(
  scan: Pick<Scan, "index" | "columns"> & { readonly names: readonly string[] },
  rowColumns: ReadonlySet<ColumnId>,
  conjuncts: readonly Expr[],
): KeyAccess[] {
  const drafter = new Drafter(scan, rowColumns);
  const all = conjuncts.flatMap((conjunct) => {
    const draft = drafter.draft(conjunct);
    return draft ? [{ conjunct, draft }] : [];
  });
  const pinning = pinningTerms(all);
  const pinnedLength = pinning.length;
  const others = all.filter(({ draft }) => draft.kind !== "leaf" || draft.leaf.part >= pinnedLength);
  const restricts = (part: number, test: (leaf: Leaf) => boolean): boolean =>
    others.some(({ draft }) => always(draft, part, test));

  function access(lastPart: number, skipLength?: number): KeyAccess {
    const parts = Array.from({ length: lastPart + 1 }, (_, part) => part);
    const narrowing = others.filter(({ draft }) => parts.some((part) => always(draft, part, narrows)));
    const terms = [...pinning, ...(narrowing.length > 0 ? others : [])];
    if (terms.length === 0) return { narrowing: [], residual: conjuncts, pinnedLength };
    const keyFilter = finish(
      terms,
      scan.index.key.map(({ position }) => scan.names[position]),
    );
    const isGuaranteed = ({ draft }: Term): boolean =>
      draft.kind === "leaf" &&
      draft.exact &&
      draft.leaf.part <= pinnedLength &&
      keyFilter.operands.length <= MAX_EXACT_OPERANDS;
    const guaranteed = new Set(terms.filter(isGuaranteed).map(({ conjunct }) => conjunct));
    return {
      keyFilter,
      skipLength,
      narrowing: [...pinning, ...narrowing].map(({ conjunct }) => conjunct),
      residual: conjuncts.filter((conjunct) => !guaranteed.has(conjunct)),
      pinnedLength,
    };
  }

  let open = pinnedLength;
  while (restricts(open, isPoints)) open++;
  for (let part = open + 1; part < usableKeyLength(scan.index); part++)
    if (restricts(part, narrows)) return [access(open), access(part, part)];
  return [access(open)];
}
