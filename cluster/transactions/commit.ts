// Commits a transaction that has written: in one phase if one group is involved, and otherwise in two.
//
// The second phase begins with an ordinary commit in the group where the transaction last took a lock, and that record
// is the decision. So that group syncs once and releases its locks early. The system group decides only schema changes.
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { inParallel, uninterruptibly } from "../concurrency.js";
import { groupRestarted, outcomeUnknown, Unavailable } from "../errors.js";
import type { Gateway } from "../gateway.js";
import type { CommitRequest } from "../group/protocol.js";
import { messageOf } from "../runtime.js";
import type { CatalogDelta } from "../system/catalog-history.js";
import { accepts, ask, type Member } from "./members.js";
import type { GatewayTransaction } from "./transaction.js";

const isOutcomeUnknown = (error: unknown): boolean =>
  error instanceof SqlError && error.code === SqlState.transactionResolutionUnknown;

export class Coordinator {
  constructor(private readonly gateway: Gateway) {}

  /** Gives the commit timestamp. The members that it leaves in the transaction are still to be told that it has ended. */
  commit(transaction: GatewayTransaction, changes: readonly CatalogChange[] | undefined): Task<number> {
    const { catalogs, clock, log } = this.gateway;
    if (log.fatalFailure) throw log.fatalFailure;
    if (changes) {
      const decide = (delta: CatalogDelta): Task<number> => this.#commitSchemaChange(transaction, delta);
      return catalogs.commit(changes, () => clock.last, decide);
    }
    const members = transaction.members.all;
    if (members.length > 1 || transaction.stamps) return this.#commitInTwoPhases(transaction);
    return members[0].leader.local
      ? this.#commitInOnePhase(transaction, members[0], undefined)
      : uninterruptibly(this.#commitRemotely(transaction, members[0]));
  }

  *#commitInOnePhase(
    transaction: GatewayTransaction,
    member: Member,
    outcomeSlot: number | undefined,
  ): Task<number> {
    for (;;) {
      const request = transaction.validationAt(this.gateway.clock.next(), Infinity, undefined, outcomeSlot);
      if (!(yield* this.#commitAt(member, request))) continue;
      transaction.members.all.pop();
      return request.timestamp;
    }
  }

  *#commitRemotely(transaction: GatewayTransaction, member: Member): Task<number> {
    const slot = this.gateway.decisions.takeSlot();
    try {
      return yield* this.#commitInOnePhase(transaction, member, slot);
    } finally {
      this.gateway.decisions.freeSlot(slot);
    }
  }

  /** False if the group asks for a later timestamp. */
  *#commitAt(member: Member, request: CommitRequest): Task<boolean> {
    try {
      return accepts(yield* member.leader.service.commit(request));
    } catch (error) {
      if (!(error instanceof Unavailable) || request.outcomeSlot === undefined) throw error;
      const recorded = yield* this.#lookUpOutcome(member, request.outcomeSlot);
      if (recorded !== request.timestamp) throw groupRestarted(member.link.id);
      return true;
    }
  }

