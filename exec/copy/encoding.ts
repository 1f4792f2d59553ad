// COPY's ENCODING option. The rest of COPY sees only UTF-8.
import { SqlError, SqlState, unsupported } from "../../sql/core/errors.js";

/** PostgreSQL's names, without punctuation, and those of `TextDecoder`. */
const LABELS = new Map([
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258, 874].flatMap((page) =>
    ["win", "windows"].map((prefix) => [`${prefix}${page}`, `windows-${page}`] as const),
  ),
  ...Object.entries({
    latin2: "iso-8859-2",
    latin9: "iso-8859-15",
    koi8r: "koi8-r",
    koi8u: "koi8-u",
    win866: "ibm866",
  }),
  ...Object.entries({
    sjis: "shift_jis",
    eucjp: "euc-jp",
    euckr: "euc-kr",
    gbk: "gbk",
    gb18030: "gb18030",
    big5: "big5",
  }),
]);

const plainName = (encoding: string): string => encoding.toLowerCase().replace(/[^a-z\d]/g, "");

export const isUtf8Encoding = (encoding: string): boolean =>
  ["utf8", "unicode", "sqlascii"].includes(plainName(encoding));

/** Gives a function from each chunk to its UTF-8. Call that without a chunk at the end. */
export function transcoderFrom(encoding: string): (chunk?: Buffer) => Buffer {
  if (isUtf8Encoding(encoding)) return (chunk) => chunk ?? Buffer.alloc(0);
  const name = plainName(encoding);
  if (name === "latin1" || name === "iso88591")
    return (chunk) => Buffer.from(chunk?.toString("latin1") ?? "");
  const label = LABELS.get(name);
  if (!label) throw unsupported(`COPY encoding "${encoding}"`, { hint: "Convert the file to UTF-8." });
  const decoder = new TextDecoder(label, { fatal: true });
  return (chunk) => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw new SqlError(
        SqlState.characterNotInRepertoire,
        `invalid byte sequence for encoding "${encoding}"`,
      );
    }
  };
}
