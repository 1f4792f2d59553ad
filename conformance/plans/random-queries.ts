// Seeded random queries over a small schema that has every kind of key: interleaved, descending, unique, hidden.
// Each query has one right answer, up to the order of rows unless it is `ordered`.

export const SCHEMA = [
  "CREATE TABLE parent (id int PRIMARY KEY, a int, n numeric(6,2), t text, d date)",
  "CREATE TABLE child (id int, k int, a int NOT NULL, n numeric(8,3), t text, PRIMARY KEY (id, k)) INTERLEAVE IN PARENT parent",
  "CREATE TABLE loose (a int, b int8, t varchar(9), n numeric, d date)",
  "CREATE INDEX parent_a ON parent (a)",
  "CREATE INDEX parent_t_n ON parent (t DESC, n NULLS FIRST)",
  "CREATE INDEX parent_d ON parent (d) WHERE a > 2",
  "CREATE INDEX child_a_t ON child (a DESC, t) INCLUDE (n)",
  "CREATE INDEX child_next ON child ((k + 1))",
  "CREATE UNIQUE INDEX loose_b ON loose (b)",
];

const FULL_INDEXES = ["parent_a", "parent_t_n", "child_a_t", "child_next", "loose_b"];

type Kind = "int" | "numeric" | "text" | "date";

interface Column {
  readonly name: string;
  readonly kind: Kind;
}

/** The columns in sight, the innermost query's first. */
type Scope = readonly (readonly Column[])[];

const TABLES: Readonly<Record<string, Readonly<Record<string, Kind>>>> = {
  parent: { id: "int", a: "int", n: "numeric", t: "text", d: "date" },
  child: { id: "int", k: "int", a: "int", n: "numeric", t: "text" },
  loose: { a: "int", b: "int", t: "text", d: "date" },
};

const STORED: Readonly<Record<Kind, readonly string[]>> = {
  int: ["0", "1", "2", "3", "4", "5"],
  numeric: ["0", "1", "1.5", "2.25", "-3.1", "4"],
  text: ["''", "'a'", "'ab'", "'abc'", "'b'", "'é'"],
  date: ["date '2020-01-01'", "date '2020-01-02'", "date '2020-01-04'", "date '1999-12-31'"],
};

/** Values that no column holds, or could. */
const STRANGE: Readonly<Record<Kind, readonly string[]>> = {
  int: ["-1", "9", "5000000000", "2.5", "NULL::int"],
  numeric: ["1.505", "2.2500", "-3.1001", "'NaN'::numeric", "'Infinity'::numeric", "1e12"],
  text: ["'aa'", "'z'", "NULL::text"],
  date: ["timestamp '2020-01-02 12:00'", "timestamp '2020-01-02'", "timestamp 'infinity'"],
};

const KINDS = Object.keys(STORED) as Kind[];
const COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="];

export class QueryGenerator {
  #state: number;
  #aliases = 0;

  constructor(seed: number) {
    this.#state = seed;
  }

  /** From 0 to `count - 1`. */
  below(count: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % count;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  inserts(): string[] {
    const value = (kind: Kind): string => (this.below(6) === 0 ? "NULL" : this.pick(STORED[kind]));
    const insert = (table: string, count: number, row: (at: number) => unknown[]): string =>
      `INSERT INTO ${table} VALUES ${Array.from({ length: count }, (_, at) => `(${row(at).join()})`).join()}`;
    return [
      insert("parent", 12, (id) => [id, value("int"), value("numeric"), value("text"), value("date")]),
      insert("child", 20, (at) => [
        (at * 3) % 7,
        Math.floor(at / 7),
        this.below(5),
        value("numeric"),
        value("text"),
      ]),
      insert("loose", 10, (at) => [
        value("int"),
        at % 4 === 3 ? "NULL" : at,
        value("text"),
        value("numeric"),
        value("date"),
      ]),
    ];
  }

  query(): { sql: string; ordered: boolean } {
    const kinds = this.#times(1 + this.below(3), () => this.pick(["int", ...KINDS] as Kind[]));
    const ordered = this.below(3) === 0;
    return { sql: this.#select(kinds, [], 2, ordered), ordered };
  }

  /** One table, read through any of its indexes. */
  filteredScan(): string {
    const { sql, columns } = this.#table();
    const [table, alias] = sql.split(" ");
    const index = this.pick(["_base_table", ...FULL_INDEXES.filter((name) => name.startsWith(table))]);
    return `SELECT * FROM ${table} /*@ FORCE_INDEX = ${index} */ ${alias} WHERE ${this.#predicate([columns], 0, 3)}`;
  }

  #times<Item>(count: number, make: () => Item): Item[] {
    return Array.from({ length: count }, make);
  }

  #either(...choices: (() => string)[]): string {
    return this.pick(choices)();
  }

