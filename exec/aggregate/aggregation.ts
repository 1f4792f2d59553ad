// The groups of an aggregate, and the generated code that adds a row to them.
import { columnRef, type Expr } from "../../planner/plan/expr.js";
import { mergesStates, type Aggregate, type AggregateCall } from "../../planner/plan/plan.js";
import type { Value } from "../../sql/core/value.js";
import { BATCH_ROWS, batchOf, type Stream } from "../../sql/data/batch.js";
import { FEW_ROWS } from "../../sql/data/compact.js";
import { valueAt, valueVector, type Vector } from "../../sql/data/vector.js";
import { pause, type Task } from "../../sql/tasks/task.js";
import { int4 } from "../../sql/types/integer.js";
import { bytewise } from "../../sql/types/text.js";
import { anyIsNull } from "../codegen/call.js";
import { js, type Code } from "../codegen/code.js";
import { Evaluator } from "../codegen/evaluator.js";
import { emitNullTest, emitRequirement, emitValue } from "../codegen/expression.js";
import type { Compiler } from "../compiler.js";
import type { Loop } from "../pipeline/loop.js";
import type { Sink } from "../pipeline/pipeline.js";
import type { Run } from "../run.js";
import { accumulationFor, type Accumulation } from "./accumulation.js";
import { cellVector, keyVector, textKeyVector } from "./cell-vectors.js";
import { emitIsFirst } from "./distinct.js";
import { emitGroupLookup, emitNextGroup, GroupTable, isOwnWord, type GroupLookup } from "./group-table.js";

const MAX_FAN_OUT = 2 ** 16;
const BYTES_PER_STORED_VALUE = 48;
/** Stands for the group's number in the key of a DISTINCT aggregate's table. */
const GROUP_NUMBER: Expr = columnRef({ id: -1, name: "group", type: int4, typmod: -1 });

interface Call extends Accumulation {
  readonly declared: AggregateCall;
  /** Its cell's place among the group's. */
  readonly cellOffset: number;
  readonly directArgs: Evaluator | undefined;
}

export interface Groups {
  /** Past so many groups, the loop gives an empty batch to tell its operator to take some away. */
  limit: number;
  readonly table: GroupTable;
  /** By key column, then group. Empty for a key that its word tells. */
  readonly keys: Value[][];
  /** By call, then group. */
  readonly stores: unknown[][];
  /** By call: what a DISTINCT one has met. */
  readonly seen: (GroupTable | undefined)[];
}

/** A DISTINCT call remembers values by group number, and a streaming aggregate reuses those. */
export const streams = (plan: Aggregate): boolean =>
  plan.streams === true && plan.groupBy.length > 0 && !plan.aggregates.some(({ distinct }) => distinct);

