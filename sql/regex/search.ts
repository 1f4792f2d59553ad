// What the matcher asks of automata, as tasks that let others run while a scan is long.
import { sliceIsOver } from "../tasks/scheduler.js";
import { pause, type Task } from "../tasks/task.js";
import { Automaton, edgeContext, Scan, type Subject } from "./automaton.js";
import { isWordCharacter, NEWLINE } from "./character-classes.js";
import { Anchor, FIRST_LOOKAROUND_BIT, type RegexNode, type RegexTree } from "./tree.js";

export const FULL_FUEL = 50_000;

export function* refuel(subject: Subject): Task {
  subject.fuel = FULL_FUEL;
  if (sliceIsOver()) yield* pause();
}

export function* finish(scan: Scan): Task<number[]> {
  while (!scan.advance()) yield* refuel(scan.subject);
  return scan.accepted;
}

/** Makes a thing for each node on first use, and keeps it as long as the node lives. */
export function perNode<Node extends RegexNode, T>(make: (node: Node) => T): (node: Node) => T {
  const made = new WeakMap<Node, T>();
  return (node) => made.get(node) ?? made.set(node, make(node)).get(node)!;
}

export const forward = perNode((node) => new Automaton(node, false, false));
export const backward = perNode((node) => new Automaton(node, true, false));
export const floatingForward = perNode((node) => new Automaton(node, false, true));
export const floatingBackward = perNode((node) => new Automaton(node, true, true));

export const needsContexts = (tree: RegexTree): boolean =>
  (tree.assertedBits & ~(Anchor.textStart | Anchor.textEnd)) !== 0;

const SHORT_TEXT = 1024;
let pool = new Int32Array(0);

/** Cut from a larger array, as Buffer does, since allocating a typed array costs more than a short match. */
function sharedContexts(length: number): Int32Array {
  if (pool.length < length) pool = new Int32Array(SHORT_TEXT * 16);
  const contexts = pool.subarray(0, length);
  pool = pool.subarray(length);
  return contexts;
}

/** Works out once what holds at every offset, so that a lookaround costs one scan however often it is tested. */
export function* subjectWithContexts(tree: RegexTree, text: string): Task<Subject> {
  const contexts =
    text.length < SHORT_TEXT ? sharedContexts(text.length + 1) : new Int32Array(text.length + 1);
  const subject = { text, contexts, fuel: FULL_FUEL };
  let afterWord = false;
  let afterNewline = true;
  for (let offset = 0; offset <= text.length; offset++) {
    const code = offset < text.length ? text.codePointAt(offset)! : NEWLINE;
    const beforeWord = isWordCharacter(code);
    let context = edgeContext(text, offset);
    if (afterNewline) context |= Anchor.lineStart;
    if (code === NEWLINE) context |= Anchor.lineEnd;
    if (beforeWord !== afterWord) context |= beforeWord ? Anchor.wordStart : Anchor.wordEnd;
    contexts[offset] = context & tree.assertedBits;
    afterWord = beforeWord;
    afterNewline = code === NEWLINE;
    if (code > 0xffff) offset++;
    if (--subject.fuel <= 0) yield* refuel(subject);
  }
  for (const [index, { behind, body }] of tree.lookarounds.entries()) {
    const scan = behind
      ? new Scan(floatingForward(body), subject, 0, text.length, "all")
      : new Scan(floatingBackward(body), subject, text.length, 0, "all");
    for (const offset of yield* finish(scan)) contexts[offset] |= 1 << (FIRST_LOOKAROUND_BIT + index);
  }
  return subject;
}
