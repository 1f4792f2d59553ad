// CREATE and ALTER SEQUENCE, and the sequences behind serial and identity columns.
//
// Counters are not transactional, so a change of parameters takes a new counter: a rollback returns to the old one.
import type { AlterSeqStmt, CreateSeqStmt, DefElem, Node } from "@pgsql/types";
import { fieldsOf, itemsOf, namesOf } from "../../planner/parser/nodes.js";
import { findRelationOrSystemTable } from "../../planner/resolver/names/relations.js";
import { mentionersOf } from "../../sql/catalog/cross-references.js";
import type { ColumnDefinition, SequenceDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { int2, int4, int8 } from "../../sql/types/integer.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Ddl } from "./context.js";
import { resolveType } from "./expressions.js";
import { ifExists, rangeVarOf, requireColumn, requireKind, requireRelation } from "./lookup.js";
import { chooseRelationName, claimRelationName, placeRelation, type Placement } from "./naming.js";
import { optionBoolean, optionsByName, optionText } from "./options.js";

type Options = ReadonlyMap<string, DefElem>;
type Parameters = Pick<
  SequenceDefinition,
  "type" | "start" | "increment" | "min" | "max" | "cycle" | "cache" | "bitReversed"
>;

const largestOf = (type: SqlType): bigint => 2n ** BigInt(8 * type.length - 1) - 1n;
const smallestOf = (type: SqlType): bigint => -largestOf(type) - 1n;

export function checkSequenceType(type: SqlType, what = "sequence"): SqlType {
  if (type === int2 || type === int4 || type === int8) return type;
  throw invalidParameter(`${what} type must be smallint, integer, or bigint`);
}

function numberOption(ddl: Ddl, options: Options, name: string): bigint | undefined {
  const option = options.get(name);
  return option?.arg && BigInt(int8.parse(optionText(option), ddl.statement.environment));
}

function checkWithinBounds(what: string, value: bigint, { min, max }: Parameters): void {
  if (value < min) throw invalidParameter(`${what} value (${value}) cannot be less than MINVALUE (${min})`);
  if (value > max)
    throw invalidParameter(`${what} value (${value}) cannot be greater than MAXVALUE (${max})`);
}

function checkParameters(parameters: Parameters): Parameters {
  const { type, increment, min, max, cache } = parameters;
  if (increment === 0n) throw invalidParameter("INCREMENT must not be zero");
  for (const [what, bound] of [
    ["MAXVALUE", max],
    ["MINVALUE", min],
  ] as const) {
    if (bound < smallestOf(type) || bound > largestOf(type))
      throw invalidParameter(`${what} (${bound}) is out of range for sequence data type ${type.displayName}`);
  }
  if (min >= max) throw invalidParameter(`MINVALUE (${min}) must be less than MAXVALUE (${max})`);
  checkWithinBounds("START", parameters.start, parameters);
  if (cache <= 0n) throw invalidParameter(`CACHE (${cache}) must be greater than zero`);
  return parameters;
}

/** A bound that was its type's own limit follows a change of type. */
function parametersOf(ddl: Ddl, options: Options, defaultType: SqlType, old?: Parameters): Parameters {
  const given = (name: string): bigint | undefined => numberOption(ddl, options, name);
  const typeName = fieldsOf(options.get("as")?.arg, "TypeName");
  const type = checkSequenceType(typeName ? resolveType(ddl, typeName).type : defaultType);
  const increment = given("increment") ?? old?.increment ?? 1n;
  function bound(name: string, kept: bigint | undefined, limitOf: typeof largestOf, natural: bigint): bigint {
    if (!old || options.has(name)) return given(name) ?? natural;
    return kept === limitOf(old.type) ? limitOf(type) : kept!;
  }
  const max = bound("maxvalue", old?.max, largestOf, increment > 0n ? largestOf(type) : -1n);
  const min = bound("minvalue", old?.min, smallestOf, increment > 0n ? 1n : smallestOf(type));
  const start = given("start") ?? old?.start ?? (increment > 0n ? min : max);
  const cycle = options.has("cycle") ? optionBoolean(options.get("cycle")!) : (old?.cycle ?? false);
  return checkParameters({
    type,
    increment,
    min,
    max,
    start,
    cycle,
    cache: given("cache") ?? old?.cache ?? 1n,
    bitReversed: bitReversalOf(ddl, options, old?.bitReversed),
  });
}

function bitReversalOf(
  ddl: Ddl,
  options: Options,
  old: Parameters["bitReversed"],
): Parameters["bitReversed"] {
  const names = ["skip_range_min", "skip_range_max"];
  if (!old && !options.has("bit_reversed")) {
    if (names.some((name) => options.has(name)))
      throw invalidParameter("only a bit-reversed sequence has a skip range");
    return undefined;
  }
  const [min, max] = names.map((name, end) =>
    options.has(name) ? numberOption(ddl, options, name) : old?.skipped?.[end],
  );
  if (min === undefined && max === undefined) return {};
  if (min === undefined || max === undefined || min > max)
    throw invalidParameter("a skip range needs a start, and an end that is not below it");
  return { skipped: [min, max] };
}

function restartValue(ddl: Ddl, options: Options, parameters: Parameters): bigint {
  const value = numberOption(ddl, options, "restart") ?? parameters.start;
  checkWithinBounds("RESTART", value, parameters);
  return value;
}

function* putSequence(
  ddl: Ddl,
  place: Placement & Pick<SequenceDefinition, "persistence" | "ownedBy">,
  parameters: Parameters,
  firstValue: bigint,
): Task<SequenceDefinition> {
  const identity = { oid: yield* ddl.newId(), counterId: yield* ddl.newId(), owner: ddl.userOid };
  return ddl.put({ ...parameters, kind: "sequence", ...identity, ...place, typmod: -1, firstValue });
}

/** `like` gives the parameters that `nodes` leave out. */
export function* createColumnSequence(
  ddl: Ddl,
  table: TableDefinition,
  column: ColumnDefinition,
  nodes?: Node[],
  like?: Parameters,
): Task<SequenceDefinition> {
  const options = optionsByName(nodes);
  if (options.has("as")) throw new SqlError(SqlState.syntaxError, "conflicting or redundant options");
  const parameters = parametersOf(ddl, options, checkSequenceType(column.type, "identity column"), like);
  const givenName = namesOf(itemsOf(options.get("sequence_name")?.arg)).at(-1);
  const name = givenName ?? chooseRelationName(ddl, table, [column.name], "seq");
  const ownedBy = { table: table.oid, columnId: column.id };
  const place = { parent: table.parent, name, persistence: table.persistence, ownedBy };
  claimRelationName(ddl, place);
  return yield* putSequence(ddl, place, parameters, restartValue(ddl, options, parameters));
}

function checkStandaloneOptions(options: Options): Options {
  const misplaced = ["sequence_name", "logged", "unlogged"].find((name) => options.has(name));
  if (misplaced)
    throw new SqlError(SqlState.syntaxError, `invalid sequence option ${misplaced.toUpperCase()}`);
  return options;
}

export function* createSequence(ddl: Ddl, statement: CreateSeqStmt): Task<string> {
  const place = yield* placeRelation(ddl, statement.sequence!);
  if (claimRelationName(ddl, place, statement.if_not_exists)) {
    const options = checkStandaloneOptions(optionsByName(statement.options));
    const parameters = parametersOf(ddl, options, int8);
    const sequence = yield* putSequence(ddl, place, parameters, restartValue(ddl, options, parameters));
    changeOwningColumn(ddl, sequence, options);
  }
  return "CREATE SEQUENCE";
}

export function* alterSequence(ddl: Ddl, statement: AlterSeqStmt): Task<string> {
  const relation = ifExists(ddl, statement.missing_ok, () => requireRelation(ddl, statement.sequence!));
  if (relation) {
    const sequence = requireKind(relation, "OBJECT_SEQUENCE") as SequenceDefinition;
    const options = checkStandaloneOptions(optionsByName(statement.options));
    const keepsCounter = options.size === 1 && options.has("owned_by");
    changeOwningColumn(
      ddl,
      keepsCounter ? sequence : yield* changeParameters(ddl, sequence, options),
      options,
    );
  }
  return "ALTER SEQUENCE";
}

export function* restartSequence(
  ddl: Ddl,
  sequence: SequenceDefinition,
  firstValue: bigint,
): Task<SequenceDefinition> {
  return ddl.put({ ...sequence, counterId: yield* ddl.newId(), firstValue });
}

export function* changeParameters(
  ddl: Ddl,
  sequence: SequenceDefinition,
  options: Options,
  type = sequence.type,
): Task<SequenceDefinition> {
  const changed = { ...sequence, ...parametersOf(ddl, options, type, sequence) };
  yield* ddl.lock(sequence.oid);
  if (options.has("restart"))
    return yield* restartSequence(ddl, changed, restartValue(ddl, options, changed));
  const { sequences } = ddl.session.engine;
  const { lastValue, isCalled } = yield* sequences.state(sequence);
  checkWithinBounds("RESTART", BigInt(lastValue), changed);
  const continued = yield* restartSequence(ddl, changed, BigInt(lastValue));
  if (isCalled) yield* sequences.set(continued, lastValue, true);
  return continued;
}

export function sequencesOwnedBy(
  { catalog }: Pick<Ddl, "catalog">,
  table: TableDefinition,
  columnId?: number,
): SequenceDefinition[] {
  return mentionersOf(catalog, table.oid)
    .filter((relation) => relation.kind === "sequence")
    .filter(
      ({ ownedBy }) => ownedBy?.table === table.oid && (columnId ?? ownedBy.columnId) === ownedBy.columnId,
    );
}

export function isIdentitySequence(
  { catalog }: Pick<Ddl, "catalog">,
  { oid, ownedBy }: SequenceDefinition,
): boolean {
  const column =
    ownedBy && catalog.expect("table", ownedBy.table).columns.find(({ id }) => id === ownedBy.columnId);
  return column?.identity !== undefined && column.dependencies!.includes(oid);
}

function changeOwningColumn(ddl: Ddl, sequence: SequenceDefinition, options: Options): void {
  if (!options.has("owned_by")) return;
  if (isIdentitySequence(ddl, sequence))
    throw new SqlError(SqlState.featureNotSupported, "cannot change ownership of identity sequence");
  const names = namesOf(itemsOf(options.get("owned_by")!.arg));
  ddl.put({ ...sequence, ownedBy: owningColumn(ddl, sequence, names) });
}

function owningColumn(
  ddl: Ddl,
  sequence: SequenceDefinition,
  names: string[],
): SequenceDefinition["ownedBy"] {
  if (names.length === 1) {
    if (names[0] === "none") return undefined;
    throw new SqlError(SqlState.syntaxError, "invalid OWNED BY option", {
      hint: "Specify OWNED BY table.column or OWNED BY NONE.",
    });
  }
  const target = rangeVarOf(names.slice(0, -1));
  const found = findRelationOrSystemTable(target, ddl.scope);
  const table = found && "rows" in found ? undefined : requireRelation(ddl, target);
  if (table && table.kind !== "table")
    throw new SqlError(SqlState.wrongObjectType, `sequence cannot be owned by relation "${table.name}"`);
  if (table?.parent !== sequence.parent)
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      "sequence must be in same schema as table it is linked to",
    );
  return { table: table.oid, columnId: requireColumn(table, names.at(-1)!).id };
}
