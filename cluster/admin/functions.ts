// The functions of schema `spandrel`. Resharding takes effect at once, whatever becomes of the transaction.
import { sessionOf } from "../../exec/session.js";
import "../../exec/system/index.js";
import type { IndexLayout } from "../../sql/catalog/layout.js";
import { layoutOf, primaryKeyOf } from "../../sql/catalog/tables.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { scalar, waitingScalar } from "../../sql/core/function.js";
import { definedTypeNamed, type SqlType } from "../../sql/core/type.js";
import type { Integer, Row, Value } from "../../sql/core/value.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { int8 } from "../../sql/types/integer.js";
import { any, voidType } from "../../sql/types/pseudo.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Gateway } from "../gateway.js";
import type { Resharder } from "../shards/resharder.js";
import { requireSuperuser } from "./declarations.js";
import { atGateway } from "./forwarding.js";

const regclass = definedTypeNamed("regclass")!;
const administrative = {
  schema: "spandrel",
  returns: voidType,
  volatility: "volatile",
  needsSession: true,
} as const;

/** Within `atGateway`. */
export const gatewayOf = (environment: Environment): Gateway => sessionOf(environment).engine as Gateway;

function resharderFor(environment: Environment, action: string): Resharder {
  requireSuperuser(environment, `${action} a shard`);
  return gatewayOf(environment).resharder;
}

function layoutToSplit(environment: Environment, oid: number): IndexLayout {
  const { catalog } = sessionOf(environment);
  let relation = catalog.get(oid);
  if (
    relation?.kind === "index" &&
    primaryKeyOf(catalog, catalog.expect("table", relation.table)) === relation
  )
    relation = catalog.get(relation.table);
  const layout = layoutOf(relation);
  if (layout) return layout;
  throw new SqlError(
    SqlState.wrongObjectType,
    "only users' tables, and indexes that hold rows, can be split",
  );
}

/** Through text, so that an argument need only read as a value of its column. */
function keyValues(
  index: IndexLayout,
  values: Row,
  types: readonly SqlType[],
  environment: Environment,
): Row {
  if (values.length > index.shardingKeyLength) {
    throw invalidParameter(`too many key values to split "${index.name}"`, {
      detail: `Its sharding key has ${index.shardingKeyLength} of its key columns, and ${values.length} values were given.`,
      hint: "Shards split between the rows of a root table, never between a row and those interleaved in it.",
    });
  }
  return values.map((value, part): Value => {
    if (value === null) throw invalidParameter("cannot split at a null key value");
    return index.columns[index.key[part].position].type.parse(
      types[part].format(value, environment),
      environment,
    );
  });
}

const split = atGateway("split", function* (table: Value, values: Row, types: readonly SqlType[]) {
  const resharder = resharderFor(this, "split");
  if (table === null) return null;
  const index = layoutToSplit(this, Number(table));
  yield* resharder.split(index, [keyValues(index, values, types, this)], "user");
  return "";
});

waitingScalar({
  ...administrative,
  name: "split",
  args: [regclass, any],
  variadic: true,
  strict: false,
  bind: ({ argTypes }) => ({
    run(table, ...values) {
      return split.call(this, table, values, argTypes.slice(1));
    },
  }),
});

waitingScalar({
  ...administrative,
  name: "merge",
  args: [int8],
  argNames: ["shard_id"],
  run: atGateway("merge", function* (shardId: Integer) {
    yield* resharderFor(this, "merge").merge(Number(shardId));
    return "";
  }),
});

waitingScalar({
  ...administrative,
  name: "move",
  args: [int8, int8],
  argNames: ["shard_id", "group_id"],
  run: atGateway("move", function* (shardId: Integer, groupId: Integer) {
    yield* resharderFor(this, "move").move(Number(shardId), Number(groupId), "user");
    return "";
  }),
});

scalar({
  ...administrative,
  name: "pending_commit_timestamp",
  args: [],
  returns: timestamptz,
  run() {
    return sessionOf(this).transaction.pendingCommitTimestamp();
  },
});
