// A query's rows as they arrive. The socket is paused while too many wait, which in turn holds up the server.
import { EventEmitter, on } from "node:events";
import pg from "pg";

const MAX_WAITING_ROWS = 64;

/** A row, and the texts that it was parsed from. */
export type FedRow<Row> = [row: Row, texts: readonly (string | null)[]];

/** A caller that stops early must close the connection. */
export async function* feedRows<Row extends pg.QueryResultRow>(
  client: pg.PoolClient,
  config: pg.QueryConfig,
): AsyncGenerator<FedRow<Row>> {
  const { connection } = client;
  const socket = connection.stream;
  const feed = Object.assign(new EventEmitter(), {
    pause: () => socket.pause(),
    resume: () => socket.resume(),
  });
  const rows = on(feed, "row", { close: ["end"], highWaterMark: MAX_WAITING_ROWS });
  let texts: FedRow<Row>[1];
  const noteTexts = ({ fields }: { fields: typeof texts }): void => void (texts = fields);

  // The extended protocol refuses a text of several statements.
  const query = new pg.Query<Row>({ ...config, queryMode: "extended" } as pg.QueryConfig)
    .on("row", (row) => feed.emit("row", row, texts))
    .on("error", (error) => feed.emit("error", error))
    .on("end", () => feed.emit("end"));
  feed.on("error", () => {}); // For one that comes after the caller has left.
  connection.prependListener("dataRow", noteTexts);
  try {
    client.query(query);
    yield* rows as AsyncIterable<FedRow<Row>>;
  } finally {
    connection.off("dataRow", noteTexts);
    socket.resume();
  }
}
