// DuckDB inside the benchmark's own process, in memory, with its default number of threads.
import { NotInstalled, type System } from "./system.js";

export async function startDuckDb(): Promise<System> {
  const duckdb = await import("@duckdb/node-api").catch(() => {
    throw new NotInstalled("@duckdb/node-api did not load; `npm ci` installs it");
  });
  const instance = await duckdb.DuckDBInstance.create(":memory:");
  const connection = await instance.connect();
  return {
    name: "duckdb",
    title: `DuckDB ${duckdb.version().replace(/^v/, "")}`,
    async query(sql) {
      const result = await connection.runAndReadAll(sql);
      return result.getRows().map((row) => row.map((value) => value?.toString() ?? null));
    },
    async copy(table, path) {
      await connection.run(
        `COPY ${table} FROM '${path.replaceAll("'", "''")}' (DELIMITER '|', HEADER false)`,
      );
    },
    stop() {
      connection.closeSync();
      instance.closeSync();
      return Promise.resolve();
    },
  };
}
