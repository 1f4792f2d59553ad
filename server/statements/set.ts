// SET, RESET and SHOW.
import type { Node, VariableSetStmt } from "@pgsql/types";
import { fieldsOf } from "../../planner/parser/nodes.js";
import { quoteIdentifier } from "../../sql/catalog/identifiers.js";
import { SqlState, unsupported } from "../../sql/core/errors.js";
import { text } from "../../sql/types/text.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { listedRows, type ResultField } from "../session/result.js";
import type { Session } from "../session/session.js";
import { importSnapshot } from "../session/shared-snapshots.js";
import type { Handler, Statement } from "../session/statement.js";
import { ALL_SETTINGS, settingWithKey } from "../settings/definitions.js";
import { unknownSetting } from "../settings/values.js";
import { applyModes, onlyInBlock } from "./transaction-control.js";

export function constantText(node: Node): string {
  const { ival, fval, sval } = fieldsOf(node, "A_Const") ?? {};
  if (ival) return String(ival.ival ?? 0);
  if (fval) return fval.fval!;
  if (sval) return sval.sval ?? "";
  const interval = fieldsOf(node, "TypeCast"); // SET TIME ZONE INTERVAL '…'.
  if (!interval) throw unsupported("a parameter in SET", { hint: "Use set_config(name, value, is_local)." });
  const span = constantText(interval.arg!);
  const isHours = interval.typeName?.typmods && /^[-+]?\d+$/.test(span);
  return isHours ? span : `INTERVAL '${span}'`;
}

/** What SET's list of values says, as one text. */
export function valueText(name: string, values: readonly Node[]): string {
  const list = settingWithKey(name.toLowerCase())?.list;
  if (!list && values.length > 1) throw invalidParameter(`SET ${name} takes only one argument`);
  const isName = (value: Node): boolean =>
    list === "identifiers" && fieldsOf(value, "A_Const")?.sval !== undefined;
  return values
    .map((value) => (isName(value) ? quoteIdentifier(constantText(value)) : constantText(value)))
    .join(", ");
}

export function warnOutsideBlock(session: Session, command: string): void {
  if (!session.inTransactionBlock)
    session.warn(SqlState.noActiveSqlTransaction, onlyInBlock(command).message);
}

function setModes(session: Session, { name, args }: VariableSetStmt): void {
  if (name === "TRANSACTION SNAPSHOT") return importSnapshot(session, constantText(args![0]));
  if (name === "TRANSACTION") warnOutsideBlock(session, "SET TRANSACTION");
  applyModes(session, args, name === "TRANSACTION" ? "" : "default_");
}

function currentValue(session: Session, name: string): string {
  const value = session.getSetting(name);
  if (value === undefined) throw unknownSetting(name);
  return value;
}

export const set: Handler = {
  *run(session, { statement }) {
    const node = statement.body("VariableSetStmt");
    const { kind, name = "", args = [], is_local: local = false } = node;
    if (local) warnOutsideBlock(session, "SET LOCAL");
    if (kind === "VAR_RESET_ALL") session.settings.resetAll();
    else if (kind === "VAR_SET_MULTI") setModes(session, node);
    else if (kind === "VAR_SET_VALUE") session.setSetting(name, valueText(name, args), local);
    else session.setSetting(name, kind === "VAR_SET_CURRENT" ? currentValue(session, name) : null, local);
    return { tag: kind === "VAR_RESET" || kind === "VAR_RESET_ALL" ? "RESET" : "SET" };
  },
};

function shownFields(statement: Statement): ResultField[] {
  const name = statement.body("VariableShowStmt").name!;
  const names =
    name === "all" ? ["name", "setting", "description"] : [settingWithKey(name.toLowerCase())?.name ?? name];
  return names.map((column) => ({ name: column, type: text, typmod: -1 }));
}

export const show: Handler = {
  describe: (_session, statement) => ({ parameterTypes: [], fields: shownFields(statement) }),

  *run(session, { statement }) {
    const name = statement.body("VariableShowStmt").name!;
    const rows =
      name === "all"
        ? ALL_SETTINGS.map((setting) => [
            setting.name,
            currentValue(session, setting.name),
            setting.description,
          ])
        : [[currentValue(session, name)]];
    return { tag: "SHOW", rows: listedRows(shownFields(statement), rows) };
  },
};
