// Reads a change stream from a position: a commit's timestamp, and how many of its changes have been given.
//
// It asks for a few seconds at a time, so that its position moves on, and does not expire, while nothing changes.
import type pg from "pg";
import { invalidArgument } from "./errors.js";
import { AS_TEXT, type Nodes } from "./nodes.js";
import { resuming } from "./resuming.js";
import { feedRows } from "./row-feed.js";
import type { StreamOptions } from "./stream.js";

type Values = Record<string, unknown>;

export interface Change {
  /** ISO 8601, since a Date would lose the microseconds. */
  readonly commit_timestamp: string;
  readonly transaction_id: string;
  readonly table_name: string;
  readonly operation: "INSERT" | "UPDATE" | "DELETE";
  readonly key: Values;
  readonly old_values: Values | null;
  readonly new_values: Values | null;
  /** Pass it as `after` to go on with the next change. */
  readonly position: string;
}

export interface ChangeOptions extends StreamOptions {
  /** Inclusive. By default the oldest change that is kept. */
  readonly since?: string | Date;
  /** A position from an earlier read, in place of `since`. */
  readonly after?: string;
  /** Inclusive. Without it the stream is followed for ever. */
  readonly until?: string | Date;
  /** Gets a position every few seconds, once the changes before it have all been taken. */
  readonly onProgress?: (position: string) => void | Promise<void>;
}

/** Whatever DateStyle is. Naming pg_catalog also makes a statement PostgreSQL's in a session of any dialect. */
const inIso = (time: string): string => `pg_catalog.to_jsonb(${time}) #>> '{}'`;

const BOUNDS = `SELECT ${inIso("$1::timestamptz")}, ${inIso("$2::timestamptz")}`;
const SPAN = `SELECT ${inIso("stop")} AS stop, ${inIso("stop + interval '1 microsecond'")} AS next,
    (stop = $2)::text AS is_last
  FROM (SELECT least($2::timestamptz, greatest($1::timestamptz, now()) + interval '5 seconds')) span (stop)
  WHERE stop >= $1`;
const CHANGES = `SELECT ${inIso("commit_timestamp")} AS commit_timestamp, transaction_id::text, table_name, operation,
    key, old_values, new_values
  FROM spandrel.changes($1, $2, $3) OFFSET $4`;

function startOf({ since, after }: ChangeOptions): { start: string | Date; count: number } {
  if (after === undefined) return { start: since ?? "-infinity", count: 0 };
  if (since !== undefined)
    throw invalidArgument("changes start either since a time or after a position, not both");
  const [, start, count] = /^(.+)#(\d+)$/.exec(after) ?? [];
  if (!start) throw invalidArgument(`"${after}" is not a position in a change stream`);
  return { start, count: Number(count) };
}

export async function* readChanges(
  nodes: Nodes,
  name: string,
  options: ChangeOptions,
): AsyncGenerator<Change, void> {
  const from = startOf(options);
  // Words such as 'now' must mean the same after a failure.
  const [bounds] = await nodes.read<[string, string]>(BOUNDS, [from.start, options.until ?? "infinity"]);
  const until = bounds[1];
  let [timestamp] = bounds;
  let { count } = from;
  let isFinished = false;

  async function* readSpan(client: pg.PoolClient): AsyncGenerator<Change> {
    const spanQuery = { text: SPAN, values: [timestamp, until], types: AS_TEXT };
    const [span] = (await client.query<Record<"stop" | "next" | "is_last", string>>(spanQuery)).rows;
    isFinished = span === undefined;
    if (isFinished) return;
    const values = [name, timestamp, span.stop, count];
    for await (const [change] of feedRows<Omit<Change, "position">>(client, { text: CHANGES, values })) {
      count = change.commit_timestamp === timestamp ? count + 1 : 1;
      timestamp = change.commit_timestamp;
      yield { ...change, position: `${timestamp}#${count}` };
    }
    [timestamp, count, isFinished] = [span.next, 0, span.is_last === "true"];
  }

  while (!isFinished) {
    yield* resuming(nodes, undefined, options.signal, readSpan);
    await options.onProgress?.(`${timestamp}#${count}`);
  }
}
