// What a signed-in client's messages do, and what happens when one fails.
import { addDialectHint } from "../../planner/parser/dialect-hints.js";
import { SqlState, unsupported } from "../../sql/core/errors.js";
import type { Value } from "../../sql/core/value.js";
import { sliceIsOver } from "../../sql/tasks/scheduler.js";
import { FINISHED, pause, type Task } from "../../sql/tasks/task.js";
import { FatalError, toSqlError } from "../errors.js";
import { LARGE_TEXT_LENGTH, parseLarge } from "../large/large-text.js";
import type { Result } from "../session/result.js";
import type { Session } from "../session/session.js";
import { REPORTED_SETTINGS } from "../settings/definitions.js";
import type { SettingValues } from "../settings/values.js";
import * as extended from "./extended-query.js";
import type { Input } from "./input.js";
import { MessageType, type Message } from "./message.js";
import type { Output } from "./output.js";
import * as replies from "./replies.js";
import { Retry } from "./retry.js";
import { sendRows } from "./rows.js";

const NO_PARAMETERS: readonly Value[] = [];

export class Commands {
  /** Whether the client has been told ReadyForQuery, and has sent nothing since. */
  isReady = false;
  readonly #session: Session;
  readonly #input: Input;
  readonly #output: Output;
  readonly #retry: Retry;
  /** After an error in the extended protocol, messages are dropped until the next Sync. */
  #isSkipping = false;
  #reportedValues: SettingValues | undefined;
  readonly #reported = new Map<string, string>();

  constructor(session: Session, input: Input, output: Output) {
    this.#session = session;
    this.#input = input;
    this.#output = output;
    this.#retry = new Retry(session, output);
  }

  /** Throws only what ends the connection. */
  handle(message: Message): Task {
    const { type } = message;
    // What is left of a COPY that has failed.
    if (type === MessageType.copyData || type === MessageType.copyDone || type === MessageType.copyFail)
      return FINISHED;
    this.isReady = false;
    if (this.#isSkipping && type !== MessageType.sync) return FINISHED;
    this.#isSkipping = false;
    let task: Task | void;
    try {
      task = this.#dispatch(message, 0, this.#input.nextType);
    } catch (error) {
      task = failed(error);
    }
    return task ? this.#complete(task, message) : this.#conclude(message);
  }

  *#complete(task: Task, message: Message): Task {
    try {
      yield* task;
    } catch (error) {
      yield* this.#recover(error, message);
    }
    yield* this.#conclude(message);
  }

