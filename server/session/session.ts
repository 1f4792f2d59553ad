// One client's state between statements. It knows nothing of the wire: `Client` is all that it asks of a connection.
import { randomInt } from "node:crypto";
import { performance } from "node:perf_hooks";
import type { CipherNameAndProtocol } from "node:tls";
import type { Node } from "@pgsql/types";
import type { SendBytes } from "../../exec/columnar/export.js";
import type { CopyWriter } from "../../exec/copy/writer.js";
import { dropTemporarySchema } from "../../exec/ddl/temporary.js";
import type { Engine, Transaction } from "../../exec/engine.js";
import type { ExternalDirectory } from "../../exec/external/directory.js";
import { fileCatalogOf } from "../../exec/external/files.js";
import type { ExecutionSession, PeerSession } from "../../exec/session.js";
import { Spool } from "../../exec/spill/spool.js";
import type { Workspace } from "../../exec/spill/workspace.js";
import type { FileCatalog } from "../../planner/resolve-context.js";
import type { Authority } from "../../sql/access/authority.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { BUILT_IN_SCHEMAS, type NamedValues } from "../../sql/catalog/definitions.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import type { Environment, Notice } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Integer } from "../../sql/core/value.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import type { Interrupter } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import { SPOOL_MEMORY_BYTES } from "../limits.js";
import { FatalError } from "../errors.js";
import { MESSAGE_LEVELS } from "../settings/definitions.js";
import { Settings } from "../settings/settings.js";
import { valueText } from "../statements/set.js";
import { storedSettings } from "../wire/admission.js";
import type { Login } from "../wire/handshake.js";
import type { DeferredChecks } from "./deferred.js";
import { Identity } from "./identity.js";
import type { Instance } from "./instance.js";
import { NestedStatements } from "./nested.js";
import { Notices, type NoticeSink } from "./notices.js";
import { Listener } from "./notifications.js";
import { Portals } from "./portals.js";
import { PreparedStatements } from "./prepared.js";
import type { Result, Rows } from "./result.js";
import { runStatement } from "./run-statement.js";
import type { Invocation, Statement } from "./statement.js";
import { TransactionBlock } from "./transaction-block.js";

export interface Client extends NoticeSink {
  readonly interrupter: Interrupter;
  readonly address: { readonly host?: string; readonly port?: number };
  readonly serverAddress?: Client["address"];
  /** Undefined without TLS. */
  readonly cipher: CipherNameAndProtocol | undefined;
  /** Notifications have arrived. */
  wake(): void;
  /** Stops what is running, tells the client why, and ends the session. */
  close(reason: FatalError): void;
  startCopyIn(binary: boolean, columnCount: number): void;
  /** Undefined at the end. */
  receiveCopyData(): Task<Buffer | undefined>;
  /** Gives the number of rows. */
  copyOut(writer: CopyWriter, rows: Rows): Task<number>;
  copyFileOut(columnCount: number, write: (send: SendBytes) => Task<number>): Task<number>;
}

/** What `search_path` means in one version of the catalog. */
interface Schemas {
  readonly catalog: Catalog;
  readonly user: number;
  readonly names: readonly string[];
  readonly oids: readonly number[];
  readonly hasTemporary: boolean;
}

export const administratorCommand = (): FatalError =>
  new FatalError(SqlState.adminShutdown, "terminating connection due to administrator command");

export class Session implements ExecutionSession, PeerSession {
  readonly engine: Engine;
  readonly workspace: Workspace;
  readonly externalDirectory: ExternalDirectory | undefined;
  readonly files: FileCatalog = fileCatalogOf(this);
  readonly processId: number;
  readonly cancelSecret = randomInt(2 ** 31);
  readonly databaseOid: number;
  readonly identity: Identity;
  readonly connectedAt = currentTimestamp();
  readonly settings: Settings;
  readonly block: TransactionBlock = new TransactionBlock(this);
  readonly prepared = new PreparedStatements();
  readonly portals: Portals = new Portals(this);
  readonly nested: NestedStatements = new NestedStatements(this);
  readonly listener: Listener = new Listener(this);
  readonly notices: Notices;
  readonly lastSequenceValues = new Map<number, Integer>();

