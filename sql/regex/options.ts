// The letters that change how a pattern is read, given as flags or at its start as `(?ix)`.

export interface RegexOptions {
  readonly syntax: "advanced" | "extended" | "basic" | "literal";
  readonly ignoreCase: boolean;
  /** White space and # comments in the pattern do not count. */
  readonly expanded: boolean;
  /** `.` and `[^…]` do not match a newline. */
  readonly stopAtNewline: boolean;
  /** `^` and `$` match at newlines too. */
  readonly anchorAtNewline: boolean;
}

export const DEFAULT_OPTIONS: RegexOptions = {
  syntax: "advanced",
  ignoreCase: false,
  expanded: false,
  stopAtNewline: false,
  anchorAtNewline: false,
};

const newlines = (stopAtNewline: boolean, anchorAtNewline: boolean): Partial<RegexOptions> => ({
  stopAtNewline,
  anchorAtNewline,
});

const LETTERS = new Map<string, Partial<RegexOptions>>([
  ["b", { syntax: "basic" }],
  ["c", { ignoreCase: false }],
  ["e", { syntax: "extended" }],
  ["i", { ignoreCase: true }],
  ["m", newlines(true, true)],
  ["n", newlines(true, true)],
  ["p", newlines(true, false)],
  ["q", { syntax: "literal" }],
  ["s", newlines(false, false)],
  ["t", { expanded: false }],
  ["w", newlines(false, true)],
  ["x", { expanded: true }],
]);

/** A later letter overrides an earlier one. */
export function withLetters(
  options: RegexOptions,
  letters: string,
  refuse: (letter: string) => Error,
): RegexOptions {
  let result = options;
  for (const letter of letters) {
    if (!LETTERS.has(letter)) throw refuse(letter);
    result = { ...result, ...LETTERS.get(letter) };
  }
  return result;
}
