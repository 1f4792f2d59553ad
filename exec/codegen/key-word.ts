// The generated code that turns a key into its word (see `words.ts`), and words into a hash.
import type { Expr } from "../../planner/plan/expr.js";
import { orderingOf } from "../../sql/core/comparison.js";
import { viewOfBytes } from "../../sql/data/short-bytes.js";
import type { TextVector } from "../../sql/data/vector.js";
import { unpaddedEnd } from "../../sql/types/characters.js";
import { bytewise } from "../../sql/types/text.js";
import { fitsInt32, tagOf } from "./call.js";
import { js, type Code } from "./code.js";
import type { Emitter, Operand } from "./emitter.js";
import { emitValue } from "./expression.js";
import { emitMemoized } from "./memoize.js";
import { withoutRelabels } from "./traits.js";

/** `words` is the table's Words. A key that it has not met is numbered only if `adds`. */
export function emitWord(emitter: Emitter, key: Expr, words: Code, adds: boolean): Code {
  const flag = adds ? js`true` : js`false`;
  const emit = (): Operand => ({
    code: emitter.local(
      wordOfBytes(emitter, key, words, flag) ??
        wordOfValue(emitter, key, (value) => js`${words}.of(${value}, ${flag})`),
    ),
    nullable: false,
    isNumber: true,
  });
  const memoized =
    key.type.representation === "integer" ? undefined : emitMemoized(emitter, key, emit, words);
  return (memoized ?? emit()).code;
}

const viewOfVector = ({ bytes }: TextVector): DataView => viewOfBytes(bytes);

/** Undefined unless the key is a column of bytes that tell whether two of its values are equal. */
function wordOfBytes(emitter: Emitter, key: Expr, words: Code, adds: Code): Code | undefined {
  const column = withoutRelabels(key);
  const comparison = bytewise(key.type);
  const reader = comparison && column.kind === "Column" ? emitter.bindingOf(column.id)?.reader : undefined;
  const text = reader?.text();
  if (!reader || !text) return undefined;
  const { vector } = reader;
  const view = emitter.hoisted(
    js`frame.derive(${emitter.constant({})}, ${vector}, ${emitter.constant(viewOfVector)})`,
  );
  const end =
    comparison === "unpadded"
      ? js`${emitter.constant(unpaddedEnd)}(${emitter.hoisted(js`${vector}.bytes`)}, ${text.start}, ${text.end})`
      : text.end;
  const word = js`${words}.ofBytes(${view}, ${text.start} | 0, ${end} | 0, ${adds})`;
  return text.isNull ? js`${text.isNull} ? ${words}.of(null, ${adds}) : ${word}` : word;
}

function wordOfValue(emitter: Emitter, key: Expr, lookUp: (value: Code) => Code): Code {
  const { code, nullable, isNumber, number } = emitValue(emitter, key);
  if (key.type.representation === "integer") {
    if (number && !isNumber) return js`${number} === ${number} ? ${number} : ${lookUp(code)}`;
    return isNumber && !nullable ? code : js`typeof ${code} === "number" ? ${code} : ${lookUp(code)}`;
  }
  const ordering = orderingOf(key.type, "=");
  if (!ordering.hashKey) return lookUp(code);
  return lookUp(
    js`${code} === null ? null : ${emitter.constant(ordering)}${tagOf(ordering)}.hashKey(${code})`,
  );
}

/**
 * Runs of 256 consecutive integers land in consecutive buckets, so that input in key order stays in cache.
 * That suits chaining only: it would make long clusters under open addressing.
 */
export function emitHash(emitter: Emitter, keys: readonly Expr[], words: readonly Code[]): Code {
  let hash = js`0`;
  words.forEach((word, part) => {
    const { type } = keys[part];
    const isWide = type.representation === "integer" && !fitsInt32(type);
    const bits = emitter.local(
      isWide ? js`(${word} | 0) + Math.imul(${word} / 4294967296, 40503) | 0` : js`${word} | 0`,
    );
    const mixed = emitter.local(js`Math.imul((${bits} >> 8) + Math.imul(${hash}, 0x2c1b3c6d), 0x9e3779b1)`);
    hash = emitter.local(js`(${mixed} ^ (${mixed} >>> 15)) + (${bits} & 255) | 0`);
  });
  return hash;
}
