// Comments are random stretches of one long text in the specification's grammar (clause 4.2.2.14).
// The weights are fitted to the frequencies of words in dbgen's output, on which query 13's selectivity depends.
import { Random } from "./random.js";

/** `word*3` is three times as likely as `word`. */
function weighted(items: string): string[] {
  return items
    .trim()
    .split(/,\s*/)
    .flatMap((item) => {
      const [word, weight = 1] = item.split("*");
      return new Array<string>(Number(weight)).fill(word);
    });
}

const WORDS: Readonly<Record<string, readonly string[]>> = {
  noun: weighted(`
    packages*40, requests*40, accounts*40, deposits*40, foxes*20, ideas*20, theodolites*20, pinto beans*20,
    instructions*20, dependencies*10, excuses*10, platelets*10, asymptotes*10, courts*5, dolphins*5, multipliers,
    sauternes, warthogs, frets, dinos, attainments, somas, Tiresias, patterns, forges, braids, hockey players,
    frays, warhorses, dugouts, notornis, epitaphs, pearls, tithes, waters, orbits, gifts, sheaves, depths,
    sentiments, decoys, realms, pains, grouches, escapades`),
  verb: weighted(`
    sleep*20, wake*20, are*20, cajole*20, haggle*20, nag*10, use*10, boost*10, affix*5, detect*5, integrate*5,
    maintain, nod, was, lose, sublate, solve, thrash, promise, engage, hinder, print, x-ray, breach, eat, grow,
    impress, mold, poach, serve, run, dazzle, snooze, doze, unwind, kindle, play, hang, believe, doubt`),
  adjective: weighted(`
    regular*50, final*40, ironic*40, even*30, bold*20, special*20, pending*20, unusual*20, express*20, silent*10,
    furious, sly, careful, blithe, quick, fluffy, slow, quiet, ruthless, thin, close, dogged, daring, brave,
    stealthy, permanent, enticing, idle, busy`),
  adverb: weighted(`
    slyly*50, carefully*50, furiously*50, blithely*40, quickly*30, fluffily*20, sometimes, always, never, slowly,
    quietly, ruthlessly, thinly, closely, doggedly, daringly, bravely, stealthily, permanently, enticingly, idly,
    busily, regularly, finally, ironically, evenly, boldly, silently`),
  preposition: weighted(`
    about*50, above*50, according to*50, across*50, after*50, against*40, along*40, alongside of*30, among*30,
    around*20, at*10, atop, before, behind, beneath, beside, besides, between, beyond, by, despite, during, except,
    for, from, in place of, inside, instead of, into, near, of, on, outside, over, past, since, through,
    throughout, to, toward, under, until, up, upon, without, with, within`),
  auxiliary: weighted(`
    do, may, might, shall, will, would, can, could, should, ought to, must, will have to, shall have to,
    could have to, should have to, must have to, need to, try to`),
  the: ["the"],
};

const PHRASES: Readonly<Record<string, readonly string[]>> = {
  sentence: weighted(`
    subject action*3, subject action place*3, subject action subject*3, subject place action subject,
    subject place action place`),
  subject: weighted("noun*2, adjective noun*4, adjective comma adjective noun*2, adverb adjective noun*10"),
  action: weighted("verb*30, auxiliary verb, verb adverb*40, auxiliary verb adverb"),
  place: ["preposition the subject"],
};

const TERMINATORS = weighted(".*50, ;, :, ?, !, --");

/** The specification asks for 300 MB. A tenth is made faster, and still far outreaches any compressor's window. */
const POOL_BYTES = 30 * 2 ** 20;

function expand(symbol: string, random: Random): string {
  if (symbol === "comma") return ",";
  if (symbol in WORDS) return ` ${random.pick(WORDS[symbol])}`;
  let text = "";
  for (const part of random.pick(PHRASES[symbol]).split(" ")) text += expand(part, random);
  return text;
}

export function makeTextPool(): Buffer {
  const random = new Random(0);
  const pool = Buffer.allocUnsafe(POOL_BYTES);
  for (let length = 0; length < POOL_BYTES;) {
    length += pool.write(expand("sentence", random) + random.pick(TERMINATORS), length, "latin1");
  }
  return pool;
}
