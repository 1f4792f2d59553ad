// SIMILAR TO, which is carried out as a regular expression.
import { SqlError, SqlState } from "../core/errors.js";
import { checkEscapeString } from "../functions/strings/like.js";

const OUTSIDE_BRACKETS = new Map([
  ["%", ".*"],
  ["_", "."],
  ["(", "(?:"],
  ...["\\", ".", "^", "$"].map((symbol) => [symbol, `\\${symbol}`] as const),
]);

/** An escaped double quote ends the part before what `substring` returns, and a second one that part itself. */
const SEPARATORS = ["){1,1}?(", "){1,1}(?:"];

export function similarToRegex(pattern: string, escape = "\\"): string {
  checkEscapeString(escape);
  let regex = "";
  let separators = 0;
  let escaped = false;
  let bracketDepth = 0;
  /** What the outermost bracket holds so far; a `]` that comes first in it is a member. */
  let members = "";
  for (const symbol of pattern) {
    if (escaped && symbol === '"' && bracketDepth === 0) {
      if (separators === SEPARATORS.length) {
        const message = "SQL regular expression may not contain more than two escape-double-quote separators";
        throw new SqlError(SqlState.invalidUseOfEscapeCharacter, message);
      }
      regex += SEPARATORS[separators++];
    } else if (escaped) regex += `\\${symbol}`;
    else if (symbol === escape) members += symbol;
    else if (bracketDepth > 0) {
      regex += symbol === "\\" ? "\\\\" : symbol;
      if (symbol === "[") bracketDepth++;
      if (symbol === "]" && members !== "" && members !== "^") bracketDepth--;
      members += symbol;
    } else {
      regex += OUTSIDE_BRACKETS.get(symbol) ?? symbol;
      if (symbol === "[") [bracketDepth, members] = [1, ""];
    }
    escaped = !escaped && symbol === escape;
  }
  return `^(?:${regex})$`;
}