  #conclude({ type }: Message): Task {
    if (endsExchange(type)) this.ready();
    return this.#output.isFull ? this.#output.drain() : FINISHED;
  }

  #dispatch(message: Message, firstStatement: number, nextType: number | undefined): Task | void {
    const session = this.#session;
    const output = this.#output;
    const { type } = message;
    if (type === MessageType.bind && session.block.status === "idle") this.#retry.begin(message, 0);
    else this.#retry.keep(message);
    switch (type) {
      case MessageType.query:
        return this.#simpleQuery(message, firstStatement);
      case MessageType.parse:
        return extended.parse(session, output, message);
      case MessageType.bind:
        return extended.bind(session, output, message);
      case MessageType.describe:
        return extended.describeTarget(session, output, message);
      case MessageType.execute:
        return extended.execute(session, output, message, nextType === MessageType.sync);
      case MessageType.close:
        return extended.close(session, output, message);
      case MessageType.flush:
        return output.release();
      case MessageType.sync:
        return session.block.status === "implicit" ? this.#sync() : undefined;
      case MessageType.functionCall:
        throw unsupported("the function call message");
      default:
        throw new FatalError(SqlState.protocolViolation, `invalid frontend message type ${type}`);
    }
  }

  *#sync(): Task {
    this.#session.activate();
    yield* this.#session.block.commit();
    this.#session.deactivate();
  }

  *#simpleQuery(message: Message, firstStatement: number): Task {
    const session = this.#session;
    const { block } = session;
    const text = message.string();
    message.expectEnd();
    session.receive(text);
    session.prepared.remove("");
    session.portals.close("");
    const statements =
      text.length > LARGE_TEXT_LENGTH
        ? yield* parseLarge(session, text)
        : session.instance.statements.of(session.settings.current.dialect).parseToRun(text);
    if (statements.length === 0) {
      if (block.status === "implicit") yield* this.#sync();
      return this.#output.append(replies.EMPTY_QUERY);
    }
    for (let index = firstStatement; index < statements.length; index++) {
      if (block.status === "idle") this.#retry.begin(message, index);
      block.isShared ||= statements.length > 1;
      const isLast = (block.isEnding = index === statements.length - 1);
      session.activate();
      if (index > firstStatement && sliceIsOver()) yield* pause();
      const result = yield* session.run({
        statement: statements[index],
        parameterTypes: null,
        parameters: NO_PARAMETERS,
      });
      const sent = result.rows ? yield* this.#sendAll(result) : 0;
      session.checkInterrupts();
      // A commit that fails must not follow a message that says that its statement succeeded.
      if (isLast && block.status === "implicit") yield* block.commit();
      replies.writeCommandComplete(this.#output, result, sent);
      session.completed(statements[index], (result.count ?? 0) + sent);
    }
  }

  *#sendAll({ rows, binary = false }: Result): Task<number> {
    try {
      this.#output.append(replies.rowDescription(rows!.fields, binary));
      return yield* sendRows(this.#output, rows!, binary, Infinity, this.#session.environment());
    } finally {
      rows!.close();
    }
  }

  *#recover(firstError: unknown, message: Message): Task {
    const session = this.#session;
    let error = firstError;
    for (;;) {
      this.#output.abandonMessage();
      if (!this.#retry.canHide(error)) break;
      try {
        return yield* this.#replay();
      } catch (nextError) {
        error = nextError;
      }
    }
    if (error instanceof FatalError) throw error;
    const failure = toSqlError(error, session.instance.log);
    addDialectHint(failure, session.queryText, session.settings.current.dialect);
    session.failed(failure);
    this.#retry.forget();
    yield* session.block.fail();
    this.#output.append(replies.errorResponse("ERROR", failure, session.queryText));
    this.#output.release();
    this.#isSkipping = !endsExchange(message.type);
  }

  *#replay(): Task {
    const { messages, firstStatement } = yield* this.#retry.rewind();
    for (const [index, message] of messages.entries()) {
      const task = this.#dispatch(message, index === 0 ? firstStatement : 0, messages.at(index + 1)?.type);
      if (task) yield* task;
    }
  }

  ready(): void {
    const { block, settings, prepared } = this.#session;
    this.#retry.forget();
    prepared.mark();
    if (settings.current !== this.#reportedValues) this.reportSettings();
    this.isReady = true;
    this.sendNotifications();
    const { idle, failed, inTransaction } = replies.READY_FOR_QUERY;
    this.#output.append(block.status === "idle" ? idle : block.status === "failed" ? failed : inTransaction);
    this.#output.release();
  }

  reportSettings(): void {
    const { settings } = this.#session;
    this.#reportedValues = settings.current;
    for (const { name } of REPORTED_SETTINGS) {
      const value = settings.get(name)!;
      if (this.#reported.get(name) === value) continue;
      this.#reported.set(name, value);
      this.#output.append(replies.parameterStatus(name, value));
    }
  }

  sendNotifications(): void {
    const { listener, block } = this.#session;
    if (!listener.hasReceived || !this.isReady || block.status !== "idle") return;
    for (const { processId, channel, payload } of listener.takeReceived()) {
      this.#output.append(replies.notification(processId, channel, payload));
    }
    this.#output.release();
  }
}

function* failed(error: unknown): Task {
  throw error;
}

function endsExchange(type: number): boolean {
  return type === MessageType.query || type === MessageType.sync || type === MessageType.functionCall;
}
