import { expect, test } from "@jest/globals";
import { addPiece, cutIntoPieces } from "./tree-pieces.js";

const list = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("pieces are small, and make the same tree, even where lists are nested or shared", () => {
  const shared = list(5000, (index) => ({ index }));
  const tree = [
    { short: [1, null, {}] },
    { rows: list(3, () => ({ cells: shared })) },
    ...list(9000, (id) => ({ id: [id] })),
  ];
  const expected = JSON.stringify(tree);
  const pieces = cutIntoPieces(tree);
  const copy = [];
  for (const piece of pieces) addPiece(copy, piece);
  expect(JSON.stringify(copy)).toBe(expected);
  expect(Math.max(...pieces.map(({ json }) => json.length))).toBeLessThan(expected.length / 5);
});
