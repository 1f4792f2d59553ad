// The one function library. A function, operator or cast is declared once, by calling a function below
// when its module loads; the resolver, generated code and pg_catalog all read that declaration.
import type { Stream } from "../data/batch.js";
import type { Task } from "../tasks/task.js";
import type { Environment } from "./environment.js";
import type { Field, SqlType } from "./type.js";
import type { Row, Value } from "./value.js";

export type Volatility = "immutable" | "stable" | "volatile";
export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";

type ValueOf<Type> = Type extends SqlType<infer T> ? T : never;
/** A strict function never sees NULL. */
type Arguments<Types extends readonly SqlType[], Strict> = {
  [I in keyof Types]: Strict extends false ? ValueOf<Types[I]> | null : ValueOf<Types[I]>;
};

/** One place where a function is called: the actual types, and the arguments that are constants. */
export interface CallSite {
  readonly argTypes: readonly SqlType[];
  readonly returnType: SqlType;
  /** `undefined` where an argument is not a constant. */
  readonly constants: readonly (Value | undefined)[];
}

interface Signature<Types extends readonly SqlType[], Returns extends SqlType, Strict> {
  readonly name: string;
  /** Defaults to `pg_catalog`. What is in `internal` is for the planner only, and SQL cannot name it. */
  readonly schema?: string;
  /** May be polymorphic pseudo-types such as `anyarray`. */
  readonly args: Types;
  readonly argNames?: readonly string[];
  /** Values for the last arguments, when a call leaves them out. */
  readonly defaults?: readonly Value[];
  /** The last of `args` may repeat, and the function gets each as an argument of its own. */
  readonly variadic?: boolean;
  readonly returns: Returns;
  /** Defaults to true: NULL in gives NULL out (no rows from a table function; an aggregate skips the row). */
  readonly strict?: Strict;
  /** Defaults to `immutable`. Volatile functions run on the root only. */
  readonly volatility?: Volatility;
  /** Uses `Environment.session`, and so runs on the root only. */
  readonly needsSession?: boolean;
}

/** Either the implementation itself, or `bind`, which makes it for one call site. */
type Implemented<Implementation> =
  (Implementation & { readonly bind?: undefined }) | { bind(site: CallSite): Implementation };

type Run<Args extends readonly unknown[], Result> = (this: Environment, ...args: Args) => Result;

interface ScalarTraits {
  /** Also callable as this operator: infix with two arguments, prefix with one. */
  readonly operator?: string;
  /** It is exactly this test on `args[0].ordering`, which both arguments share. Enables hash joins and key ranges. */
  readonly comparison?: Comparison;
  /** It is LIKE on text as it is stored. With `wanted` false it is NOT LIKE, and with `ignoresCase` ILIKE. */
  readonly like?: { readonly wanted: boolean; readonly ignoresCase: boolean };
  /**
   * When both arguments are `number`s and JavaScript's own operator gives a result within `limit` of zero,
   * that is the answer. Generated code does that inline, and calls `run` for all else.
   */
  readonly arithmetic?: { readonly operator: "+" | "-" | "*"; readonly limit: number };
}

/** Values that are read by their place in an order, from 0. A sorted array is one. */
export interface Ranked<T> {
  readonly length: number;
  at(place: number): T | undefined;
}

export interface Accumulator<Args extends readonly unknown[] = Value[], State = unknown, Result = Value> {
  start(): State;
  /** May change `state` in place. */
  step(this: Environment, state: State, ...args: Args): State;
  /** Adds `other` to `state`. With it the aggregate can run on each shard, so `State` must be plain data. */
  merge?(this: Environment, state: State, other: State): State;
  /** The state after a step for each of these numbers, for an aggregate that looks at only a few of them. */
  ofSorted?(values: Ranked<number>): State;
  /** Must leave `state` usable: a window calls it for each row. */
  finish(this: Environment, state: State, ...directArgs: Value[]): Result | null;
}

interface AggregateTraits {
  /**
   * Lets generated code keep the state in typed arrays, and fixes what `State` is.
   * - `count`: the number of rows stepped.
   * - `exactSum`: null, or the `Integer` sum of an `integer`-represented argument (Infinity absorbs).
   * - `min`, `max`: null, or the extreme value under the argument's ordering.
   */
  readonly intrinsic?: "count" | "exactSum" | "min" | "max";
  /** Makes it an ordered-set aggregate. So many of `args` come first and go to `finish`; the rest are WITHIN GROUP. */
  readonly directArgCount?: number;
}

/** The current row's place in its partition. Positions count from 0, and ends are exclusive. */
export interface WindowRow {
  readonly position: number;
  readonly partitionSize: number;
  readonly peerStart: number;
  readonly peerEnd: number;
  /** How many groups of peers come before this row's. */
  readonly peerGroup: number;
  argument(index: number, position: number): Value;
  /** The position of the frame's nth row, from 0, or from its end if negative. Undefined if there is none. */
  framePosition(nth: number): number | undefined;
}

export abstract class SqlFunction<Implementation = unknown> {
  abstract readonly kind: "scalar" | "aggregate" | "window" | "table";
  declare readonly name: string;
  declare readonly schema: string;
  declare readonly args: readonly SqlType[];
  declare readonly argNames?: readonly string[];
  declare readonly defaults?: readonly Value[];
  declare readonly variadic?: boolean;
  declare readonly returns: SqlType;
  declare readonly strict: boolean;
  declare readonly volatility: Volatility;
  declare readonly needsSession?: boolean;
  declare readonly bind: (site: CallSite) => Implementation;
  /** Names it in stored and shipped plans. */
  readonly signature: string;

