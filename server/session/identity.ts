// Who a session is: the role that signed in, the session user that a superuser may put in its place, the role
// from SET ROLE, and the owner of a SECURITY DEFINER function while that runs. The last that is present acts.
import { authorityOf, denied, type Authority } from "../../sql/access/authority.js";
import type { RoleDefinition } from "../../sql/catalog/definitions.js";
import type { Task } from "../../sql/tasks/task.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { ROLE_KEY, SESSION_USER_KEY } from "../settings/values.js";
import type { Session } from "./session.js";

export class Identity {
  #definer: number | undefined;
  #isMaintaining = false;
  #authority: Authority | undefined;

  constructor(
    readonly session: Session,
    readonly login: RoleDefinition,
  ) {}

  get sessionUser(): number {
    return this.session.settings.current.sessionUser || this.login.oid;
  }

  get currentUser(): number {
    return this.#definer ?? (this.session.settings.current.role || this.sessionUser);
  }

  /** A read in the past goes by today's privileges. */
  get authority(): Authority {
    const { session, currentUser } = this;
    const catalog = session.block.readsThePast ? session.engine.catalog : session.catalog;
    if (this.#authority?.catalog !== catalog || this.#authority.oid !== currentUser)
      this.#authority = authorityOf(catalog, session.databaseOid, currentUser);
    return this.#authority;
  }

  nameOf(role: number): string {
    return this.authority.catalog.get(role)?.name ?? String(role);
  }

  *actAs<Result>(role: number, task: Task<Result>): Task<Result> {
    const outer = this.#definer;
    this.#definer = role;
    try {
      return yield* task;
    } finally {
      this.#definer = outer;
    }
  }

  *maintainAs<Result>(owner: number, task: Task<Result>): Task<Result> {
    const outer = this.#isMaintaining;
    this.#isMaintaining = true;
    try {
      return yield* this.actAs(owner, this.session.settings.preserving(task));
    } finally {
      this.#isMaintaining = outer;
    }
  }

  refuseInMaintenance(action: string): void {
    if (this.#isMaintaining) throw denied(`cannot ${action} within security-restricted operation`);
  }

  #roleToSet(setting: string, name: string): number {
    if (this.#definer !== undefined)
      throw denied(`cannot set parameter "${setting}" within security-definer function`);
    const role = name === "" ? this.login : this.authority.catalog.find("role", 0, name);
    if (!role) throw invalidParameter(`role "${name}" does not exist`);
    return role.oid;
  }

  setRole(name: string, local: boolean): void {
    const role = this.#roleToSet("role", name === "none" ? "" : name);
    if (name !== "none" && !this.authority.as(this.sessionUser).mayBecome(role))
      throw denied(`permission denied to set role "${name}"`);
    this.session.settings.keep(ROLE_KEY, name === "none" ? "0" : String(role), local);
  }

  /** The empty name goes back to the role that signed in. */
  setSessionUser(name: string, local: boolean): void {
    const role = this.#roleToSet("session_authorization", name);
    if (role !== this.login.oid && !this.authority.as(this.login.oid).superuser)
      throw denied(`permission denied to set session authorization "${name}"`);
    this.session.settings.keep(SESSION_USER_KEY, String(role), local);
    this.session.settings.keep(ROLE_KEY, "0", local);
  }
}
