// What a statement's writes leave to do for foreign keys: actions on the children of changed parents, and
// then checks for orphans. Both happen when the statement ends, and a deferred key's checks at commit.
//
// Invariant: a child is accepted only under a key-share lock on its parent's key, which removing that key
// waits for. So checks on the latest data stay true until commit, at every isolation level.
import type { SqlError } from "../../sql/core/errors.js";
import type { Row } from "../../sql/core/value.js";
import type { Batch } from "../../sql/data/batch.js";
import type { Key } from "../../sql/data/key.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { HeldMemory } from "../heap.js";
import { consume, hasRows } from "../run.js";
import type { StatementContext } from "../session.js";
import type { Aftermath } from "./aftermath.js";
import { confirmInSnapshot, isDeferred, withLatestData } from "./checking.js";
import { lockInPartitions } from "./partition-writes.js";
import { referencesFrom, type Reference, type ReferenceValues } from "./reference.js";
import { cellAt } from "./rows.js";

/** A large statement looks for parents as it goes, and keeps only the keys that it did not find. */
const KEYS_PER_LOOKUP = 8192;
const BYTES_PER_CHANGE = 200;
/** From so many on, one statement serves all the parents, which matters most where the child has no index. */
const MIN_LISTED_PARENTS = 8;

interface ParentChange {
  readonly reference: Reference;
  readonly before: ReferenceValues;
  /** Absent if the parent was deleted. */
  readonly after: ReferenceValues | undefined;
}

/** Values that child rows may hold without a parent having them. */
class Suspects {
  readonly byKey = new Map<Key, ReferenceValues>();
  /** Those already known to have had no parent, or that no parent can have. */
  readonly missing: ReferenceValues[] = [];
  /** The OIDs of the tables whose changes gave rise to them. */
  readonly changedTables = new Set<number>();

  static among(reference: Reference, all: Iterable<ReferenceValues>, context: StatementContext): Suspects {
    const suspects = new Suspects();
    for (const values of all) suspects.add(reference, values, context);
    return suspects;
  }

  add(reference: Reference, values: ReferenceValues, { environment }: StatementContext): void {
    this.changedTables.add(reference[values.side].oid);
    const key = reference.parentKey(values, environment);
    if (key === undefined) this.missing.push(values);
    else if (!this.byKey.has(key)) this.byKey.set(key, values);
  }

  /** Locks the keys. Those that a parent has are cleared, and the rest move to `missing`. */
  *lookUp(reference: Reference, context: StatementContext): Task {
    if (this.byKey.size === 0) return;
    // Otherwise the keys might be looked up in rows that the parent has since replaced, as REINDEX does.
    yield* context.session.transaction.lockObject(reference.parent.oid, "rowShare");
    const inParentTypes = (values: ReferenceValues): Row =>
      reference.parentValues(values, context.environment)!;
    const parents = reference.parent.partitioning
      ? yield* lockInPartitions(context, reference, [...this.byKey.values()].map(inParentTypes))
      : yield* context.access.lockLatest(reference.parentLayout, [...this.byKey.keys()], "keyShare");
    [...this.byKey.values()].forEach((values, index) => {
      if (!parents[index]) this.missing.push(values);
    });
    this.byKey.clear();
  }

  *check(reference: Reference, context: StatementContext, latest: StatementContext): Task {
    const { missing } = this;
    for (const values of missing.splice(0)) this.add(reference, values, context);
    yield* this.lookUp(reference, latest);
    const areParents = missing.length >= MIN_LISTED_PARENTS && missing.every(({ side }) => side === "parent");
    if (areParents && reference.takesLists && !(yield* hasRows(reference.runForAll(latest, "find", missing))))
      return;
    for (const values of missing) {
      if (yield* hasChildren(reference, values, latest))
        throw yield* confirmedViolation(reference, values, context);
    }
  }
}

export class PendingReferences {
  #changes: ParentChange[] = [];
  readonly #suspects = new Map<Reference, Suspects>();
  readonly #memory = new HeldMemory();

  *childrenWritten(context: StatementContext, reference: Reference, rows: Batch): Task {
    const suspects = this.#suspectsOf(reference);
    for (let row = 0; row < rows.count; row++) {
      const values = valuesAt(rows, row, reference.childPositions);
      if (!values.includes(null)) suspects.add(reference, { side: "child", values }, context);
      else if (reference.key.matchFull && values.some((value) => value !== null))
        throw reference.violation(context);
    }
    if (suspects.byKey.size < KEYS_PER_LOOKUP) return;
    yield* suspects.lookUp(reference, context);
    this.#memory.add(KEYS_PER_LOOKUP);
  }

  parentsChanged(reference: Reference, before: Batch, after: Batch | undefined): void {
    this.#memory.add(before.count * BYTES_PER_CHANGE);
    for (let row = 0; row < before.count; row++) {
      const values = valuesAt(before, row, reference.parentPositions);
      if (values.includes(null)) continue;
      const replacement =
        after && ({ side: "parent", values: valuesAt(after, row, reference.parentPositions) } as const);
      this.#changes.push({ reference, before: { side: "parent", values }, after: replacement });
    }
  }

