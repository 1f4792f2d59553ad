// How fuzzers talk to their server, and what they make of its answers.
import pg from "pg";
import { SqlState } from "../../sql/core/errors.js";
import type { Context, Outcome } from "./fuzzer.js";

/** Values stay text, so that the driver's own parsers are not what is tested. */
export async function connect({ config }: Context, database = config.database): Promise<pg.Client> {
  const client = new pg.Client({ ...config, database, types: { getTypeParser: () => String } });
  client.on("error", () => {}); // A broken connection is reported by its next query.
  await client.connect();
  return client;
}

export async function outcomeOf(query: Promise<unknown>): Promise<Outcome> {
  try {
    await query;
    return "accepted";
  } catch (error) {
    if (error instanceof pg.DatabaseError && error.code !== SqlState.internalError) return "refused";
    throw error;
  }
}

/** For the replies that a `RawClient` gives. */
export function outcomeOfReplies(replies: readonly string[]): Outcome {
  if (replies.includes(`error ${SqlState.internalError}`))
    throw new Error("the server reported an internal error");
  return replies.some((reply) => reply.startsWith("error")) ? "refused" : "accepted";
}
