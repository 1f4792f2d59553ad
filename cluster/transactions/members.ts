// The groups that know something of one transaction, and whether they still do.
import type { SqlError } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import type { GroupLink, Leader } from "../calls/router.js";
import { inParallel, unlessUnavailable } from "../concurrency.js";
import { groupRestarted, readsChanged, shardMoved, Unavailable } from "../errors.js";
import type { GroupService, Vote } from "../group/protocol.js";

export interface Member {
  readonly link: GroupLink;
  leader: Leader;
  /** It has locked or written there. Otherwise the group has only a record of its reads. */
  hasLocked: boolean;
  /** Rows have come from there, so it matters if the group loses its record of the reads. */
  hasRead: boolean;
  needsFlush: boolean;
  /** It has been sent writes that get no answer. */
  hasUnconfirmedWrites: boolean;
}

/** For a request that needs the member's memory of the transaction. */
export function* ask<T>(member: Member, request: Task<T>): Task<T> {
  try {
    return yield* request;
  } catch (error) {
    throw error instanceof Unavailable ? groupRestarted(member.link.id) : error;
  }
}

/** False if the vote only asks for a later timestamp. */
export function accepts(vote: Vote): boolean {
  if (vote === "readsChanged") throw readsChanged();
  if (vote === "shardMoved") throw shardMoved();
  return vote === "yes";
}

export class Members {
  readonly all: Member[] = [];
  lastLocked: Member | undefined = undefined;
  /** Once set, the transaction can do nothing but roll back. */
  doom: SqlError | undefined = undefined;
  #groupThatLostReads: number | undefined = undefined;

  enlist(link: GroupLink, leader: Leader, locks: boolean): Member {
    this.checkIntact();
    let member = this.#at(link);
    if (!member) {
      member = {
        link,
        leader,
        hasLocked: false,
        hasRead: false,
        needsFlush: false,
        hasUnconfirmedWrites: false,
      };
      this.all.push(member);
    }
    if (member.leader !== leader && member.hasRead) this.#groupThatLostReads = link.id;
    member.leader = leader;
    member.hasLocked ||= locks;
    if (locks) this.lastLocked = member;
    return member;
  }

  #at(link: GroupLink): Member | undefined {
    for (const member of this.all) if (member.link === link) return member;
    return undefined;
  }

  /** Empties the list, for a caller that sees to their ends itself. */
  takeAllBut(excepted: Member): Member[] {
    return this.all.splice(0).filter((member) => member !== excepted);
  }

  /** For a read that comes to them through other groups, and so could overtake those writes. */
  *confirmWrites(transaction: number): Task {
    const unconfirmed = this.all.filter((member) => member.hasUnconfirmedWrites);
    yield* this.askEach((service) => service.confirm({ transaction }), unconfirmed);
    for (const member of unconfirmed) member.hasUnconfirmedWrites = false;
  }

  /** Throws if any of the transaction's locks or writes are gone. */
  checkIntact(): void {
    if (this.doom) throw this.doom;
    for (const { link, leader, hasLocked } of this.all)
      if (hasLocked && link.leader !== leader) throw groupRestarted(link.id);
  }

  noteRead(link: GroupLink, leader: Leader): void {
    const member = this.#at(link);
    if (member?.leader === leader) member.hasRead = true;
    else this.#groupThatLostReads = link.id;
  }

  /** Drops the members whose leaders have gone, and names one that had a record of reads. Call `checkIntact` first. */
  dropRestarted(): number | undefined {
    for (let position = this.all.length - 1; position >= 0; position--) {
      const { link, leader, hasRead } = this.all[position];
      if (link.leader === leader) continue;
      if (hasRead) this.#groupThatLostReads = link.id;
      this.all.splice(position, 1);
    }
    return this.#groupThatLostReads;
  }

  askEach<T>(request: (service: GroupService) => Task<T>, members = this.all): Task<T[]> {
    return inParallel(members.map((member) => ask(member, request(member.leader.service))));
  }

  /** For what a group that has forgotten the transaction need not hear. */
  *tellEach(request: (service: GroupService) => Task): Task {
    const present = this.all.filter(({ link, leader }) => link.leader === leader);
    yield* inParallel(present.map(({ leader }) => unlessUnavailable(request(leader.service))));
  }
}
