// nextval and its kin. The counters are the cluster's; what a session last drew is its own.
import type { SequenceDefinition } from "../../../sql/catalog/definitions.js";
import { qualifiedName } from "../../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import { scalar, waitingScalar, waitingTableFunction } from "../../../sql/core/function.js";
import type { Integer } from "../../../sql/core/value.js";
import { reverseBits } from "../../../sql/googlesql/numbers.js";
import type { Task } from "../../../sql/tasks/task.js";
import { bool } from "../../../sql/types/boolean.js";
import { int8 } from "../../../sql/types/integer.js";
import { record } from "../../../sql/types/record.js";
import { text } from "../../../sql/types/text.js";
import { requireColumn, wrongKind } from "../../ddl/lookup.js";
import { sequencesOwnedBy } from "../../ddl/sequences.js";
import { sessionOf, type ExecutionSession } from "../../session.js";
import { relationWithOid, SEQUENCE_COLUMNS } from "../relations.js";
import { IN_SESSION, scopeOf } from "../scope.js";
import { regclass } from "../types/object-identifiers.js";
import { relationOidNamed } from "../types/object-names.js";

const TRAITS = { returns: int8, volatility: "volatile", needsSession: true } as const;

/** The key in `lastSequenceValues` under which the OID of the sequence last drawn from is kept. */
const LATEST = 0;

function sequenceWithOid({ catalog }: ExecutionSession, oid: number): SequenceDefinition {
  const sequence = catalog.get(oid);
  if (sequence?.kind === "sequence") return sequence;
  const other = relationWithOid(catalog, oid);
  throw other
    ? wrongKind(other.name, "sequence")
    : new SqlError(SqlState.undefinedTable, `relation with OID ${oid} does not exist`);
}

function writableSequence(session: ExecutionSession, oid: number, functionName: string): SequenceDefinition {
  const sequence = sequenceWithOid(session, oid);
  if (!session.readOnly || sequence.persistence === "temporary") return sequence;
  throw new SqlError(
    SqlState.readOnlySqlTransaction,
    `cannot execute ${functionName}() in a read-only transaction`,
  );
}

function readableSequence(session: ExecutionSession, oid: number): SequenceDefinition {
  const sequence = sequenceWithOid(session, oid);
  session.authority.require(sequence, "select", "usage");
  return sequence;
}

/** An identity column's sequence needs no privilege of its own. */
function fillsWritableIdentity(
  { catalog, authority }: ExecutionSession,
  { ownedBy }: SequenceDefinition,
): boolean {
  const table = ownedBy && catalog.expect("table", ownedBy.table);
  if (!table?.columns.some(({ id, identity }) => id === ownedBy!.columnId && identity)) return false;
  return authority.has(table, "insert", "any") || authority.has(table, "update", "any");
}

function exhausted({ name, increment, min, max }: SequenceDefinition): SqlError {
  const [end, value] = increment > 0n ? ["maximum", max] : ["minimum", min];
  return new SqlError(
    SqlState.sequenceGeneratorLimitExceeded,
    `nextval: reached ${end} value of sequence "${name}" (${value})`,
  );
}

/** A skip range that rejects so many values in a row covers nearly all of them. */
const MAX_SKIPPED_VALUES = 10_000;

function* nextReversed(
  { engine }: ExecutionSession,
  sequence: SequenceDefinition,
): Task<Integer | undefined> {
  const { skipped } = sequence.bitReversed!;
  for (let attempt = 0; attempt < MAX_SKIPPED_VALUES; attempt++) {
    const counter = yield* engine.sequences.next(sequence);
    const value = counter === undefined ? undefined : reverseBits(counter, true);
    if (value === undefined || !skipped || value < skipped[0] || value > skipped[1]) return value;
  }
  return undefined;
}

