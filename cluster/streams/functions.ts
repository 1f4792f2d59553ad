// `spandrel.changes`, and the view of the streams.
import { noSuchStream } from "../../exec/ddl/change-streams.js";
import { sessionOf } from "../../exec/session.js";
import { foldIdentifier } from "../../planner/parser/tokens.js";
import type { ChangeStreamDefinition } from "../../sql/catalog/definitions.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import { relationName } from "../../sql/catalog/visibility.js";
import type { Environment } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { streamingTableFunction } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { justifyHours } from "../../sql/datetime/interval.js";
import { interval, timestamptz } from "../../sql/datetime/types.js";
import { jsonb } from "../../sql/json/types.js";
import { int8 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { returning } from "../admin/declarations.js";
import { atGateway } from "../admin/forwarding.js";
import { gatewayOf } from "../admin/functions.js";
import { defineView } from "../admin/views.js";
import { oldestRetained, StreamReader } from "./reader.js";

/** By its exact name, or else by the one that a statement would mean. */
function streamNamed(environment: Environment, name: string): ChangeStreamDefinition {
  const { catalog, databaseOid } = sessionOf(environment);
  const stream =
    catalog.find("change stream", databaseOid, name) ??
    catalog.find("change stream", databaseOid, foldIdentifier(name));
  if (stream) return stream;
  throw noSuchStream(name);
}

streamingTableFunction({
  ...returning({
    commit_timestamp: timestamptz,
    transaction_id: int8,
    table_name: text,
    operation: text,
    key: jsonb,
    old_values: jsonb,
    new_values: jsonb,
  }),
  name: "changes",
  args: [text, timestamptz, timestamptz],
  argNames: ["name", "since", "until"],
  defaults: [null],
  strict: false,
  run: atGateway("changes", function* (name: string | null, since: Value, until: Value) {
    if (name === null || since === null) {
      throw new SqlError(SqlState.nullValueNotAllowed, "a change stream's name and start must not be null", {
        hint: "Start at '-infinity' for the oldest change that is kept.",
      });
    }
    const stream = streamNamed(this, name);
    const isUncommitted =
      sessionOf(this).transaction.hasChangedCatalog && !gatewayOf(this).catalog.get(stream.oid);
    if (!isUncommitted) yield* new StreamReader(this, stream).read(Number(since), Number(until ?? Infinity));
  }),
});

/** As FOR would list them. Null for none. */
function describeTables(environment: Environment, { tables }: ChangeStreamDefinition): string | null {
  if (tables === "all") return "ALL";
  const session = sessionOf(environment);
  const scope = {
    catalog: session.catalog,
    databaseOid: session.databaseOid,
    searchPath: session.searchPath(),
  };
  const described = tables.flatMap(({ table: oid, columnIds }) => {
    const table = session.catalog.get(oid);
    if (table?.kind !== "table") return [];
    if (!columnIds) return relationName(scope, table);
    const names = table.columns
      .filter(({ id }) => columnIds.includes(id))
      .map(({ name }) => quoteIdentifier(name));
    return `${relationName(scope, table)}(${names.join(", ")})`;
  });
  return described.length > 0 ? described.join(", ") : null;
}

defineView(
  20,
  "change_streams",
  {
    name: text,
    owner: text,
    tables: text,
    retention_period: interval,
    excluded: text,
    oldest_timestamp: timestamptz,
  },
  function* () {
    const gateway = gatewayOf(this);
    const { catalog, databaseOid } = sessionOf(this);
    return catalog.list("change stream", databaseOid).map((stream) => {
      const history = gateway.catalogs.streams.historyOf(stream.oid);
      return [
        stream.name,
        catalog.expect("role", stream.owner).name,
        describeTables(this, stream),
        justifyHours({ months: 0, days: 0, micros: stream.retentionMicros }),
        stream.excluded.length > 0 ? stream.excluded.join(", ") : null,
        history ? oldestRetained(gateway, history) : null,
      ];
    });
  },
);
