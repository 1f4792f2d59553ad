// Parsing a large text without keeping other connections waiting: a thread does it, and this one puts the tree
// together in slices. The thread ends when it has been idle for a while, which also frees the parser's heap.
import { Worker } from "node:worker_threads";
import { MAX_HELD_BYTES } from "../../exec/heap.js";
import { checkText, tooManyParts } from "../../planner/parser/limits.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import { SqlError } from "../../sql/core/errors.js";
import { checkHeap } from "../../sql/core/heap.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { pause, wait, type Task } from "../../sql/tasks/task.js";
import type { Session } from "../session/session.js";
import type { Statement } from "../session/statement.js";
import { statementFor } from "../statements/dispatch.js";
import { asLongInsert } from "./long-insert.js";
import type { Reply, Request } from "./parser-thread.js";
import { addPiece, type Piece } from "./tree-pieces.js";

/** In characters. A shorter text is parsed in a few milliseconds. */
export const LARGE_TEXT_LENGTH = 128 * 1024;
const IDLE_MS = 10_000;
/** For an object of the syntax tree, and what resolving and planning make of it. */
const BYTES_PER_OBJECT = 160;
const MAX_OBJECTS = Math.floor(MAX_HELD_BYTES / BYTES_PER_OBJECT);

class ParserThread {
  static #running: ParserThread | undefined;
  readonly #worker = new Worker(new URL("./parser-thread.js", import.meta.url), { execArgv: [] });
  /** In the order of their requests. */
  readonly #waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];
  readonly #idleTimer = setTimeout(() => this.#waiting.length === 0 && this.#end(), IDLE_MS).unref();

  private constructor() {
    this.#worker.on("message", (reply: Reply) => {
      this.#waiting.shift()?.resolve(reply);
      this.#idleTimer.refresh();
    });
    this.#worker.on("error", (error: NodeJS.ErrnoException) => {
      this.#end();
      for (const { reject } of this.#waiting.splice(0))
        reject(error.code === "ERR_WORKER_OUT_OF_MEMORY" ? tooManyParts() : error);
    });
    this.#worker.unref();
  }

  static parse(request: Request): Promise<Reply> {
    const thread = (ParserThread.#running ??= new ParserThread());
    thread.#worker.postMessage(request);
    return new Promise((resolve, reject) => thread.#waiting.push({ resolve, reject }));
  }

  #end(): void {
    ParserThread.#running = undefined;
    clearTimeout(this.#idleTimer);
    void this.#worker.terminate();
  }
}

function* assemble(pieces: readonly Piece[]): Task<ParsedStatement[]> {
  const objects = pieces.reduce((sum, piece) => sum + piece.objects, 0);
  if (objects > MAX_OBJECTS)
    throw tooManyParts(`Its syntax tree has ${objects} nodes, and the limit is ${MAX_OBJECTS}.`);
  const statements: ParsedStatement[] = [];
  for (const piece of pieces) {
    addPiece(statements, piece);
    checkHeap();
    if (sliceIsOver()) yield* pause();
  }
  return statements;
}

/** It can be cancelled and timed out, as a statement can. */
export function* parseLarge(session: Session, text: string): Task<Statement[]> {
  checkText(text);
  session.activate();
  const reply = yield* wait(ParserThread.parse({ text, dialect: session.settings.current.dialect }));
  if (!("pieces" in reply)) throw new SqlError(reply.code, reply.message, reply.fields);
  const hasParameters = reply.pieces.some(({ json }) => json.includes('{"ParamRef":'));
  const statements = yield* assemble(reply.pieces);
  session.deactivate();
  return statements.map(
    (parsed) => (hasParameters ? undefined : asLongInsert(parsed)) ?? statementFor(parsed),
  );
}
