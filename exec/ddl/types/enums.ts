// CREATE TYPE … AS ENUM, and adding and renaming labels.
//
// Rows hold ranks. They start far apart, and a label added between two others takes a rank between theirs.
import type { AlterEnumStmt, CreateEnumStmt } from "@pgsql/types";
import { namesOf } from "../../../planner/parser/nodes.js";
import type { EnumLabel, TypeDefinition } from "../../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { truncateName } from "../../../sql/types/text.js";
import type { Ddl } from "../context.js";
import { requireUserType } from "../lookup.js";
import { placeObject } from "../naming.js";
import { followLabelRename } from "../text/enum-literals.js";
import { putType, type ShapeOf } from "./create.js";
import { propagateType } from "./propagate.js";
import { refuseIfFromBundle } from "./proto-bundles.js";

const RANK_SPACING = 2 ** 36;

function checkLabel(label: string): string {
  if (truncateName(label) === label) return label;
  throw new SqlError(SqlState.invalidName, `invalid enum label "${label}"`, {
    detail: "Labels must be 63 bytes or less.",
  });
}

const duplicateLabel = (label: string): SqlError =>
  new SqlError(SqlState.duplicateObject, `enum label "${label}" already exists`);

export function* createEnum(ddl: Ddl, { typeName, vals }: CreateEnumStmt): Task<string> {
  const place = yield* placeObject(ddl, namesOf(typeName));
  const labels: EnumLabel[] = [];
  for (const label of namesOf(vals)) {
    if (labels.some((other) => other.label === label)) throw duplicateLabel(label);
    labels.push({
      oid: yield* ddl.newId(),
      label: checkLabel(label),
      rank: rankBetween(labels.at(-1), undefined),
    });
  }
  yield* putType(ddl, place, { kind: "enum", labels });
  return "CREATE TYPE";
}

function rankBetween(below: EnumLabel | undefined, above: EnumLabel | undefined): number {
  const low = below?.rank ?? (above?.rank ?? RANK_SPACING) - 2 * RANK_SPACING;
  const high = above?.rank ?? low + 2 * RANK_SPACING;
  const rank = low + Math.floor((high - low) / 2);
  if (rank !== low && Number.isSafeInteger(rank)) return rank;
  throw new SqlError(
    SqlState.programLimitExceeded,
    "too many enum labels have been added at this place in the order",
    {
      hint: "Create the type anew with all its labels.",
    },
  );
}

function positionOf(labels: readonly EnumLabel[], label: string): number {
  const position = labels.findIndex((other) => other.label === label);
  if (position < 0)
    throw new SqlError(SqlState.invalidParameterValue, `"${label}" is not an existing enum label`);
  return position;
}

function* changeLabels(
  ddl: Ddl,
  type: TypeDefinition,
  labels: readonly EnumLabel[],
  reformats: boolean,
): Task {
  ddl.put({ ...type, shape: { kind: "enum", labels } });
  yield* propagateType(ddl, type.oid, reformats);
}

export function* alterEnum(ddl: Ddl, statement: AlterEnumStmt): Task<string> {
  const type = requireUserType(ddl, statement.typeName, "enum");
  refuseIfFromBundle(ddl, type);
  const { labels } = type.shape as ShapeOf<"enum">;
  const { oldVal, newValNeighbor, newValIsAfter } = statement;
  const label = checkLabel(statement.newVal ?? "");
  const renamed = oldVal === undefined ? undefined : positionOf(labels, oldVal);
  if (labels.some((other) => other.label === label))
    ddl.skipOrThrow(duplicateLabel(label), statement.skipIfNewValExists);
  else if (renamed !== undefined) {
    const relabelled = labels.with(renamed, { ...labels[renamed], label });
    followLabelRename(ddl, type, oldVal!, label);
    yield* changeLabels(ddl, type, relabelled, true);
  } else {
    const position =
      newValNeighbor === undefined
        ? labels.length
        : positionOf(labels, newValNeighbor) + (newValIsAfter ? 1 : 0);
    const added = {
      oid: yield* ddl.newId(),
      label,
      rank: rankBetween(labels[position - 1], labels[position]),
    };
    yield* changeLabels(ddl, type, labels.toSpliced(position, 0, added), false);
  }
  return "ALTER TYPE";
}
