// One DDL statement at work. It edits a private version of the catalog, step by step, and hands the net
// change to its transaction when it ends or must read rows.
//
// Invariant: whatever a changed object depends on is locked with it, so it cannot be dropped meanwhile.
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { authorityOf, type Authority } from "../../sql/access/authority.js";
import type { Catalog, CatalogChange } from "../../sql/catalog/catalog.js";
import type { CatalogObject, TableDefinition } from "../../sql/catalog/definitions.js";
import { dependenciesOf } from "../../sql/catalog/dependencies.js";
import { ancestorsOf, descendantsOf } from "../../sql/catalog/partitions.js";
import { temporarySchemaName } from "../../sql/catalog/schemas.js";
import { SqlState, type SqlError } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import { admit, followersOf, rolesNamedBy } from "../access/ddl/objects.js";
import { RerunStatement, type DataAccess, type TableLockMode } from "../engine.js";
import type { ExecutionSession, StatementContext } from "../session.js";
import { checkForeignTable } from "./foreign/tables.js";
import { Respelling } from "./text/respelling.js";
import { SourceText } from "./text/source-text.js";

/** For `$1` in CREATE TABLE AS. */
export interface BoundParameters {
  readonly types: readonly SqlType[];
  readonly values: readonly Value[];
}

/** All that looking up a name takes. */
export type Scoped = Pick<Ddl, "scope">;

export class Ddl {
  readonly session: ExecutionSession;
  /** Who gave the statement. The code of a table's owner may run as that owner meanwhile. */
  readonly userOid: number;
  /** Tables that this statement made, which have no rows to check or copy. */
  readonly newTables = new Set<number>();
  /** CREATE SCHEMA's own statements create their objects in it, and look there first. */
  enclosingSchema: number | undefined;
  /** Where names are looked up. Copying a template reads that database's definitions. */
  databaseOid: number;
  /** An online change locks out only other schema changes. */
  isOnline = false;
  /** Stands between the statement and the rows that it checks or copies. */
  watch: ((access: DataAccess) => DataAccess) | undefined;
  /** One for each table, by OID. They run at the statement's end, when a table and its partitions agree again. */
  readonly finalChecks = new Map<number, () => Task>();
  #catalog: Catalog;
  readonly #pending = new Map<number, CatalogChange>();
  readonly #parsed: ParsedStatement | undefined;
  /** For a statement in GoogleSQL, in place of `source`. */
  readonly respelling: Respelling | undefined;
  #source: SourceText | undefined;

  constructor(
    readonly statement: StatementContext,
    parsed?: ParsedStatement,
    readonly parameters?: BoundParameters,
  ) {
    this.session = statement.session;
    this.userOid = statement.session.userOid;
    this.databaseOid = statement.session.databaseOid;
    this.#catalog = statement.session.catalog;
    this.#parsed = parsed;
    this.respelling = parsed?.isGoogleSql ? new Respelling() : undefined;
  }

  get catalog(): Catalog {
    return this.#catalog;
  }

