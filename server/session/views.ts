// The system views of a session's own settings, prepared statements and cursors.
import "../../exec/system/index.js";
import { definedTypeNamed } from "../../sql/core/type.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { arrayOf, makeArray } from "../../sql/types/array.js";
import { bool } from "../../sql/types/boolean.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { ALL_SETTINGS } from "../settings/definitions.js";
import { parseQuantity, type Setting } from "../settings/setting.js";
import { shownText } from "./activity.js";
import { defineView } from "./define-view.js";
import type { Session } from "./session.js";

const regtypes = arrayOf(definedTypeNamed("regtype")!);

/** pg_settings gives numbers in the setting's own unit, where SHOW picks the largest that fits. */
function inBaseUnit({ unit }: Setting, value: string | undefined): string | undefined {
  return unit && value !== undefined ? String(parseQuantity(value, unit)) : value;
}

function contextOf({ normalize, onlyAtStart, needsSuperuser }: Setting): string {
  if (!normalize) return "internal";
  if (onlyAtStart) return "postmaster";
  return needsSuperuser ? "superuser" : "user";
}

function sourceOf(setting: Setting, { settings, instance }: Session): string {
  const key = setting.name.toLowerCase();
  if (settings.current.get(key) !== settings.initial.get(key)) return "session";
  if (settings.initial.get(key) !== instance.settings.get(key)) return "client";
  return instance.settings.get(key) === setting.default ? "default" : "command line";
}

defineView(
  13800,
  "pg_settings",
  function* () {
    return ALL_SETTINGS;
  },
  {
    name: [text, (setting) => setting.name],
    setting: [text, (setting, viewer) => inBaseUnit(setting, viewer.getSetting(setting.name))],
    unit: [text, (setting) => setting.unit],
    category: [text],
    short_desc: [text, (setting) => setting.description],
    extra_desc: [text],
    context: [text, contextOf],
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
    sourcefile: [text],
    sourceline: [int4],
    pending_restart: [bool, () => false],
  },
);

defineView(
  13801,
  "pg_prepared_statements",
  function* ({ prepared }) {
    return prepared.named();
  },
  {
    name: [text, ([statementName]) => statementName],
    statement: [text, ([, prepared], viewer) => shownText(viewer, prepared.text)],
    prepare_time: [timestamptz, ([, prepared]) => prepared.preparedAt],
    parameter_types: [
      regtypes,
      ([, { parameterTypes }]) => makeArray(parameterTypes.map((type) => type.oid)),
    ],
    result_types: [regtypes, ([, { fields }]) => fields && makeArray(fields.map(({ type }) => type.oid))],
    from_sql: [bool, ([, prepared]) => prepared.fromSql],
  },
);

defineView(
  13802,
  "pg_cursors",
  function* ({ portals }) {
    return portals.named();
  },
  {
    name: [text, ([portalName]) => portalName],
    statement: [text, ([, portal], viewer) => shownText(viewer, portal.prepared.text)],
    is_holdable: [bool, ([, { options }]) => options?.held ?? false],
    is_binary: [bool, ([, { options }]) => options?.binary ?? false],
    is_scrollable: [bool, ([, { options }]) => options?.scrollable ?? false],
    creation_time: [timestamptz, ([, portal]) => portal.prepared.preparedAt],
  },
);
