// An everyday operation, and ways to make one. It runs at two sizes, which count the rows or steps that it works on.
import type pg from "pg";
import type { TextRow } from "../systems/system.js";

export interface Attempt {
  readonly client: pg.Client;
  readonly url: string;
  readonly size: number;
  /** Varies from one attempt to the next, from 1 to 10,000. */
  readonly key: number;
}

export interface Operation {
  readonly name: string;
  readonly sizes: readonly number[];
  /** A program of PostgreSQL's that it runs. */
  readonly program?: string;
  /** Gives rows, if all systems must give the same. */
  run(attempt: Attempt): Promise<readonly TextRow[] | void>;
}

export const FEW = [1, 100];
export const MANY = [10, 10_000];

export const numbers = (first: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => first + index);
const textRows = async (client: pg.Client, query: pg.QueryConfig): Promise<TextRow[]> =>
  (await client.query({ ...query, rowMode: "array" })).rows as TextRow[];

/** `$1` and `$2` are the first and last of `size` consecutive ids. */
export function ranged(
  name: string,
  sizes: readonly number[],
  text: string,
  statementName?: string,
): Operation {
  return {
    name,
    sizes,
    run: ({ client, key, size }) =>
      textRows(client, { name: statementName, text, values: [key, key + size - 1] }),
  };
}

export function query(
  name: string,
  sizes: readonly number[],
  make: (attempt: Attempt) => pg.QueryConfig,
): Operation {
  return { name, sizes, run: (attempt) => textRows(attempt.client, make(attempt)) };
}

/** Each statement is a round trip. */
export function statements(
  name: string,
  sizes: readonly number[],
  make: (attempt: Attempt) => readonly string[],
): Operation {
  return {
    name,
    sizes,
    async run(attempt) {
      for (const text of make(attempt)) await attempt.client.query(text);
    },
  };
}