  /** What the actions cause in turn goes to `aftermath`. */
  *settle(context: StatementContext, aftermath?: Aftermath): Task {
    // An action's own changes join the queue, so a long chain of cascades does not deepen the stack.
    while (this.#changes.length > 0) {
      const changes = this.#changes.splice(0);
      for (let position = 0; position < changes.length;) {
        const parents = cascadingDeletes(changes, position);
        if (parents.length < MIN_LISTED_PARENTS) yield* this.#act(changes[position++], context, aftermath);
        else {
          const { reference } = changes[position];
          const latest = yield* withLatestData(context);
          yield* consume(reference.runForAll(latest, "delete", parents, { aftermath }), () => {});
          position += parents.length;
        }
        if (sliceIsOver()) yield* pause();
      }
    }
    let latest: StatementContext | undefined;
    for (const [reference, suspects] of this.#suspects) {
      if (isDeferred(context, reference.key.oid, reference.key)) {
        const check = (later: StatementContext): Task => checkLater(reference, suspects, later);
        context.session.deferred.add(reference.key.oid, check, suspects.changedTables);
      } else yield* suspects.check(reference, context, (latest ??= yield* withLatestData(context)));
    }
  }

  *#act(
    { reference, before, after }: ParentChange,
    context: StatementContext,
    aftermath: Aftermath | undefined,
  ): Task {
    const { environment } = context;
    if (after && reference.parentKey(before, environment) === reference.parentKey(after, environment)) return;
    const action = after ? reference.key.onUpdate : reference.key.onDelete;
    if (action === "noAction") return this.#suspectsOf(reference).add(reference, before, context);
    const latest = yield* withLatestData(context);
    if (action === "restrict") {
      if (yield* hasChildren(reference, before, latest))
        throw yield* confirmedViolation(reference, before, context, true);
      return;
    }
    const statement = action === "cascade" && !after ? "delete" : action;
    const program = yield* reference.program(latest, statement, "parent", !after);
    const parameters = [before, ...(statement === "cascade" ? [after!] : [])].flatMap((values) =>
      reference.parametersFor(values, environment),
    );
    yield* consume(program.run(latest, parameters, { aftermath }), () => {});
    // The default may be the very key that has gone. As in PostgreSQL, that check is never deferred.
    if (action === "setDefault")
      yield* Suspects.among(reference, [before], context).check(
        reference,
        context,
        yield* withLatestData(context),
      );
  }

  #suspectsOf(reference: Reference): Suspects {
    let suspects = this.#suspects.get(reference);
    if (!suspects) this.#suspects.set(reference, (suspects = new Suspects()));
    return suspects;
  }
}

/** The parents from `start` on whose children may all be deleted at once. A trigger could tell that from one by one. */
function cascadingDeletes(changes: readonly ParentChange[], start: number): ReferenceValues[] {
  const { reference } = changes[start];
  const { child, key } = reference;
  if (key.onDelete !== "cascade" || child.triggers?.length || child.partitioning || !reference.takesLists)
    return [];
  const parents: ReferenceValues[] = [];
  for (let position = start; position < changes.length && parents.length < KEYS_PER_LOOKUP; position++) {
    const change = changes[position];
    if (change.reference !== reference || change.after) break;
    parents.push(change.before);
  }
  return parents;
}

function valuesAt(rows: Batch, row: number, positions: readonly number[]): Row {
  return positions.map((position) => cellAt(rows, row, position));
}

function* hasChildren(
  reference: Reference,
  values: ReferenceValues,
  context: StatementContext,
): Task<boolean> {
  const program = yield* reference.program(context, "find", values.side);
  return yield* hasRows(program.run(context, reference.parametersFor(values, context.environment)));
}

/**
 * For orphans in the latest data. A parent that has gone since the statement's snapshot is a conflict with another
 * transaction and no violation. Under SERIALIZABLE, so is a child that has come since.
 */
function* confirmedViolation(
  reference: Reference,
  values: ReferenceValues,
  context: StatementContext,
  restricts = false,
): Task<SqlError> {
  if (values.side === "child") {
    yield* Suspects.among(reference, [values], context).lookUp(reference, context);
  } else if (context.session.getSetting("transaction_isolation") === "serializable") {
    yield* confirmInSnapshot(context, (snapshot) => hasChildren(reference, values, snapshot));
  }
  return reference.violation(context, values, restricts);
}

/** By commit the tables may have been altered, or the key dropped. */
function* checkLater(
  { child: { oid: childOid }, key }: Reference,
  suspects: Suspects,
  context: StatementContext,
): Task {
  const { catalog } = context.session;
  const child = catalog.get(childOid);
  const reference =
    child?.kind === "table"
      ? referencesFrom(catalog, child).find((candidate) => candidate.key.oid === key.oid)
      : undefined;
  if (!reference) return;
  // The suspects stay as they are, since the check is made again if it is rolled back.
  const copy = Suspects.among(reference, [...suspects.byKey.values(), ...suspects.missing], context);
  yield* copy.check(reference, context, yield* withLatestData(context));
}
