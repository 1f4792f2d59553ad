import { expect, test } from "@jest/globals";
import { Arena, ArenaReader } from "./arena.js";

const numbers = (fill) => ({ kind: "numbers", data: new Int32Array(100).fill(fill), base: 5, nulls: null });

test("a copy is reused until the ring comes round, and a pinned one is never overwritten", () => {
  const arena = new Arena(new SharedArrayBuffer(1000));
  const reader = new ArenaReader(arena.memory);
  const [first, second, third] = [1, 2, 3].map(numbers);
  const pin = { lowest: Infinity };
  arena.pins.add(pin);
  const position = arena.share(first, pin);
  arena.share(second, pin);
  expect(arena.share(first, pin)).toBe(position);
  expect(arena.share(third, pin)).toBeUndefined();
  expect([...reader.vectorAt(position).data]).toEqual([...first.data]);

  arena.pins.delete(pin);
  expect([...reader.vectorAt(arena.share(third, pin)).data]).toEqual([...third.data]);
  expect(arena.share(first, pin)).toBeGreaterThan(position);
});
