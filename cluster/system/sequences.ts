// Sequences' counters. The log holds a value some way ahead of each, so most values cost no write.
//
// Invariant: no value is handed out before a durable record covers it. A crash skips the values that were
// covered and not used; a clean stop skips none.
import type { Sequences } from "../../exec/engine.js";
import type { SequenceDefinition } from "../../sql/catalog/definitions.js";
import { canonicalInteger, type Integer } from "../../sql/core/value.js";
import { waitUninterruptibly, type Task } from "../../sql/tasks/task.js";
import type { EntryChange, SystemLog } from "./system-log.js";

/** Each record of a counter covers twice as many values as its last, within these. */
const MIN_STRIDE = 32;
const MAX_STRIDE = 8192;

interface Position {
  readonly lastValue: bigint;
  readonly isCalled: boolean;
}

interface SequenceCounter {
  lastValue: bigint;
  isCalled: boolean;
  /** How many more values of `coveredFor` the last record covers. */
  covered: number;
  coveredFor: SequenceDefinition | undefined;
  stride: number;
  /** Until the last record is durable. */
  logging: Promise<void> | undefined;
}

function nextValue(
  { increment, min, max, cycle }: SequenceDefinition,
  position: Position,
): bigint | undefined {
  const value = position.isCalled ? position.lastValue + increment : position.lastValue;
  if (value >= min && value <= max) return value;
  if (!cycle) return undefined;
  return increment > 0n ? min : max;
}

export class SequenceCounters implements Sequences {
  readonly #counters = new Map<number, SequenceCounter>();

  constructor(private readonly log: SystemLog) {}

  *next(sequence: SequenceDefinition): Task<Integer | undefined> {
    const counter = this.#counterOf(sequence);
    const value = nextValue(sequence, counter);
    if (value === undefined) return undefined;
    if (counter.covered > 0 && counter.coveredFor === sequence) counter.covered--;
    else this.#logAhead(sequence, counter, value);
    counter.lastValue = value;
    counter.isCalled = true;
    if (counter.logging) yield* waitUninterruptibly(counter.logging);
    return canonicalInteger(value);
  }

  *set(sequence: SequenceDefinition, value: Integer, isCalled: boolean): Task {
    const counter = this.#counterOf(sequence);
    const position = { lastValue: BigInt(value), isCalled };
    const durable = this.#logPosition(sequence, counter, position);
    Object.assign(counter, position, { covered: 0, stride: MIN_STRIDE });
    yield* waitUninterruptibly(durable);
  }

  *state(sequence: SequenceDefinition): ReturnType<Sequences["state"]> {
    const { lastValue, isCalled, covered } = this.#counterOf(sequence);
    return { lastValue: canonicalInteger(lastValue), isCalled, covered };
  }

  /** What to log so that a counter whose sequence is gone takes no room. */
  forget(counterId: number): EntryChange {
    this.#counters.delete(counterId);
    return ["sequence", counterId, undefined];
  }

  /** What to log at a clean stop. */
  exactPositions(): EntryChange[] {
    const ahead = [...this.#counters].filter(([, counter]) => counter.covered > 0);
    for (const [, counter] of ahead) counter.covered = 0;
    return ahead.map(([id, { lastValue, isCalled }]) => ["sequence", id, { lastValue, isCalled }]);
  }

  #counterOf({ counterId, firstValue }: SequenceDefinition): SequenceCounter {
    let counter = this.#counters.get(counterId);
    if (!counter) {
      const logged = this.log.get<Position>("sequence", counterId);
      counter = {
        lastValue: BigInt(logged?.lastValue ?? firstValue),
        isCalled: logged?.isCalled ?? false,
        covered: 0,
        coveredFor: undefined,
        stride: MIN_STRIDE,
        logging: undefined,
      };
      this.#counters.set(counterId, counter);
    }
    return counter;
  }

  #logAhead(sequence: SequenceDefinition, counter: SequenceCounter, value: bigint): void {
    const { increment, min, max } = sequence;
    const valuesLeft = Number(((increment > 0n ? max : min) - value) / increment);
    const covered = Math.min(counter.stride, valuesLeft);
    void this.#logPosition(sequence, counter, {
      lastValue: value + increment * BigInt(covered),
      isCalled: true,
    });
    counter.covered = covered;
    counter.coveredFor = sequence;
    counter.stride = Math.min(2 * counter.stride, MAX_STRIDE);
  }

  #logPosition(sequence: SequenceDefinition, counter: SequenceCounter, position: Position): Promise<void> {
    const logging: Promise<void> = this.log
      .append([["sequence", sequence.counterId, position]])
      .catch((error: unknown) => {
        counter.covered = 0;
        throw error;
      })
      .finally(() => {
        if (counter.logging === logging) counter.logging = undefined;
      });
    return (counter.logging = logging);
  }
}
