// OPTIONS (name = value, …), and the clauses of sequences.
import type { Node } from "@pgsql/types";
import { unsupported } from "../../../../sql/core/errors.js";
import { nameNode } from "../../nodes.js";
import type { Reader } from "../reader.js";

/** NULL, which unsets an option, is undefined. */
export type Options = ReadonlyMap<string, string | undefined>;

/** These say how Spanner places data or plans queries, and change no result. */
const TUNING_OPTIONS =
  /^(locality_group|columnar_policy|optimizer_version|optimizer_statistics_package|default_leader|witness_location)$/;

export const optionNode = (defname: string, value?: string): Node => ({
  DefElem: { defname, arg: value === undefined ? undefined : nameNode(value), defaction: "DEFELEM_UNSPEC" },
});

export function readOptions(reader: Reader, ...known: string[]): Options {
  const options = new Map<string, string | undefined>();
  function readOption(): void {
    const { location } = reader;
    const name = reader.name();
    reader.expect("=");
    const { kind, key, value } = reader.take();
    if (kind === "symbol") throw reader.refusal(`invalid value for option ${name}`, location);
    if (known.includes(name)) options.set(name, key === "null" ? undefined : value);
    else if (!TUNING_OPTIONS.test(name)) throw unsupported(`the option ${name}`, { location });
  }
  if (reader.accept("options")) reader.parenthesized(() => reader.at(")") || reader.list(readOption));
  return options;
}

export function checkSequenceKind(kind: string | undefined): void {
  if (kind !== undefined && kind.toLowerCase() !== "bit_reversed_positive")
    throw unsupported(`the sequence kind "${kind}"`);
}

/** `counterOption` is PostgreSQL's name for where the counter begins. */
export function readSequenceClauses(reader: Reader, counterOption: "start" | "restart"): Node[] {
  const clauses: Node[] = [];
  const integer = (): string => reader.take("integer").value;
  for (;;) {
    if (reader.accept("bit_reversed_positive")) continue;
    if (reader.accept("skip", "range")) {
      clauses.push(optionNode("skip_range_min", integer()));
      reader.expect(",");
      clauses.push(optionNode("skip_range_max", integer()));
    } else if (reader.accept("no", "skip", "range"))
      clauses.push(optionNode("skip_range_min"), optionNode("skip_range_max"));
    else if (reader.accept(counterOption, "counter", "with"))
      clauses.push(optionNode(counterOption, integer()));
    else break;
  }
  if (counterOption === "restart") reader.accept("set");
  for (const [name, value] of readOptions(
    reader,
    "sequence_kind",
    "skip_range_min",
    "skip_range_max",
    "start_with_counter",
  )) {
    if (name === "sequence_kind") checkSequenceKind(value);
    else if (name === "start_with_counter") clauses.push(optionNode(counterOption, value ?? "1"));
    else clauses.push(optionNode(name, value));
  }
  return counterOption === "start" ? [optionNode("bit_reversed"), ...clauses] : clauses;
}
