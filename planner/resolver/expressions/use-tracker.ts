import type { QueryLevel, Scope } from "../scope.js";

type Use = keyof QueryLevel["uses"];

/** Tells what the expressions resolved since its making used, of the query at hand and of those around it. */
export class UseTracker {
  readonly #scopes: readonly Scope[];
  readonly #before: readonly QueryLevel["uses"][];

  constructor(scope: Scope) {
    this.#scopes = scope.outwards();
    this.#before = this.#scopes.map(({ level }) => ({ ...level.uses }));
  }

  used(use: Use, scope = this.#scopes[0]): boolean {
    return scope.level.uses[use] !== this.#before[this.#scopes.indexOf(scope)][use];
  }

  /** An aggregate belongs to the innermost query whose columns or aggregates it uses, or else to where it stands. */
  aggregateOwner(): Scope {
    return (
      this.#scopes.find((scope) => this.used("columns", scope) || this.used("aggregates", scope)) ??
      this.#scopes[0]
    );
  }
}
