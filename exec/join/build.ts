// Reads a join's build side into a JoinTable.
import type { Expr } from "../../planner/plan/expr.js";
import type { Join } from "../../planner/plan/plan.js";
import { outputColumns } from "../../planner/plan/walk.js";
import { sliceBatch } from "../../sql/data/batch.js";
import type { Task } from "../../sql/tasks/task.js";
import { js } from "../codegen/code.js";
import { emitValue } from "../codegen/expression.js";
import { emitHash, emitWord } from "../codegen/key-word.js";
import type { Compiler } from "../compiler.js";
import { materialize } from "../materialize.js";
import { compilePipeline, type Driver, type Sink } from "../pipeline/pipeline.js";
import { nullRow } from "../pipeline/stages.js";
import { consume, type Run } from "../run.js";
import { sidesOf } from "../spill/chunked-join.js";
import type { Detour } from "../spill/detour.js";
import { BuildInput } from "../spill/join.js";
import { JoinTable } from "./join-table.js";

export interface BuildKey {
  readonly value: Expr;
  readonly nullsMatch: boolean;
}

export type Build = (run: Run) => Task<JoinTable | Detour>;

export function compileBuild(
  compiler: Compiler,
  join: Join,
  keys: readonly BuildKey[],
  padsWithNulls: boolean,
): Build {
  const plan = join[sidesOf(join).built];
  const columns = outputColumns(plan);
  const source = compiler.operator(plan);
  const fillKeys = compilePipeline(compiler, { source, columns, stages: [] }, keySink(keys));
  const fillHashes = compilePipeline(compiler, { source, columns, stages: [] }, hashSink(keys));
  const padding = padsWithNulls ? nullRow(columns.length) : undefined;
  return function* (run) {
    const input = new BuildInput(compiler, join, run, source(run));
    const rows = yield* materialize(input.rows(), columns.length, padding);
    const own = sliceBatch(rows, 0, rows.count - (padding ? 1 : 0));
    if (input.overflows) return input.detour(own);
    const table = JoinTable.over(rows, own.count, keys.length);
    const fill = (drive: Driver): Task => consume(drive(run, table, [own]), () => {});
    if (keys.length > 0) yield* fill(fillKeys);
    yield* table.link(run, () => fill(fillHashes));
    return table;
  };
}

function keySink(keys: readonly BuildKey[]): Sink {
  return {
    maxFanOut: 1,
    emit(loop, table) {
      const stored = loop.hoisted(js`${table}.index.words`);
      const dictionary = loop.hoisted(js`${table}.dictionary`);
      // The table is one large batch, so this makes the loop return now and then.
      loop.line(js`work++;`);
      const words = keys.map(({ value, nullsMatch }) => {
        const operand = nullsMatch ? undefined : emitValue(loop, value);
        if (operand?.nullable)
          loop.line(js`if (${operand.code} === null) { ${stored}[row * ${keys.length}] = NaN; continue; }`);
        return emitWord(loop, value, dictionary, true);
      });
      words.forEach((word, part) => loop.line(js`${stored}[row * ${keys.length} + ${part}] = ${word};`));
      return undefined;
    },
  };
}

function hashSink(keys: readonly BuildKey[]): Sink {
  return {
    maxFanOut: 1,
    emit(loop, table) {
      const stored = loop.hoisted(js`${table}.index.words`);
      const words = keys.map((_, part) => loop.local(js`${stored}[row * ${keys.length} + ${part}]`));
      const hash = emitHash(
        loop,
        keys.map(({ value }) => value),
        words,
      );
      loop.line(js`${loop.hoisted(js`${table}.slots`)}[row] = ${hash}; work++;`);
      return undefined;
    },
  };
}
