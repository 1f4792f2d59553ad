// Who is signed in. A visitor is two connections in their own role, so the console keeps no password.
import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import pg from "pg";
import { HttpError, textField, type Fields } from "./http.js";

const MAX_VISITORS = 50;
const IDLE_MS = 30 * 60_000;
const WATCH_OPTIONS =
  "-c spandrel.dialect=postgresql -c spandrel.read_staleness=STRONG -c search_path=pg_catalog -c statement_timeout=3s";
const EXPLAIN_OPTIONS = "-c idle_session_timeout=0";

export interface DatabaseAddress {
  readonly host: string;
  readonly port: number;
}

/** No field is left empty, since the driver would fill it from the server's own environment. */
export async function connect(
  address: DatabaseAddress,
  credentials: Fields,
  options = WATCH_OPTIONS,
): Promise<pg.Client> {
  const [user, password, database] = ["user", "password", "database"].map((name) =>
    textField(credentials, name),
  );
  if (user === "" || database === "") throw new HttpError(401, "Name a role and a database.");
  const client = new pg.Client({
    ...address,
    user,
    password: () => password || "\n",
    database,
    options,
    ssl: false,
    application_name: "spandrel console",
  });
  client.on("error", () => {}); // An "end" follows.
  try {
    await client.connect();
    return client;
  } catch (error) {
    throw new HttpError((error as pg.DatabaseError).code === "53300" ? 503 : 401, (error as Error).message);
  }
}

export interface Visitor {
  readonly watcher: pg.Client;
  /** Apart, so that the page stays live while a statement runs. */
  readonly explainer: pg.Client;
  isExplaining: boolean;
}

export class Visitors {
  readonly #byToken = new LRUCache<string, Visitor>({
    max: MAX_VISITORS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: ({ watcher, explainer }) => void Promise.all([watcher.end(), explainer.end()]),
  });

  constructor(private readonly address: DatabaseAddress) {}

  /** Gives a token. */
  async signIn(credentials: Fields): Promise<string> {
    const watcher = await connect(this.address, credentials);
    const explainer = await connect(this.address, credentials, EXPLAIN_OPTIONS).catch(
      async (error: unknown) => {
        await watcher.end();
        throw error;
      },
    );
    const token = randomBytes(32).toString("base64url");
    this.#byToken.set(token, { watcher, explainer, isExplaining: false });
    for (const client of [watcher, explainer]) client.on("end", () => this.signOut(token));
    return token;
  }

  expect(token: string): Visitor {
    const visitor = this.#byToken.get(token);
    if (!visitor) throw new HttpError(401, "Your session has ended. Sign in again.");
    return visitor;
  }

  signOut(token: string): void {
    this.#byToken.delete(token);
  }

  signOutAll(): void {
    this.#byToken.clear();
  }
}
