import pg from "pg";
import { prepareValue } from "./statement.js";

export type Results = pg.QueryArrayResult<unknown[]>[];

/** Sends several statements with parameters in one write. pg itself waits for the answer to each. */
export function runBatch(client: pg.ClientBase, statements: readonly pg.QueryConfig[]): Promise<Results> {
  return new Promise((resolve, reject) => {
    const bound = statements.map(({ text, values = [] }) => ({
      text,
      values: values.map((each) => prepareValue(each)),
    }));
    const query = new pg.Query({ text: "", rowMode: "array" } as pg.QueryConfig, (error, results) =>
      error ? reject(error) : resolve([results].flat() as unknown as Results),
    );
    query.submit = (connection) => {
      connection.stream.cork();
      for (const { text, values } of bound) {
        connection.parse({ name: "", text, types: [] }, true);
        connection.bind({ values }, true);
        connection.describe({ type: "P" }, true);
        connection.execute({}, true);
      }
      connection.sync();
      connection.stream.uncork();
    };
    client.query(query);
  });
}
