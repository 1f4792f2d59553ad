// Each table's keys from left to right, with a lane for each node. A shard slides when it splits or moves.
import type { NodeState, Overview, Shard, ShardedTable } from "../api.js";
import { byId, element, keepInStep } from "./dom.js";
import { counted, size } from "./format.js";

const COLOURS = 6;
/** With more, only some boundaries have room for their key. */
const MAX_KEY_LABELS = 12;

const colourOf = (node: number): string => `var(--node-${node % COLOURS})`;
const percent = (share: number): string => `${share * 100}%`;

function nodeChip({ id, state, restarts }: NodeState): HTMLElement {
  const history = restarts > 0 ? `, ${counted(restarts, "restart")}` : "";
  const chip = element(
    "span",
    state === "up" ? "chip" : "chip down",
    element("b", "", `Node ${id}`),
    `${state}${history}`,
  );
  chip.style.setProperty("--colour", colourOf(id));
  return chip;
}

function sizeText(shards: readonly Shard[]): string {
  const total = (field: "rows" | "bytes"): number =>
    shards.reduce((sum, shard) => sum + (shard[field] ?? 0), 0);
  return shards.some(({ rows }) => rows === null)
    ? "size unknown"
    : `${counted(total("rows"), "row")} · ${size(total("bytes"))}`;
}

function drawBlocks(parent: HTMLElement, shards: readonly Shard[], nodes: readonly NodeState[]): void {
  keepInStep(
    parent,
    shards,
    ({ id }) => String(id),
    (block, shard, position) => {
      const lane = nodes.findIndex(({ id }) => id === shard.node);
      const sizes = sizeText([shard]);
      block.className = nodes[lane]?.state === "up" ? "shard" : "shard down";
      block.replaceChildren(element("b", "", `#${shard.id}`), shard.bytes === null ? "" : size(shard.bytes));
      block.title = `Shard ${shard.id} on node ${shard.node}\nfrom ${shard.startKey ?? "the start"} to ${shard.endKey ?? "the end"}\n${sizes}`;
      block.style.left = percent(position / shards.length);
      block.style.width = percent(1 / shards.length);
      block.style.setProperty("--lane", String(lane));
      block.style.setProperty("--colour", colourOf(shard.node));
    },
  );
}

function keyLabels(shards: readonly Shard[]): HTMLElement[] {
  const step = Math.ceil(shards.length / MAX_KEY_LABELS);
  return shards.flatMap(({ startKey }, position) => {
    if (position % step !== 0) return [];
    const label = element("span", "", startKey ?? "−∞");
    label.style.width = percent(Math.min(step, shards.length - position) / shards.length);
    return [label];
  });
}

function drawTable(target: HTMLElement, { name, shards }: ShardedTable, nodes: readonly NodeState[]): void {
  if (target.childElementCount === 0)
    target.append(
      element("h3"),
      element("div", "lane-names"),
      element("div", "lanes"),
      element("div", "keys"),
    );
  const [heading, laneNames, lanes, keys] = target.children as Iterable<HTMLElement>;
  target.className = "sharded-table";
  heading.replaceChildren(
    name,
    element("span", "quiet", `${counted(shards.length, "shard")} · ${sizeText(shards)}`),
  );
  laneNames.replaceChildren(...nodes.map(({ id }) => element("span", "", `Node ${id}`)));
  drawBlocks(lanes, shards, nodes);
  keys.replaceChildren(...keyLabels(shards));
}

function noteFor({ tables, moreTables }: Overview): string {
  if (!tables) return "Waiting for a node. This is how the shards last stood.";
  if (tables.length === 0) return "No tables to show.";
  return moreTables > 0 ? `And ${counted(moreTables, "smaller table")}. Find one by its name.` : "";
}

export function drawShards(overview: Overview): void {
  const { tables, nodes } = overview;
  byId("nodes").replaceChildren(...nodes.map(nodeChip));
  byId("shards-note").textContent = noteFor(overview);
  if (!tables) return;
  keepInStep(
    byId("shards"),
    tables,
    ({ name }) => name,
    (target, table, position) => {
      target.style.order = String(position);
      drawTable(target, table, nodes);
    },
  );
}
