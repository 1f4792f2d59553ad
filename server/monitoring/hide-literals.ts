// A statement's text without its values: what logs and statistics show, and what makes two statements the same.
//
// Invariant: nothing within a literal survives, even in a text that does not parse. An unclosed one runs to the end.

/** Longer texts are cut here. */
export const MAX_SHOWN_CHARACTERS = 4096;

const WORD = String.raw`[a-z_\u0080-\uffff][\w$\u0080-\uffff]*`;
const NUMBER = String.raw`\.?\d(?:e[-+]|[\w.]){0,1000}`;
/** Each finds the next token. Its groups are space or a comment, the opening of a string, and a number. */
const POSTGRESQL_TOKEN = new RegExp(
  String.raw`(\s+|--[^\n\r]*|/\*)|((?:[ebxn]|u&)?'|\$(?:[a-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$)|"[^"]*"?|\$\d+|${WORD}|(${NUMBER})|[^]`,
  "iy",
);
const GOOGLESQL_TOKEN = new RegExp(
  String.raw`(\s+|(?:--|#)[^\n\r]*|/\*)|([rb]{0,2}(?:'''|"""|'|"))|\x60[^\x60]*\x60?|${WORD}|(${NUMBER})|[^]`,
  "iy",
);
/** Stands for a literal until they are numbered. SQL text cannot hold it. */
const HOLE = "\0";
const PASSWORD_WORD = /^password$/i;
const DEFINES_ROLE = /\b(create|alter)\s+(role|user|group)\b/i;
const MAY_HOLD_PASSWORD = /password|crypt|\b(create|alter)\s+(role|user|group)\b/i;

function isEscaped(text: string, at: number): boolean {
  let first = at;
  while (text[first - 1] === "\\") first--;
  return (at - first) % 2 === 1;
}

function quotedEnd(text: string, start: number, opening: string, isGoogleSql: boolean): number {
  const closing = opening.replace(/^[a-z&]+/i, "");
  const hasEscapes = isGoogleSql || /^e/i.test(opening);
  for (let at = text.indexOf(closing, start); at >= 0; at = text.indexOf(closing, at + 1)) {
    if (hasEscapes && isEscaped(text, at)) continue;
    if (isGoogleSql || !text.startsWith("''", at)) return at + closing.length;
    at++;
  }
  return text.length;
}

function commentEnd(text: string, start: number, nests: boolean): number {
  const marks = nests ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

/** Comments go too, since they may hold anything, and tracing tools make each one different. */
function withHoles(text: string, isGoogleSql: boolean): string {
  const pattern = isGoogleSql ? GOOGLESQL_TOKEN : POSTGRESQL_TOKEN;
  let shown = "";
  let gap = "";
  for (let at = 0; at < text.length && shown.length <= MAX_SHOWN_CHARACTERS;) {
    pattern.lastIndex = at;
    const { 0: token, 1: space, 2: quote, 3: number } = pattern.exec(text)!;
    at += token.length;
    if (space) {
      if (space === "/*") at = commentEnd(text, at, !isGoogleSql);
      if (shown !== "") gap = " ";
      continue;
    }
    if (quote) at = quotedEnd(text, at, quote, isGoogleSql);
    shown += gap + (quote || number ? HOLE : token.slice(0, MAX_SHOWN_CHARACTERS));
    gap = "";
    // All the rest goes, since a password may not be quoted as it should be.
    if (PASSWORD_WORD.test(token) && DEFINES_ROLE.test(shown)) return `${shown} ${HOLE}`;
  }
  return shown;
}

/** As in pg_stat_statements, literals become parameters, and lists of them count as one whatever their length. */
export function hideLiterals(text: string, isGoogleSql = false): string {
  let shown = withHoles(text, isGoogleSql);
  if (shown.length > MAX_SHOWN_CHARACTERS) shown = `${shown.slice(0, MAX_SHOWN_CHARACTERS)}…`;
  let last = Math.max(0, ...Array.from(shown.matchAll(/\$(\d{1,5})/g), ([, number]) => Number(number)));
  return shown
    .replace(/([-+*/=<>,(] ?)-\0/g, `$1${HOLE}`)
    .replace(/(\bin ?\(|\barray ?\[) ?\0(?: ?, ?\0)+/gi, `$1${HOLE} /*, ... */`)
    .replaceAll(HOLE, () => `$${++last}`);
}

/** For views that show what clients sent. A text is shown as it is, unless it may hold a password. */
export function hidePasswords(text: string, isGoogleSql = false): string {
  return MAY_HOLD_PASSWORD.test(text) ? hideLiterals(text, isGoogleSql) : text;
}