  #constant(kind: Kind): string {
    return this.pick(this.below(4) === 0 ? STRANGE[kind] : STORED[kind]);
  }

  #column(columns: readonly Column[], kind: Kind): string {
    const matching = columns.filter((column) => column.kind === kind);
    if (matching.length > 0) return this.pick(matching).name;
    return kind === "numeric" ? "1.5" : kind === "text" ? "'a'::text" : this.pick(STORED[kind]);
  }

  #value(kind: Kind, scope: Scope, depth: number): string {
    const column = (of = kind): string => this.#column(scope[0], of);
    if (this.below(3) > 0) return column();
    const isNumber = kind === "int" || kind === "numeric";
    return this.#either(
      () =>
        isNumber
          ? `(${column()} ${this.pick(["+", "-", "*"])} ${this.#either(
              column,
              () => column("int"),
              () => "1",
            )})`
          : column(),
      () => `coalesce(${column()}, ${column()})`,
      () =>
        `CASE WHEN ${this.#predicate(scope, 0, 0)} THEN ${column()} ELSE ${this.#either(column, () => "NULL")} END`,
      () => (depth > 0 ? this.#scalarSubquery(kind, scope, depth - 1) : column()),
    );
  }

  #aggregate(kind: Kind, scope: Scope): string {
    const value = this.#value(kind, scope.slice(0, 1), 0);
    const extreme = (): string => `${this.pick(["min", "max"])}(${value})`;
    if (!/\./.test(value.replaceAll("1.5", ""))) return extreme();
    const distinct = this.pick(["", "", "DISTINCT "]);
    if (kind === "int")
      return this.#either(
        extreme,
        () => "count(*)",
        () => `count(*) FILTER (WHERE ${this.#predicate(scope.slice(0, 1), 0, 0)})`,
        () => `count(${distinct}${value})`,
        () => `sum(${distinct}${value})::int`,
      );
    return kind === "numeric"
      ? this.#either(
          extreme,
          () => `sum(${value})`,
          () => `round(avg(${value}), 4)`,
        )
      : extreme();
  }

  #scalarSubquery(kind: Kind, scope: Scope, depth: number): string {
    const { sql, inner } = this.#source(scope, depth);
    return this.#either(
      () => `(SELECT ${this.#aggregate(kind, inner)} ${sql})`,
      () =>
        `(SELECT ${this.#column(inner[0], kind)} ${sql} ORDER BY 1 ${this.pick(["ASC", "DESC"])} LIMIT 1)`,
    );
  }

  #predicate(scope: Scope, depth: number, nesting: number): string {
    if (nesting > 0 && this.below(2) === 0) {
      const parts = this.#times(2 + this.below(2), () => this.#predicate(scope, depth, nesting - 1));
      return `${this.pick(["", "", "NOT "])}(${parts.join(this.pick([" AND ", " OR "]))})`;
    }
    const { name, kind } = this.pick(scope[0]);
    const other = this.pick(scope[0]);
    const not = this.pick(["", "NOT "]);
    const compared = (): string => `${name} ${this.pick(COMPARISONS)}`;
    if (depth > 0 && this.below(3) === 0) {
      return this.#either(
        () => `${not}EXISTS (SELECT ${this.#source(scope, depth - 1).sql})`,
        () => `${name} ${not}IN (${this.#select([kind], this.pick([scope, []]), depth - 1, false)})`,
        () => `${compared()} ${this.pick(["ANY", "ALL"])} (${this.#select([kind], scope, depth - 1, false)})`,
        () => `${compared()} ${this.#scalarSubquery(kind, this.pick([scope, []]), depth - 1)}`,
      );
    }
    return this.#either(
      () => `${compared()} ${this.#constant(kind)}`,
      () => `${compared()} ${this.#constant(kind)}`,
      () => `${compared()} ${this.#value(kind, [this.pick(scope)], 0)}`,
      () => `${name} IS ${not}NULL`,
      () => `${name} ${not}IN (${this.#times(3, () => this.#constant(kind)).join()})`,
      () => `${name} ${not}BETWEEN ${this.#constant(kind)} AND ${this.#constant(kind)}`,
      () =>
        `(${name}, ${other.name}) ${this.pick(COMPARISONS)} (${this.#constant(kind)}, ${this.#constant(other.kind)})`,
      () =>
        kind === "text"
          ? `${name} ${not}LIKE ${this.pick(["'a%'", "'ab%'", "'a_'", "'%b'"])}`
          : `${name} IS ${not}DISTINCT FROM ${this.#column(scope[0], kind)}`,
      () =>
        kind === "int"
          ? `${name} + 1 ${this.pick(COMPARISONS)} ${this.#constant(kind)}`
          : `${compared()} ${name}`,
    );
  }

  #link(left: readonly Column[], right: readonly Column[]): string {
    const ids = [left, right].map((columns) => columns.filter(({ name }) => name.endsWith(".id")));
    if (ids.every(({ length }) => length > 0) && this.below(2) === 0)
      return ids.map((columns) => this.pick(columns).name).join(" = ");
    const kind = this.pick(["int", "int", "int", "numeric", "text"] as const);
    return `${this.#column(left, kind)} = ${this.#column(right, kind)}`;
  }

  #table(): { sql: string; columns: Column[] } {
    const table = this.pick(Object.keys(TABLES));
    const alias = `r${this.#aliases++}`;
    const columns = Object.entries(TABLES[table]).map(([name, kind]) => ({ name: `${alias}.${name}`, kind }));
    return { sql: `${table} ${alias}`, columns };
  }

  #relation(visible: Scope, depth: number): { sql: string; columns: Column[] } {
    if (depth === 0 || this.below(4) > 0) return this.#table();
    const alias = `r${this.#aliases++}`;
    const kinds: Kind[] = ["int", this.pick(KINDS), this.pick(KINDS)];
    const sql = `LATERAL (${this.#select(kinds, visible, depth - 1, this.below(4) === 0)}) ${alias} (id, x, y)`;
    return {
      sql,
      columns: ["id", "x", "y"].map((name, at) => ({ name: `${alias}.${name}`, kind: kinds[at] })),
    };
  }

  /** FROM and WHERE. */
  #source(outer: Scope, depth: number): { sql: string; inner: Scope } {
    let { sql, columns } = this.#relation(outer, depth);
    for (let joins = this.below(depth + 2); joins > 0; joins--) {
      const type = this.pick(["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
      const isLateral = /^(JOIN|LEFT)/.test(type) && this.below(3) === 0;
      const right = this.#relation(isLateral ? [columns] : [], depth);
      const both = [...columns, ...right.columns];
      const extra =
        type !== "FULL JOIN" && this.below(3) === 0 ? ` AND ${this.#predicate([both, ...outer], 0, 1)}` : "";
      sql += ` ${type} ${right.sql} ON ${this.#link(columns, right.columns)}${extra}`;
      columns = both;
    }
    const inner = [columns, ...outer];
    const conjuncts = this.#times(this.below(3), () => this.#predicate(inner, depth, 1));
    if (outer.length > 0 && this.below(4) > 0) conjuncts.push(this.#link(columns, this.pick(outer)));
    return { sql: `FROM ${sql}${conjuncts.length > 0 ? ` WHERE ${conjuncts.join(" AND ")}` : ""}`, inner };
  }

  #select(kinds: readonly Kind[], outer: Scope, depth: number, ordered: boolean): string {
    const { sql, inner } = this.#source(outer, depth);
    const plain = (): string =>
      `SELECT ${this.pick(["", "", "DISTINCT "])}${kinds.map((kind) => this.#value(kind, inner, depth)).join()} ${sql}`;
    const grouped = (): string => {
      const keys = this.#times(this.below(3), () => this.pick(inner[0]));
      if (ordered && this.below(2) === 0)
        keys.splice(0, 2, ...kinds.flatMap((kind) => inner[0].find((column) => column.kind === kind) ?? []));
      const values = kinds.map((kind, at) =>
        keys[at]?.kind === kind ? keys[at].name : this.#aggregate(kind, inner),
      );
      const groupBy = keys.length > 0 ? ` GROUP BY ${keys.map(({ name }) => name).join()}` : "";
      return `SELECT ${values.join()} ${sql}${groupBy}${this.pick(["", "", " HAVING count(*) > 1"])}`;
    };
    const windowed = (): string => {
      const over = (): string =>
        `OVER (PARTITION BY ${this.pick(inner[0]).name} ORDER BY ${this.pick(inner[0]).name})`;
      const values = kinds.map((kind) => this.#column(inner[0], kind));
      return `SELECT ${values.map((value) => (this.below(2) === 0 ? value : `max(${value}) ${over()}`)).join()} ${sql}`;
    };
    const common = (): string => {
      const names = kinds.map((_, at) => `c${at}`).join();
      const filter = this.pick([
        "c0 IS NOT NULL",
        "c0 = (SELECT min(c0) FROM w)",
        "c0 NOT IN (SELECT max(c0) FROM w)",
      ]);
      return `WITH w (${names}) AS (${this.#either(plain, grouped)}) SELECT ${names} FROM w WHERE ${filter}`;
    };
    const body = this.#either(
      plain,
      plain,
      grouped,
      grouped,
      () =>
        `${plain()} ${this.pick(["UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT ALL"])} ${plain()}`,
      windowed,
      common,
    );
    if (!ordered) return body;
    const keys = kinds.map((_, at) => `${at + 1}${this.pick(["", "", " DESC", " NULLS FIRST"])}`);
    return `${body} ORDER BY ${keys.join()}${this.pick(["", " LIMIT 3", " LIMIT 2 OFFSET 1"])}`;
  }
}
