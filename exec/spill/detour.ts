// A stage that finds on opening that it does not fit in memory gives a Detour in place of its state. Its pipeline is
// then cut in two there: the first half's rows go through the detour, whose rows go through the second half.
import { columnRef, type Column } from "../../planner/plan/expr.js";
import type { Batch, Stream } from "../../sql/data/batch.js";
import type { Wait } from "../../sql/tasks/task.js";
import type { Frame } from "../codegen/frame.js";
import type { Compiler } from "../compiler.js";
import { outputSink } from "../pipeline/output.js";
import { compilePipeline, type Pipeline, type Sink } from "../pipeline/pipeline.js";

export class Detour {
  constructor(
    readonly inputColumns: readonly Column[],
    readonly outputColumns: readonly Column[],
    /** Does all that the stage would have done. */
    readonly process: (rows: Stream) => Stream,
    /** Must be called, even if `process` never is. */
    readonly close: () => void,
  ) {}

  *processAll(rows: Stream): Stream {
    try {
      yield* this.process(rows);
    } finally {
      this.close();
    }
  }
}

/** `frame` has the states of the stages before the one that gave the detour. */
export function* takeDetour(
  compiler: Compiler,
  { stages, ...whole }: Pipeline,
  sink: Sink,
  detour: Detour,
  frame: Frame,
  sinkState: unknown,
  input: Iterable<Batch | Wait> | undefined,
): Stream {
  const { run, states } = frame;
  try {
    const cut = states.length;
    const joinFilters = whole.joinFilters?.filter(({ stage }) => stage < cut);
    const head = { ...whole, stages: stages.slice(0, cut), joinFilters };
    const readHead = compilePipeline(compiler, head, outputSink(detour.inputColumns.map(columnRef), false));
    states.push(undefined);
    const source = (): Stream => detour.process(readHead(run, undefined, input, frame));
    const tail = { source, columns: detour.outputColumns, stages: stages.slice(cut + 1) };
    yield* compilePipeline(compiler, tail, sink)(run, sinkState);
  } finally {
    detour.close();
  }
}