  get source(): SourceText {
    return (this.#source ??= new SourceText(this.#parsed!.text, this.#parsed!.location));
  }

  get scope(): ResolveContext {
    const { databaseOid } = this;
    const { userName, authority, processId } = this.session;
    const catalog = this.#catalog;
    // The session does not know of a schema that this statement has just made.
    const temporary = catalog.find("schema", databaseOid, temporarySchemaName(processId))?.oid;
    const first = [this.enclosingSchema, temporary]
      .filter((oid) => oid !== undefined)
      .filter((oid) => oid === this.enclosingSchema || !this.session.catalog.get(oid));
    const searchPath = [...first, ...this.session.searchPath()];
    // A regclass literal is looked up through the session, and must see this statement's objects too.
    const notice = this.session.notice.bind(this.session);
    const actAs = this.session.actAs.bind(this.session);
    const withSettings = this.session.withSettings.bind(this.session);
    const session = {
      catalog,
      databaseOid,
      userName,
      authority,
      processId,
      searchPath: () => searchPath,
      notice,
      getSetting: this.session.getSetting.bind(this.session),
      setSetting: this.session.setSetting.bind(this.session),
      committedCatalog: this.session.committedCatalog,
      actAs,
      withSettings,
    };
    return {
      catalog,
      databaseOid,
      searchPath,
      viewer: this.session,
      files: this.session.files,
      respell: this.respelling?.note,
      environment: { ...this.statement.environment, session },
    };
  }

  get authority(): Authority {
    return authorityOf(this.#catalog, this.session.databaseOid, this.userOid);
  }

  get replacesObjects(): boolean {
    return Object.values(this.#parsed?.node ?? {}).some(
      (fields) => (fields as { replace?: boolean }).replace,
    );
  }

  newId(): Task<number> {
    return this.session.engine.allocateId();
  }

  put<Definition extends CatalogObject>(given: Definition): Definition {
    const followers = followersOf(this, given, this.#catalog.get(given.oid));
    const object = admit(this, given);
    if (object.kind === "table" && object.foreign) checkForeignTable(object);
    this.#change({ oid: object.oid, object });
    for (const follower of followers) this.put(follower);
    const parent =
      object.kind === "table" && object.partitionOf && this.#catalog.get(object.partitionOf.parentTable);
    if (parent) this.put({ ...parent });
    return object;
  }

  remove(oid: number): void {
    this.#change({ oid });
  }

  #change(change: CatalogChange): void {
    this.#pending.set(change.oid, change);
    this.#catalog = this.#catalog.apply([change]);
  }

  /** Steps pass tables by OID, because nearly every step replaces the definition. */
  table(oid: number): TableDefinition {
    return this.#catalog.expect("table", oid);
  }

  updateTable(oid: number, change: (table: TableDefinition) => Partial<TableDefinition>): TableDefinition {
    const table = this.table(oid);
    return this.put({ ...table, ...change(table) });
  }

  /** Nobody else can see an object that has not been flushed, so that needs no lock. */
  *lock(oid: number, mode: TableLockMode = this.isOnline ? "shareUpdateExclusive" : "accessExclusive"): Task {
    const { catalog, transaction } = this.session;
    const object = catalog.get(oid);
    if (!object) return;
    // A writer locks only the table that it names, which may be any ancestor or partition of this one.
    const tables =
      object.kind === "table" && mode !== "accessShare"
        ? [...ancestorsOf(catalog, object).reverse(), object, ...descendantsOf(catalog, object)]
        : [object];
    for (const table of tables) yield* transaction.lockObject(table.oid, mode);
    // After a wait the transaction sees a later catalog, in which other objects may have come to depend on this one.
    if (!this.isOnline && this.session.catalog !== catalog) throw new RerunStatement();
  }

  flush(): Task {
    const mode = this.isOnline ? "shareUpdateExclusive" : undefined;
    return this.#handOver((changes) => this.session.transaction.changeCatalog(changes, mode));
  }

  /** Commits an online change's steps so far, ahead of the statement. */
  *publish(): Task {
    try {
      yield* this.#handOver((changes) => this.session.transaction.publishCatalog(changes));
    } finally {
      this.#catalog = this.session.catalog;
    }
  }

  *#handOver(take: (changes: readonly CatalogChange[]) => Task): Task {
    const changes = [...this.#pending.values()].filter(
      ({ oid, object }) => object ?? this.session.catalog.get(oid),
    );
    this.#pending.clear();
    if (changes.length === 0) return;
    const needed = changes.flatMap(({ object }) => (object ? dependenciesOf(this.#catalog, object) : []));
    const roles = changes.flatMap(({ object }) => (object ? rolesNamedBy(object) : []));
    for (const oid of new Set([...needed.map(({ on }) => on), ...roles]))
      yield* this.lock(oid, "accessShare");
    yield* take(changes);
    this.#catalog = this.session.catalog;
  }

  notice(message: string, detail?: string): void {
    this.session.notice({ severity: "NOTICE", code: SqlState.successfulCompletion, message, detail });
  }

  /** Under IF EXISTS or IF NOT EXISTS, an error about the object's existence is only a notice. */
  skipOrThrow(error: SqlError, tolerated: boolean | undefined): undefined {
    if (!tolerated) throw error;
    const code = error.message.includes("already") ? error.code : SqlState.successfulCompletion;
    this.session.notice({ severity: "NOTICE", code, message: `${error.message}, skipping` });
    return undefined;
  }
}
