// The only way that the page makes elements. A string is always a text node, never markup.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function shape(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: Child[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind =>
  document.getElementById(id) as Kind;

export const note = (text: string): HTMLElement => element("p", "quiet", text);

/** Leaves alone what the user is selecting or pressing. */
export function refill(parent: HTMLElement, ...children: Child[]): void {
  const selection = getSelection();
  const isSelecting = selection?.isCollapsed === false && parent.contains(selection.anchorNode);
  if (!isSelecting && !parent.matches(":active")) parent.replaceChildren(...children);
}

/** Makes `parent` hold an element for each item. An item keeps its element, so that a change to it can be animated. */
export function keepInStep<Item>(
  parent: HTMLElement,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  update: (target: HTMLElement, item: Item, position: number) => void,
): void {
  const unused = new Map(
    Array.from(parent.children as Iterable<HTMLElement>, (child) => [child.dataset.key, child]),
  );
  for (const [position, item] of items.entries()) {
    const key = keyOf(item);
    const target = unused.get(key) ?? parent.appendChild(element("div"));
    unused.delete(key);
    target.dataset.key = key;
    update(target, item, position);
  }
  for (const child of unused.values()) child.remove();
}

export type Column<Row> = readonly [heading: string, className: string, cell: (row: Row) => Child];

export function table<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): HTMLElement {
  const headings = columns.map(([heading, className]) => element("th", className, heading));
  const lines = rows.map((row) =>
    element("tr", "", ...columns.map(([, className, cell]) => element("td", className, cell(row)))),
  );
  return element(
    "table",
    "",
    element("thead", "", element("tr", "", ...headings)),
    element("tbody", "", ...lines),
  );
}
