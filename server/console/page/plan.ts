// A plan as a tree, with the root on top. Rows flow upward.
import type { Explanation, PlanNode } from "../api.js";
import { element, note } from "./dom.js";
import { count, duration } from "./format.js";

const TITLE_FIELDS = ["Node Type", "Subject"];

function counter(label: string, value: number): HTMLElement {
  const shown = label === "time" ? duration(value) : count(value);
  return element("span", "", `${label === "Plan Rows" ? "estimate" : label} `, element("b", "", shown));
}

function timeBar(time: number, totalMs: number): HTMLElement {
  const bar = element("div", "time-bar");
  bar.style.width = `${Math.min(time / totalMs, 1) * 100}%`;
  return bar;
}

function box(node: PlanNode, totalMs: number | undefined): HTMLElement {
  const fields = Object.entries(node).filter(([label]) => !TITLE_FIELDS.includes(label));
  const details = fields.flatMap(([label, value]) =>
    typeof value === "string"
      ? [element("code", "", element("span", "quiet", `${label.toLowerCase()} `), value)]
      : [],
  );
  const counters = fields.flatMap(([label, value]) =>
    typeof value === "number" ? [counter(label, value)] : [],
  );
  return element(
    "div",
    node["Node Type"].startsWith("Distributed") ? "operator distributed" : "operator",
    element("div", "", element("b", "", node["Node Type"]), ` ${node.Subject ?? ""}`),
    ...details,
    element("div", "counters", ...counters),
    totalMs && typeof node.time === "number" ? timeBar(node.time, totalMs) : "",
  );
}

function branch(node: PlanNode, totalMs: number | undefined): HTMLElement {
  const inputs = node.Plans?.map((input) => branch(input, totalMs));
  return element("li", "", box(node, totalMs), inputs ? element("ul", "", ...inputs) : "");
}

export function planView(explanation: Explanation): HTMLElement[] {
  const { Plan: root, "Planning Time": planningMs = 0, "Execution Time": totalMs } = explanation;
  const summary =
    totalMs === undefined
      ? "Estimates only: the statement was not run."
      : `Planned in ${duration(planningMs)}, ran in ${duration(totalMs)}.`;
  return [note(summary), element("div", "tree", element("ul", "", branch(root, totalMs)))];
}
