// From a query's text to its statements, without parsing it if any session has sent it lately.
import { LRUCache } from "lru-cache";
import { parseStatements } from "../../planner/parser/parse.js";
import { statementFor } from "../statements/dispatch.js";
import type { Statement } from "./statement.js";

const MAX_TEXTS = 2000;
/** A plan's size follows its text's, so these bound the cache's memory. */
const MAX_TOTAL_CHARACTERS = 1_000_000;
const MAX_TEXT_CHARACTERS = 100_000;

export class StatementCache {
  readonly #byText = new LRUCache<string, readonly Statement[]>({
    max: MAX_TEXTS,
    maxSize: MAX_TOTAL_CHARACTERS,
    maxEntrySize: MAX_TEXT_CHARACTERS,
    sizeCalculation: (_, text) => text.length + 1,
  });

  parse(text: string): readonly Statement[] {
    let statements = this.#byText.get(text);
    if (!statements) {
      statements = parseStatements(text).map(statementFor);
      this.#byText.set(text, statements);
    }
    return statements;
  }
}