  constructor(declaration: object) {
    const defaults = { schema: "pg_catalog", strict: true, volatility: "immutable", bind: () => declaration };
    Object.assign(this, defaults, declaration);
    this.signature = `${this.schema}.${this.name}(${this.args.map((type) => type.name).join()})`;
  }

  toJSON(): string {
    return this.signature;
  }
}

export class ScalarFunction extends SqlFunction<{ run: Run<Value[], Value> }> implements ScalarTraits {
  readonly kind = "scalar";
  declare readonly operator?: string;
  declare readonly comparison?: Comparison;
  declare readonly like?: ScalarTraits["like"];
  declare readonly arithmetic?: ScalarTraits["arithmetic"];
  /** `run` returns a `Task` for the value. */
  declare readonly waits?: boolean;
}

export class AggregateFunction extends SqlFunction<Accumulator> implements AggregateTraits {
  readonly kind = "aggregate";
  declare readonly intrinsic?: AggregateTraits["intrinsic"];
  declare readonly directArgCount?: number;
}

export class WindowFunction extends SqlFunction<{ run(row: WindowRow): Value }> {
  readonly kind = "window";
}

export class TableFunction extends SqlFunction<{ run: Run<Value[], Iterable<Value>> }> {
  readonly kind = "table";
  /** With these, `run` gives a `Row` of them at a time; without, a value of `returns`. */
  declare readonly columns?: readonly Field[];
  /** `run` returns a `Task` for the rows. */
  declare readonly waits?: boolean;
  /** `run` returns a `Stream` instead. It may wait long between batches, and may never end. */
  declare readonly streams?: boolean;
  /** It has no arguments, and `run` returns one array of rows again and again, until they change. The planner may call it. */
  declare readonly keepsRows?: boolean;
}

export type AnyFunction = ScalarFunction | AggregateFunction | WindowFunction | TableFunction;

const bySignature = new Map<string, AnyFunction>();
const byName = new Map<string, AnyFunction[]>();
const byOperator = new Map<string, ScalarFunction[]>();

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function register<Fn extends AnyFunction>(fn: Fn): Fn {
  if (bySignature.has(fn.signature)) throw new Error(`${fn.signature} is declared twice`);
  bySignature.set(fn.signature, fn);
  append(byName, fn.name, fn);
  if (fn instanceof ScalarFunction && fn.operator) append(byOperator, fn.operator, fn);
  return fn;
}

export function scalar<
  const Types extends readonly SqlType[],
  Returns extends SqlType,
  Strict extends boolean = true,
>(
  declaration: Signature<Types, Returns, Strict> &
    ScalarTraits &
    Implemented<{ run: Run<Arguments<Types, Strict>, ValueOf<Returns> | null> }>,
): ScalarFunction {
  return register(new ScalarFunction(declaration));
}

/** A function that may wait or run long. Its pipeline is compiled so that it can be suspended there. */
export function waitingScalar<
  const Types extends readonly SqlType[],
  Returns extends SqlType,
  Strict extends boolean = true,
>(
  declaration: Signature<Types, Returns, Strict> &
    ScalarTraits &
    Implemented<{ run: Run<Arguments<Types, Strict>, Task<ValueOf<Returns> | null>> }>,
): ScalarFunction {
  return register(new ScalarFunction({ ...declaration, waits: true }));
}

export function aggregate<
  const Types extends readonly SqlType[],
  Returns extends SqlType,
  State,
  Strict extends boolean = true,
>(
  declaration: Signature<Types, Returns, Strict> &
    AggregateTraits &
    Implemented<Accumulator<Arguments<Types, Strict>, State, ValueOf<Returns>>>,
): AggregateFunction {
  return register(new AggregateFunction(declaration));
}

export function windowFunction(
  declaration: Signature<readonly SqlType[], SqlType, boolean> & Implemented<{ run(row: WindowRow): Value }>,
): WindowFunction {
  return register(new WindowFunction(declaration));
}

export function tableFunction<const Types extends readonly SqlType[], Strict extends boolean = true>(
  declaration: Signature<Types, SqlType, Strict> &
    Pick<TableFunction, "columns" | "keepsRows"> &
    Implemented<{
      run: Run<Arguments<Types, Strict>, Iterable<Value | Row>>;
    }>,
): TableFunction {
  return register(new TableFunction(declaration));
}

export function waitingTableFunction<const Types extends readonly SqlType[], Strict extends boolean = true>(
  declaration: Signature<Types, SqlType, Strict> & { readonly columns?: readonly Field[] } & Implemented<{
      run: Run<Arguments<Types, Strict>, Task<Iterable<Value | Row>>>;
    }>,
): TableFunction {
  return register(new TableFunction({ ...declaration, waits: true }));
}

export function streamingTableFunction<const Types extends readonly SqlType[], Strict extends boolean = true>(
  declaration: Signature<Types, SqlType, Strict> & {
    readonly columns: readonly Field[];
    run: Run<Arguments<Types, Strict>, Stream>;
  },
): TableFunction {
  return register(new TableFunction({ ...declaration, waits: true, streams: true }));
}

/** In every schema. */
export const functionsNamed = (name: string): readonly AnyFunction[] => byName.get(name) ?? [];
export const operatorsNamed = (symbol: string): readonly ScalarFunction[] => byOperator.get(symbol) ?? [];
export const functionWithSignature = (signature: string): AnyFunction | undefined =>
  bySignature.get(signature);
export const allFunctions = (): Iterable<AnyFunction> => bySignature.values();
