// Commits a transaction that has written: in one phase if one group is involved, and otherwise in two,
// with the system group as coordinator.
import type { CatalogChange } from "../../sql/catalog/catalog.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { wait, type Task } from "../../sql/tasks/task.js";
import { inParallel, uninterruptibly } from "../concurrency.js";
import { groupRestarted, outcomeUnknown, Unavailable } from "../errors.js";
import type { Gateway } from "../gateway.js";
import { messageOf } from "../runtime.js";
import type { CatalogDelta } from "../system/catalog-history.js";
import { accepts, type Member } from "./members.js";
import type { GatewayTransaction } from "./transaction.js";

export class Coordinator {
  readonly #freeSlots: number[] = [];
  #slotCount = 0;

  constructor(private readonly gateway: Gateway) {}

  /** Gives the commit timestamp. The members that it leaves in the transaction are still to be told that it has ended. */
  commit(transaction: GatewayTransaction, changes: readonly CatalogChange[] | undefined): Task<number> {
    const { catalogs, clock, log } = this.gateway;
    if (log.fatalFailure) throw log.fatalFailure;
    if (changes) {
      const decide = (delta: CatalogDelta): Task<number> => this.#commitInTwoPhases(transaction, delta);
      return catalogs.commit(changes, () => clock.last, decide);
    }
    const members = transaction.members.all;
    if (members.length > 1 || transaction.stamps) return this.#commitInTwoPhases(transaction, undefined);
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
      try {
        if (!accepts(yield* member.leader.service.commit(request))) continue;
      } catch (error) {
        if (!(error instanceof Unavailable) || outcomeSlot === undefined) throw error;
        const recorded = yield* this.#lookUpOutcome(member, outcomeSlot);
        if (recorded !== request.timestamp) throw groupRestarted(member.link.id);
      }
      transaction.members.all.length = 0;
      return request.timestamp;
    }
  }

  /** A slot has one commit in flight at a time, so the groups need remember only the last for each. */
  *#commitRemotely(transaction: GatewayTransaction, member: Member): Task<number> {
    const slot = this.#freeSlots.pop() ?? this.#slotCount++;
    try {
      return yield* this.#commitInOnePhase(transaction, member, slot);
    } finally {
      this.#freeSlots.push(slot);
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

  *#commitInTwoPhases(transaction: GatewayTransaction, delta: CatalogDelta | undefined): Task<number> {
    const { decisions, background } = this.gateway;
    const { id, members } = transaction;
    let timestamp: number;
    decisions.open(id);
    try {
      timestamp = yield* this.#prepare(transaction, delta);
      yield* decisions.commit(id, timestamp, delta ? [["version", timestamp, delta]] : []);
    } catch (error) {
      if (error instanceof SqlError && error.code === SqlState.transactionResolutionUnknown)
        background.start(this.#abortOnceHealed(id, members.all.splice(0)));
      else decisions.abort(id);
      throw error;
    }
    background.start(this.#announce(id, timestamp, members.all.splice(0)));
    return timestamp;
  }

  *#prepare(transaction: GatewayTransaction, delta: CatalogDelta | undefined): Task<number> {
    for (;;) {
      const timestamp = transaction.stamps ? yield* transaction.stamps.apply() : this.gateway.clock.next();
      const request = transaction.validationAt(timestamp, Infinity, delta, undefined);
      const votes = yield* transaction.members.askEach((service) => service.prepare(request));
      if (votes.filter(accepts).length === votes.length) return request.timestamp;
    }
  }

  /** It may have been decided, so it stays prepared until the system log says that it was not. */
  *#abortOnceHealed(transaction: number, members: readonly Member[]): Task {
    yield* wait(this.gateway.log.healed.promise);
    this.gateway.decisions.abort(transaction);
    yield* this.#announce(transaction, undefined, members);
  }

  *#announce(transaction: number, timestamp: number | undefined, members: readonly Member[]): Task {
    const links = members.map(({ link }) => this.gateway.linkTo(link.id));
    yield* inParallel(
      links.map((link) => link.insist(({ service }) => service.finish({ transaction, timestamp }))),
    );
    this.gateway.decisions.markApplied(transaction);
  }
}
