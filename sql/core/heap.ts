// Keeps a statement from exhausting the process: it fails instead. Every statement that runs long looks at the heap
// between its time slices, and so does whatever takes a value apart into many pieces without a pause.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { SqlError, SqlState } from "./errors.js";

/** V8's limit counts the young generation, where nothing can stay. */
const YOUNG_BYTES = 48 * 2 ** 20;
const { heap_size_limit: WHOLE_HEAP_BYTES } = getHeapStatistics();
const HEAP_LIMIT_BYTES = Math.max(WHOLE_HEAP_BYTES - YOUNG_BYTES, WHOLE_HEAP_BYTES / 2);
/** The rest is for other statements, and for garbage not yet collected. */
export const MAX_HEAP_BYTES = 0.7 * HEAP_LIMIT_BYTES;
/** Lower, so that a heap which stays nearly full is not collected again at every slice. */
const MAX_LIVE_BYTES = 0.85 * MAX_HEAP_BYTES;
/** Leaves room for what is then made of each piece. V8 ends the process if one list grows much longer than 2^26. */
const MAX_PIECES = Math.min(Math.floor(HEAP_LIMIT_BYTES / 256), 2 ** 26);
const PIECES_PER_CHECK = 2 ** 15;

export function outOfMemory(
  detail = `The server's heap of ${HEAP_LIMIT_BYTES} bytes is nearly full.`,
): SqlError {
  return new SqlError(SqlState.outOfMemory, "out of memory", {
    detail,
    hint: "Make the statement hold fewer rows or smaller values, or raise Node's --max-old-space-size.",
  });
}

const heapBytes = (): number => getHeapStatistics().used_heap_size;

function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
}

/** Garbage, such as what a failed statement has left, must not fail another. */
export function checkHeap(wantedBytes = 0): void {
  if (heapBytes() + wantedBytes < MAX_HEAP_BYTES) return;
  collectGarbage();
  if (heapBytes() + wantedBytes > MAX_LIVE_BYTES) throw outOfMemory();
}

let piecesUntilCheck = PIECES_PER_CHECK;

function checkPieces(count: number): void {
  piecesUntilCheck = PIECES_PER_CHECK;
  if (count > MAX_PIECES) throw outOfMemory(`A value can be taken apart into at most ${MAX_PIECES} pieces.`);
  checkHeap();
}

/** As `push`, for a list whose length the user's data decides. */
export function pushPiece<Piece>(pieces: Piece[], piece: Piece): void {
  if (pieces.push(piece) > MAX_PIECES || --piecesUntilCheck === 0) checkPieces(pieces.length);
}

/** V8 copies the pieces of a shorter string as it joins them. */
const MIN_ROPE_LENGTH = 13;
const lastUnit = new Uint16Array(1);

/**
 * For a string that will be kept. Reading a character makes V8 join the pieces that it was built of, which the
 * collector would otherwise copy one by one.
 */
export function flattened(text: string): string {
  if (text.length >= MIN_ROPE_LENGTH) lastUnit[0] = text.charCodeAt(0);
  return text;
}