  /** The leader that took the request has gone, so what its log lacks will never commit. */
  *#lookUpOutcome({ link }: Member, outcomeSlot: number): Task<number | undefined> {
    try {
      return yield* this.gateway.linkTo(link.id).insist(({ service }) => service.outcome({ outcomeSlot }));
    } catch (error) {
      throw outcomeUnknown(messageOf(error));
    }
  }

  *#commitInTwoPhases(transaction: GatewayTransaction): Task<number> {
    const { decisions, background } = this.gateway;
    const { id, members } = transaction;
    const decider = members.lastLocked!;
    const slot = decisions.takeSlot();
    decisions.open(id);
    try {
      const timestamp = yield* transaction.isSecuredByLocks && !transaction.stamps
        ? this.#prepareOthersAndDecide(transaction, decider, slot)
        : this.#prepareAllAndDecide(transaction, decider, slot);
      decisions.settle(id, timestamp);
      background.start(this.#announce(id, members.takeAllBut(decider), slot));
      return timestamp;
    } catch (error) {
      if (isOutcomeUnknown(error)) background.start(this.#announce(id, members.takeAllBut(decider), slot));
      else {
        decisions.settle(id, undefined);
        decisions.freeSlot(slot);
      }
      throw error;
    }
  }

  /** The decider is prepared too, or it would by then have served later reads than the timestamp that all have validated. */
  *#prepareAllAndDecide(transaction: GatewayTransaction, decider: Member, slot: number): Task<number> {
    const request = yield* this.#prepare(transaction, transaction.members.all, undefined, decider, slot);
    this.#delegate(transaction, decider);
    yield* uninterruptibly(this.#commitAt(decider, request));
    return request.timestamp;
  }

  /** The others accept any timestamp above the one that they prepared at, for as long as they have its locks. */
  *#prepareOthersAndDecide(transaction: GatewayTransaction, decider: Member, slot: number): Task<number> {
    const { members } = transaction;
    yield* this.#prepare(
      transaction,
      members.all.filter((member) => member !== decider),
      undefined,
    );
    for (;;) {
      for (const { link, leader } of members.all) if (link.leader !== leader) throw groupRestarted(link.id);
      this.#delegate(transaction, decider);
      const request = transaction.validationAt(this.gateway.clock.next(), Infinity, undefined, slot);
      if (yield* uninterruptibly(this.#commitAt(decider, request))) return request.timestamp;
    }
  }

  #delegate(transaction: GatewayTransaction, { link, leader }: Member): void {
    if (link.leader !== leader) throw groupRestarted(link.id);
    this.gateway.decisions.delegate(transaction.id, link.id);
  }

  *#commitSchemaChange(transaction: GatewayTransaction, delta: CatalogDelta): Task<number> {
    const { decisions, background } = this.gateway;
    const { id, members } = transaction;
    decisions.open(id);
    try {
      const { timestamp } = yield* this.#prepare(transaction, members.all, delta);
      yield* decisions.commitInSystemLog(id, timestamp, [["version", timestamp, delta]]);
      background.start(this.#announce(id, members.all.splice(0)));
      return timestamp;
    } catch (error) {
      if (isOutcomeUnknown(error)) background.start(this.#abortOnceHealed(id, members.all.splice(0)));
      else decisions.settle(id, undefined);
      throw error;
    }
  }

  /** Gives the request that they have all accepted, as the decider got it. */
  *#prepare(
    transaction: GatewayTransaction,
    members: readonly Member[],
    delta: CatalogDelta | undefined,
    decider?: Member,
    outcomeSlot?: number,
  ): Task<CommitRequest> {
    for (;;) {
      const timestamp = transaction.stamps ? yield* transaction.stamps.apply() : this.gateway.clock.next();
      const request = transaction.validationAt(timestamp, Infinity, delta, undefined);
      const decisive = { ...request, outcomeSlot };
      const votes = yield* inParallel(
        members.map((member) =>
          ask(member, member.leader.service.prepare(member === decider ? decisive : request)),
        ),
      );
      if (votes.filter(accepts).length === votes.length) return decisive;
    }
  }

  /** It may have been decided, so it stays prepared until the system log says that it was not. */
  *#abortOnceHealed(transaction: number, members: readonly Member[]): Task {
    yield* wait(this.gateway.log.healed.promise);
    this.gateway.decisions.settle(transaction, undefined);
    yield* this.#announce(transaction, members);
  }

  /** Tells them the outcome, as soon as it is known. */
  *#announce(transaction: number, members: readonly Member[], outcomeSlot?: number): Task {
    const { decisions } = this.gateway;
    const timestamp = yield* decisions.outcomeOf(transaction);
    const links = members.map(({ link }) => this.gateway.linkTo(link.id));
    yield* inParallel(
      links.map((link) => link.insist(({ service }) => service.finish({ transaction, timestamp }))),
    );
    decisions.markApplied(transaction);
    if (outcomeSlot !== undefined) decisions.freeSlot(outcomeSlot);
  }
}
