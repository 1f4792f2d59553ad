// DuckDB, as the other reader and writer of Parquet and Arrow. Neither build fetches an extension.
import { createRequire } from "node:module";
import { DuckDBInstance } from "@duckdb/node-api";

const OFFLINE = { autoinstall_known_extensions: "false", autoload_known_extensions: "false" };

export interface DuckDb {
  /** Values are as DuckDB's client prints them. */
  query(sql: string): Promise<(string | null)[][]>;
  close(): void;
}

export async function openDuckDb(): Promise<DuckDb> {
  const instance = await DuckDBInstance.create(":memory:", OFFLINE);
  const connection = await instance.connect();
  return {
    async query(sql) {
      const result = await connection.runAndReadAll(sql);
      return result.getRows().map((row) => row.map((value) => value?.toString() ?? null));
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

export interface ArrowDuckDb extends DuckDb {
  /** Makes a table of an Arrow stream. */
  load(table: string, stream: Uint8Array): void;
  /** The query's result as an Arrow file. */
  arrowOf(sql: string): Buffer;
}

/** The native build has Arrow's IPC formats only as an extension. The WebAssembly build has them built in. */
export async function openArrowDuckDb(): Promise<ArrowDuckDb> {
  const require = createRequire(import.meta.url);
  const duckdb = require("@duckdb/duckdb-wasm/blocking") as typeof import("@duckdb/duckdb-wasm/blocking");
  const bundle = { mainModule: require.resolve("@duckdb/duckdb-wasm/dist/duckdb-eh.wasm"), mainWorker: "" };
  const bundles = { mvp: bundle, eh: bundle };
  const database = await duckdb.createDuckDB(bundles, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME);
  await database.instantiate(() => {});
  const connection = database.connect();
  for (const [name, value] of Object.entries(OFFLINE)) connection.query(`SET ${name} = ${value}`);
  return {
    query(sql) {
      const rows = connection.query(sql).toArray() as { toArray(): (string | bigint | null)[] }[];
      return Promise.resolve(rows.map((row) => row.toArray().map((value) => value?.toString() ?? null)));
    },
    load: (name, stream) => connection.insertArrowFromIPCStream(stream, { name }),
    arrowOf: (sql) => Buffer.from(connection.useUnsafe((bindings, id) => bindings.runQuery(id, sql))),
    close: () => connection.close(),
  };
}
