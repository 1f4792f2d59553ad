// The library believes the lengths in Arrow's metadata, and follows its offsets in circles. So the metadata is first
// walked here, to see that it describes no more than its bytes could hold.
import { flechette } from "../libraries.js";
import { checkLimit, expectIntact, MAX_NESTING } from "../limits.js";

/** Of a FlatBuffers table, by slot: its strings, vectors and inner tables. Scalars need no check. */
interface Layout {
  readonly [slot: number]: "vector" | Readonly<{ table: () => Layout } | { tables: () => Layout }>;
}

const KEY_VALUES = { tables: (): Layout => ({ 4: "vector", 6: "vector" }) };
const FIELDS = { tables: (): Layout => FIELD };
const FIELD: Layout = { 4: "vector", 14: FIELDS, 16: KEY_VALUES };
const SCHEMA: Layout = { 6: FIELDS, 8: KEY_VALUES };
const RECORD_BATCH: Layout = { 6: "vector", 8: "vector", 12: "vector" };
const DICTIONARY_BATCH: Layout = { 6: { table: () => RECORD_BATCH } };
const MESSAGE: Layout = { 12: KEY_VALUES };
const FOOTER: Layout = { 6: { table: () => SCHEMA }, 8: "vector", 10: "vector" };

/** The unions: the slot of the tag, which the table's follows, and the layout that each tag means. */
const UNIONS = new Map<Layout, readonly [slot: number, byTag: Readonly<Record<number, Layout>>]>([
  [MESSAGE, [6, { 1: SCHEMA, 2: DICTIONARY_BATCH, 3: RECORD_BATCH }]],
  // A timestamp has a zone, and a union a list of types.
  [FIELD, [8, { 10: { 6: "vector" }, 14: { 6: "vector" } }]],
]);

const MAX_ITEMS = 2 ** 22;
/** Writers may store equal strings once. */
const MAX_SHARING = 4;

function check(bytes: Buffer, root: Layout): void {
  const { readInt32, readObject, readOffset, readUint8 } = flechette();
  let items = 0;
  function table(at: number, layout: Layout, depth: number): void {
    checkLimit(depth, MAX_NESTING, "levels of nesting");
    const slotAt = readObject(bytes, at);
    const [tagSlot, byTag] = UNIONS.get(layout) ?? [];
    const variant = byTag?.[slotAt(tagSlot!, readUint8, 0)];
    if (variant) table(slotAt(tagSlot! + 2, readOffset, 0), variant, depth);
    for (const [slot, content] of Object.entries(layout)) {
      const offset = slotAt(Number(slot), readOffset, null);
      if (offset === null) continue;
      if (content !== "vector" && "table" in content) table(offset, content.table(), depth);
      else vector(offset, content === "vector" ? undefined : content.tables(), depth);
    }
  }
  function vector(offset: number, elements: Layout | undefined, depth: number): void {
    const start = offset + readInt32(bytes, offset);
    const length = readInt32(bytes, start);
    items += elements ? 8 * length : length;
    const fits = start >= 0 && length >= 0 && start + length <= bytes.length;
    expectIntact(fits && items <= MAX_SHARING * bytes.length, "its metadata has an impossible length");
    checkLimit(items, MAX_ITEMS, "items of metadata");
    for (let index = 1; elements && index <= length; index++) table(start + 4 * index, elements, depth + 1);
  }
  table(0, root, 0);
}

export const checkMessage = (bytes: Buffer): void => check(bytes, MESSAGE);
export const checkFooter = (bytes: Buffer): void => check(bytes, FOOTER);
