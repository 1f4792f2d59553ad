// How the administrative commands reach a running server.
import pg from "pg";
import { readUrl } from "../../server/data-directory.js";
import { StartError } from "../../server/errors.js";

export interface Target {
  readonly url?: string;
  /** Says where the server is, if `url` does not. */
  readonly data: string;
}

/** Whatever a role or a database sets by default must not change what the commands see, or cut them short. */
const SETTINGS = `SET search_path = pg_catalog; SET statement_timeout = 0; SET transaction_timeout = 0;
  SET idle_in_transaction_session_timeout = 0; SET spandrel.read_staleness = 'strong'; SET bytea_output = 'hex'`;

async function connect({ url, data }: Target, database: string | undefined): Promise<pg.Client> {
  const given = url ?? readUrl(data);
  if (!URL.canParse(given))
    throw new StartError("--url must look like postgres://user:password@host:port/database");
  const address = new URL(given);
  if (database !== undefined) address.pathname = encodeURIComponent(database);
  const client = new pg.Client({ connectionString: address.href, application_name: "spandrel" });
  client.on("error", () => {}); // A broken connection is reported by its next query.
  try {
    await client.connect();
    return client;
  } catch (error) {
    await client.end();
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ECONNREFUSED") throw new StartError(`no server is running at ${address.host}`);
    throw new StartError(
      `cannot sign in at ${address.host}: ${message}; give the password in --url or PGPASSWORD`,
    );
  }
}

export async function withClient<Result>(
  target: Target,
  work: (client: pg.Client) => Promise<Result>,
  database?: string,
): Promise<Result> {
  const client = await connect(target, database);
  try {
    await client.query("SET spandrel.dialect = 'postgresql'");
    await client.query(SETTINGS);
    return await work(client);
  } finally {
    await client.end();
  }
}

export async function rowsOf<Row extends pg.QueryResultRow>(
  client: pg.Client,
  sql: string,
  ...values: unknown[]
): Promise<Row[]> {
  return (await client.query<Row>(sql, values)).rows;
}

export async function databasesOf(client: pg.Client): Promise<string[]> {
  const sql = "SELECT datname FROM pg_database WHERE datallowconn ORDER BY datname";
  return (await rowsOf<{ datname: string }>(client, sql)).map(({ datname }) => datname);
}
