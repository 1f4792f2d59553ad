// Scratch databases on any server that speaks PostgreSQL's protocol.
import pg from "pg";
import type { Target } from "./script.js";
import { rowsOf } from "./server.js";

export type Connect = () => Promise<pg.Client>;

/** What a Spandrel database always has, and PostgreSQL must be asked for. */
const POSTGRES_DATABASE = "TEMPLATE template0 ENCODING UTF8 LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8'";
const POSTGRES_SESSION = "SET TimeZone = UTC; SET default_transaction_isolation = serializable";

let databaseCount = 0;

export async function connectTo(url: string): Promise<pg.Client> {
  const client = new pg.Client(url);
  client.on("error", () => {}); // A broken connection is reported by its next query.
  await client.connect();
  return client;
}

export class DatabaseServer {
  private constructor(
    private readonly url: string,
    readonly target: Target,
  ) {}

  /** The URL's role must be able to create databases. */
  static async at(url: string): Promise<DatabaseServer> {
    const client = await connectTo(url);
    try {
      const [[isSpandrel]] = await rowsOf(
        client,
        "SELECT current_setting('spandrel.dialect', true) IS NOT NULL",
      );
      if (!isSpandrel) return new DatabaseServer(url, "postgres");
      const nodes = await rowsOf(client, "SELECT node_id FROM spandrel.nodes");
      return new DatabaseServer(url, nodes.length > 1 ? "nodes" : "process");
    } finally {
      await client.end();
    }
  }

  /** Runs `work` on a new database, and then drops that, ending whatever connections it still has. */
  async withDatabase<Result>(work: (connect: Connect) => Promise<Result>): Promise<Result> {
    const isPostgres = this.target === "postgres";
    const name = `conformance_${process.pid}_${++databaseCount}`;
    const clients: pg.Client[] = [];
    const connect = async (): Promise<pg.Client> => {
      const client = await connectTo(Object.assign(new URL(this.url), { pathname: name }).href);
      clients.push(client);
      if (isPostgres) await client.query(POSTGRES_SESSION);
      return client;
    };
    const admin = await connectTo(this.url);
    try {
      await admin.query(`CREATE DATABASE ${name} ${isPostgres ? POSTGRES_DATABASE : ""}`);
      return await work(connect);
    } finally {
      await Promise.all(clients.map((client) => client.end()));
      await admin.query(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`).finally(() => admin.end());
    }
  }
}
