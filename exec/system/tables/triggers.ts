// pg_trigger, and information_schema's view of it.
import type { TriggerDefinition, Triggered } from "../../../sql/catalog/triggers.js";
import { TRIGGER_BITS } from "../../ddl/triggers.js";
import { named, objectView } from "../information-schema/define.js";
import { nodeTree } from "../printing/node-tree.js";
import { printTriggerCall, printTriggerCondition, timingName } from "../printing/triggers.js";
import { vectorOf } from "../types/catalog-types.js";
import { objectTable, type Database, type Fields } from "./define.js";
import { CLASS } from "./oids.js";

const ENABLED_LETTERS = { origin: "O", always: "A", replica: "R", disabled: "D" };

function eachTrigger(
  database: Database,
  rows: (trigger: TriggerDefinition, relation: Triggered) => Fields | Fields[],
): Fields[] {
  const relations = [...database.all("table"), ...database.all("view")];
  return relations.flatMap((relation) =>
    (relation.triggers ?? []).flatMap<Fields>((trigger) => rows(trigger, relation)),
  );
}

objectTable(
  CLASS.pg_trigger,
  "pg_trigger",
  `oid, tgrelid oid, tgparentid oid, tgname, tgfoid oid, tgtype int2, tgenabled char, tgisinternal bool,
  tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, tgdeferrable bool, tginitdeferred bool, tgnargs int2,
  tgattr int2vector, tgargs bytea, tgqual pg_node_tree, tgoldtable, tgnewtable`,
  (database) =>
    eachTrigger(database, (trigger, relation) => ({
      oid: trigger.oid,
      tgrelid: relation.oid,
      tgname: trigger.name,
      tgfoid: trigger.functionOid,
      tgtype: [trigger.level, trigger.timing, ...trigger.events].reduce(
        (bits, flag) => bits | TRIGGER_BITS[flag],
        0,
      ),
      tgparentid: trigger.partitionOf,
      tgenabled: ENABLED_LETTERS[trigger.enabled],
      tgconstraint: trigger.constraint && trigger.oid,
      tgdeferrable: trigger.constraint?.deferrable,
      tginitdeferred: trigger.constraint?.initiallyDeferred,
      tgnargs: trigger.args.length,
      tgattr: vectorOf(trigger.columnIds),
      tgargs: Buffer.from(trigger.args.map((arg) => `${arg}\0`).join("")),
      tgqual: trigger.whenSql && nodeTree([], relation.oid),
      tgoldtable: trigger.oldTable,
      tgnewtable: trigger.newTable,
    })),
);

objectView(
  "triggers",
  `trigger_*, event_manipulation varchar, event_object_catalog, event_object_schema, event_object_table,
  action_order int4, action_condition varchar, action_statement varchar, action_orientation varchar,
  action_timing varchar, action_reference_old_table, action_reference_new_table, action_reference_old_row,
  action_reference_new_row, created timestamptz`,
  (database) =>
    eachTrigger(database, (trigger, relation) => {
      const { name, timing, level, events } = trigger;
      const peers = relation.triggers!.filter(
        (other) => other.timing === timing && other.level === level && other.name <= name,
      );
      return events
        .filter((event) => event !== "truncate")
        .map((event) => ({
          ...named(database, "trigger", { name, parent: relation.parent }),
          ...named(database, "event_object", relation),
          event_object_table: relation.name,
          event_manipulation: event.toUpperCase(),
          action_order: peers.filter((other) => other.events.includes(event)).length,
          action_condition: printTriggerCondition(database.scope, relation, trigger, false),
          action_statement: printTriggerCall(database.scope, trigger),
          action_orientation: level.toUpperCase(),
          action_timing: timingName(trigger),
          action_reference_old_table: trigger.oldTable,
          action_reference_new_table: trigger.newTable,
        }));
    }),
);
