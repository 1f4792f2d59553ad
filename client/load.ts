// F1's way to load objects: parents with the rows interleaved in them, in one round trip.
//
// Each table has a statement of its own, so that its rows have their own types, and all leave in one batch. The
// statements are made from the hierarchy as it was last seen. The batch reads that too, and is redone if it has changed.
import { LRUCache } from "lru-cache";
import pg from "pg";
import type { Hierarchy } from "../sql/catalog/client-answers.js";
import { runBatch, type Results } from "./batch.js";
import { ClientError, codeOf, invalidArgument, requireWholeNumber } from "./errors.js";

const MAX_TABLES = 1000;
const NO_SUCH_NAME: readonly unknown[] = ["42P01", "42703", "3F000"];

export interface LoadOptions {
  /** SQL on the parents' columns. Pass what varies in `values`, as `$1` and so on. */
  readonly where?: string;
  readonly values?: unknown[];
  /** SQL too. Ties, and children, are in the order of their key. */
  readonly orderBy?: string;
  readonly limit?: number;
  /** Names of tables interleaved in it at any depth. Those between come along. By default all. */
  readonly include?: readonly string[];
}

/** A table, after its ancestors from the loaded one down. */
type Path = readonly Hierarchy[];

const namesIn = ({ children }: Hierarchy): string[] =>
  children.flatMap((child) => [child.name, ...namesIn(child)]);

function withOnly(table: Hierarchy, include: readonly string[]): Hierarchy {
  const children = table.children.map((child) => withOnly(child, include));
  return {
    ...table,
    children: children.filter((child) => include.includes(child.name) || child.children.length > 0),
  };
}

/** Parents come before their children. */
function pathsIn(table: Hierarchy, above: Path = []): Path[] {
  const path = [...above, table];
  return [path, ...table.children.flatMap((child) => pathsIn(child, path))];
}

const keyOf = ({ key }: Hierarchy, prefix: string): string[] =>
  key.map(({ column }) => prefix + pg.escapeIdentifier(column));
const orderOf = (table: Hierarchy, prefix: string): string[] =>
  keyOf(table, prefix).map((column, part) => (table.key[part].descending ? `${column} DESC` : column));

/** Naming pg_catalog makes the statement PostgreSQL's in a session of any dialect. */
const identityOf = (table: Hierarchy, prefix: string): string =>
  `ROW(${keyOf(table, prefix).join(", ")})::pg_catalog.text`;

/** The lines let the application's SQL end in a comment. */
function parentsOf(table: Hierarchy, { where, orderBy, limit }: LoadOptions): string {
  const order = [...(orderBy ? [`${orderBy}\n`] : []), ...orderOf(table, `${table.relation}.`)];
  return [
    `FROM ${table.relation}`,
    where === undefined ? "" : `WHERE (${where}\n)`,
    order.length === 0 ? "" : `ORDER BY ${order.join(", ")}`,
    limit === undefined ? "" : `LIMIT ${requireWholeNumber("limit", limit, 0)}`,
  ].join(" ");
}

/** Each row ends with its parent's identity and its own. */
function selectFor(path: Path, options: LoadOptions): string {
  const depth = path.length - 1;
  const parents = parentsOf(path[0], options);
  if (depth === 0) return `SELECT *, NULL, ${identityOf(path[0], "")} ${parents}`;
  const joins = path.slice(1).map(({ relation }, above) => {
    const [outer, inner] = [keyOf(path[above], `t${above}.`), keyOf(path[above], `t${above + 1}.`)];
    const equalities = outer.map((column, part) => `${inner[part]} = ${column}`);
    return `JOIN ${relation} t${above + 1} ON ${equalities.join(" AND ")}`;
  });
  const [table, prefix] = [path[depth], `t${depth}.`];
  return `SELECT ${prefix}*, ${identityOf(path[depth - 1], `t${depth - 1}.`)}, ${identityOf(table, prefix)}
    FROM (SELECT * ${parents}) t0 ${joins.join(" ")} ORDER BY ${orderOf(table, prefix).join(", ")}`;
}

function assemble(paths: readonly Path[], results: Results): pg.QueryResultRow[] {
  const roots: pg.QueryResultRow[] = [];
  const objectsByTable = new Map<Hierarchy, Map<unknown, pg.QueryResultRow>>();
  for (const [position, path] of paths.entries()) {
    const table = path.at(-1)!;
    const columns = results[position].fields.slice(0, -2).map(({ name }) => name);
    const lists = table.children.map(({ name }) => name);
    const repeated = lists.find((name, n) => columns.includes(name) || lists.indexOf(name) < n);
    if (repeated)
      throw new ClientError("42702", `a row of "${table.name}" would have two properties "${repeated}"`);
    const parents = objectsByTable.get(path[path.length - 2]);
    const objects = new Map<unknown, pg.QueryResultRow>();
    objectsByTable.set(table, objects);
    for (const row of results[position].rows) {
      const entries = [...columns.map((name, n) => [name, row[n]]), ...lists.map((name) => [name, []])];
      const object = Object.fromEntries(entries) as pg.QueryResultRow;
      if (lists.length > 0) objects.set(row.at(-1), object);
      const siblings = parents
        ? (parents.get(row.at(-2))?.[table.name] as pg.QueryResultRow[] | undefined)
        : roots;
      siblings?.push(object);
    }
  }
  return roots;
}

export class Loader {
  /** As JSON, by the name that the application used. */
  readonly #hierarchies = new LRUCache<string, string>({ max: MAX_TABLES });

  /** To route by. Undefined until the table has been loaded once. */
  parentsStatement(table: string, options: LoadOptions): pg.QueryConfig | undefined {
    const known = this.#hierarchies.get(table);
    if (known === undefined) return undefined;
    return { text: selectFor([JSON.parse(known) as Hierarchy], options), values: options.values };
  }

  /** On a connection that is in no transaction, where the batch takes a snapshot of its own and can fail harmlessly. */
  async loadAlone<Row>(client: pg.ClientBase, table: string, options: LoadOptions): Promise<Row[]> {
    const wasKnown = this.#hierarchies.has(table);
    const first = [{ text: "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY" }];
    try {
      return await this.load(client, table, options, first);
    } catch (error) {
      if (!wasKnown || !NO_SUCH_NAME.includes(codeOf(error))) throw error;
      return this.load(client, table, options, first);
    }
  }

  async load<Row>(
    client: pg.ClientBase,
    table: string,
    options: LoadOptions,
    first: readonly pg.QueryConfig[] = [],
  ): Promise<Row[]> {
    const { include, values } = options;
    const describe = { text: "SELECT spandrel.hierarchy($1)::pg_catalog.text", values: [table] };
    for (let known = this.#hierarchies.get(table); ;) {
      const whole = known === undefined ? undefined : (JSON.parse(known) as Hierarchy);
      const paths = whole ? pathsIn(include ? withOnly(whole, include) : whole) : [];
      const selects = paths.map((path) => ({ text: selectFor(path, options), values }));
      const answers = await runBatch(client, [...first, describe, ...selects]).catch((error: unknown) => {
        if (NO_SUCH_NAME.includes(codeOf(error))) this.#hierarchies.delete(table);
        throw error;
      });
      const [described, ...results] = answers.slice(first.length);
      const present = described.rows[0][0] as string;
      if (whole && present === known) {
        const stranger = include?.find((name) => !namesIn(whole).includes(name));
        if (stranger !== undefined)
          throw invalidArgument(`no table "${stranger}" is interleaved in "${whole.name}"`);
        return assemble(paths, results) as Row[];
      }
      this.#hierarchies.set(table, (known = present));
    }
  }
}
