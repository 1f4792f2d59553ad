import type { Variable } from "./syntax.js";

/** The names in sight at one place in a body. Immutable: declaring one gives another namespace. */
export class Namespace {
  private constructor(
    private readonly outer: Namespace | undefined,
    private readonly variables: ReadonlyMap<string, Variable>,
    readonly label: string | undefined,
    readonly isLoop: boolean,
  ) {}

  static root(label: string): Namespace {
    return new Namespace(undefined, new Map(), label, false);
  }

  /** For a block or a loop within this one. */
  nested(label?: string, isLoop = false): Namespace {
    return new Namespace(this, new Map(), label, isLoop);
  }

  with(name: string, variable: Variable): Namespace {
    return new Namespace(this.outer, new Map(this.variables).set(name, variable), this.label, this.isLoop);
  }

  declares(name: string): boolean {
    return this.variables.has(name);
  }

  /** The variable that a dotted name begins with, and how many parts name it: two if the first is a label. */
  find(names: readonly string[]): { variable: Variable; length: number } | undefined {
    const qualified = names[0] === this.label ? this.variables.get(names[1]) : undefined;
    if (qualified) return { variable: qualified, length: 2 };
    const variable = this.variables.get(names[0]);
    return variable ? { variable, length: 1 } : this.outer?.find(names);
  }

  /** What an EXIT or CONTINUE means: the innermost with that label, or without one the innermost loop. */
  enclosing(label: string | undefined): Namespace | undefined {
    return (label === undefined ? this.isLoop : this.label === label) ? this : this.outer?.enclosing(label);
  }
}
