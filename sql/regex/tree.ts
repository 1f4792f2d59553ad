// A parsed regular expression.
import { SqlError, SqlState } from "../core/errors.js";

export type CharacterTest = (code: number) => boolean;

/** Whether a part takes as much text as it can or as little. Undefined for one that has no choice. */
export type Preference = "longest" | "shortest" | undefined;

/**
 * What can be true of a position between characters, as bits. The bits above these say whether each of the
 * expression's lookarounds matches there.
 */
export const Anchor = {
  textStart: 1,
  textEnd: 2,
  lineStart: 4,
  lineEnd: 8,
  wordStart: 16,
  wordEnd: 32,
} as const;
export const FIRST_LOOKAROUND_BIT = 6;
export const MAX_LOOKAROUNDS = 24;

export type Bounds = Readonly<{ min: number; max: number }>;
export type Repeat = Node<"Repeat", Bounds & { body: RegexNode }>;
export type Sequence = Node<"Sequence", { items: readonly RegexNode[] }>;
export type BackReference = Node<"BackReference", Bounds & { group: Group }>;
export type Group = Node<"Group", { number: number; body: RegexNode }>;

type Node<Kind, Fields> = Readonly<{ kind: Kind } & Fields> & {
  readonly preference?: Preference;
  /** Whether there is a group or a back-reference in it, so that it matters how it matched. */
  readonly captures?: boolean;
};

export type RegexNode =
  /** `literal` is set if only that character passes. */
  | Node<"Character", { test: CharacterTest; literal: string | undefined }>
  /** Holds where any of the bits is set, or where none is if negated. */
  | Node<"Assertion", { bits: number; negated: boolean }>
  | Node<"Alternatives", { branches: readonly RegexNode[] }>
  | Sequence
  | Repeat
  | Group
  | BackReference;

export interface Lookaround {
  readonly behind: boolean;
  readonly body: RegexNode;
}

export interface RegexTree {
  readonly root: RegexNode;
  readonly groupCount: number;
  /** Inner ones come before those that contain them. */
  readonly lookarounds: readonly Lookaround[];
  /** All the bits that its assertions test. */
  readonly assertedBits: number;
  readonly hasBackReferences: boolean;
  readonly ignoreCase: boolean;
}

export function sequence(items: readonly RegexNode[]): RegexNode {
  if (items.length === 1) return items[0];
  const preference = items.find((item) => item.preference)?.preference;
  return { kind: "Sequence", items, preference, captures: items.some((item) => item.captures) };
}

export function invalidRegex(problem: string): SqlError {
  return new SqlError(SqlState.invalidRegularExpression, `invalid regular expression: ${problem}`);
}

export const tooComplex = (): SqlError => invalidRegex("regular expression is too complex");