export class Aggregation {
  readonly sink: Sink = { maxFanOut: MAX_FAN_OUT, emit: (loop, groups) => this.#emitRow(loop, groups) };
  readonly #calls: readonly Call[];
  readonly #width: number;
  /** By key column, whether the values are kept as well as their words. */
  readonly #keepsValues: readonly boolean[];

  constructor(
    compiler: Compiler,
    readonly plan: Aggregate,
  ) {
    let width = plan.groupBy.length;
    this.#calls = plan.aggregates.map((declared) => {
      const accumulation = accumulationFor(declared, mergesStates(plan, declared));
      const cellOffset = accumulation.initialCell === undefined ? 0 : width++;
      const directArgs = declared.directArgs?.length
        ? new Evaluator(compiler, declared.directArgs)
        : undefined;
      return { ...accumulation, declared, cellOffset, directArgs };
    });
    this.#width = width;
    this.#keepsValues = plan.groupBy.map(
      (column) => !isOwnWord(column) && (streams(plan) || bytewise(column.type) !== "whole"),
    );
  }

  open(maxBytes = Infinity): Groups {
    const storedCalls = this.#calls.filter((call) => call.start).length;
    const storedKeys = this.plan.groupBy.filter((column) => !isOwnWord(column)).length;
    const bytesPerGroup = 2 * (8 * this.#width + 16) + BYTES_PER_STORED_VALUE * (storedKeys + storedCalls);
    const groups: Groups = {
      limit: streams(this.plan) ? 1 : maxBytes / bytesPerGroup,
      table: new GroupTable(this.#width),
      keys: this.plan.groupBy.map(() => []),
      stores: this.#calls.map(() => []),
      seen: this.#calls.map(({ declared }) =>
        declared.distinct ? new GroupTable(declared.args.length + 1) : undefined,
      ),
    };
    if (this.plan.groupBy.length === 0) {
      groups.table.count = 1;
      this.#calls.forEach((call, index) => {
        if (call.start) groups.stores[index].push(call.start());
        else groups.table.cells[call.cellOffset] = call.initialCell!;
      });
    }
    return groups;
  }

  #emitRow(loop: Loop, groups: Code): () => void {
    const stores = this.#calls.map((_, index) => loop.hoisted(js`${groups}.stores[${index}]`));
    const { group, cells } = this.#emitGroup(loop, groups, stores);
    const firstCell = loop.local(js`${group} * ${this.#width}`);
    const endings: Code[] = [];
    loop.bindOperand(-1, { code: group, nullable: false, isNumber: true });
    this.#calls.forEach((call, index) => {
      let cell = js`${cells}[${firstCell} + ${call.cellOffset}]`;
      // With one group, a variable spares each row the wait for the last one's write.
      if (this.plan.groupBy.length === 0 && call.initialCell !== undefined) {
        const home = js`${cells}[${call.cellOffset}]`;
        cell = loop.hoistedVariable(home);
        endings.push(js`${home} = ${cell};`);
      }
      const places = { cell, store: stores[index], group };
      const { filter, distinct, fn, args } = call.declared;
      const emitInputs = (): ReturnType<typeof emitValue>[] =>
        call.inputs.map((input) => emitValue(loop, input));
      if (mergesStates(this.plan, call.declared)) return call.emitStep(loop, places, emitInputs());
      // Unless a filter guards them, inputs are evaluated where the next call can share them.
      const unfiltered = filter ? undefined : emitInputs();
      loop.exitableBlock((skip) => {
        if (filter) emitRequirement(loop, filter, skip);
        const inputs = unfiltered ?? emitInputs();
        const isCountOfValues = fn.intrinsic === "count" && args.length > 0;
        const strictInputs = fn.strict ? inputs.slice(0, args.length) : [];
        const isNull = isCountOfValues ? emitNullTest(loop, args[0]) : anyIsNull(strictInputs);
        if (isNull) loop.line(js`if (${isNull}) ${skip}`);
        if (distinct)
          loop.line(
            js`if (!${emitIsFirst(loop, loop.hoisted(js`${groups}.seen[${index}]`), [GROUP_NUMBER, ...args])}) ${skip}`,
          );
        if (!fn.intrinsic)
          inputs.forEach(({ code }, position) => loop.emitWorkFor(call.inputs[position].type, code));
        call.emitStep(loop, places, inputs);
      });
    });
    return () => {
      const signal = js`${loop.suspends ? js`yield` : js`return`} ${loop.constant(batchOf([], 0))}`;
      for (const ending of endings) loop.line(ending);
      loop.line(js`if (${groups}.table.count > ${groups}.limit) ${signal};`);
    };
  }

  #emitGroup(loop: Loop, groups: Code, stores: readonly Code[]): GroupLookup {
    const table = loop.hoisted(js`${groups}.table`);
    const { groupBy } = this.plan;
    if (groupBy.length === 0) return { group: js`0`, cells: loop.hoisted(js`${table}.cells`) };
    const keys = groupBy.map(columnRef);
    const keyValues = keys.map((_, part) => loop.hoisted(js`${groups}.keys[${part}]`));
    const emitOnNew = ({ group, cells }: GroupLookup): void => {
      groupBy.forEach((column, part) => {
        if (this.#keepsValues[part]) loop.line(js`${keyValues[part]}.push(${loop.column(column.id).code});`);
      });
      this.#calls.forEach((call, index) => {
        if (call.start) loop.line(js`${stores[index]}.push(${loop.constant(call.start)}());`);
        else loop.line(js`${cells}[${group} * ${this.#width} + ${call.cellOffset}] = ${call.initialCell!};`);
      });
    };
    if (!streams(this.plan)) return emitGroupLookup(loop, table, this.#width, keys, emitOnNew);
    return emitNextGroup(loop, table, this.#width, keys, keyValues, emitOnNew);
  }

  /** Gives and forgets every group but the newest, which the next batch may go on with. */
  *finishedGroups(run: Run, groups: Groups): Stream {
    const finished = groups.table.count - 1;
    if (finished < 1) return;
    yield* this.results(run, groups, finished);
    groups.table.keepLast(this.plan.groupBy.length);
    for (const list of [...groups.keys, ...groups.stores]) list.splice(0, finished);
  }

  /** Gives and forgets every group, as keys and states. */
  *takeStates(run: Run, groups: Groups): Stream {
    yield* this.results(run, groups, groups.table.count, true);
    Object.assign(groups, this.open(), { limit: groups.limit });
  }

  *results(
    run: Run,
    groups: Groups,
    count = groups.table.count,
    asStates = this.plan.phase === "local",
  ): Stream {
    for (let start = 0; start < count; start += BATCH_ROWS) {
      const end = Math.min(count, start + BATCH_ROWS);
      const columns = this.plan.groupBy.map((column, part) => {
        if (this.#keepsValues[part]) return valueVector(groups.keys[part].slice(start, end));
        return (isOwnWord(column) ? keyVector : textKeyVector)(groups.table, part, start, end);
      });
      for (const [index, call] of this.#calls.entries()) {
        const isInCells = call.isInteger && groups.stores[index].length === 0 && end - start > FEW_ROWS;
        const isResult = asStates || call.declared.column.type.representation === "integer";
        if (isInCells && isResult) columns.push(cellVector(groups.table, call, start, end));
        else
          columns.push(
            valueVector(yield* this.#resultsOf(run, groups, index, columns, start, end, asStates)),
          );
      }
      yield batchOf(columns, end - start);
      if (run.shouldPause(end - start)) yield* pause();
    }
  }

  *#resultsOf(
    run: Run,
    groups: Groups,
    index: number,
    keys: readonly Vector[],
    start: number,
    end: number,
    asStates: boolean,
  ): Task<Value[]> {
    const { accumulator, stateOf, cellOffset, directArgs } = this.#calls[index];
    const { environment } = run;
    const { cells } = groups.table;
    const store = groups.stores[index];
    const results: Value[] = [];
    for (let group = start; group < end; group++) {
      const state = stateOf(cells[group * this.#width + cellOffset], store[group], environment);
      if (asStates) results.push(state as Value);
      else if (!directArgs) results.push(accumulator.finish.call(environment, state));
      else {
        this.plan.groupBy.forEach(({ id }, part) => (run.outer[id] = valueAt(keys[part], group - start)));
        results.push(accumulator.finish.call(environment, state, ...(yield* directArgs.evaluate(run))));
      }
    }
    return results;
  }
}
