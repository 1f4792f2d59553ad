// Window calls. Each row's frame is found by testing every row of its partition.
import type { AggregateCall, FrameBound, Window, WindowCall } from "../../planner/plan/plan.js";
import type { WindowRow } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { aggregateOver } from "./aggregates.js";
import type { Evaluation } from "./evaluation.js";
import { valueOf } from "./expressions.js";
import {
  areAllIdentical,
  compareByKey,
  groupEqual,
  idsOf,
  positionOf,
  sorted,
  tiedRuns,
  typesOf,
  valuesOf,
  type Bindings,
  type Relation,
} from "./relation.js";

/** These give peers the same value, so the order among peers cannot show. */
const RANKINGS = new Set(["rank", "dense_rank", "percent_rank", "cume_dist"]);

export function windowed(plan: Window, input: Relation, outer: Bindings, evaluation: Evaluation): Relation {
  const groups = groupEqual(typesOf(plan.partitionBy), valuesOf(input, idsOf(plan.partitionBy)));
  const rows = groups.flatMap((group) => {
    const members = sorted(
      { columns: input.columns, rows: group.map((index) => input.rows[index]) },
      plan.orderBy,
    );
    const partition = new Partition(plan, members, outer, evaluation);
    return members.rows.map((row, position) => [
      ...row,
      ...plan.calls.map((call) => partition.value(call, position)),
    ]);
  });
  return { columns: [...input.columns, ...plan.calls.map(({ column }) => column)], rows };
}

function seesOrderOfPeers({ fn, frame }: WindowCall): boolean {
  if (fn.kind === "window") return !RANKINGS.has(fn.name);
  return frame.unit === "rows" && (frame.start.kind !== "unbounded" || frame.end.kind !== "unbounded");
}

class Partition {
  constructor(
    private readonly plan: Window,
    private readonly members: Required<Relation>,
    private readonly outer: Bindings,
    private readonly evaluation: Evaluation,
  ) {
    if (plan.calls.some(seesOrderOfPeers) && !tiedRuns(members.rows, members.ranks).every(areAllIdentical))
      evaluation.noteAmbiguity("a window without enough ORDER BY");
  }

  value(call: WindowCall, position: number): Value {
    const { members, outer, evaluation } = this;
    const { columns, rows, ranks } = members;
    evaluation.step(rows.length);
    const frame = this.#frame(call, position);
    if (call.fn.kind === "aggregate") {
      const framed = { columns, rows: frame.map((at) => rows[at]), ranks: frame.map((at) => ranks[at]) };
      return aggregateOver(call as AggregateCall, framed, [], outer, evaluation);
    }
    const row: WindowRow = {
      position,
      partitionSize: rows.length,
      peerStart: ranks.indexOf(ranks[position]),
      peerEnd: ranks.lastIndexOf(ranks[position]) + 1,
      peerGroup: ranks[position],
      argument: (index, at) => valueOf(call.args[index], outer.with(columns, rows[at]), evaluation),
      framePosition: (nth) => frame.at(nth),
    };
    return evaluation.implementation(call, call.fn, call.args, call.column.type).run(row);
  }

  #frame({ frame }: WindowCall, current: number): number[] {
    const { ranks } = this.members;
    const fromStart = this.#distanceFrom(frame.start, frame.unit, current);
    const fromEnd = this.#distanceFrom(frame.end, frame.unit, current);
    const isExcluded = {
      none: () => false,
      currentRow: (at: number) => at === current,
      group: (at: number) => ranks[at] === ranks[current],
      ties: (at: number) => at !== current && ranks[at] === ranks[current],
    }[frame.exclude];
    return [...ranks.keys()].filter((at) => fromStart(at) >= 0 && fromEnd(at) <= 0 && !isExcluded(at));
  }

  /** Negative for a row before the bound, and positive for one after it. */
  #distanceFrom(
    bound: FrameBound,
    unit: WindowCall["frame"]["unit"],
    current: number,
  ): (at: number) => number {
    const { columns, rows, ranks } = this.members;
    const place = (at: number): number => (unit === "rows" ? at : ranks[at]);
    if (bound.kind === "unbounded") return () => 0;
    if (!("value" in bound)) return (at) => place(at) - place(current);
    const value = valueOf(bound.value, this.outer.with(columns, rows[current]), this.evaluation);
    if (unit === "range") {
      const [key] = this.plan.orderBy;
      const position = positionOf(this.members, key.column.id);
      return (at) => compareByKey(key, rows[at][position], value);
    }
    const offset = bound.kind === "preceding" ? -Number(value) : Number(value);
    return (at) => place(at) - place(current) - offset;
  }
}
