// Narrows a large batch before its pipeline's row loop sees it, one test at a time, each in a short loop of its own.
// A row loop that tests them in turn spends most of its time on mispredicted branches, and V8 hoists array checks
// out of innermost loops only.
//
// Tests are reordered by what they cost and reject. One that may fail stays behind all that the query has before it.
// A join's keys are only a hint, so they are left out while they reject too little.
import { batchOf, type Batch } from "../../sql/data/batch.js";
import { dropHoles, holesIn, writeRowsAround } from "../../sql/data/holes.js";
import { allocateSelection, trimSelection } from "../../sql/data/selection.js";
import { valueVector, type DictionaryVector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { Frame } from "../codegen/frame.js";
import type { Run } from "../run.js";
import type { JoinFilter } from "./join-filter.js";
import { selectMembers, selectRange } from "./kernels.js";
import type { KeySet } from "./key-set.js";
import { MemberShortcut, passedRows, type Shortcut } from "./shortcuts.js";
import type { Selected, Test } from "./test.js";

/** Orders are chosen, and hints tried again, after so many batches. */
const BATCHES_PER_REVIEW = 32;
const MAX_USEFUL_SHARE = 0.75;
/** A dictionary's entries are tested in place of the rows if there are so many rows for each. */
const MIN_ROWS_PER_ENTRY = 4;
/** A row takes a small part of the time that a row loop would. */
export const ROWS_PER_CLOCK_UNIT_SHIFT = 5;

/** A test or a hint, and how it has done lately. */
class Step {
  seen = 0;
  kept = 0;
  cost = 1;

  constructor(
    readonly position: number | undefined,
    readonly shortcut: Shortcut | undefined,
    readonly test?: Test,
  ) {}

  /** Of the rows that it sees, how many pass. */
  get share(): number {
    return (this.kept + 1) / (this.seen + 2);
  }

  /** What it costs to reject one row. Those that may fail all have the same. */
  get rank(): number {
    return this.test?.isHarmless === false ? Number.MAX_VALUE : this.cost / (1 - this.share);
  }
}

/** `rows` are all of their vectors' rows, or else the first of `passed`. */
function withoutHoles(rows: Batch, holes: Int32Array, passed: Int32Array): Batch {
  const count = rows.selection
    ? dropHoles(holes, passed, rows.count)
    : writeRowsAround(holes, rows.count, passed);
  return passedRows(rows, passed, count);
}

/** For one pass over a pipeline. */
export class Sieve {
  rowsSeen = 0;
  rowsKept = 0;
  /** So far, in tests of a range. */
  work = 0;
  readonly frame: Frame;
  readonly #selected: Selected = { rows: new Int32Array(0), count: 0 };
  #batches = 0;

  private constructor(
    run: Run,
    readonly steps: Step[],
    /** By join filter. */
    readonly keySets: readonly (KeySet | undefined)[],
  ) {
    this.frame = new Frame(run);
    this.frame.states.push(this.#selected);
    // So that the few rows which one test leaves to the next still get a specialized loop.
    this.frame.isSieved = true;
  }

  static *open(
    run: Run,
    tests: readonly Test[],
    joinFilters: readonly JoinFilter[],
    keySets: readonly (KeySet | undefined)[],
  ): Task<Sieve> {
    const steps = joinFilters.flatMap(({ position }, index) =>
      keySets[index] ? [new Step(position, new MemberShortcut(keySets[index]))] : [],
    );
    for (const test of tests) {
      const { positions, isHarmless } = test;
      const shortcut = isHarmless
        ? test.shortcut?.open(yield* test.shortcut.operands.evaluate(run))
        : undefined;
      steps.push(new Step(positions.length === 1 ? positions[0] : undefined, shortcut, test));
    }
    return new Sieve(run, steps, keySets);
  }

  /**
   * A caller that is done with a narrowed batch may give back its selection. One that gives `holes` itself leaves
   * them in the batch.
   */
  *sift(batch: Batch, holes = holesIn(batch)): Task<Batch> {
    const isTrial = this.#batches++ % BATCHES_PER_REVIEW === 0;
    const whole = holes && batch.selection ? batchOf(batch.columns, batch.count + holes.length) : batch;
    const passed = allocateSelection(whole.count);
    let rows = whole;
    for (const step of this.steps) {
      if (holes && step.test?.isHarmless === false) {
        rows = withoutHoles(rows, holes, passed);
        holes = undefined;
      }
      if (rows.count === 0) break;
      if (!step.test && !isTrial && step.share > MAX_USEFUL_SHARE) continue;
      const count = this.#selectQuickly(step, rows, passed) ?? (yield* this.#runLoop(step, rows, passed));
      step.seen += rows.count;
      step.kept += count;
      this.work += rows.count * step.cost;
      if (count < rows.count) rows = passedRows(batch, passed, count);
    }
    if (holes) rows = rows === whole && whole !== batch ? batch : withoutHoles(rows, holes, passed);
    trimSelection(passed, rows === batch ? 0 : rows.count);
    this.rowsSeen += batch.count;
    this.rowsKept += rows.count;
    if (isTrial) this.#review();
    if (this.frame.run.shouldPause(batch.count >> ROWS_PER_CLOCK_UNIT_SHIFT)) yield* pause();
    return rows === batch ? batch : passedRows(batch, passed.subarray(0, rows.count), rows.count);
  }

  #review(): void {
    this.steps.sort((a, b) => a.rank - b.rank);
    for (const step of this.steps) {
      step.seen /= 2;
      step.kept /= 2;
    }
  }

  /** Undefined if it takes the test's generated loop. */
  #selectQuickly(step: Step, rows: Batch, passed: Int32Array): number | undefined {
    const { position, shortcut, test } = step;
    if (position === undefined) return undefined;
    const vector = rows.columns[position];
    const count = shortcut?.select(vector, rows, passed);
    step.cost = shortcut && count !== undefined ? shortcut.cost : 1;
    if (count !== undefined) return count;
    if (!test) return rows.count;
    const hasFewEntries =
      vector.kind === "dictionary" && vector.entries.length * MIN_ROWS_PER_ENTRY <= rows.count;
    return hasFewEntries && test.isHarmless ? this.#selectByCodes(test, vector, rows, passed) : undefined;
  }

  #selectByCodes(test: Test, { codes, entries }: DictionaryVector, rows: Batch, passed: Int32Array): number {
    const entryRows = batchOf(new Array(rows.columns.length).fill(valueVector(entries)), entries.length);
    const passing = allocateSelection(entries.length);
    this.#start(entryRows, passing);
    while (this.frame.position < entryRows.count) this.#advance(test, entryRows);
    const { count } = this.#selected;
    trimSelection(passing, 0);
    if (count === 0 || count === entries.length) return count === 0 ? 0 : rows.count;
    const [first, last] = [passing[0], passing[count - 1]];
    if (last - first < count) return selectRange(codes, rows, passed, first, last);
    const bits = new Int32Array((entries.length >> 5) + 1);
    for (let index = 0; index < count; index++) bits[passing[index] >> 5] |= 1 << passing[index];
    return selectMembers(codes, 0, rows, passed, { least: 0, span: entries.length, scale: 1, count, bits });
  }

  *#runLoop(step: Step, rows: Batch, passed: Int32Array): Task<number> {
    const { frame } = this;
    step.cost = step.test!.loopCost;
    this.#start(rows, passed);
    while (frame.position < rows.offset + rows.count) {
      this.#advance(step.test!, rows);
      if (frame.run.shouldPause(rows.count + frame.work)) yield* pause();
    }
    return this.#selected.count;
  }

  #start(rows: Batch, passed: Int32Array): void {
    this.#selected.rows = passed;
    this.#selected.count = 0;
    this.frame.position = rows.offset;
  }

  #advance({ loops }: Test, rows: Batch): void {
    loops.select(rows, this.frame).run(rows, this.frame);
  }
}
