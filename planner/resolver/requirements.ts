// Collects the privileges that a statement needs. They are checked each time that it runs, so one plan serves
// every role, and a REVOKE takes effect on plans that are already cached.
import {
  builtInAclsOf,
  builtInCast,
  builtInFunction,
  changedAclOf,
  requireBuiltIn,
  type BuiltIn,
} from "../../sql/access/built-ins.js";
import type { Privilege, Requirement } from "../../sql/access/definitions.js";
import type { ViewDefinition } from "../../sql/catalog/definitions.js";
import type { AnyFunction } from "../../sql/core/function.js";
import type { SqlType } from "../../sql/core/type.js";
import { parseBoolean } from "../../sql/types/boolean.js";
import type { RangeColumn } from "./scope.js";
import type { StatementState } from "./state.js";

/** On whose behalf a relation is reached. */
export type Actor = Pick<Requirement, "role" | "isNamed">;

export const CURRENT_USER: Actor = { isNamed: true };

export function viewOption({ options }: Partial<Pick<ViewDefinition, "options">>, name: string): boolean {
  return options?.some(([option, value]) => option === name && parseBoolean(value)) ?? false;
}

/** A view reads with its owner's privileges, unless it has `security_invoker`. */
export function actorWithin(view: Partial<Pick<ViewDefinition, "owner" | "options">>): Actor {
  return { role: viewOption(view, "security_invoker") ? undefined : view.owner, isNamed: false };
}

export class Requirements {
  readonly #found = new Map<string, Requirement & { readonly columnIds: number[] }>();

  constructor(readonly state: StatementState) {}

  get actor(): Actor {
    const { surroundings } = this.state;
    return surroundings.bindings || surroundings.isStoredExpression
      ? actorWithin(surroundings)
      : CURRENT_USER;
  }

  add(oid: number, privilege: Privilege, columnId?: number, actor = this.actor): void {
    const key = `${oid} ${privilege} ${actor.role} ${actor.isNamed}`;
    let requirement = this.#found.get(key);
    if (!requirement) this.#found.set(key, (requirement = { oid, privilege, ...actor, columnIds: [] }));
    if (columnId !== undefined && !requirement.columnIds.includes(columnId))
      requirement.columnIds.push(columnId);
  }

  /** Call it for each reference to a column. */
  read({ origin, noteUse }: Pick<RangeColumn, "origin" | "noteUse">): void {
    noteUse?.();
    if (origin && !this.state.surroundings.isStoredExpression)
      this.add(origin.table, "select", origin.columnId);
  }

  /** Functions run as the current user, also within a view. */
  call(functionOid: number): void {
    this.add(functionOid, "execute", undefined, { isNamed: this.actor.isNamed });
  }

  /** These are checked at once, since a constraint or a PL/pgSQL expression has no query to hold them. */
  callBuiltIn(fn: AnyFunction): void {
    if (this.#restrictsBuiltIns()) this.#useBuiltIn(builtInFunction(fn));
  }

  castBuiltIn(from: SqlType, to: SqlType): void {
    if (this.#restrictsBuiltIns())
      this.#useBuiltIn(builtInCast((from.element ?? from).name, (to.element ?? to).name));
  }

  #restrictsBuiltIns(): boolean {
    const { catalog, databaseOid, viewer, isInternal } = this.state.context;
    return !isInternal && builtInAclsOf(viewer?.authority.catalog ?? catalog, databaseOid) !== undefined;
  }

  #useBuiltIn(object: BuiltIn): void {
    const { viewer } = this.state.context;
    if (!viewer || !changedAclOf(viewer.authority, object)) return;
    this.state.dependsOnViewer = true;
    requireBuiltIn(viewer.authority, object);
  }

  list(): Requirement[] {
    return this.state.context.isInternal ? [] : [...this.#found.values()];
  }
}
