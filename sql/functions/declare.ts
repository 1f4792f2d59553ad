// Short ways to declare the commonest kind of function: immutable, strict and the same at every call site.
import { scalar, type ScalarFunction } from "../core/function.js";
import type { SqlType } from "../core/type.js";

type ValueOf<Type> = Type extends SqlType<infer T> ? T : never;
export type Run<Types extends readonly SqlType[], Returns> = (
  ...args: { [I in keyof Types]: ValueOf<Types[I]> }
) => ValueOf<Returns> | null;

/** With several names, declares the same function under each. */
export function pure<const Types extends readonly SqlType[], Returns extends SqlType>(
  names: string | readonly string[],
  args: Types,
  returns: Returns,
  run: Run<Types, Returns>,
): void {
  for (const name of [names].flat()) scalar<Types, Returns>({ name, args, returns, run });
}

export function operator<const Types extends readonly SqlType[], Returns extends SqlType>(
  symbol: string,
  name: string,
  args: Types,
  returns: Returns,
  run: Run<Types, Returns>,
): ScalarFunction {
  return scalar<Types, Returns>({ name, operator: symbol, args, returns, run });
}

/** For an argument that is usually the same from row to row, such as a pattern, and costly to prepare. */
export function rememberLast<Input, Output>(prepare: (input: Input) => Output): (input: Input) => Output {
  let lastInput: Input | undefined;
  let lastOutput: Output;
  return (input) => {
    if (input !== lastInput) {
      lastOutput = prepare(input);
      lastInput = input;
    }
    return lastOutput;
  };
}

/** The same for an extension's functions. */
export function declarationsIn(schema: string): { pure: typeof pure; operator: typeof operator } {
  return {
    pure(names, args, returns, run) {
      for (const name of [names].flat())
        scalar<typeof args, typeof returns>({ schema, name, args, returns, run });
    },
    operator: (symbol, name, args, returns, run) =>
      scalar<typeof args, typeof returns>({ schema, name, operator: symbol, args, returns, run }),
  };
}
