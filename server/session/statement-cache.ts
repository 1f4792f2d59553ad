// From a query's text to its statements, without parsing it if any session has lately sent it, or one like it.
import { LRUCache } from "lru-cache";
import { parseInDialect, type Dialect } from "../../planner/parser/dialects.js";
import { DATE_LIKE } from "../../planner/parser/googlesql/literals.js";
import "../statements/client-functions.js";
import { statementFor } from "../statements/dispatch.js";
import { runPartitionStatement } from "../statements/partitioned-query.js";
import { Family } from "../templates/family.js";
import { scanLiterals, type Literal } from "../templates/scanner.js";
import type { Statement } from "./statement.js";

/** A plan's size follows its text's, so these bound the cache's memory. */
const BOUNDS = {
  max: 2000,
  maxSize: 1_000_000,
  maxEntrySize: 100_000,
};
const MAX_SCANNED_CHARACTERS = 32_768;

/** The scanner reads a string as PostgreSQL does. GoogleSQL may end it elsewhere, refuse it, or give it another zone. */
const differsInGoogleSql = ({ value }: Literal): boolean => /[\\'\n\r]/.test(value) || DATE_LIKE.test(value);

/** One text means different things in different dialects, so each has a cache of its own. */
export class StatementCaches {
  readonly #caches = new Map<Dialect, StatementCache>();

  of(dialect: Dialect): StatementCache {
    let cache = this.#caches.get(dialect);
    if (!cache) this.#caches.set(dialect, (cache = new StatementCache(dialect)));
    return cache;
  }
}

class StatementCache {
  readonly #byText = new LRUCache<string, readonly Statement[]>({
    ...BOUNDS,
    sizeCalculation: (_, text) => text.length + 1,
  });
  readonly #families = new LRUCache<string, Family>(BOUNDS);
  readonly #parse = (text: string): readonly Statement[] => this.parse(text);

  constructor(readonly dialect: Dialect) {}

  parse(text: string): readonly Statement[] {
    let statements = this.#byText.get(text);
    if (!statements) {
      const partition = runPartitionStatement(text);
      statements = partition ? [partition] : parseInDialect(text, this.dialect).map(statementFor);
      this.#byText.set(text, statements);
    }
    return statements;
  }

  /** As `parse`, for statements that are only run, never described or given parameters. */
  parseToRun(text: string): readonly Statement[] {
    const known = this.#byText.get(text);
    if (known) return known;
    const scanned = text.length <= MAX_SCANNED_CHARACTERS ? scanLiterals(text) : undefined;
    if (!scanned || (this.dialect !== "postgresql" && scanned.literals.some(differsInGoogleSql)))
      return this.parse(text);
    const family = this.#families.get(scanned.key);
    if (!family)
      this.#families.set(scanned.key, new Family(scanned.literals, this.dialect), { size: text.length });
    return family?.statementsFor(text, scanned.literals, this.#parse) ?? this.parse(text);
  }
}