  /** The text of the current or latest query, and when it arrived. */
  queryText = "";
  statementStart = this.connectedAt;
  isActive = false;
  idleSince = this.connectedAt;
  /** False once the transaction has done something that a rollback does not take back. */
  canRetry = true;

  #activeSinceMs = 0;
  #statementTimer: NodeJS.Timeout | undefined;
  #knownSchemas: Schemas | undefined;

  constructor(
    readonly instance: Instance,
    readonly client: Client,
    { role, database, settings }: Login,
  ) {
    this.engine = instance.engine;
    this.notices = new Notices(client);
    this.externalDirectory = instance.externalDirectory;
    this.workspace = instance.workspace.withFileLimit(() =>
      this.settings.current.byteLimit("temp_file_limit"),
    );
    this.processId = instance.nextProcessId();
    this.databaseOid = database.oid;
    this.identity = new Identity(this, role);
    let values = instance.settings;
    for (const [name, value] of [...storedSettings(role, database), ...settings])
      values = values.with(name.toLowerCase(), values.check(name, value));
    this.settings = new Settings(this, values);
    for (const [name] of settings) this.settings.checkPermission(name);
    if (values.get("role") !== "none") this.settings.set("role", null, false);
    instance.addSession(this);
  }

  get catalog(): Catalog {
    return this.block.begun?.catalog ?? this.engine.catalog;
  }

  get userOid(): number {
    return this.identity.currentUser;
  }

  get userName(): string {
    return this.identity.nameOf(this.userOid);
  }

  get sessionUserOid(): number {
    return this.identity.sessionUser;
  }

  get authority(): Authority {
    return this.identity.authority;
  }

  actAs<Outcome>(role: number, task: Task<Outcome>): Task<Outcome> {
    return this.identity.actAs(role, task);
  }

  maintainAs<Outcome>(owner: number, task: Task<Outcome>): Task<Outcome> {
    return this.identity.maintainAs(owner, task);
  }

  refuseInMaintenance(action: string): void {
    this.identity.refuseInMaintenance(action);
  }

  withSettings<Outcome>(settings: NamedValues, task: Task<Outcome>): Task<Outcome> {
    return this.settings.during(settings, task);
  }

  get acceptsRowSecurity(): boolean {
    return this.settings.current.rowSecurity;
  }

  get committedCatalog(): Catalog | undefined {
    return this.block.hasChangedCatalog ? this.engine.catalog : undefined;
  }

  get transaction(): Transaction {
    return this.block.transaction;
  }

  get inTransactionBlock(): boolean {
    return this.block.status === "explicit" || this.block.isShared || this.nested.isRunning;
  }

  get readOnly(): boolean {
    return this.block.modes.readOnly || this.block.readsThePast;
  }

  get deferred(): DeferredChecks {
    return this.block.deferred;
  }

  environment(): Environment {
    return {
      settings: this.settings.current.forValues,
      transactionStart: this.block.startedAt,
      statementStart: this.statementStart,
      session: this,
    };
  }

  searchPath(): readonly number[] {
    return this.#schemas().oids;
  }

  get hasTemporarySchema(): boolean {
    return this.#schemas().hasTemporary;
  }

