// What sessions are running, who waits for whom, and where the time has gone.
import type { Activity, Overview, StatementTotals } from "../api.js";
import { byId, element, note, refill, table } from "./dom.js";
import { count, duration } from "./format.js";
import { call } from "./server.js";

const LOCK_NAMES = new Map([
  ["transactionid", "a row"],
  ["relation", "a table"],
  ["advisory", "an advisory lock"],
]);

function queryText(query: string): HTMLElement {
  const code = element("code", "", query);
  code.title = query;
  return code;
}

function cancelButton({ pid, state }: Activity): HTMLElement | string {
  if (state !== "active") return "";
  const button = element("button", "small", "Cancel");
  button.onclick = () => call("cancel", { pid }).catch((error: Error) => alert(error.message));
  return button;
}

function stateBadge({ state, awaitedLock }: Activity): HTMLElement {
  if (awaitedLock) return element("span", "badge bad", "waiting");
  return state === "active"
    ? element("span", "badge good", "running")
    : element("span", "badge second", state);
}

function running(activity: readonly Activity[]): HTMLElement {
  if (activity.length === 0) return note("Nothing is running.");
  return table(activity, [
    ["Session", "", ({ pid, user }) => `${pid} ${user}`],
    ["State", "", stateBadge],
    ["For", "number", ({ elapsedMs }) => duration(elapsedMs)],
    ["Query", "query", ({ query }) => queryText(query)],
    ["", "", cancelButton],
  ]);
}

function lockWait(waiter: Activity, activity: readonly Activity[]): HTMLElement {
  const lock = LOCK_NAMES.get(waiter.awaitedLock!) ?? "a lock";
  const session = ({ pid }: Activity): HTMLElement => element("b", "", `Session ${pid}`);
  const blockers = activity
    .filter(({ pid }) => waiter.blockers.includes(pid))
    .map((blocker) =>
      element("div", "blocker", session(blocker), `  blocks it, ${blocker.state}`, queryText(blocker.query)),
    );
  const summary = ` has waited ${duration(waiter.elapsedMs)} for ${lock}`;
  return element("div", "wait", session(waiter), summary, queryText(waiter.query), ...blockers);
}

function totals(statements: readonly StatementTotals[]): HTMLElement {
  if (statements.length === 0) return note("No statements have run in this database yet.");
  return table(statements, [
    ["Total", "number", ({ totalMs }) => duration(totalMs)],
    ["Calls", "number", ({ calls }) => count(calls)],
    ["Mean", "number", ({ meanMs }) => duration(meanMs)],
    ["Rows", "number", ({ rows }) => count(rows)],
    ["Statement", "query", ({ query }) => queryText(query)],
  ]);
}

export function drawActivity({ activity, statements }: Overview): void {
  refill(byId("statements"), totals(statements));
  if (!activity) {
    for (const id of ["running", "waits"]) refill(byId(id), note("Waiting for a node."));
    return;
  }
  const waits = activity.filter(({ awaitedLock }) => awaitedLock).map((waiter) => lockWait(waiter, activity));
  refill(byId("running"), running(activity));
  refill(byId("waits"), ...(waits.length > 0 ? waits : [note("No session waits for a lock.")]));
}