waitingScalar({
  ...TRAITS,
  name: "nextval",
  args: [regclass],
  *run(oid) {
    const session = sessionOf(this);
    const sequence = writableSequence(session, oid, "nextval");
    if (!session.authority.superuser && !fillsWritableIdentity(session, sequence))
      session.authority.require(sequence, "usage", "update");
    const value = yield* sequence.bitReversed
      ? nextReversed(session, sequence)
      : session.engine.sequences.next(sequence);
    if (value === undefined) throw exhausted(sequence);
    session.lastSequenceValues.set(oid, value).set(LATEST, oid);
    return value;
  },
});

waitingScalar({
  ...TRAITS,
  name: "setval",
  args: [regclass, int8, bool],
  defaults: [true],
  *run(oid, value, isCalled) {
    const session = sessionOf(this);
    const sequence = writableSequence(session, oid, "setval");
    session.authority.require(sequence, "update");
    const { name, min, max } = sequence;
    if (value < min || value > max)
      throw new SqlError(
        SqlState.numericValueOutOfRange,
        `setval: value ${value} is out of bounds for sequence "${name}" (${min}..${max})`,
      );
    yield* session.engine.sequences.set(sequence, value, isCalled);
    if (isCalled) session.lastSequenceValues.set(oid, value);
    return value;
  },
});

const notYetDefined = (what: string): SqlError =>
  new SqlError(SqlState.objectNotInPrerequisiteState, `${what} is not yet defined in this session`);

scalar({
  ...TRAITS,
  name: "currval",
  args: [regclass],
  run(oid) {
    const session = sessionOf(this);
    const { name } = readableSequence(session, oid);
    const value = session.lastSequenceValues.get(oid);
    if (value === undefined) throw notYetDefined(`currval of sequence "${name}"`);
    return value;
  },
});

scalar({
  ...TRAITS,
  name: "lastval",
  args: [],
  run() {
    const session = sessionOf(this);
    const oid = Number(session.lastSequenceValues.get(LATEST) ?? 0);
    if (!session.catalog.get(oid)) throw notYetDefined("lastval");
    readableSequence(session, oid);
    return session.lastSequenceValues.get(oid)!;
  },
});

waitingScalar({
  ...TRAITS,
  name: "pg_sequence_last_value",
  args: [regclass],
  *run(oid) {
    const session = sessionOf(this);
    const { lastValue, isCalled } = yield* session.engine.sequences.state(readableSequence(session, oid));
    return isCalled ? lastValue : null;
  },
});

waitingTableFunction({
  ...TRAITS,
  name: "pg_get_sequence_data",
  args: [regclass],
  returns: record,
  columns: [
    { name: "last_value", type: int8, typmod: -1 },
    { name: "is_called", type: bool, typmod: -1 },
  ],
  *run(oid) {
    const session = sessionOf(this);
    // pg_dump asks this of every sequence, even those that it may not read and leaves out.
    const sequence = session.catalog.get(oid);
    if (sequence?.kind !== "sequence" || !session.authority.has(sequence, "select")) return [[null, null]];
    const { lastValue, isCalled } = yield* session.engine.sequences.state(sequence);
    return [[lastValue, isCalled]];
  },
});

// What `SELECT * FROM a_sequence` reads.
waitingTableFunction({
  ...TRAITS,
  schema: "internal",
  name: "sequence_row",
  args: [regclass],
  returns: record,
  columns: SEQUENCE_COLUMNS,
  *run(oid) {
    const session = sessionOf(this);
    const { lastValue, covered, isCalled } = yield* session.engine.sequences.state(
      readableSequence(session, oid),
    );
    return [[lastValue, covered, isCalled]];
  },
});

scalar({
  ...IN_SESSION,
  name: "pg_get_serial_sequence",
  args: [text, text],
  returns: text,
  run(tableName, columnName) {
    const scope = scopeOf(this);
    const table = scope.catalog.get(relationOidNamed(scope, tableName));
    if (table?.kind !== "table") return null;
    const sequence = sequencesOwnedBy(scope, table, requireColumn(table, columnName).id).at(0);
    return sequence ? qualifiedName(scope.catalog, sequence) : null;
  },
});
