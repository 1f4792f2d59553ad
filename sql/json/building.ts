// Functions and aggregates that make json or jsonb out of SQL values. For json, which keeps its text, each
// spaces its output as PostgreSQL's does.
import { collect } from "../aggregates/collecting.js";
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { aggregate, scalar, type AggregateFunction, type CallSite } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { pure } from "../functions/declare.js";
import { joinTexts } from "../functions/strings/building.js";
import { arrayOf } from "../types/array.js";
import { bool } from "../types/boolean.js";
import { any, anyarray, anyelement, unknown } from "../types/pseudo.js";
import { record } from "../types/record.js";
import { text } from "../types/text.js";
import { invalidParameter } from "../types/value-errors.js";
import { writeArray, writeObject } from "./canonical.js";
import { checkDimensions } from "./editing.js";
import { isStructured, keyWriter, objectWriter, writerFor } from "./from-sql.js";
import { encodeString } from "./parse.js";
import { json, JSON_TYPES, jsonb } from "./types.js";

export interface BuildOptions {
  /** ABSENT ON NULL. */
  readonly skipNulls?: boolean;
  readonly uniqueKeys?: boolean;
}

type Builder = { run(this: Environment, ...values: Value[]): string };
/** A value that is left out is undefined, since its key must still be unique. */
type Member = readonly [key: string, value: string | undefined];

const SPACING = { colon: " : ", comma: ", " };

const duplicateKey = (key: string): SqlError =>
  new SqlError(SqlState.duplicateJsonObjectKeyValue, `duplicate JSON object key value: ${encodeString(key)}`);

const nullKey = (code: string): SqlError => new SqlError(code, "null value not allowed for object key");

export function checkUniqueKeys(keys: readonly string[]): void {
  const seen = new Set<string>();
  for (const key of keys) {
    if (seen.has(key)) throw duplicateKey(key);
    seen.add(key);
  }
}

function writeMembers(
  target: SqlType,
  members: readonly Member[],
  options: BuildOptions,
  margin = "",
): string {
  if (options.uniqueKeys) checkUniqueKeys(members.map(([key]) => key));
  const present = members.filter((member): member is [string, string] => member[1] !== undefined);
  if (target === jsonb)
    return writeObject(
      present.map(([key]) => encodeString(key)),
      present.map(([, value]) => value),
    );
  const written = present.map(([key, value]) => encodeString(key) + SPACING.colon + value);
  return `{${margin}${joinTexts(written, SPACING.comma)}${margin}}`;
}

function memberWriter(
  target: SqlType,
  [keyType, valueType]: readonly SqlType[],
  { skipNulls }: BuildOptions,
): (key: Value, value: Value, environment: Environment) => Member {
  const writeKey = keyWriter(keyType);
  const writeValue = writerFor(target, valueType);
  return (key, value, environment) => {
    if (key === null)
      throw nullKey(target === json ? SqlState.nullValueNotAllowed : SqlState.invalidParameterValue);
    return [
      writeKey(key, environment),
      skipNulls && value === null ? undefined : writeValue(value, environment),
    ];
  };
}

type Arguments = Pick<CallSite, "argTypes" | "constants">;

/** Undefined unless every key is constant text, as it nearly always is. */
function constantKeyBuilder(target: SqlType, { argTypes, constants }: Arguments): Builder | undefined {
  const fields = [];
  for (let position = 1; position <= argTypes.length; position += 2) {
    const name = constants[position - 1];
    const isText = argTypes[position - 1] === text || argTypes[position - 1] === unknown;
    if (!isText || typeof name !== "string" || position === argTypes.length) return undefined;
    fields.push({ name, type: argTypes[position], position });
  }
  const write = objectWriter(target, fields, SPACING);
  return {
    run(...values) {
      return write(values, this);
    },
  };
}

/** Takes keys and values in turn. */
export function objectBuilder(target: SqlType, site: Arguments, options: BuildOptions = {}): Builder {
  const prepared = options.skipNulls || options.uniqueKeys ? undefined : constantKeyBuilder(target, site);
  if (prepared) return prepared;
  const types = site.argTypes;
  const writers = Array.from({ length: types.length >> 1 }, (_, index) =>
    memberWriter(target, types.slice(index * 2, index * 2 + 2), options),
  );
  return {
    run(...values) {
      if (values.length % 2 !== 0) {
        throw invalidParameter("argument list must have even number of elements", {
          hint: `The arguments of ${target.name}_build_object() must consist of alternating keys and values.`,
        });
      }
      const members = writers.map((write, index) => write(values[index * 2], values[index * 2 + 1], this));
      return writeMembers(target, members, options);
    },
  };
}

