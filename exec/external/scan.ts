// Reads files in the external directory, on the root: for read_parquet, and for a foreign table.
import { conjunctsOf } from "../../planner/expressions/build.js";
import type { Expr } from "../../planner/plan/expr.js";
import type { ExternalScan } from "../../planner/plan/plan.js";
import type { TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { Field } from "../../sql/core/type.js";
import type { Stream } from "../../sql/data/batch.js";
import { Evaluator } from "../codegen/evaluator.js";
import { assignedBatches, matchColumns, needsNoConversion, requireField } from "../columnar/assign.js";
import { placed, Reading, type ColumnarFile, type GroupFilter } from "../columnar/file.js";
import type { Compiler } from "../compiler.js";
import { CopyLoader } from "../copy/loader.js";
import { isColumnar, type CopyOptions } from "../copy/options.js";
import type { Counters } from "../engine.js";
import { sourcePipeline, withStage, type Pipeline } from "../pipeline/pipeline.js";
import { countingStage, filterStage } from "../pipeline/stages.js";
import type { Run } from "../run.js";
import { sessionOf } from "../session.js";
import { withSievedFilter } from "../sieve/filter.js";
import type { ExternalFile } from "./directory.js";
import { chunksOf, columnarIn, directoryOf, requireServerFiles } from "./files.js";
import { copyOptionsOf } from "./options.js";
import { compilePruning, type FieldTest } from "./pruning.js";

/** For columns that were taken from a file: this one must have them too, by name, and need no conversion. */
function inferredPosition({ fields }: ColumnarFile, wanted: Field, position: number): number {
  const found = fields[position]?.name === wanted.name ? position : requireField(fields, wanted.name);
  if (needsNoConversion(fields[found], wanted)) return found;
  throw new SqlError(
    SqlState.datatypeMismatch,
    `the file's column "${wanted.name}" is not of the expected type`,
    {
      detail: "The columns are those of the first file, as it was when the query or view was made.",
      hint: "Name the columns and their types: read_parquet(...) AS t (name type, ...).",
    },
  );
}

function count(counters: Counters | undefined, label: string): void {
  if (counters) counters[label] = (counters[label] ?? 0) + 1;
}

function columnarBatches(
  plan: ExternalScan,
  file: ColumnarFile,
  tests: readonly FieldTest[],
  reading: Reading,
  counters: Counters | undefined,
): Stream {
  const matched = plan.isInferred ? undefined : matchColumns(file.fields, plan.fields, false);
  const inFile = (position: number): number =>
    matched?.[position] ?? inferredPosition(file, plan.fields[position], position);
  const usable = tests
    .map((test) => ({ test, found: inFile(test.position) }))
    .filter(({ test, found }) => needsNoConversion(file.fields[found], plan.fields[test.position]));
  const wanted: GroupFilter = (extentAt) => {
    const isRead = usable.every(({ test, found }) => test.mayPass(extentAt(found)));
    count(counters, isRead ? "row groups read" : "row groups skipped");
    return isRead;
  };
  const positions = plan.columns.map(({ position }) => position);
  const fields = positions.map((position) => plan.fields[position]);
  return assignedBatches(file, positions.map(inFile), fields, reading, wanted);
}

function lineBatches(
  plan: ExternalScan,
  file: ExternalFile,
  table: TableDefinition,
  options: CopyOptions,
  run: Run,
): Stream {
  const columns = table.columns.map((column, position) => ({ ...column, ...plan.fields[position] }));
  const source = { environment: run.environment, nextChunk: chunksOf(file) };
  const wanted = plan.columns.map(({ position }) => position);
  return new CopyLoader(table, columns, options, source, wanted).batches();
}

export function externalScanPipeline(compiler: Compiler, plan: ExternalScan, filter?: Expr): Pipeline {
  const conjuncts = conjunctsOf(filter);
  const path = new Evaluator(compiler, [plan.path]);
  const pruning = compilePruning(compiler, plan, conjuncts);

  function* read(run: Run): Stream {
    const session = sessionOf(run.environment);
    if (plan.table === undefined) requireServerFiles(session.authority, "read a file");
    const table = plan.table === undefined ? undefined : session.catalog.expect("table", plan.table);
    const options = table && copyOptionsOf(table);
    const format = options?.format ?? "parquet";
    const [pattern] = yield* path.evaluate(run);
    if (pattern === null) return;
    const directory = directoryOf(session);
    const tests = format === "parquet" ? yield* pruning(run) : [];
    const reading = new Reading(run.environment);
    for (const name of directory.expand(pattern as string)) {
      const file = directory.open(name);
      try {
        if (!isColumnar(format)) yield* lineBatches(plan, file, table!, options!, run);
        else yield* columnarBatches(plan, columnarIn(file, format), tests, reading, run.profile?.open(plan));
      } catch (error) {
        throw placed(error, `file "${name}"`);
      } finally {
        file.close();
      }
    }
  }

  const pipeline = sourcePipeline(plan, read);
  if (!filter) return pipeline;
  // The sieve would hide the rows that EXPLAIN ANALYZE is to count.
  if (!compiler.profiled) return withSievedFilter(pipeline, conjuncts);
  return withStage(withStage(pipeline, countingStage(plan)), filterStage(filter));
}
