// A time zone maps instants to offsets. Instants are seconds since 2000-01-01, and offsets seconds east.
import { addExact } from "../../numeric/exact.js";
import {
  checkedTimestamp,
  isInfinite,
  MICROS_PER_SECOND,
  SECONDS_PER_DAY,
  secondsOf,
  type Timestamp,
} from "../instant.js";

export const twoDigits = (value: number): string => (value < 10 ? `0${value}` : `${value}`);

/** As in `+05`, `-03:30` and `-07:52:58`. */
export function formatOffset(offset: number, separator = ":", alwaysMinutes = false): string {
  const seconds = Math.abs(offset);
  let text = (offset < 0 ? "-" : "+") + twoDigits(Math.floor(seconds / 3600));
  if (alwaysMinutes || seconds % 3600 !== 0) text += separator + twoDigits(Math.floor(seconds / 60) % 60);
  return seconds % 60 === 0 ? text : text + separator + twoDigits(seconds % 60);
}

export abstract class Zone {
  /** Set if the offset never changes. */
  readonly fixedOffset: number | undefined;

  constructor(
    readonly name: string,
    fixedOffset?: number,
  ) {
    this.fixedOffset = fixedOffset;
  }

  abstract offsetAt(instant: number): number;
  abstract abbreviationAt(instant: number): string;

  /** What an abbreviation, in upper case, means here, if this zone uses it. */
  offsetOfAbbreviation(_abbreviation: string): number | undefined {
    return undefined;
  }

  /** A clock time that is skipped takes the offset before the change, and one that repeats the offset after it. */
  offsetForClock(clock: number): number {
    const before = this.offsetAt(clock - SECONDS_PER_DAY);
    const after = this.offsetAt(clock + SECONDS_PER_DAY);
    return before === after || this.offsetAt(clock - after) === after ? after : before;
  }

  offsetOf(timestamp: Timestamp): number {
    return this.fixedOffset ?? this.offsetAt(secondsOf(timestamp));
  }

  /** What clocks here show. Unchecked, so it can lie a few hours outside the range of timestamps. */
  toLocal(timestamp: Timestamp): Timestamp {
    return isInfinite(timestamp)
      ? timestamp
      : addExact(timestamp, this.offsetOf(timestamp) * MICROS_PER_SECOND);
  }

  fromLocal(local: Timestamp): Timestamp {
    return isInfinite(local) ? local : checkedTimestamp(this.fromLocalUnchecked(local));
  }

  /** For a finite value. */
  fromLocalUnchecked(local: Timestamp): Timestamp {
    const offset = this.fixedOffset ?? this.offsetForClock(secondsOf(local));
    return addExact(local, (0 - offset) * MICROS_PER_SECOND);
  }
}

export class FixedZone extends Zone {
  constructor(
    private readonly offset: number,
    private readonly abbreviation = formatOffset(offset),
    name = `<${abbreviation}>${formatOffset(0 - offset)}`,
  ) {
    super(name, offset);
  }

  offsetAt(): number {
    return this.offset;
  }

  abbreviationAt(): string {
    return this.abbreviation;
  }

  override offsetOfAbbreviation(abbreviation: string): number | undefined {
    return abbreviation === this.abbreviation ? this.offset : undefined;
  }
}