  #schemas(): Schemas {
    const { catalog } = this;
    const names = this.settings.current.searchPath;
    const known = this.#knownSchemas;
    if (known?.catalog === catalog && known.names === names && known.user === this.userOid) return known;
    const find = (name: string): number[] => {
      const oid = schemaNamed(
        catalog,
        this.databaseOid,
        name === "$user" ? this.userName : name,
        this.processId,
      );
      return oid !== undefined && this.authority.mayUseSchema(oid) ? [oid] : [];
    };
    const listed = new Set(names.flatMap(find));
    const temporary = find("pg_temp");
    const implicit = [...temporary, BUILT_IN_SCHEMAS.pg_catalog].filter((oid) => !listed.has(oid));
    return (this.#knownSchemas = {
      catalog,
      user: this.userOid,
      names,
      oids: [...implicit, ...listed],
      hasTemporary: temporary.length > 0,
    });
  }

  getSetting(name: string): string | undefined {
    return this.settings.get(name);
  }

  setSetting(name: string, value: string | null, local: boolean): string {
    return this.settings.set(name, value, local);
  }

  checkSetting(name: string, value: string): string {
    this.settings.checkPermission(name);
    return this.settings.current.check(name, value);
  }

  settingText(name: string, values: readonly Node[]): string {
    return valueText(name, values);
  }

  peers(): Iterable<PeerSession> {
    return this.instance.peers();
  }

  preventRetry(): void {
    this.canRetry = false;
  }

  sendOutput(): void {
    this.client.sendOutput();
  }

  newSpool(): Spool {
    return new Spool(this.workspace, SPOOL_MEMORY_BYTES);
  }

  notice(notice: Notice): void {
    const level = MESSAGE_LEVELS.indexOf(notice.severity.toLowerCase());
    if (notice.severity !== "INFO" && level < this.settings.current.minMessageLevel) return;
    this.notices.add(notice);
  }

  warn(code: string, message: string): void {
    this.notice({ severity: "WARNING", code, message });
  }

  /** A message that may begin a statement has arrived. */
  receive(text: string): void {
    this.queryText = text;
    this.statementStart = currentTimestamp();
  }

  /** From here to `deactivate`, a cancel request or `statement_timeout` stops what is running. */
  activate(): void {
    if (!this.isActive) this.#activeSinceMs = performance.now();
    this.isActive = true;
    const timeoutMs = this.settings.current.statementTimeoutMs;
    if (timeoutMs > 0)
      this.#statementTimer ??= setTimeout(() => this.#interrupt("statement timeout"), timeoutMs);
  }

  /** Ends a client's statement that has succeeded, and counts it. */
  completed({ parsed }: Statement, rows: number): void {
    this.instance.monitor.completed(this, parsed, performance.now() - this.#activeSinceMs, rows);
    this.deactivate();
  }

  failed({ code }: SqlError): void {
    this.instance.monitor.failed(this, code, this.isActive ? performance.now() - this.#activeSinceMs : 0);
    this.deactivate();
  }

  deactivate(): void {
    this.isActive = false;
    this.idleSince = currentTimestamp();
    if (this.#statementTimer) clearTimeout(this.#statementTimer);
    this.#statementTimer = undefined;
    const { interrupter } = this.client;
    if (interrupter.pending instanceof SqlError) interrupter.pending = undefined;
  }

  /** An interruption is thrown at a wait. This throws it in a statement that never waits. */
  checkInterrupts(): void {
    const { interrupter } = this.client;
    const error = interrupter.pending;
    if (!error) return;
    interrupter.pending = undefined;
    throw error;
  }

  cancel(): void {
    if (this.isActive) this.#interrupt("user request");
  }

  #interrupt(reason: string): void {
    this.client.interrupter.interrupt(
      new SqlError(SqlState.queryCanceled, `canceling statement due to ${reason}`),
    );
  }

  terminate(): void {
    this.client.close(administratorCommand());
  }

  expectRunnable(statement: Statement): void {
    if (this.block.status === "failed" && !statement.handler.endsFailure?.(statement))
      this.block.expectUsable();
  }

  /** The caller commits the transaction if it is implicit, or fails it. */
  run(invocation: Invocation): Task<Result> {
    const { statement } = invocation;
    this.expectRunnable(statement);
    this.block.open();
    return statement.handler.run(this, invocation);
  }

  /** Gives back all that the session holds. */
  *close(): Task {
    try {
      this.deactivate();
      this.listener.stopListening();
      yield* this.block.rollback();
      this.portals.closeNamed();
      if (this.hasTemporarySchema) yield* this.#dropTemporaryObjects();
    } finally {
      this.engine.advisoryLocks.unlockAll(this.processId);
      this.instance.removeSession(this);
    }
  }

  *#dropTemporaryObjects(): Task {
    this.settings.current = this.instance.settings;
    this.block.open();
    try {
      yield* runStatement(this, dropTemporarySchema);
      yield* this.block.commit();
    } finally {
      yield* this.block.fail();
    }
  }
}