export function arrayBuilder(
  target: SqlType,
  { argTypes }: Arguments,
  { skipNulls }: BuildOptions = {},
): Builder {
  const writers = argTypes.map((type) => writerFor(target, type));
  return {
    run(...values) {
      const elements = values.map((value, index) => writers[index](value, this));
      return writeArray(skipNulls ? elements.filter((_, index) => values[index] !== null) : elements);
    },
  };
}

function defineArrayAggregate(target: SqlType, name: string, { skipNulls }: BuildOptions): AggregateFunction {
  return aggregate({
    name,
    args: [anyelement],
    returns: target,
    strict: false,
    volatility: "stable",
    bind({ argTypes: [type] }) {
      const write = writerFor(target, type);
      const lineBreak = target === json && isStructured(type) ? "\n " : "";
      return {
        start: (): string[] | null => null,
        step(state: string[] | null, value) {
          const elements = state ?? [];
          if (value === null) return skipNulls ? elements : collect(elements, "null");
          return collect(elements, (elements.length > 0 ? lineBreak : "") + write(value, this));
        },
        finish: (elements: string[] | null) => elements && writeArray(elements),
      };
    },
  });
}

function defineObjectAggregate(target: SqlType, name: string, options: BuildOptions): AggregateFunction {
  return aggregate({
    name,
    args: [any, any],
    returns: target,
    strict: false,
    volatility: "stable",
    bind({ argTypes }) {
      const write = memberWriter(target, argTypes, options);
      return {
        start: (): Member[] => [],
        step(members: Member[], key, value) {
          return collect(members, write(key, value, this));
        },
        finish: (members: Member[]) =>
          members.length === 0 ? null : writeMembers(target, members, options, " "),
      };
    },
  });
}

function objectOfTexts(target: SqlType, keys: readonly Value[], values: readonly Value[]): string {
  if (keys.includes(null)) throw nullKey(SqlState.nullValueNotAllowed);
  return writeMembers(
    target,
    keys.map((key, index) => [key as string, JSON.stringify(values[index])]),
    {},
  );
}

const badShape = (message: string): SqlError => new SqlError(SqlState.arraySubscriptError, message);

for (const target of JSON_TYPES) {
  const prefix = target.name;
  scalar({
    name: `to_${prefix}`,
    args: [anyelement],
    returns: target,
    volatility: "stable",
    bind({ argTypes: [type] }) {
      const write = writerFor(target, type);
      return {
        run(value) {
          return write(value, this);
        },
      };
    },
  });

  for (const [kind, builder] of Object.entries({ object: objectBuilder, array: arrayBuilder })) {
    const common = {
      name: `${prefix}_build_${kind}`,
      returns: target,
      strict: false,
      volatility: "stable",
    } as const;
    scalar({ ...common, args: [], bind: (site) => builder(target, site) });
    scalar({ ...common, args: [any], variadic: true, bind: (site) => builder(target, site) });
  }

  for (const skipNulls of [false, true]) {
    const suffix = skipNulls ? "_strict" : "";
    defineArrayAggregate(target, `${prefix}_agg${suffix}`, { skipNulls });
    defineObjectAggregate(target, `${prefix}_object_agg${suffix}`, { skipNulls });
    defineObjectAggregate(target, `${prefix}_object_agg_unique${suffix}`, { skipNulls, uniqueKeys: true });
  }

  pure(`${prefix}_object`, [arrayOf(text)], target, (pairs) => {
    const texts = checkDimensions(pairs, 2);
    if ((pairs.dimensions[1] ?? 2) !== 2) throw badShape("array must have two columns");
    if (texts.length % 2 !== 0) throw badShape("array must have even number of elements");
    const [keys, values] = [0, 1].map((parity) => texts.filter((_, index) => index % 2 === parity));
    return objectOfTexts(target, keys, values);
  });
  pure(`${prefix}_object`, [arrayOf(text), arrayOf(text)], target, (keys, values) => {
    if (checkDimensions(keys, 1).length !== checkDimensions(values, 1).length)
      throw badShape("mismatched array dimensions");
    return objectOfTexts(target, keys.elements, values.elements);
  });
}

for (const [name, type] of Object.entries({ array_to_json: anyarray, row_to_json: record })) {
  for (const args of [[type], [type, bool]] as SqlType[][]) {
    scalar({
      name,
      args,
      returns: json,
      volatility: "stable",
      bind({ argTypes }) {
        const [plain, pretty] = [",", ",\n "].map((separator) => writerFor(json, argTypes[0], separator));
        return {
          run(value, breaksLines) {
            return (breaksLines ? pretty : plain)(value, this);
          },
        };
      },
    });
  }
}
