// xid8, and the snapshots that say which transactions had ended.

import { defineExtremes } from "../aggregates/general.js";
import { MemberReader, MemberWriter } from "../arrays/members.js";
import { defineComparisons } from "../core/comparison.js";
import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { tableFunction } from "../core/function.js";
import { defineType, type SqlType } from "../core/type.js";
import type { Integer } from "../core/value.js";
import { pure } from "../functions/declare.js";
import { bool } from "./boolean.js";
import { int8 } from "./integer.js";
import { plainText } from "./text.js";
import { invalidBinary, invalidInput } from "./value-errors.js";

const { ordering, parse, format, receive, send } = int8;

export const xid8 = defineType<Integer>({
  oid: 5069,
  arrayOid: 271,
  name: "xid8",
  category: "U",
  length: 8,
  representation: "integer",
  ordering,
  parse,
  format,
  receive,
  send,
});
defineComparisons("xid8", bool, xid8);
defineExtremes(xid8);

/** Ids below `xmin` had ended and those from `xmax` on had not begun. Of the rest, `running` had not ended. */
export interface Snapshot {
  readonly xmin: Integer;
  readonly xmax: Integer;
  readonly running: readonly Integer[];
}

export const formatSnapshot = ({ xmin, xmax, running }: Snapshot): string =>
  `${xmin}:${xmax}:${[...new Set(running)].join()}`;

function snapshotOf(text: string): Snapshot {
  const [xmin, xmax, ...running] = text
    .split(/[:,]/)
    .filter(Boolean)
    .map((id) => int8.parse(id, DEFAULT_ENVIRONMENT));
  return { xmin, xmax, running };
}

function isValid({ xmin, xmax, running }: Snapshot): boolean {
  return (
    xmin > 0 &&
    xmin <= xmax &&
    running.every((id, position) => id >= (running[position - 1] ?? xmin) && id < xmax)
  );
}

function parseSnapshot(text: string): string {
  const snapshot = /^\d{1,19}:\d{1,19}:[\d,]*$/.test(text) && snapshotOf(text);
  if (!snapshot || !isValid(snapshot)) throw invalidInput("pg_snapshot", text);
  return formatSnapshot(snapshot);
}

function receiveSnapshot(bytes: Buffer): string {
  const reader = new MemberReader(bytes);
  const count = reader.int32();
  const ids: Integer[] = [];
  while (ids.length < Math.max(count, 0) + 2) ids.push(receive(reader.take(8)));
  reader.finish();
  const snapshot = { xmin: ids[0], xmax: ids[1], running: ids.slice(2) };
  if (count < 0 || !isValid(snapshot)) throw invalidBinary();
  return formatSnapshot(snapshot);
}

function sendSnapshot(text: string): Buffer {
  const { xmin, xmax, running } = snapshotOf(text);
  const writer = new MemberWriter();
  writer.int32(running.length);
  for (const id of [xmin, xmax, ...running]) writer.bytes(send(id));
  return writer.finish();
}

function defineSnapshotType(
  prefix: string,
  oid: number,
  arrayOid: number,
  id: SqlType<Integer>,
): SqlType<string> {
  const name = `${prefix}_snapshot`;
  const type = defineType<string>({
    ...plainText,
    oid,
    arrayOid,
    name,
    category: "U",
    parse: parseSnapshot,
    receive: receiveSnapshot,
    send: sendSnapshot,
  });
  pure(`${name}_xmin`, [type], id, (text) => snapshotOf(text).xmin);
  pure(`${name}_xmax`, [type], id, (text) => snapshotOf(text).xmax);
  tableFunction({ name: `${name}_xip`, args: [type], returns: id, run: (text) => snapshotOf(text).running });
  pure(`${prefix}_visible_in_snapshot`, [id, type], bool, (asked, text) => {
    const { xmax, running } = snapshotOf(text);
    return asked < xmax && !running.includes(asked);
  });
  return type;
}

export const pgSnapshot = defineSnapshotType("pg", 5038, 5039, xid8);
export const txidSnapshot = defineSnapshotType("txid", 2970, 2949, int8);
