// The system views of what sessions are doing and holding.
import "../../exec/system/index.js";
import { PREDEFINED_ROLES } from "../../sql/access/definitions.js";
import { defineSystemTable } from "../../sql/catalog/system-table.js";
import { tableFunction } from "../../sql/core/function.js";
import { definedTypeNamed, type SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { arrayOf, makeArray } from "../../sql/types/array.js";
import { bool } from "../../sql/types/boolean.js";
import { int4, oid } from "../../sql/types/integer.js";
import { record } from "../../sql/types/record.js";
import { name, text } from "../../sql/types/text.js";
import { ALL_SETTINGS } from "../settings/definitions.js";
import { parseQuantity, type Setting } from "../settings/setting.js";
import { sessionIn } from "./session-in.js";
import type { Session } from "./session.js";

type ViewColumn<Item> = readonly [type: SqlType, value: (item: Item, viewer: Session) => Value | undefined];

function defineView<Item>(
  viewOid: number,
  viewName: string,
  items: (session: Session) => Iterable<Item>,
  columns: Readonly<Record<string, ViewColumn<Item>>>,
): void {
  const rows = tableFunction({
    schema: "internal",
    name: viewName,
    args: [],
    returns: record,
    columns: Object.entries(columns).map(([column, [type]]) => ({ name: column, type, typmod: -1 })),
    volatility: "stable",
    needsSession: true,
    run() {
      const viewer = sessionIn(this);
      return Array.from(items(viewer), (item) =>
        Object.values(columns).map(([, value]) => value(item, viewer) ?? null),
      );
    },
  });
  defineSystemTable({ oid: viewOid, schema: "pg_catalog", name: viewName, rows });
}

const nothing = (): null => null;
const addressType: SqlType = definedTypeNamed("inet") ?? text;
const regtypes = arrayOf(definedTypeNamed("regtype")!);

/** pg_settings gives numbers in the setting's own unit, where SHOW picks the largest that fits. */
function inBaseUnit({ unit }: Setting, value: string | undefined): string | undefined {
  return unit && value !== undefined ? String(parseQuantity(value, unit)) : value;
}

function sourceOf(setting: Setting, { settings, instance }: Session): string {
  const key = setting.name.toLowerCase();
  if (settings.current.get(key) !== settings.initial.get(key)) return "session";
  if (settings.initial.get(key) !== instance.settings.get(key)) return "client";
  return instance.settings.get(key) === setting.default ? "default" : "command line";
}

defineView(13800, "pg_settings", () => ALL_SETTINGS, {
  name: [text, (setting) => setting.name],
  setting: [text, (setting, viewer) => inBaseUnit(setting, viewer.getSetting(setting.name))],
  unit: [text, (setting) => setting.unit],
  category: [text, nothing],
  short_desc: [text, (setting) => setting.description],
  extra_desc: [text, nothing],
  context: [text, (setting) => (setting.normalize ? "user" : "internal")],
  vartype: [text, (setting) => setting.type],
  source: [text, sourceOf],
  min_val: [text, ({ range }) => range?.[0].toString()],
  max_val: [text, ({ range }) => range?.[1].toString()],
  enumvals: [arrayOf(text), ({ choices }) => choices && makeArray([...choices])],
  boot_val: [text, (setting) => inBaseUnit(setting, setting.default)],
  reset_val: [
    text,
    (setting, viewer) => inBaseUnit(setting, viewer.settings.initial.get(setting.name.toLowerCase())),
  ],
  sourcefile: [text, nothing],
  sourceline: [int4, nothing],
  pending_restart: [bool, () => false],
});

defineView(13801, "pg_prepared_statements", (session) => session.prepared.named(), {
  name: [text, ([statementName]) => statementName],
  statement: [text, ([, prepared]) => prepared.text],
  prepare_time: [timestamptz, ([, prepared]) => prepared.preparedAt],
  parameter_types: [regtypes, ([, { parameterTypes }]) => makeArray(parameterTypes.map((type) => type.oid))],
  result_types: [regtypes, ([, { fields }]) => fields && makeArray(fields.map(({ type }) => type.oid))],
  from_sql: [bool, ([, prepared]) => prepared.fromSql],
});

defineView(13802, "pg_cursors", (session) => session.portals.named(), {
  name: [text, ([portalName]) => portalName],
  statement: [text, ([, portal]) => portal.prepared.text],
  is_holdable: [bool, ([, { options }]) => options?.held ?? false],
  is_binary: [bool, ([, { options }]) => options?.binary ?? false],
  is_scrollable: [bool, ([, { options }]) => options?.scrollable ?? false],
  creation_time: [timestamptz, ([, portal]) => portal.prepared.preparedAt],
});

const mayWatch = ({ authority }: Session, { sessionUserOid }: Session): boolean =>
  authority.hasPrivilegesOf(sessionUserOid) || authority.hasPrivilegesOf(PREDEFINED_ROLES.pg_read_all_stats);

function stateOf({ isActive, block }: Session): string {
  if (isActive) return "active";
  if (block.status === "idle") return "idle";
  return block.status === "failed" ? "idle in transaction (aborted)" : "idle in transaction";
}

defineView(13803, "pg_stat_activity", (session) => session.instance.sessions.values(), {
  datid: [oid, (session) => session.databaseOid],
  datname: [name, (session, { catalog }) => catalog.get(session.databaseOid)?.name],
  pid: [int4, (session) => session.processId],
  leader_pid: [int4, nothing],
  usesysid: [oid, (session) => session.sessionUserOid],
  usename: [name, (session, viewer) => viewer.identity.nameOf(session.sessionUserOid)],
  application_name: [text, (session) => session.getSetting("application_name")],
  client_addr: [
    addressType,
    ({ client: { address } }, viewer) =>
      address.host && addressType.parse(address.host, viewer.environment()),
  ],
  client_hostname: [text, nothing],
  client_port: [int4, (session) => session.client.address.port],
  backend_start: [timestamptz, (session) => session.connectedAt],
  xact_start: [timestamptz, ({ block }) => (block.status === "idle" ? null : block.startedAt)],
  query_start: [timestamptz, (session) => session.statementStart],
  state: [text, stateOf],
  query: [
    text,
    (session, viewer) => (mayWatch(viewer, session) ? session.queryText : "<insufficient privilege>"),
  ],
  backend_type: [text, () => "client backend"],
});
