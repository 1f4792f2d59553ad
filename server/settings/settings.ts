// A session's settings. Changes are transactional: a rollback undoes them, and a LOCAL one ends with its transaction.
import { denied } from "../../sql/access/authority.js";
import type { NamedValues } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Session } from "../session/session.js";
import { settingWithKey } from "./definitions.js";
import { ROLE_KEY, SESSION_USER_KEY, type SettingValues } from "./values.js";

export class Settings {
  current: SettingValues;
  /** What RESET goes back to: the server's, the database's and the connection's own values. */
  readonly initial: SettingValues;
  readonly #session: Session;
  /** `current` without the LOCAL changes. */
  #lasting: SettingValues;
  /** As in PostgreSQL, a custom setting that was ever set reads as empty, not as unknown. */
  readonly #customKeys = new Set<string>();

  constructor(session: Session, initial: SettingValues) {
    this.#session = session;
    this.current = this.#lasting = this.initial = initial;
  }

  get(name: string): string | undefined {
    const key = name.toLowerCase();
    const value = settingWithKey(key)?.read?.(this.#session) ?? this.current.get(key);
    return value ?? (this.#customKeys.has(key) ? "" : undefined);
  }

  /** Null resets it. */
  set(name: string, value: string | null, local: boolean): string {
    const key = name.toLowerCase();
    const setting = settingWithKey(key);
    if (value === null && key.startsWith("transaction_") && setting?.write) {
      throw new SqlError(SqlState.featureNotSupported, `parameter "${key}" cannot be reset`);
    }
    this.checkPermission(key);
    const normal = this.current.check(name, value ?? this.initial.get(key) ?? "");
    if (setting?.write) {
      setting.write(this.#session, normal, local);
      return this.get(key)!;
    }
    if (!setting) this.#customKeys.add(key);
    if (key === "spandrel.read_staleness" && this.#session.inTransactionBlock)
      this.#session.block.expectNoQueryYet(key);
    this.keep(key, normal, local);
    return normal;
  }

  checkPermission(name: string): void {
    if (settingWithKey(name.toLowerCase())?.needsSuperuser && !this.#session.authority.superuser)
      throw denied(`permission denied to set parameter "${name}"`);
  }

  /** Stores a value that has been checked. */
  keep(key: string, normal: string, local: boolean): void {
    const current = this.current.with(key, normal);
    if (local) this.#change(current, this.#lasting);
    else this.#change(current, this.#lasting === this.current ? current : this.#lasting.with(key, normal));
  }

  /** As in PostgreSQL, it leaves the session user and the role as they are. */
  resetAll(): void {
    const reset = ({ sessionUser, role }: SettingValues): SettingValues =>
      this.initial.with(SESSION_USER_KEY, String(sessionUser)).with(ROLE_KEY, String(role));
    this.#change(reset(this.current), reset(this.#lasting));
  }

  /** Gives those settings their earlier values back afterwards, unless the task has set them for good. */
  *during<Result>(settings: NamedValues, task: Task<Result>): Task<Result> {
    const [current, lasting] = [this.current, this.#lasting];
    try {
      for (const [name, value] of settings) this.set(name, value, true);
      return yield* task;
    } finally {
      for (const key of settings.map(([name]) => (name === "role" ? ROLE_KEY : name)))
        if (this.#lasting.get(key) === lasting.get(key))
          this.current = this.current.with(key, current.get(key) ?? "");
    }
  }

  /** Undoes whatever the task sets. */
  *preserving<Result>(task: Task<Result>): Task<Result> {
    const [current, lasting] = [this.current, this.#lasting];
    try {
      return yield* task;
    } finally {
      [this.current, this.#lasting] = [current, lasting];
    }
  }

  endLocalValues(): void {
    this.current = this.#lasting;
  }

  #change(current: SettingValues, lasting: SettingValues): void {
    const before = { current: this.current, lasting: this.#lasting };
    this.#session.block.onRollback(() => {
      this.current = before.current;
      this.#lasting = before.lasting;
    });
    this.current = current;
    this.#lasting = lasting;
  }
}
