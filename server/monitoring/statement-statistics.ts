// Times and rows for each statement, by role, database and text without literals.
//
// Invariant: a statement that has run before finds its entry by the identity of its parsed form, without its text.
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import type { Session } from "../session/session.js";
import { hideLiterals } from "./hide-literals.js";

export const MAX_STATEMENTS = 5000;
const EVICTED_AT_ONCE = MAX_STATEMENTS / 10;

export const usesGoogleSql = (session: Session): boolean => session.settings.current.dialect !== "postgresql";

export class StatementEntry {
  readonly since = currentTimestamp();
  isDropped = false;
  calls = 0;
  /** Halved at each eviction, so that what was busy long ago gives way. */
  recentCalls = 0;
  rows = 0;
  totalMs = 0;
  totalSquaredMs = 0;
  minMs = Infinity;
  maxMs = 0;

  constructor(
    readonly userOid: number,
    readonly databaseOid: number,
    readonly query: string,
  ) {}

  get meanMs(): number {
    return this.totalMs / this.calls;
  }

  get deviationMs(): number {
    return Math.sqrt(Math.max(this.totalSquaredMs / this.calls - this.meanMs ** 2, 0));
  }

  add(elapsedMs: number, rows: number): void {
    this.calls++;
    this.recentCalls++;
    this.rows += rows;
    this.totalMs += elapsedMs;
    this.totalSquaredMs += elapsedMs * elapsedMs;
    if (elapsedMs < this.minMs) this.minMs = elapsedMs;
    if (elapsedMs > this.maxMs) this.maxMs = elapsedMs;
  }
}

const isFor = (entry: StatementEntry, session: Session): boolean =>
  entry.userOid === session.userOid && entry.databaseOid === session.databaseOid;

export class StatementStatistics {
  evictions = 0;
  resetAt = currentTimestamp();
  /** By text, and then one for each role and database. */
  readonly #byQuery = new Map<string, StatementEntry[]>();
  readonly #latest = new WeakMap<ParsedStatement, StatementEntry>();
  #count = 0;

  entries(): StatementEntry[] {
    return [...this.#byQuery.values()].flat();
  }

  entryFor(session: Session, parsed: ParsedStatement): StatementEntry {
    const latest = this.#latest.get(parsed);
    return latest && isFor(latest, session) && !latest.isDropped
      ? latest
      : this.#find(session, parsed, latest);
  }

  drop(entries: readonly StatementEntry[]): void {
    for (const entry of entries) {
      entry.isDropped = true;
      const others = this.#byQuery.get(entry.query)!.filter((other) => other !== entry);
      if (others.length > 0) this.#byQuery.set(entry.query, others);
      else this.#byQuery.delete(entry.query);
    }
    this.#count -= entries.length;
  }

  #find(session: Session, parsed: ParsedStatement, latest: StatementEntry | undefined): StatementEntry {
    const query = latest?.query ?? hideLiterals(parsed.text, parsed.isGoogleSql);
    const entry =
      this.#byQuery.get(query)?.find((other) => isFor(other, session)) ?? this.#add(session, query);
    this.#latest.set(parsed, entry);
    return entry;
  }

  #add({ userOid, databaseOid }: Session, query: string): StatementEntry {
    if (this.#count >= MAX_STATEMENTS) this.#evict();
    // A copy, since a part of a huge text would keep all of that in memory.
    const entry = new StatementEntry(userOid, databaseOid, Buffer.from(query).toString());
    this.#byQuery.set(entry.query, [...(this.#byQuery.get(query) ?? []), entry]);
    this.#count++;
    return entry;
  }

  #evict(): void {
    const entries = this.entries().sort((left, right) => left.recentCalls - right.recentCalls);
    for (const entry of entries) entry.recentCalls /= 2;
    this.drop(entries.slice(0, EVICTED_AT_ONCE));
    this.evictions++;
  }
}
