// From a query's text to its statements, without parsing it if any session has lately sent it, or one like it.
import { LRUCache } from "lru-cache";
import { parseStatements } from "../../planner/parser/parse.js";
import { statementFor } from "../statements/dispatch.js";
import { runPartitionStatement } from "../statements/partitioned-query.js";
import { query } from "../statements/query.js";
import { liftLiterals } from "../templates/lift.js";
import { scanLiterals, type ScannedText } from "../templates/scanner.js";
import { Template } from "../templates/template.js";
import type { Statement } from "./statement.js";

/** A plan's size follows its text's, so these bound the cache's memory. */
const BOUNDS = {
  max: 2000,
  maxSize: 1_000_000,
  maxEntrySize: 100_000,
  sizeCalculation: (_: unknown, key: string): number => key.length + 1,
};
const MAX_SCANNED_CHARACTERS = 8192;

/** What is known of the texts that have one key. `seen` until a second one comes, since most never get one. */
type Family = "seen" | "unliftable" | { readonly pinned: readonly number[] };

/** The key, and the values of the literals that stay in the statement. */
function identityOf({ key, literals }: ScannedText, pinned: readonly number[]): string {
  let identity = key;
  for (const index of pinned) identity += `\0${index}:${literals[index].value}`;
  return identity;
}

export class StatementCache {
  readonly #byText = new LRUCache<string, readonly Statement[]>(BOUNDS);
  readonly #families = new LRUCache<string, Family>(BOUNDS);
  readonly #templates = new LRUCache<string, Template | "seen">(BOUNDS);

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
    const template = scanned && this.#templateFor(text, scanned);
    return template ? [template.statementFor(text, scanned.literals)] : this.parse(text);
  }

  #templateFor(text: string, scanned: ScannedText): Template | undefined {
    const family = this.#families.get(scanned.key);
    if (family === "unliftable") return undefined;
    if (!family) {
      this.#families.set(scanned.key, "seen");
      return undefined;
    }
    if (family === "seen") return this.#makeTemplate(text, scanned);
    const identity = identityOf(scanned, family.pinned);
    const template = this.#templates.get(identity);
    if (!template) this.#templates.set(identity, "seen");
    return template === "seen" ? this.#makeTemplate(text, scanned) : template;
  }

  #makeTemplate(text: string, scanned: ScannedText): Template | undefined {
    const { key, literals } = scanned;
    const statements = this.parse(text);
    const isQuery = statements.length === 1 && statements[0].handler === query;
    const lifted = isQuery ? liftLiterals(statements[0].parsed.node, text, literals) : undefined;
    if (!lifted?.lifted.length) {
      this.#families.set(key, "unliftable");
      return undefined;
    }
    const pinned = [...literals.keys()].filter((index) => !lifted.lifted.includes(index));
    const template = new Template(statements[0].parsed, lifted, literals);
    this.#families.set(key, { pinned });
    this.#templates.set(identityOf(scanned, pinned), template);
    return template;
  }
}
