// Case mapping, one character for one, as PostgreSQL's C.UTF-8 does it. JavaScript's own would turn ß into SS.
import { isAscii } from "../../types/characters.js";
import { text } from "../../types/text.js";
import { pure } from "../declare.js";

const isOneCharacter = (value: string): boolean => value.length === (value.codePointAt(0)! > 0xffff ? 2 : 1);

export function lowerCharacter(character: string): string {
  return String.fromCodePoint(character.toLowerCase().codePointAt(0)!);
}

export function upperCharacter(character: string): string {
  const upper = character.toUpperCase();
  if (isOneCharacter(upper)) return upper;
  // Greek letters with a subscript iota have single capitals, 8 or 9 places on.
  const capitals = [8, 9].map((distance) => String.fromCodePoint(character.codePointAt(0)! + distance));
  return capitals.find((capital) => capital.toLowerCase() === character) ?? character;
}

export function lowerCase(value: string): string {
  return /[İΣ]/.test(value) ? value.replace(/./gsu, lowerCharacter) : value.toLowerCase();
}

export function upperCase(value: string): string {
  const upper = value.toUpperCase();
  return upper.length === value.length ? upper : value.replace(/./gsu, upperCharacter);
}

pure("lower", [text], text, lowerCase);
pure("upper", [text], text, upperCase);
pure("casefold", [text], text, (value) =>
  isAscii(value) ? value.toLowerCase() : value.replace(/[^İı]+/g, (run) => lowerCase(upperCase(run))),
);
pure("initcap", [text], text, (value) =>
  value.replace(
    /([\p{Alphabetic}0-9])([\p{Alphabetic}0-9]*)/gu,
    (_, first: string, rest: string) => upperCase(first) + lowerCase(rest),
  ),
);
