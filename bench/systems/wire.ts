// What the two servers share: one node-postgres connection over loopback TCP.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import type { System, TextRow } from "./system.js";

const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;
const COPY_CHUNK_BYTES = 2 ** 18;

/** Values come as text. */
export async function connectClient(url: string): Promise<pg.Client> {
  const client = new pg.Client({ connectionString: url, types: AS_TEXT });
  client.on("error", () => {}); // The connection ends with its server.
  await client.connect();
  return client;
}

export async function connectOverWire(url: string): Promise<Pick<System, "url" | "query" | "copy">> {
  const client = await connectClient(url);
  return {
    url,
    async query(text) {
      const results = await client.query({ text, rowMode: "array" });
      return [results].flat().at(-1)!.rows as TextRow[];
    },
    copy: (table, path) =>
      pipeline(
        createReadStream(path, { highWaterMark: COPY_CHUNK_BYTES }),
        client.query(copyFrom(`COPY ${table} FROM STDIN (DELIMITER '|')`)),
      ),
  };
}
