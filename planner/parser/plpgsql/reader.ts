// What all parts of the PL/pgSQL parser share: the tokens, the names in sight, and reading embedded SQL.
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { fieldsOf, nameNode } from "../nodes.js";
import { tooDeeplyNested } from "../limits.js";
import { parseExpression, parseStatements } from "../parse.js";
import { Tokens } from "../tokens.js";
import { Namespace } from "./namespace.js";
import type { Heading, Sql, Target, Variable } from "./syntax.js";

const MAX_NESTING = 200;

export const plpgsqlError = (message: string, code: string = SqlState.syntaxError): SqlError =>
  new SqlError(code, message);

export class Reader extends Tokens {
  scope: Namespace;
  slotCount = 0;
  mayEndTransaction = false;
  writesAtCursors = false;
  readonly shadowed: string[] = [];
  readonly scalarTargets: Variable[] = [];
  #depth = 0;

  constructor(
    text: string,
    readonly heading: Heading,
  ) {
    super(text);
    this.scope = Namespace.root(heading.name);
    for (const [index, name] of heading.variables.entries()) {
      const variable = this.declare({ name });
      if (index < heading.parameterCount) this.scope = this.scope.with(`$${index + 1}`, variable);
    }
    this.declare({ name: "found" });
  }

  declare(traits: Omit<Variable, "slot">): Variable {
    const variable = { ...traits, slot: this.slotCount++ };
    this.scope = this.scope.with(variable.name, variable);
    return variable;
  }

  /** What `read` declares is gone afterwards. */
  within<Result>(label: string | undefined, isLoop: boolean, read: () => Result): Result {
    const outer = this.scope;
    if (++this.#depth > MAX_NESTING) throw tooDeeplyNested(MAX_NESTING);
    this.scope = outer.nested(label, isLoop);
    const result = read();
    this.scope = outer;
    this.#depth--;
    return result;
  }

  atAny(words: readonly string[]): boolean {
    return words.includes(this.peek()!);
  }

  /** Moves to the first of `ends` that is outside all brackets, and gives the text passed over. */
  textUntil(...ends: string[]): string {
    const start = this.position;
    let depth = 0;
    while (depth > 0 || !this.atAny(ends)) {
      if (this.atAny(["(", "["])) depth++;
      if (this.atAny([")", "]"])) depth--;
      if (this.atStatementEnd || depth < 0) throw this.syntaxError();
      this.position++;
    }
    if (this.position === start) throw plpgsqlError(`missing expression at or near "${this.peek()}"`);
    return this.textSince(start);
  }

  sql(text: string): Sql {
    return { ...parseStatements(text)[0], scope: this.scope };
  }

  expressionUntil(...ends: string[]): Sql {
    return this.sql(`SELECT ${this.textUntil(...ends)}`);
  }

  /** One or more, with commas between. */
  expressionsUntil(...ends: string[]): Sql[] {
    return this.list(() => this.expressionUntil(",", ...ends));
  }

  string(): string {
    this.position++;
    const value =
      /^(e|u&)?'|^\$\D/.test(this.peek(-1) ?? "") &&
      fieldsOf(parseExpression(this.textSince(this.position - 1)), "A_Const")?.sval;
    if (value) return value.sval ?? "";
    this.position--;
    throw this.syntaxError();
  }

  dottedName(): string[] {
    const names = [/^\$\d/.test(this.peek() ?? "") ? this.#take() : this.name()];
    while (this.accept(".")) names.push(this.name());
    return names;
  }

  #take(): string {
    this.position++;
    return this.peek(-1)!;
  }

  /** A variable, or a field of one. */
  target(): Target {
    const names = this.dottedName();
    const found = this.scope.find(names);
    if (!found) throw plpgsqlError(`"${names.join(".")}" is not a known variable`);
    const { variable, length } = found;
    if (variable.constant)
      throw plpgsqlError(`variable "${variable.name}" is declared CONSTANT`, SqlState.errorInAssignment);
    return { variable, path: names.slice(length).map(nameNode), scope: this.scope };
  }

  variable(): Variable {
    const names = this.dottedName();
    const found = this.scope.find(names);
    if (found?.length !== names.length) throw plpgsqlError(`"${names.join(".")}" is not a known variable`);
    return found.variable;
  }
}
