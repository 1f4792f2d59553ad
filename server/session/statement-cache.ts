// From a query's text to its statements, without parsing it if any session has lately sent it, or one like it.
import { LRUCache } from "lru-cache";
import { parseStatements } from "../../planner/parser/parse.js";
import { statementFor } from "../statements/dispatch.js";
import { runPartitionStatement } from "../statements/partitioned-query.js";
import { Family } from "../templates/family.js";
import { scanLiterals } from "../templates/scanner.js";
import type { Statement } from "./statement.js";

/** A plan's size follows its text's, so these bound the cache's memory. */
const BOUNDS = {
  max: 2000,
  maxSize: 1_000_000,
  maxEntrySize: 100_000,
};
const MAX_SCANNED_CHARACTERS = 32_768;

export class StatementCache {
  readonly #byText = new LRUCache<string, readonly Statement[]>({
    ...BOUNDS,
    sizeCalculation: (_, text) => text.length + 1,
  });
  readonly #families = new LRUCache<string, Family>(BOUNDS);
  readonly #parse = (text: string): readonly Statement[] => this.parse(text);

  parse(text: string): readonly Statement[] {
    let statements = this.#byText.get(text);
    if (!statements) {
      const partition = runPartitionStatement(text);
      statements = partition ? [partition] : parseStatements(text).map(statementFor);
      this.#byText.set(text, statements);
    }
    return statements;
  }

  /** As `parse`, for statements that are only run, never described or given parameters. */
  parseToRun(text: string): readonly Statement[] {
    const known = this.#byText.get(text);
    if (known) return known;
    const scanned = text.length <= MAX_SCANNED_CHARACTERS ? scanLiterals(text) : undefined;
    if (!scanned) return this.parse(text);
    const family = this.#families.get(scanned.key);
    if (!family) this.#families.set(scanned.key, new Family(scanned.literals), { size: text.length });
    return family?.statementsFor(text, scanned.literals, this.#parse) ?? this.parse(text);
  }
}
