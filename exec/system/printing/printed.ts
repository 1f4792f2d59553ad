// Printed expressions, and where they need parentheses.
//
// The plain form puts every operation in parentheses. The pretty form leaves them out only where
// PostgreSQL's does, which is far from everywhere that the grammar would allow.

/** `test` is a comparison or any other operation that binds tighter than NOT. */
export type Binding = "atom" | "product" | "sum" | "test" | "not" | "and" | "or";

export interface Printed {
  /** Without its own outer parentheses. */
  readonly text: string;
  readonly binding: Binding;
}

export const atom = (text: string): Printed => ({ text, binding: "atom" });

export function bindingOfOperator(symbol: string): Binding {
  return symbol === "+" || symbol === "-"
    ? "sum"
    : symbol === "*" || symbol === "/" || symbol === "%"
      ? "product"
      : "test";
}

export function standsBare({ binding }: Printed, parent: Binding, isLeft: boolean): boolean {
  if (binding === "atom") return true;
  if (parent === "not" || parent === "and" || parent === "or")
    return binding === "or" ? parent === "or" : parent !== "not" || (binding !== "not" && binding !== "and");
  if (binding === "product" && parent === "sum") return true;
  return isLeft && binding === parent && (binding === "sum" || binding === "product");
}

/** Stands for a line break until `finished` has taken away the spaces before it. No SQL text holds a NUL. */
const BREAK = "\0";

export const lineBreak = (indent: number): string => BREAK + " ".repeat(Math.max(indent, 0));
export const startsWithBreak = (text: string): boolean => text.startsWith(BREAK);
export const finished = (text: string): string =>
  text
    .split(BREAK)
    .map((line) => line.trimEnd())
    .join("\n");

/** Joins the clauses that apply. */
export const present = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" ");
