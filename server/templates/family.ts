// The texts that differ only in their literals, and what has been learned of them.
//
// A literal is lifted only once it has been seen to vary. One that never does, such as the `'open'` that picks a
// partial index or the key of a JSON field, stays a constant that the planner can use.
import type { Dialect } from "../../planner/parser/dialects.js";
import type { Statement } from "../session/statement.js";
import { query } from "../statements/query.js";
import { liftableLiterals, liftLiterals } from "./lift.js";
import type { Literal } from "./scanner.js";
import { Template } from "./template.js";

const MAX_VARIANTS = 16;

/** For each of a text's statements, its template, or the statement itself if it has no literal that varies. */
type Variant = readonly (Template | Statement)[];

export class Family {
  readonly #first: readonly Literal[];
  readonly #varies: Uint8Array;
  /** Known once a second text has come, which for most families is never. */
  #liftable: ReadonlySet<number> | undefined;
  #hasLifted = false;
  /** The literals that vary and cannot be lifted. */
  #pinned: number[] = [];
  /** By the values of the pinned literals. Null until those values come a second time. */
  readonly #variants = new Map<string, Variant | null>();

  constructor(
    first: readonly Literal[],
    readonly dialect: Dialect,
  ) {
    this.#first = first;
    this.#varies = new Uint8Array(first.length);
  }

  /** Undefined if the text has to be parsed. */
  statementsFor(
    text: string,
    literals: readonly Literal[],
    parse: (text: string) => readonly Statement[],
  ): Statement[] | undefined {
    this.#liftable ??= new Set(
      parse(text).flatMap(({ handler, parsed }) =>
        // A text that changes the dialect midway has not been scanned with that in mind.
        handler === query && !(parsed.isGoogleSql && this.dialect === "postgresql")
          ? [...liftableLiterals(parsed.node, text, literals).keys()]
          : [],
      ),
    );
    this.#noteDifferences(literals, this.#liftable);
    if (!this.#hasLifted) return undefined;
    let identity = "";
    for (const index of this.#pinned) identity += `${literals[index].value}\0`;
    let variant = this.#variants.get(identity);
    if (!variant) {
      if (this.#variants.size >= MAX_VARIANTS) this.#variants.clear();
      variant =
        variant === undefined && identity !== "" ? null : this.#makeVariant(text, literals, parse(text));
      this.#variants.set(identity, variant);
    }
    return variant?.map((part) => (part instanceof Template ? part.statementFor(text, literals) : part));
  }

  #noteDifferences(literals: readonly Literal[], liftable: ReadonlySet<number>): void {
    for (let index = 0; index < literals.length; index++) {
      if (this.#varies[index] === 1 || literals[index].value === this.#first[index].value) continue;
      this.#varies[index] = 1;
      this.#variants.clear();
      if (liftable.has(index)) this.#hasLifted = true;
      else this.#pinned.push(index);
    }
  }

  /** Null if this text has a literal that cannot be lifted although the family's can. */
  #makeVariant(text: string, literals: readonly Literal[], statements: readonly Statement[]): Variant | null {
    const isWanted = (index: number): boolean => this.#varies[index] === 1 && this.#liftable!.has(index);
    let missing = [...literals.keys()].filter(isWanted).length;
    const variant = statements.map((statement, position) => {
      const lifted = liftLiterals(statement.parsed.node, text, literals, isWanted);
      missing -= lifted.lifted.length;
      return lifted.lifted.length > 0
        ? new Template(statement.parsed, position, lifted, literals, this.dialect)
        : statement;
    });
    return missing === 0 ? variant : null;
  }
}
