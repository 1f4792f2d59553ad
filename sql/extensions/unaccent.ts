// unaccent: takes the marks off Latin and Greek letters, and spells ligatures and typographic signs in ASCII.

import { unsupported } from "../core/errors.js";
import { scalar } from "../core/function.js";
import { regdictionary, UNACCENT_DICTIONARY } from "../search/configurations.js";
import { text } from "../types/text.js";

/** Those that Unicode does not decompose. */
const SPELLINGS = new Map(
  `ß:ss ẞ:SS æ:ae Æ:AE œ:oe Œ:OE ø:o Ø:O đ:d Đ:D ð:d Ð:D þ:th Þ:TH ł:l Ł:L ŀ:l Ŀ:L ħ:h Ħ:H ı:i ĸ:q ŋ:n Ŋ:N ŧ:t Ŧ:T ƒ:f ŉ:'n ё:е Ё:Е
  ‘:' ’:' ‚:, “:" ”:" „:,, «:<< »:>> ‹:< ›:> ‐:- ‑:- –:- —:- −:- ⁄:/ ×:* ÷:/ ±:+/- ¡:! ¿:? ©:(C) ®:(R)`
    .split(/\s+/)
    .map((rule) => [rule[0], rule.slice(2)]),
);

function plainSpelling(character: string): string {
  const spelling = SPELLINGS.get(character);
  if (spelling !== undefined) return spelling;
  if (/[¼-¾]/.test(character)) return ` ${character.normalize("NFKD").replace("⁄", "/")}`;
  if (
    !/[\p{Script=Latin}\p{Script=Greek}\u0300-\u0362…\uff01-\uff5e]/u.test(character) ||
    /[ªº]/.test(character)
  )
    return character;
  const bare = character.normalize("NFKD").replace(/\p{M}/gu, "");
  return SPELLINGS.get(bare) ?? bare;
}

const unaccent = (value: string): string => value.replace(/\P{ASCII}/gu, plainSpelling);

const signature = { schema: "unaccent", name: "unaccent", returns: text, volatility: "stable" } as const;

scalar({ ...signature, args: [text], run: unaccent });
scalar({
  ...signature,
  args: [regdictionary, text],
  run(dictionary, value) {
    if (dictionary !== UNACCENT_DICTIONARY.oid) throw unsupported("unaccent with another dictionary");
    return unaccent(value);
  },
});
